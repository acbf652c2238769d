"""cocotb's tests of the exported AXI core, through cocotbext-axi. test_axi.py runs them."""

import json
import random
import struct
from pathlib import Path

import cocotb
from cocotb.clock import Clock
from cocotb.triggers import ClockCycles
from cocotbext.axi import (
    AxiLiteBus,
    AxiLiteMaster,
    AxiResp,
    AxiStreamBus,
    AxiStreamSink,
    AxiStreamSource,
)

STATUS, CHECKSUM, RESULTS, LOAD = 0x0, 0x4, 0x8, 0xC
BUSY, LOADING, SHORT_ROW = 1, 2, 4
OLD, NEW = json.loads(Path("cases.json").read_text())
test = cocotb.test(timeout_time=1_000_000, timeout_unit="step")


class Host:
    def __init__(self, dut):
        self.dut, rng = dut, random.Random(0)
        clocking = {"clock": dut.aclk, "reset": dut.aresetn, "reset_active_level": False}
        self.source = AxiStreamSource(AxiStreamBus.from_prefix(dut, "s_axis"), **clocking)
        self.sink = AxiStreamSink(AxiStreamBus.from_prefix(dut, "m_axis"), **clocking)
        self.lite = AxiLiteMaster(AxiLiteBus.from_prefix(dut, "s_axil"), **clocking)
        writes, reads = self.lite.write_if, self.lite.read_if
        channels = [writes.aw_channel, writes.w_channel, writes.b_channel]
        for channel in [self.source, self.sink, reads.ar_channel, reads.r_channel, *channels]:
            channel.set_pause_generator(iter(lambda: rng.random() < 0.4, None))

    async def start(self, case):
        self.dut.aresetn.value = 0
        Clock(self.dut.aclk, 2).start()
        await ClockCycles(self.dut.aclk, 3)
        self.dut.aresetn.value = 1
        await ClockCycles(self.dut.aclk, 1)
        if await self.lite.read_dword(CHECKSUM) != case["checksum"]:
            await self.load(case["image"])
        return self

    async def write(self, address, word):
        return (await self.lite.write(address, struct.pack("<I", word))).resp

    async def load(self, words):
        # All are queued at once, so that addresses and data run ahead of each other.
        writes = [cocotb.start_soon(self.write(LOAD, word)) for word in words]
        assert {await write for write in writes} == {AxiResp.OKAY}

    async def send(self, rows):
        counts = [count for row in rows for count in row]
        await self.source.send(struct.pack(f"<{len(counts)}h", *counts))

    async def receive(self):
        return [list(r) for r in struct.iter_unpack("<ii", bytes((await self.sink.recv()).tdata))]

    async def check(self, case):
        await self.send(case["rows"])
        assert await self.receive() == case["answers"]
        assert await self.lite.read_dword(CHECKSUM) == case["checksum"]


@test
async def a_packet_of_rows_gets_a_packet_of_results(dut):
    host = await Host(dut).start(OLD)
    packets = [slice(0, 1), slice(1, 9), slice(9, None)]
    for packet in packets:
        await host.send(OLD["rows"][packet])
    for packet in packets:
        assert await host.receive() == OLD["answers"][packet]
    assert await host.lite.read_dword(RESULTS) == len(OLD["rows"])
    assert await host.lite.read_dword(STATUS) == 0


@test
async def a_short_row_gets_no_class_and_shifts_no_other(dut):
    host = await Host(dut).start(OLD)
    for length in range(1, len(OLD["rows"][0])):
        await host.send([OLD["rows"][0], OLD["rows"][1][:length]])
        assert await host.receive() == [OLD["answers"][0], [-1, 2**31 - 1]]
    await host.check(OLD)
    assert await host.lite.read_dword(STATUS) == SHORT_ROW
    assert await host.write(STATUS, SHORT_ROW) == AxiResp.OKAY
    assert await host.lite.read_dword(STATUS) == 0


@test
async def writes_that_can_have_no_effect_are_errors(dut):
    host = await Host(dut).start(OLD)
    assert await host.write(CHECKSUM, 1) == AxiResp.SLVERR
    assert await host.write(LOAD, NEW["image"][0] ^ 1) == AxiResp.SLVERR
    assert (await host.lite.write(LOAD, b"\x01")).resp == AxiResp.SLVERR
    assert await host.lite.read_dword(LOAD) == NEW["image"][0]
    await host.check(OLD)


@test
async def a_load_waits_for_the_rows_that_have_begun(dut):
    host = await Host(dut).start(OLD)
    host.sink.clear_pause_generator()
    host.sink.pause = True
    await host.send(OLD["rows"][:1])
    await host.source.wait()
    await host.load(NEW["image"][:1])
    assert await host.write(LOAD, NEW["image"][1]) == AxiResp.SLVERR
    assert await host.lite.read_dword(STATUS) == BUSY | LOADING
    host.sink.pause = False
    assert await host.receive() == OLD["answers"][:1]
    assert await host.lite.read_dword(STATUS) == LOADING
    await host.load(NEW["image"][1:])
    await host.check(NEW)


@test
async def an_abandoned_image_can_be_begun_again(dut):
    host = await Host(dut).start(NEW)
    await host.load(OLD["image"][:30])
    assert await host.write(STATUS, LOADING) == AxiResp.OKAY
    assert await host.lite.read_dword(STATUS) == LOADING
    await host.load(OLD["image"])
    await host.check(OLD)
