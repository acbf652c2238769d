"""A UART at 8N1, with `divisor` clock cycles a bit."""

from typing import Any

from amaranth import Cat, Const, Module, Mux, Signal, Value
from amaranth.lib import cdc, stream, wiring
from amaranth.lib.wiring import In, Out

from edgegg.hdl.pipeline import register


def _ticks(m: Module, running: Value, divisor: int, first: int) -> Value:
    """A pulse `first` cycles after `running` rises, and then every `divisor`."""
    timer = Signal(range(divisor), name="timer")
    wraps = register(m, running & (timer == divisor - 2), "wraps")
    m.d.sync += timer.eq(Mux(wraps | ~running, 0, timer + 1))
    return register(m, running & (timer == first - 2), "tick")


class Receiver(wiring.Component):
    """Samples each bit in its middle. Drops a glitch, and a byte with no stop bit."""

    def __init__(self, divisor: int) -> None:
        self.divisor = divisor
        super().__init__({"line": In(1, init=1), "o": Out(stream.Signature(8, always_ready=True))})

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        level, running = Signal(name="level", init=1), Signal(name="running")
        m.submodules.synchronizer = cdc.FFSynchronizer(self.line, level, init=1)
        # The start bit travels down through ones, and arrives when the data is all in.
        shifter = Signal(9, name="shifter", reset_less=True)
        started = Signal(name="started")
        tick = _ticks(m, running, self.divisor, self.divisor // 2)
        m.d.sync += self.o.valid.eq(0)
        with m.If(~running):
            m.d.sync += [running.eq(~level), started.eq(0), shifter.eq(-1)]
        with m.Elif(tick):
            m.d.sync += [shifter.eq(Cat(shifter[1:], level)), started.eq(1)]
            with m.If(~shifter[0] | ~started & level):
                m.d.sync += [running.eq(0), self.o.valid.eq(started & level)]
        m.d.comb += self.o.payload.eq(shifter[:8])
        return m


class Transmitter(wiring.Component):
    """Sends each byte of `i`, with no pause but a cycle between them."""

    def __init__(self, divisor: int) -> None:
        self.divisor = divisor
        super().__init__({"i": In(stream.Signature(8)), "line": Out(1, init=1)})

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        # The line is held inverted, so that it idles from power-up, when registers are zero.
        running, low = Signal(name="running"), Signal(name="low")
        shifter = Signal(9, name="shifter", reset_less=True)
        tick = _ticks(m, running, self.divisor, self.divisor)
        m.d.comb += [self.i.ready.eq(~running), self.line.eq(~low)]
        with m.If(~running):
            m.d.sync += [running.eq(self.i.valid), low.eq(self.i.valid)]
            m.d.sync += shifter.eq(Cat(self.i.payload, Const(1)))
        with m.Elif(tick):
            m.d.sync += [shifter.eq(shifter[1:]), running.eq(shifter.any())]
            m.d.sync += low.eq(~shifter[0] & shifter.any())
        return m
