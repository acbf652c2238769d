"""The model as a core stores it: named tables of words, and the image that reloads them."""

import zlib
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from edgegg.model import Projection

if TYPE_CHECKING:
    from edgegg.hdl.design import Design, Lanes

WORD_BITS = 32  # of an image, and so of one bank of a reloadable table


class Table(NamedTuple):
    """A memory, or a register if `depth` is 1. A smaller model leaves the last words unused."""

    width: int
    depth: int
    words: list[int]


class Bank(NamedTuple):
    """A slice of a table that one word of an image can fill."""

    table: str
    low_bit: int
    contents: Table


def ceil_div(count: int, size: int) -> int:
    return -(-count // size)


def bits(largest: int) -> int:
    """The width that holds 0 to `largest`. Never zero, which Verilog can't declare."""
    return max(1, largest.bit_length())


def _setting(value: int, largest: int) -> Table:
    return Table(bits(largest), 1, [value])


def _fields(depth: int, *fields: tuple[NDArray[Any], int]) -> Table:
    """A word for each row of the (values, width) columns, the first in the lowest bits."""
    words, low = np.zeros(len(fields[0][0]), object), 0
    for values, width in fields:
        words |= (values.astype(np.int64) % (1 << width)).astype(object) << low
        low += width
    return Table(low, depth, words.tolist())


def _sweep(
    name: str, rows: NDArray[np.int8], lanes: Lanes, most_rows: int, longest: int
) -> dict[str, Table]:
    """Rows padded with zeros to whole chunks. The last row repeats to fill its word."""
    length, chunks = rows.shape[1], ceil_div(rows.shape[1], lanes.width)
    rows = np.pad(rows, ((0, 0), (0, chunks * lanes.width - length)))
    rows = np.pad(rows, ((0, -len(rows) % lanes.abreast), (0, 0)), "edge")
    words = [int.from_bytes(word.tobytes(), "little") for word in rows.reshape(-1, lanes.total)]
    depth = lanes.cycles(most_rows, longest)
    return {
        name: Table(8 * lanes.total, depth, words),
        f"{name}_last_input": _setting(length - 1, longest - 1),
        f"{name}_last_chunk": _setting(chunks - 1, lanes.chunks - 1),
        f"{name}_last_word": _setting(len(words) - 1, depth - 1),
    }


def _counts(design: Design) -> dict[str, Table]:
    stage = design.model.stage.counts
    assert stage is not None
    halves, mantissa, shift = (np.broadcast_to(part, design.model.features) for part in stage)
    return {"counts": _fields(design.room.features, (halves, 18), (mantissa, 8), (shift - 1, 5))}


def _projection(design: Design) -> dict[str, Table]:
    room, features = design.room, design.model.features
    projection = design.model.projection or Projection(
        np.eye(features, dtype=np.int8), np.zeros(features, np.int32), 0
    )
    lanes = design.projection_lanes
    return _sweep("projection", projection.matrix, lanes, room.dimensions, room.features) | {
        "biases": _fields(room.dimensions, (projection.bias, bits(room.max_sum) + 1)),
        "projection_shift": _setting(projection.shift, 24),
    }


def _classes(design: Design) -> Table:
    """Each vertex's class, addressed by its word of the vertices and then its place in that."""
    room, owners, abreast = design.room, design.model.vertex_classes, design.distance_lanes.abreast
    places = 1 << (abreast - 1).bit_length()
    owners = np.pad(owners, (0, -len(owners) % abreast), "edge").reshape(-1, abreast)
    owners = np.pad(owners, ((0, 0), (0, places - abreast)))
    depth = ceil_div(room.vertices, abreast) * places
    return _fields(depth, (owners.ravel(), bits(room.classes - 1)))


def _edges(design: Design) -> dict[str, Table]:
    model, room = design.model, design.room
    ends = [(end, bits(room.vertices - 1)) for end in model.edges.T]
    return {
        "edges": _fields(room.edges, *ends, (model.edge_lengths, bits(room.max_length))),
        "last_edge": _setting(len(model.edges) - 1, room.edges - 1),
    }


def tables(design: Design) -> dict[str, Table]:
    model, room = design.model, design.room
    found = {"last_feature": _setting(model.features - 1, room.features - 1)}
    if design.input == "int16":
        found |= _counts(design)
    if design.projects:
        found |= _projection(design)
    lanes = design.distance_lanes
    found |= _sweep("vertices", model.vertices, lanes, room.vertices, room.dimensions)
    found["classes"] = _classes(design)
    if room.rule != "nearest":
        found |= _edges(design)
    if room.rule == "chip":
        found["sharpness"] = _setting(model.sharpness, 2**16 - 1)
        found["vote_shift"] = _setting(model.vote_shift, max(0, room.edges.bit_length() - 16))
    return found | {"checksum": _setting(model.checksum, 2**32 - 1)}


def banks(design: Design) -> list[Bank]:
    """Every table in slices, in the order of an image."""
    found = []
    for name, (width, depth, words) in design.tables.items():
        for low in range(0, width, WORD_BITS):
            part = [word >> low & (1 << WORD_BITS) - 1 for word in words]
            found.append(Bank(name, low, Table(min(WORD_BITS, width - low), depth, part)))
    return found


def signature(design: Design) -> int:
    """An image's first word. It differs between cores whose images are laid out differently."""
    shapes = [(name, table.width, table.depth) for name, table in design.tables.items()]
    return zlib.crc32(repr((shapes, tuple(design.distance_lanes))).encode())


def image(design: Design) -> list[int]:
    """The words that load the model: the signature, then each bank's last address and words."""
    words = [signature(design)]
    for bank in banks(design):
        words += [len(bank.contents.words) - 1, *bank.contents.words]
    return words
