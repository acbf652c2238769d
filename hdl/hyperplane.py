"""The `hyperplane` rule."""

from typing import Any

from amaranth import Module
from amaranth.lib import wiring

from edgegg.hdl.edges import Edges
from edgegg.hdl.pipeline import Pipeline
from edgegg.hdl.rule import Rule, least


class Hyperplane(Rule):
    """The vote of the edge with the nearest midpoint, and its 4δ², in a cycle an edge."""

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        edges = self.add(m, "edges", Edges(self.design))
        wiring.connect(m, wiring.flipped(self.i.beats), edges.i)
        edge = edges.o.p
        p = Pipeline(m, valid=edges.o.valid, first=edge.first, last=edge.last)
        p.wait(**least(p, p.valid, edge.gap, edge.vote))
        self.answer(m, p.valid & p.last, p.best_tag, p.best)
        return m
