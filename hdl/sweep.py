"""Lanes that set one row against every row of a table: the engine of projection and distance."""

from typing import Any

from amaranth import Cat, Module, Mux, Shape, Signal, Value, signed
from amaranth.lib import data, stream
from amaranth.lib.wiring import In, Out

from edgegg.hdl import ports
from edgegg.hdl.arithmetic import total
from edgegg.hdl.design import Design, Lanes
from edgegg.hdl.memory import Ram
from edgegg.hdl.part import Part
from edgegg.hdl.pipeline import Late, Pipeline, counter, position


class Sweep(Part):
    """For each row of the table, the sum of `term` over its bytes and those of the input row.

    i: the row, a byte a cycle. The next may enter as soon as the table has been read.
    o: a burst of the sums, one table word a cycle.
    """

    def __init__(self, design: Design, table: str, lanes: Lanes, shape: Shape) -> None:
        self.table, self.lanes, self.shape = table, lanes, shape
        sums = ports.burst(sums=data.ArrayLayout(shape, lanes.abreast))
        super().__init__(design, {"i": In(stream.Signature(signed(8))), "o": Out(sums)})

    def term(self, m: Module, x: Value, stored: Value, *, dsp: bool) -> Late:
        """What one lane adds to the sum. Two zeros must give zero."""
        raise NotImplementedError

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        full, loaded, running = Signal(name="full"), Signal(name="loaded"), Signal(name="running")
        taken = self.i.valid & self.i.ready
        _, last_input = counter(m, taken, self.setting(m, f"{self.table}_last_input"), "inputs")
        address, last = counter(m, running, self.setting(m, f"{self.table}_last_word"), "address")
        chunk, ends = counter(m, running, self.setting(m, f"{self.table}_last_chunk"), "chunk")
        row, row_is_in = self._row(m, taken, last_input, chunk)

        m.d.comb += [self.i.ready.eq(~full), self.o.start.eq(loaded & self.o.room)]
        with m.If(taken & last_input):
            m.d.sync += full.eq(1)
        with m.If(row_is_in):
            m.d.sync += loaded.eq(1)
        with m.If(self.o.start):
            m.d.sync += [loaded.eq(0), running.eq(1)]
        with m.If(running & last):
            m.d.sync += [full.eq(0), running.eq(0)]

        p = Pipeline(m, valid=running & ends, begins=chunk == 0, last=last)
        p.wait(stored=self.read(m, self.table, address))
        names = [f"sum{place}" for place in range(self.lanes.abreast)]
        p.wait(**dict(zip(names, self._sums(m, row, p.stored), strict=True)))
        if self.lanes.chunks > 1:
            so_far = Signal(self.shape, name="so_far", reset_less=True)
            m.d.sync += so_far.eq(Mux(p.begins, p.sum0, so_far + p.sum0))
            p.wait(sum0=Late(so_far, 1))

        first = Signal(name="first", init=1)
        m.d.sync += first.eq(Mux(p.valid, p.last, first))
        beats = self.o.beats
        m.d.comb += [beats.valid.eq(p.valid), beats.p.first.eq(first), beats.p.last.eq(p.last)]
        m.d.comb += [beats.p.sums[at].eq(getattr(p, name)) for at, name in enumerate(names)]
        return m

    def _row(self, m: Module, taken: Value, last: Value, chunk: Value) -> tuple[Value, Value]:
        """Gather bytes into words. Returns word `chunk`, in step with the table, and when done."""
        p = Pipeline(m, valid=taken)
        p.step(byte=self.i.payload, last=last)
        lane = Signal(self.lanes.width, name="lane", init=1)
        word = Signal(8 * self.lanes.width, name="word", reset_less=True)
        with m.If(p.valid):
            m.d.sync += lane.eq(Mux(p.last, 1, lane.rotate_left(1)))
            for at in range(self.lanes.width):
                with m.If(lane[at] | lane[0]):  # a word's first byte clears the others
                    m.d.sync += word[8 * at : 8 * at + 8].eq(Mux(lane[at], p.byte, 0))
        if self.lanes.chunks == 1:
            return word, p.valid & p.last

        p.step(valid=p.valid & (lane[-1] | p.last))
        address = position(m, p.valid, p.last, self.lanes.chunks, "filled")
        row = Ram(f"{self.table}_input", len(word), self.lanes.chunks)
        return row.store(m, p.valid, address, word).read(m, chunk).value, p.valid & p.last

    def _sums(self, m: Module, row: Value, stored: Value) -> list[Late]:
        dsps, width = self.design.dsps_for(self.table), self.lanes.width
        row = Cat([row] * self.lanes.abreast)
        terms = [
            self.term(
                m, *(w[8 * at : 8 * at + 8].as_signed() for w in (row, stored)), dsp=at < dsps
            )
            for at in range(self.lanes.total)
        ]
        return [total(m, terms[at : at + width], self.shape) for at in range(0, len(terms), width)]
