"""The board's parser of the serial protocol, fuzzed under the sanitisers."""

from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from models import random_model

from edgegg.boards import protocol
from edgegg.boards.protocol import IDENTIFY, PREDICT, REJECTED, REPLY_BYTES, reply, request
from edgegg.export import export
from edgegg.export.templates import write_template
from edgegg.firmware import FIRMWARE
from edgegg.model import reference
from edgegg.tools import run_tool

MODEL = random_model("chip")
IDENTITY = reply(IDENTIFY, MODEL.features, MODEL.checksum, 1000)
rows = st.binary(min_size=MODEL.features, max_size=MODEL.features)


def answer(codes):
    class_index, score = reference.code_answers(MODEL, np.frombuffer(codes, np.int8)[None])
    return reply(PREDICT, class_index[0], score[0], 7)


@pytest.fixture(scope="module")
def board(tmp_path_factory):
    folder, program = tmp_path_factory.mktemp("board"), FIRMWARE / "program"
    export(MODEL, "c", folder)
    write_template(program / "protocol.h.j2", folder / "protocol.h", protocol=protocol)
    flags = ["-fsanitize=address,undefined", "-fno-sanitize-recover=all", "-I.", "-I", program]
    sources = [program / "main.c", "model.c", Path(__file__).with_name("stdio_board.c")]
    run_tool(["gcc", "-Wall", "-Wextra", "-Werror", *flags, *sources, "-o", "board"], cwd=folder)
    return lambda received: run_tool([folder / "board"], stdin=received)


def test_any_codes_are_answered_even_those_that_look_like_a_request(board):
    codes = [request(IDENTIFY) + b"\xa5", bytes(5), b"\xff" * 5]
    sent = request(IDENTIFY) + b"".join(request(PREDICT, row) for row in codes)
    assert board(sent) == IDENTITY + b"".join(map(answer, codes))


def test_an_unknown_command_is_rejected(board):
    assert board(request(0x00)) == reply(REJECTED, 0, 0, 0)


def test_no_request_with_a_flipped_bit_is_answered(board):
    frame = request(PREDICT, b"\x01\x02\x03\x04\x05")
    flips = [int.from_bytes(frame) ^ 1 << bit for bit in range(8 * len(frame))]
    replies = board(b"".join(flip.to_bytes(len(frame)) + bytes(len(frame)) for flip in flips))
    assert replies
    assert replies.replace(reply(REJECTED, 0, 0, 0), b"") == b""


@given(st.lists(st.binary(max_size=9) | st.sampled_from([b"\xa5", b"\xa5P", b"\xa5I"])), rows)
def test_after_any_noise_zeros_bring_the_board_back(board, noise, codes):
    sent = b"".join(noise) + bytes(MODEL.features + 3) + request(IDENTIFY) + request(PREDICT, codes)
    replies = board(sent)
    assert replies.endswith(IDENTITY + answer(codes))
    for start in range(0, len(replies), REPLY_BYTES):
        assert protocol.parse_reply(replies[start : start + REPLY_BYTES])
