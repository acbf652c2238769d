"""The walk over the support edges that `hyperplane` and `chip` share."""

from typing import Any

from amaranth import Module, Mux, Signal
from amaranth.lib.wiring import In, Out

from edgegg.hdl import ports
from edgegg.hdl.design import Design
from edgegg.hdl.layout import bits
from edgegg.hdl.memory import Ram
from edgegg.hdl.part import Part
from edgegg.hdl.pipeline import Pipeline, counter, position, register


class Edges(Part):
    """Stores a row's distances, then gives each edge's 4δ² and vote, one a cycle.

    i: the beats of the distances. The last starts a pass over the edges.
    again: starts another pass.
    o: `gap` (4δ²) and `vote` (a class index), with no pause inside a pass.
    """

    LATENCY = 8  # from `again` to the first beat

    def __init__(self, design: Design) -> None:
        room = design.room
        self.gap_bits = bits(4 * room.max_distance)
        members = {
            "i": In(ports.distances(design).members["beats"].signature),
            "again": In(1),
            "o": Out(ports.beats(gap=self.gap_bits, vote=bits(room.classes - 1))),
        }
        super().__init__(design, members)

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        vertices = self.design.room.vertices
        vertex = position(m, self.i.valid, self.i.p.last, vertices, "vertex")

        running = Signal(name="running")
        edge, last = counter(m, running, self.setting(m, "last_edge"), "edge_number")
        starts = self.again | self.i.valid & self.i.p.last
        m.d.sync += running.eq(starts | running & ~last)

        p = Pipeline(m, valid=running, first=register(m, starts, "first"), last=last)
        p.wait(entry=self.read(m, "edges", edge))
        n = len(vertex)
        p.name(a=p.entry[:n], b=p.entry[n : 2 * n], length=p.entry[2 * n :])
        distance = self.i.p.sums[0]
        copies = {
            f"to_{end}": Ram(f"distances_{end}", len(distance), vertices)
            .store(m, self.i.valid, vertex, distance)
            .read(m, getattr(p, end))
            for end in "ab"
        }
        p.wait(**copies)
        p.step(both=p.to_a + p.to_b, b_is_nearer=p.to_b < p.to_a)
        gap = p.both.shift_left(1) - p.length
        p.name(gap=gap[: self.gap_bits])
        p.wait(vote=self.read(m, "classes", Mux(p.b_is_nearer, p.b, p.a)))
        assert 1 + p.stage == self.LATENCY
        m.d.comb += self.o.valid.eq(p.valid)
        m.d.comb += [
            self.o.p[name].eq(getattr(p, name)) for name in ("gap", "vote", "first", "last")
        ]
        return m
