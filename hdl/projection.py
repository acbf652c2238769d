"""The projection from codes to the vertices' dimensions."""

from typing import Any

from amaranth import Module, Signal, Value, signed
from amaranth.lib import fifo, stream, wiring
from amaranth.lib.wiring import In, Out

from edgegg.hdl.arithmetic import multiply, saturate, shift_right
from edgegg.hdl.design import Design
from edgegg.hdl.layout import bits
from edgegg.hdl.part import Part
from edgegg.hdl.pipeline import Late, Pipeline, position
from edgegg.hdl.sweep import Sweep


class _Products(Sweep):
    def __init__(self, design: Design) -> None:
        bound = min(design.room.max_sum, 128**2 * design.room.features)
        super().__init__(design, "projection", design.projection_lanes, signed(bits(bound) + 1))

    def term(self, m: Module, x: Value, stored: Value, *, dsp: bool) -> Late:
        return multiply(m, x, stored, dsp=dsp)


class Projection(Part):
    """clip((matrix @ codes + bias) >> shift), in dimensions × ⌈features / its lanes⌉ cycles.

    i: int8 codes, one a cycle.
    o: int8 dimensions. A whole row can wait here while the distances of the last are measured.
    """

    def __init__(self, design: Design) -> None:
        codes = stream.Signature(signed(8))
        super().__init__(design, {"i": In(codes), "o": Out(codes)})

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        products = self.add(m, "products", _Products(self.design))
        wiring.connect(m, wiring.flipped(self.i), products.i)

        beats = products.o.beats
        dimension = position(m, beats.valid, beats.p.last, self.design.room.dimensions, "dimension")
        p = Pipeline(m, valid=beats.valid, last=beats.p.last, sum=beats.p.sums[0])
        p.wait(bias=self.read(m, "biases", dimension))
        p.step(sum=(p.sum + p.bias.as_signed())[: len(p.bias)].as_signed())
        p.wait(sum=shift_right(m, p.sum, self.setting(m, "projection_shift")))
        p.step(code=saturate(p.sum, 8))

        depth = max(2, self.design.room.dimensions) + 1
        m.submodules.queue = queue = fifo.SyncFIFOBuffered(width=9, depth=depth)
        m.d.comb += [
            queue.w_en.eq(p.valid),
            queue.w_data[:8].eq(p.code),
            queue.w_data[8].eq(p.last),
            self.o.valid.eq(queue.r_rdy),
            self.o.payload.eq(queue.r_data[:8]),
            queue.r_en.eq(self.o.ready),
        ]
        room = Signal(name="room", init=1)
        m.d.comb += products.o.room.eq(room)
        with m.If(products.o.start):
            m.d.sync += room.eq(0)
        with m.If(self.o.valid & self.o.ready & queue.r_data[8]):
            m.d.sync += room.eq(1)
        return m
