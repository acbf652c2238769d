"""The input stage in integers, for raw sensor counts."""

from typing import Any

from amaranth import Const, Module, signed
from amaranth.lib import fifo, stream
from amaranth.lib.wiring import In, Out

from edgegg.hdl.arithmetic import multiply, saturate, shift_right
from edgegg.hdl.design import Design
from edgegg.hdl.part import Part
from edgegg.hdl.pipeline import Pipeline, counter, register


class Counts(Part):
    """clip(round_half_even((2x − halves) · mantissa / 2^shift)), a feature a cycle.

    i: int16 counts.
    o: the int8 codes that `model.quantize` gives for them.
    """

    def __init__(self, design: Design) -> None:
        counts, codes = stream.Signature(signed(16)), stream.Signature(signed(8))
        super().__init__(design, {"i": In(counts), "o": Out(codes)})

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        taken = self.i.valid & self.i.ready
        feature, _ = counter(m, taken, self.setting(m, "last_feature"), "feature")
        p = Pipeline(m, valid=taken, x=self.i.payload)
        p.wait(entry=self.read(m, "counts", feature))
        halves, mantissa, shift = p.entry[:18].as_signed(), p.entry[18:26], p.entry[26:]
        centred = (p.x.shift_left(1) - halves)[:18].as_signed()
        p.step(centred=centred, mantissa=mantissa, shift=shift)
        p.wait(product=multiply(m, p.centred, p.mantissa, dsp=self.design.dsps_for("counts") > 0))
        # The table's shift is one short, so that the lowest bit of `doubled` is the half.
        p.step(below_half=p.product[:26] & ~(Const(2**26 - 1) << p.shift)[:26])
        p.step(inexact=p.below_half.any())
        p.wait(doubled=shift_right(m, p.product, p.shift))
        p.step(floor=saturate(p.doubled[1:].as_signed(), 9), half=p.doubled[0])
        p.step(rounded=p.floor + (p.half & (p.inexact | p.floor[0])))
        p.step(code=saturate(p.rounded, 8))

        # The pipeline can't stall, so the queue keeps room for all that may be in it.
        m.submodules.queue = queue = fifo.SyncFIFOBuffered(width=8, depth=33)
        assert p.stage + 8 < queue.depth
        m.d.comb += [
            self.i.ready.eq(register(m, queue.level < 4, "has_room")),
            queue.w_en.eq(p.valid),
            queue.w_data.eq(p.code),
            self.o.valid.eq(queue.r_rdy),
            self.o.payload.eq(queue.r_data),
            queue.r_en.eq(self.o.ready),
        ]
        return m
