"""The `chip` rule. `edgegg.model.reference.chip_votes` has the same steps in NumPy."""

from itertools import pairwise
from typing import Any

from amaranth import Cat, Const, Module, Mux, Signal, Value
from amaranth.lib import wiring

from edgegg.hdl.arithmetic import look_up, multiply, shift_right
from edgegg.hdl.edges import Edges
from edgegg.hdl.layout import bits
from edgegg.hdl.memory import Ram
from edgegg.hdl.pipeline import Late, Pipeline, counter, delay, register
from edgegg.hdl.rule import Rule, least
from edgegg.model.vote import INVERSE_ROOTS, WEIGHTS


class Chip(Rule):
    """The heaviest class, and the votes of all the others, in two cycles an edge.

    The first pass over the edges finds the least and greatest 4δ², and zeroes the total of each
    class that will get a vote. The second weighs the votes and adds them up.
    """

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        edges = self.add(m, "edges", Edges(self.design))
        wiring.connect(m, wiring.flipped(self.i.beats), edges.i)
        edge, second = edges.o.p, Signal(name="second")
        with m.If(edges.o.valid & edge.last):
            m.d.sync += second.eq(~second)

        survey = Pipeline(m, valid=edges.o.valid & ~second, first=edge.first, last=edge.last)
        extremes = [least(survey, survey.valid, gap)["best"] for gap in (edge.gap, ~edge.gap)]
        survey.wait(least=extremes[0], not_most=extremes[1])
        surveyed = register(m, survey.valid & survey.last, "valid")
        m.d.comb += edges.again.eq(surveyed)

        p = Pipeline(m, valid=edges.o.valid, counts=edges.o.valid & second)
        p.name(first=edge.first, last=edge.last, vote=edge.vote)
        # Between passes the pipeline works on the least gap, whose root the second pass needs.
        p.step(gap=Mux(p.counts, edge.gap, survey.least))
        on_midpoint = register(m, ~survey.least.any(), "on_midpoint")
        p.name(silent=on_midpoint & p.gap.any())
        self._inverse_root(p)
        self._weigh(p, ~survey.not_most, surveyed)
        everything = self._tally(p)

        p.wait(**least(p, p.valid & p.counts, Cat(p.vote, ~p.total)))
        class_bits = bits(self.design.room.classes - 1)
        winner, heaviest = p.best[:class_bits], ~p.best[class_bits:]
        p.step(others=(everything - heaviest)[: len(heaviest)])
        p.wait(score=shift_right(m, p.others, self.setting(m, "vote_shift")))
        self.answer(m, p.valid & p.counts & p.last, winner, p.score)
        return m

    def _inverse_root(self, p: Pipeline) -> None:
        """From `gap` to `root` and `octave`."""
        m, octaves = p.m, max(8, (len(p.gap) + 1) // 2)
        p.step(top=(p.gap | ~p.gap.any()) | Const(0, 2 * octaves))
        p.name(octave=Const(octaves - 1, 4))
        for pairs in (8, 4, 2, 1):
            if pairs < octaves:
                empty = ~p.top[-2 * pairs :].any()
                top = Mux(empty, p.top.shift_left(2 * pairs)[: 2 * octaves], p.top)
                p.step(top=top, octave=Mux(empty, p.octave - pairs, p.octave)[:4])

        knots = INVERSE_ROOTS.tolist()
        slopes = [left | left - right << 16 for left, right in pairwise(knots)]
        p.step(knot=look_up(p.top[-6:], [0] * 16 + slopes), between=p.top[-16:-6])
        p.name(left=p.knot[:16])
        p.wait(drop=multiply(m, p.knot[16:], p.between, dsp=self.design.dsps_for("vote") > 1))
        p.step(root=(p.left - p.drop[10:20])[:16])

    def _gain(self, m: Module, most: Value, octave: Value, start: Value) -> Late:
        """min(most · sharpness >> (11 + octave), 65535). Once a row, so a bit a cycle will do."""
        running = Signal(name="multiplying")
        _, last = counter(m, running, Const(15), "steps")
        m.d.sync += running.eq(start | running & ~last)
        factor = Signal(16, name="factor", reset_less=True)
        product = Signal(len(most) + 5, name="scaled", reset_less=True)
        sharpness = self.setting(m, "sharpness")
        # Sixteen halvings, five of them undone beforehand, make the shift by eleven.
        with m.If(start):
            m.d.sync += [factor.eq(sharpness), product.eq(0)]
        with m.Elif(running):
            addend = Mux(factor[0], most.shift_left(5), 0)
            m.d.sync += [factor.eq(factor[1:]), product.eq((product + addend)[1:])]
        wide, cycles = shift_right(m, product, octave)
        return Late(register(m, Mux(wide[16:].any(), 65535, wide[:16]), "gain"), 17 + cycles + 1)

    def _weigh(self, p: Pipeline, most: Value, start: Value) -> None:
        """From `root` and `octave` to `weight`."""
        m = p.m
        best_root = Signal(16, name="best_root", reset_less=True)
        best_octave = Signal(4, name="best_octave", reset_less=True)
        m.d.sync += best_root.eq(Mux(p.counts, best_root, p.root))
        m.d.sync += best_octave.eq(Mux(p.counts, best_octave, p.octave))
        gain = self._gain(m, most, best_octave, start)
        assert p.stage < 17, "the least gap's octave is ready before the product"

        p.step(octave=(p.octave - best_octave)[:4])
        p.wait(root=shift_right(m, p.root, p.octave))
        p.step(lag=(best_root - p.root)[:16])
        assert Edges.LATENCY + p.stage >= gain.cycles, "the gain is ready for the first edge"
        p.wait(level=multiply(m, p.lag, gain.value, dsp=self.design.dsps_for("vote") > 0))
        silent = p.silent | ~p.counts | p.level[24:32].any()
        p.step(
            weight=look_up(p.level[16:20], WEIGHTS.tolist()), octave=p.level[20:24], silent=silent
        )
        p.wait(weight=shift_right(m, Mux(p.silent, 0, p.weight), p.octave))

    def _tally(self, p: Pipeline) -> Value:
        """From `weight` to the `total` of its class so far. Returns the sum over all classes."""
        m, room = p.m, self.design.room
        width = 15 + bits(room.edges)
        total, everything = (Signal(width, name=name, reset_less=True) for name in ("total", "all"))
        totals = Ram("totals", width, room.classes)
        m.submodules.totals = totals
        m.d.comb += totals.address.eq(p.vote)

        # A total takes three cycles to reach the memory, so the last three are passed on directly.
        vote, same = p.vote, []
        for _ in range(3):
            vote = register(m, vote, "earlier_vote")
            same.append(vote == p.vote)
        p.step(same=Cat(same) & Cat(delay(m, p.valid, n, "valid") for n in (1, 2, 3)))
        earlier = register(m, total, "earlier_total")
        p.step(stored=Mux(p.same[1], total, Mux(p.same[2], earlier, totals.data)))
        m.d.sync += total.eq(Mux(p.counts, Mux(p.same[0], total, p.stored) + p.weight, 0))
        with m.If(p.valid):
            m.d.sync += everything.eq(Mux(p.counts, everything + p.weight, 0))
        p.wait(total=Late(total, 1))
        totals.store(m, p.valid, p.vote, total)
        return everything
