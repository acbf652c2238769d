"""The core behind AXI4-Stream and AXI4-Lite."""

from typing import Any

from amaranth import Cat, Const, Module, Mux, Signal, Value, signed
from amaranth.lib import fifo, wiring
from amaranth.lib.wiring import In, Out

from edgegg.hdl.core import Core
from edgegg.hdl.design import INPUT_BITS, Design
from edgegg.hdl.layout import signature
from edgegg.model.reference import NAN_CLASS, NAN_SCORE

STATUS, CHECKSUM, RESULTS, LOAD = 0x0, 0x4, 0x8, 0xC
BUSY, LOADING, SHORT_ROW = range(3)  # the bits of STATUS
OKAY, SLVERR = 0, 2


def _channel(name: str, flow: Any, **payload: int) -> dict[str, Any]:
    members = {name + field: flow(width) for field, width in (payload | {"valid": 1}).items()}
    return members | {name + "ready": flow(1).flip()}


class AxiCore(wiring.Component):
    """A `Core` with AMBA's port names. No output depends on an input of the same cycle.

    s_axis: a feature a beat. A packet holds any number of rows. If `tlast` cuts a row short,
        its result is class -1.
    m_axis: a result a beat, the class in the low half. `tlast` follows that of its row.
    s_axil: the registers STATUS, CHECKSUM, RESULTS and LOAD. A write that can't take effect
        gets SLVERR at once, so the bus never waits for the streams.
    """

    def __init__(self, design: Design) -> None:
        self.design = design
        super().__init__(
            _channel("s_axis_t", In, data=INPUT_BITS[design.input], last=1)
            | _channel("m_axis_t", Out, data=64, last=1)
            | _channel("s_axil_aw", In, addr=4, prot=3)
            | _channel("s_axil_w", In, data=32, strb=4)
            | _channel("s_axil_b", Out, resp=2)
            | _channel("s_axil_ar", In, addr=4, prot=3)
            | _channel("s_axil_r", Out, data=32, resp=2)
        )

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        m.submodules.core = core = Core(self.design)
        short_row = Signal(name="short_row")
        self._writes(m, core, short_row)
        with m.If(self._streams(m, core)):
            m.d.sync += short_row.eq(1)
        self._reads(m, core, short_row)
        return m

    def _streams(self, m: Module, core: Core) -> Value:
        """Returns whether a row is being padded to its full length."""
        m.submodules.endings = endings = fifo.SyncFIFO(width=2, depth=4)
        padding = Signal(name="padding")
        taken = core.i.valid & core.i.ready
        with m.If(taken):
            m.d.sync += padding.eq((padding | self.s_axis_tlast) & ~core.row_ends)
        result = Cat(core.o.p.class_index, Const(0, 16), core.o.p.score)
        no_class = Cat(Const(NAN_CLASS, signed(32)), Const(NAN_SCORE, 32))
        m.d.comb += [
            core.i.payload.eq(Mux(padding, 0, self.s_axis_tdata)),
            core.i.valid.eq((self.s_axis_tvalid | padding) & endings.w_rdy),
            self.s_axis_tready.eq(core.i.ready & endings.w_rdy & ~padding),
            endings.w_en.eq(taken & core.row_ends),
            endings.w_data.eq(Cat(padding | self.s_axis_tlast, padding)),
            self.m_axis_tvalid.eq(core.o.valid),
            self.m_axis_tlast.eq(endings.r_data[0]),
            self.m_axis_tdata.eq(Mux(endings.r_data[1], no_class, result)),
            core.o.ready.eq(self.m_axis_tready),
            endings.r_en.eq(core.o.valid & core.o.ready),
        ]
        return padding

    def _writes(self, m: Module, core: Core, short_row: Signal) -> None:
        accepts, word = Signal(name="accepts"), self.s_axil_wdata
        offered = self.s_axil_awvalid & self.s_axil_wvalid
        m.d.sync += accepts.eq(offered & ~accepts & ~self.s_axil_bvalid)
        m.d.comb += [self.s_axil_awready.eq(accepts), self.s_axil_wready.eq(accepts)]

        def writes(register: int) -> Value:
            return accepts & self.s_axil_wstrb.all() & (self.s_axil_awaddr[2:] == register // 4)

        took_effect = writes(STATUS)
        with m.If(writes(STATUS) & word[SHORT_ROW]):
            m.d.sync += short_row.eq(0)
        if self.design.reloadable:
            m.d.comb += [core.load.valid.eq(writes(LOAD)), core.load.payload.eq(word)]
            m.d.comb += core.abort.eq(writes(STATUS) & word[LOADING])
            is_image = core.in_image | (word == signature(self.design))
            took_effect |= core.load.valid & core.load.ready & is_image
        with m.If(accepts):
            m.d.sync += self.s_axil_bvalid.eq(1)
            m.d.sync += self.s_axil_bresp.eq(Mux(took_effect, OKAY, SLVERR))
        with m.Elif(self.s_axil_bready):
            m.d.sync += self.s_axil_bvalid.eq(0)

    def _reads(self, m: Module, core: Core, short_row: Signal) -> None:
        results = Signal(32, name="results")
        with m.If(core.o.valid & core.o.ready):
            m.d.sync += results.eq(results + 1)
        status = Cat(core.busy, core.loading if self.design.reloadable else Const(0), short_row)
        low, high = self.s_axil_araddr[2:]
        word = Mux(high, Mux(low, signature(self.design), results), Mux(low, core.checksum, status))
        m.d.comb += [self.s_axil_arready.eq(~self.s_axil_rvalid), self.s_axil_rresp.eq(OKAY)]
        with m.If(self.s_axil_arvalid & self.s_axil_arready):
            m.d.sync += [self.s_axil_rvalid.eq(1), self.s_axil_rdata.eq(word)]
        with m.Elif(self.s_axil_rready):
            m.d.sync += self.s_axil_rvalid.eq(0)
