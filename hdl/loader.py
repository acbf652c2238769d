"""Reloading: an image's words go to the tables while no row is in the core."""

from typing import Any

from amaranth import Module, Mux, Signal
from amaranth.lib import stream, wiring
from amaranth.lib.wiring import In, Out

from edgegg.hdl import ports
from edgegg.hdl.design import Design
from edgegg.hdl.layout import WORD_BITS, signature


class Loader(wiring.Component):
    """Turns the words of `layout.image` into writes, one a cycle.

    i: the image. Words are dropped until the signature; the rest wait until `idle`.
    abort: gives up an image, as a reset does.
    loading: from the signature to the end of a whole image. A reset leaves it set, since the
        tables then hold parts of two models.
    """

    def __init__(self, design: Design) -> None:
        self.design = design
        super().__init__(
            {
                "i": In(stream.Signature(WORD_BITS)),
                "idle": In(1),
                "abort": In(1),
                "writes": Out(ports.writes(design)),
                "in_image": Out(1),
                "loading": Out(1),
            }
        )

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        writes, word = self.writes, self.i.payload
        bank = Signal.like(writes.banks, name="bank")
        address, last = (Signal.like(writes.address, name=name) for name in ("address", "last"))
        in_bank, in_image = Signal(name="in_bank"), self.in_image
        loading = Signal(name="mixed", reset_less=True)
        drained = Signal(name="drained")
        m.d.comb += [self.i.ready.eq(~in_image | drained), self.loading.eq(loading)]
        m.d.sync += drained.eq(in_image & self.idle)
        m.d.sync += [writes.banks.eq(0), writes.address.eq(address), writes.word.eq(word)]

        with m.If(writes.banks[-1]):
            m.d.sync += loading.eq(0)
        with m.If(self.i.valid & self.i.ready):
            with m.If(~in_image), m.If(word == signature(self.design)):
                m.d.sync += [in_image.eq(1), loading.eq(1), in_bank.eq(0), bank.eq(1)]
            with m.Elif(~in_bank):
                m.d.sync += [in_bank.eq(1), address.eq(0), last.eq(word)]
            with m.Else():
                ends = address == last
                m.d.sync += [writes.banks.eq(bank), address.eq(address + 1), in_bank.eq(~ends)]
                m.d.sync += bank.eq(Mux(ends, bank.shift_left(1), bank))
                m.d.sync += in_image.eq(~(ends & bank[-1]))
        with m.If(self.abort):
            m.d.sync += in_image.eq(0)
        return m
