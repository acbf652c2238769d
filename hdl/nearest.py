"""The `nearest` rule."""

from typing import Any

from amaranth import Cat, Const, Module

from edgegg.hdl.arithmetic import smallest
from edgegg.hdl.layout import ceil_div
from edgegg.hdl.pipeline import Pipeline, position
from edgegg.hdl.rule import Rule, least


class Nearest(Rule):
    """The class of the nearest vertex, and its D. It keeps pace with the distances."""

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        beats, abreast = self.i.beats, self.design.distance_lanes.abreast
        place_bits = (abreast - 1).bit_length()
        p = Pipeline(m, valid=beats.valid, first=beats.p.first, last=beats.p.last)
        # With a vertex's place in the lowest bits, a tie goes to the lower number.
        keys = (Cat(Const(place, place_bits), beats.p.sums[place]) for place in range(abreast))
        p.wait(key=smallest(m, keys))

        word = position(m, p.valid, p.last, ceil_div(self.design.room.vertices, abreast), "word")
        p.wait(**least(p, p.valid, p.key[place_bits:], Cat(p.key[:place_bits], word)))
        score = p.best
        p.wait(owner=self.read(m, "classes", p.best_tag))
        self.answer(m, p.valid & p.last, p.owner, score)
        return m
