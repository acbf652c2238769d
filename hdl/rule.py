"""What the three rules share: their ports, and the search for a least value."""

from amaranth import Const, Module, Mux, Signal, Value
from amaranth.lib.wiring import In, Out

from edgegg.hdl import ports
from edgegg.hdl.design import Design
from edgegg.hdl.part import Part
from edgegg.hdl.pipeline import Late, Pipeline, register


def least(p: Pipeline, valid: Value, value: Value, tag: Value | None = None) -> dict[str, Late]:
    """The least `value` since `p.first`, and its `tag`. The earliest wins a tie.

    Each value is compared with both candidates, the best so far and the value before it, and
    the next cycle picks the comparison that counts. So no carry chain lies in the loop.
    """
    m, tag = p.m, Const(0) if tag is None else tag
    best = Signal.like(value, name="best", reset_less=True)
    best_tag = Signal.like(tag, name="best_tag", reset_less=True)
    held = register(m, value, "held")
    below_best = register(m, value < best, "below_best")
    below_held = register(m, value < held, "below_held")
    first, held_tag = register(m, p.first, "first"), register(m, tag, "held_tag")
    took = Signal(name="took")
    takes = register(m, valid, "valid") & (first | Mux(took, below_held, below_best))
    m.d.sync += took.eq(takes)
    with m.If(takes):
        m.d.sync += [best.eq(held), best_tag.eq(held_tag)]
    return {"best": Late(best, 2), "best_tag": Late(best_tag, 2)}


class Rule(Part):
    """Distances in, and a result out.

    i: a burst of distances. There is room for the next once the result has been taken.
    o: `class_index` and `score`.
    """

    def __init__(self, design: Design) -> None:
        super().__init__(design, {"i": In(ports.distances(design)), "o": Out(ports.RESULTS)})

    def answer(self, m: Module, done: Value, class_index: Value, score: Value) -> None:
        """Offer the result after `done`. Both values must hold until the next row."""
        busy = Signal(name="busy")
        m.d.comb += [
            self.i.room.eq(~busy),
            self.o.p.class_index.eq(class_index),
            self.o.p.score.eq(score),
        ]
        with m.If(self.i.start):
            m.d.sync += busy.eq(1)
        with m.If(done):
            m.d.sync += self.o.valid.eq(1)
        with m.If(self.o.valid & self.o.ready):
            m.d.sync += [busy.eq(0), self.o.valid.eq(0)]
