"""The squared distance to each vertex."""

from amaranth import Module, Shape, Value

from edgegg.hdl.arithmetic import square
from edgegg.hdl.design import Design
from edgegg.hdl.layout import bits
from edgegg.hdl.pipeline import Late, register
from edgegg.hdl.sweep import Sweep


class Distance(Sweep):
    """A point in, and D for every vertex out, in vertices × ⌈dimensions / lanes⌉ cycles.

    i: int8 dimensions, one a cycle.
    o: a burst of distances, in the order of the vertices.
    """

    def __init__(self, design: Design) -> None:
        shape = Shape(bits(design.room.max_distance))
        super().__init__(design, "vertices", design.distance_lanes, shape)

    def term(self, m: Module, x: Value, stored: Value, *, dsp: bool) -> Late:
        squared = square(m, register(m, x - stored, "difference"), dsp=dsp)
        return Late(squared.value, 1 + squared.cycles)
