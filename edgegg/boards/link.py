"""The host's end of a board's serial port."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

import numpy as np
import serial
from numpy.typing import NDArray
from serial.tools import list_ports

from edgegg.boards import protocol
from edgegg.errors import ToolError
from edgegg.export import Run
from edgegg.limits import MAX_FEATURES
from edgegg.model import Model
from edgegg.model.reference import Answers
from edgegg.progress import progress

# Seconds. Opening the port resets an Arduino, whose bootloader then holds the line for one or two.
PATIENCE = 4.0
_POLL = 0.25
_SLOWEST_TERM = 4e-6  # seconds for one term of a distance, on a slow 8-bit chip
_CHECK_THE_LINE = f"check the cable, and that nothing else uses the port ({protocol.BAUD} baud)"


class Identity(NamedTuple):
    features: int
    checksum: int
    tick_hz: int


class Link:
    """Requests and replies on an open port. Every fault is a `ToolError` within a bounded time."""

    def __init__(self, line: serial.SerialBase, patience: float = PATIENCE) -> None:
        self.line, self.patience = line, patience

    def identify(self) -> Identity:
        """Ask until the board answers, past whatever it sent or half received before."""
        heard, filler = b"", 16
        deadline = time.monotonic() + self.patience
        while time.monotonic() < deadline:
            self.line.write(bytes(filler) + protocol.request(protocol.IDENTIFY))
            filler = min(2 * filler, MAX_FEATURES // 4)
            heard = heard[-protocol.REPLY_BYTES :] + self.line.read(4096)
            for start in range(len(heard)):
                reply = protocol.parse_reply(heard[start : start + protocol.REPLY_BYTES])
                if reply and reply.command == protocol.IDENTIFY:
                    return Identity(*reply.fields)
        if heard:
            raise ToolError(
                f"{self.line.port} sends noise, or another program's output: flash the model, "
                f"or {_CHECK_THE_LINE}"
            )
        raise ToolError(
            f"the board on {self.line.port} is silent: flash the model, or {_CHECK_THE_LINE}"
        )

    def predict(self, codes: NDArray[np.int8], seconds: float = 0) -> tuple[int, ...]:
        """The class index, score and ticks for one row, which may take the board `seconds`."""
        self.line.write(protocol.request(protocol.PREDICT, codes.tobytes()))
        deadline = time.monotonic() + self.patience + seconds
        reply = self._read_reply(deadline)
        while reply.command == protocol.IDENTIFY:  # a late answer to a repeated question
            reply = self._read_reply(deadline)
        if reply.command != protocol.PREDICT:
            raise ToolError(f"noise on {self.line.port} damaged a request: {_CHECK_THE_LINE}")
        return reply.fields

    def _read_reply(self, deadline: float) -> protocol.Reply:
        frame = b""
        while len(frame) < protocol.REPLY_BYTES and time.monotonic() < deadline:
            frame += self.line.read(protocol.REPLY_BYTES - len(frame))
        if not frame:
            raise ToolError(f"the board on {self.line.port} fell silent: {_CHECK_THE_LINE}")
        reply = protocol.parse_reply(frame)
        if reply is None:
            raise ToolError(f"noise on {self.line.port} damaged a reply: {_CHECK_THE_LINE}")
        return reply


@contextmanager
def open_link(port: str, patience: float = PATIENCE) -> Iterator[Link]:
    """A link on a device, such as /dev/ttyACM0 or COM3, or on one of pyserial's URLs."""
    try:
        line = serial.serial_for_url(
            port, protocol.BAUD, timeout=_POLL, write_timeout=patience / 2, exclusive=True
        )
    except (OSError, ValueError) as error:
        raise ToolError(f"can't open the port {port}: {error}") from None
    try:
        with line:
            yield Link(line, patience)
    except serial.SerialTimeoutException:
        raise ToolError(f"the board on {port} is silent, and takes no more bytes") from None
    except OSError as error:
        raise ToolError(f"lost the board on {port}: {error}") from None


def describe_ports() -> list[str]:
    """The serial ports of this computer, found without opening any."""
    ports = sorted(list_ports.comports())
    return [p.device + (f" ({p.description})" if p.description != "n/a" else "") for p in ports]


def slowest_seconds(model: Model) -> float:
    """About the longest that a row takes to send and to answer, on the slowest board."""
    terms = model.nbytes + 4 * len(model.edges) * model.dimensions
    return terms * _SLOWEST_TERM + 10 * (model.features + protocol.REPLY_BYTES) / protocol.BAUD


def time_on_port(
    model: Model, port: str, X: NDArray[np.float32], patience: float = PATIENCE
) -> tuple[Run, float]:
    """The board's answers for the rows of `X` with no NaN, and its mean seconds a prediction."""
    rows = np.flatnonzero(~np.isnan(X).any(axis=1))
    replies = []
    with open_link(port, patience) as link, progress(len(rows), "rows") as bar:
        board = link.identify()
        if (board.features, board.checksum) != (model.features, model.checksum):
            raise ToolError(
                f"the board on {port} holds another model: its checksum is {board.checksum:08x}, "
                f"not {model.checksum:08x}; `edgegg flash` loads this one"
            )
        for codes in model.quantize(X[rows]):
            replies.append(link.predict(codes, slowest_seconds(model)))
            bar.update()
    class_index, score, ticks = np.array(replies, np.uint32).reshape(-1, 3).T
    seconds = float(ticks.sum()) / max(1, len(rows) * board.tick_hz)
    answers = Answers(class_index.astype(np.int32), score.astype(np.int32))
    return Run(rows, answers, f"the board on {port}, {1e6 * seconds:,.1f} µs a prediction"), seconds


def run_on_port(model: Model, port: str, X: NDArray[np.float32]) -> Run:
    """What the board on `port` answers for the rows of `X` that hold no NaN."""
    return time_on_port(model, port, X)[0]
