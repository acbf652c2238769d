"""The interfaces between components."""

from amaranth import ShapeLike
from amaranth.lib import data, stream, wiring
from amaranth.lib.wiring import In, Out

from edgegg.hdl.design import Design
from edgegg.hdl.layout import WORD_BITS, banks, bits


def beats(**fields: ShapeLike) -> stream.Signature:
    """A stream that can't be stalled, with a row's first and last beats marked."""
    return stream.Signature(data.StructLayout({**fields, "first": 1, "last": 1}), always_ready=True)


def burst(**fields: ShapeLike) -> wiring.Signature:
    """Beats that are held back by the row, so that no stall has to cross a pipeline.

    The receiver raises `room` when it can take a whole row, and lowers it after `start`.
    """
    return wiring.Signature({"room": In(1), "start": Out(1), "beats": Out(beats(**fields))})


def distances(design: Design) -> wiring.Signature:
    """D for each vertex in turn, or for several abreast."""
    width = bits(design.room.max_distance)
    return burst(sums=data.ArrayLayout(width, design.distance_lanes.abreast))


RESULTS = stream.Signature(data.StructLayout({"class_index": 16, "score": 32}))


def writes(design: Design) -> wiring.Signature:
    """A word for the bank whose bit of `banks` is set."""
    depth = max(table.depth for table in design.tables.values())
    return wiring.Signature(
        {"banks": Out(len(banks(design))), "address": Out(bits(depth - 1)), "word": Out(WORD_BITS)}
    )
