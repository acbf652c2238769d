"""The core behind a UART that speaks `edgegg.boards.protocol`."""

from typing import Any

from amaranth import Cat, Const, Module, Mux, Signal, Value
from amaranth.lib import crc, wiring
from amaranth.lib.wiring import In, Out

from edgegg.boards import protocol
from edgegg.hdl.core import Core
from edgegg.hdl.design import Design
from edgegg.hdl.layout import bits
from edgegg.hdl.pipeline import counter, register
from edgegg.hdl.uart import Receiver, Transmitter

_CRC = crc.catalog.CRC16_IBM_3740(data_width=8)


def _big_endian(value: Value | int, size: int) -> Value:
    whole = Value.cast(value) | Const(0, 8 * size)
    return Cat(whole.word_select(at, 8) for at in reversed(range(size)))


class SerialCore(wiring.Component):
    """Answers requests on `rx` with replies on `tx`. Its ticks are the core's busy cycles."""

    def __init__(self, design: Design, *, clock_hz: int, baud: int = protocol.BAUD) -> None:
        if design.input != "int8":
            raise ValueError(f"the protocol carries int8 codes, not {design.input}")
        self.design, self.clock_hz, self.divisor = design, clock_hz, round(clock_hz / baud)
        super().__init__({"rx": In(1, init=1), "tx": Out(1, init=1)})

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        m.submodules.core = core = Core(self.design)
        m.submodules.receiver = receiver = Receiver(self.divisor)
        m.submodules.request_crc = check = _CRC.create()
        m.d.comb += receiver.line.eq(self.rx)
        heard, byte = receiver.o.valid, receiver.o.payload
        predicts, identifies = Signal(name="predicts"), Signal(name="identifies")
        replying, replied = Signal(name="replying"), Signal(name="replied")
        has_row, computing = Signal(name="has_row"), Signal(name="computing")

        # The core is idle between requests, so it takes each code as it arrives.
        m.d.sync += [core.i.payload.eq(byte), core.i.valid.eq(0), core.o.ready.eq(replied)]
        m.d.comb += [check.data.eq(byte), check.valid.eq(heard)]
        with m.FSM(name="request"):
            with m.State("skip"):
                m.d.comb += [check.start.eq(1), check.valid.eq(0)]
                with m.If(heard & (byte == protocol.REQUEST)):
                    m.next = "command"
            with m.State("command"), m.If(heard):
                m.d.sync += [flag.eq(byte == protocol.PREDICT) for flag in (predicts, has_row)]
                m.d.sync += identifies.eq(byte == protocol.IDENTIFY)
                m.next = "payload"
            with m.State("payload"):
                m.d.sync += core.i.valid.eq(heard)
                with m.If(~has_row | core.i.valid & core.row_ends):
                    m.d.sync += computing.eq(has_row)
                    m.next = "crc_high"
            with m.State("crc_high"), m.If(heard):
                m.next = "crc_low"
            with m.State("crc_low"), m.If(heard):
                m.next = "check"
            with m.State("check"):
                with m.If(check.crc.any()):
                    m.d.sync += [predicts.eq(0), identifies.eq(0)]
                m.next = "wait"
            with m.State("wait"), m.If(~computing):
                m.d.sync += replying.eq(1)
                m.next = "reply"
            with m.State("reply"), m.If(replied):
                m.d.sync += replying.eq(0)
                m.next = "skip"

        ticks = Signal(bits(self.design.cycles + 1), name="ticks")
        with m.If(core.o.valid):
            m.d.sync += computing.eq(0)
        with m.If(replied):
            m.d.sync += ticks.eq(0)
        with m.Elif(core.i.valid | computing):
            m.d.sync += ticks.eq(ticks + 1)

        def body(command: int, *fields: Value | int) -> Value:
            return Cat(map(_big_endian, (command, *fields), (1, 2, 4, 4), strict=True))

        model, result = self.design.model, core.o.p
        identity = body(protocol.IDENTIFY, model.features, model.checksum, self.clock_hz)
        prediction = body(protocol.PREDICT, result.class_index, result.score, ticks)
        reply = Mux(predicts, prediction, Mux(identifies, identity, protocol.REJECTED))
        m.d.sync += replied.eq(self._send(m, replying, reply))
        return m

    def _send(self, m: Module, start: Value, body: Value) -> Value:
        """Frame `body` and send it. Returns a pulse as the last byte begins."""
        m.submodules.transmitter = transmitter = Transmitter(self.divisor)
        m.submodules.reply_crc = check = _CRC.create()
        taken = register(m, transmitter.i.valid & transmitter.i.ready, "valid")
        number, last = counter(m, taken, Const(protocol.REPLY_BYTES - 1), "byte_number")
        frame = Cat(Const(protocol.REPLY, 8), body, _big_endian(check.crc, 2), Const(0, 16))
        # A byte lasts far longer than these registers take to find the next.
        word = register(m, frame.word_select(number[2:], 32), "word")
        byte = register(m, word.word_select(number[:2], 8), "octet")
        in_body = register(m, (number > 0) & (number < protocol.REPLY_BYTES - 2), "in_body")
        m.d.comb += [
            transmitter.i.payload.eq(byte),
            transmitter.i.valid.eq(start),
            check.data.eq(byte),
            check.start.eq(~start),
            check.valid.eq(taken & in_body),
            self.tx.eq(transmitter.line),
        ]
        return taken & last
