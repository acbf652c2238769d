"""The host's end of the protocol, against boards that misbehave."""

import os
import threading
from contextlib import contextmanager

import numpy as np
import pytest
from amaranth.lib.crc.catalog import CRC16_IBM_3740
from hypothesis import given
from hypothesis import strategies as st
from models import random_model, random_rows

from edgegg.boards import link, protocol
from edgegg.boards.link import Link, run_on_port, time_on_port
from edgegg.boards.processes import terminal
from edgegg.boards.protocol import IDENTIFY, PREDICT, REJECTED, REPLY_BYTES, reply, request
from edgegg.errors import ToolError
from edgegg.model import reference

MODEL = random_model("nearest")
X = random_rows(MODEL, 4)
CODES = np.zeros(MODEL.features, np.int8)


class Line:
    """A port with its own clock, on which `board` turns each write into the bytes sent back."""

    port = "COM9"

    def __init__(self, board):
        self.board, self.waiting, self.seconds = board, b"", 0.0

    def write(self, data):
        self.waiting += self.board(data)

    def read(self, size):
        data, self.waiting = self.waiting[:size], self.waiting[size:]
        self.seconds += 0.25 if len(data) < size else size / 11520
        return data

    def monotonic(self):
        return self.seconds


@contextmanager
def linked(board):
    line = Line(board)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(link, "time", line)
        yield Link(line)
    assert line.seconds < 5


def board_of(model):
    def board(data):
        if data.endswith(request(IDENTIFY)):
            return reply(IDENTIFY, model.features, model.checksum, 1000)
        codes = np.frombuffer(data[2:-2], np.int8)[None]
        return reply(PREDICT, *np.ravel(reference.code_answers(model, codes)), 3)

    return board


def use_board(monkeypatch, board):
    @contextmanager
    def open_link(port, patience):
        yield Link(Line(board))

    monkeypatch.setattr(link, "open_link", open_link)


def test_frames_are_as_documented():
    crc = CRC16_IBM_3740(data_width=8).compute
    assert request(PREDICT, b"\x80\x7f") == b"\xa5P\x80\x7f" + crc(b"P\x80\x7f").to_bytes(2)
    body = b"I" + bytes.fromhex("0102 03040506 0708090a")
    assert reply(IDENTIFY, 0x0102, 0x03040506, 0x0708090A) == b"\x5a" + body + crc(body).to_bytes(2)


def test_no_reply_with_one_or_two_flipped_bits_parses():
    frame, bits = int.from_bytes(reply(PREDICT, 1, 2, 3)), 8 * REPLY_BYTES
    masks = {1 << first | 1 << second for first in range(bits) for second in range(bits)}
    assert not any(protocol.parse_reply((frame ^ mask).to_bytes(REPLY_BYTES)) for mask in masks)


def test_rows_with_a_nan_are_left_out_and_the_time_is_the_boards(monkeypatch):
    use_board(monkeypatch, board_of(MODEL))
    rows = np.insert(X, 1, np.nan, axis=0)
    run, seconds = time_on_port(MODEL, "COM9", rows)
    assert run.rows.tolist() == [0, 2, 3, 4]
    np.testing.assert_array_equal(run.answers, reference.answers(MODEL, X))
    assert seconds == 0.003


def test_another_model_is_named(monkeypatch):
    other = random_model("nearest", 1)
    use_board(monkeypatch, board_of(other))
    with pytest.raises(ToolError, match=f"another model.*{other.checksum:08x}"):
        run_on_port(MODEL, "COM9", X)


@pytest.mark.parametrize(
    ("sent", "message"),
    [(b"", "silent"), (b"Hello, world\r\n", "noise"), (bytes(range(256)) * 400, "noise")],
    ids=["silent", "chatty", "flooding"],
)
def test_a_board_that_never_answers(sent, message):
    with linked(lambda _: sent) as board, pytest.raises(ToolError, match=message):
        board.identify()


def test_a_bootloader_and_a_late_answer_are_waited_out():
    identity = reply(IDENTIFY, 5, 6, 7)
    script = iter(
        [b"\x14\x10", b"", b"Z" + identity[:9], identity[9:], identity + reply(PREDICT, 1, 2, 3)]
    )
    with linked(lambda _: next(script)) as board:
        assert board.identify() == (5, 6, 7)
        assert board.predict(CODES) == (1, 2, 3)


def test_the_widest_abandoned_request_is_completed():
    received = bytearray()

    def stuck(data):
        received.extend(data)
        return reply(IDENTIFY, 5, 6, 7) if len(received) - len(data) > 8192 + 2 else b""

    with linked(stuck) as board:
        assert board.identify() == (5, 6, 7)


@pytest.mark.parametrize(
    ("sent", "message"),
    [
        (b"", "fell silent"),
        (reply(PREDICT, 1, 2, 3)[:-1], "damaged a reply"),
        (reply(REJECTED, 0, 0, 0), "damaged a request"),
        (reply(IDENTIFY, 0, 0, 0) * 10_000, "fell silent"),
    ],
    ids=["silent", "cut short", "rejected", "endless"],
)
def test_a_fault_in_mid_run(sent, message):
    with linked(lambda _: sent) as board, pytest.raises(ToolError, match=message):
        board.predict(CODES)


@given(st.integers(0, REPLY_BYTES), st.integers(0, 4), st.binary(max_size=20))
def test_a_damaged_reply_is_an_error_and_never_another_answer(start, lost, noise):
    frame = reply(PREDICT, 1, 2, 3)
    damaged = frame[:start] + noise + frame[start + lost :]
    with linked(lambda _: damaged) as board:
        if damaged.startswith(frame):
            assert board.predict(CODES) == (1, 2, 3)
        else:
            with pytest.raises(ToolError):
                board.predict(CODES)


def test_real_ports_that_are_missing_silent_or_unplugged(tmp_path):
    with pytest.raises(ToolError, match="can't open the port"):
        run_on_port(MODEL, str(tmp_path / "ttyACM0"), X)
    with terminal() as (_, port), pytest.raises(ToolError, match="silent"):
        time_on_port(MODEL, port, X, patience=0.5)
    with (
        terminal() as (_, port),
        pytest.raises(ToolError, match="takes no more bytes"),
        link.open_link(port, patience=0.5) as board,
    ):
        board.predict(np.zeros(2**20, np.int8))

    master, slave = os.openpty()
    unplug = threading.Thread(target=lambda: (os.read(master, 1), os.close(master)))
    unplug.start()
    with pytest.raises(ToolError, match="lost the board"):
        time_on_port(MODEL, os.ttyname(slave), X, patience=300)
    unplug.join()
    os.close(slave)
