"""Driving a `Core` in Amaranth's simulator, which needs no other tool but suits only a few rows."""

from collections.abc import Callable, Sequence
from contextlib import nullcontext
from typing import Any

from amaranth.sim import Simulator

from edgegg.errors import ToolError
from edgegg.files import PathLike
from edgegg.hdl.core import Core
from edgegg.hdl.design import Design


def simulate(
    design: Design,
    rows: Sequence[Sequence[int]],
    *,
    stall: Callable[[], bool] = lambda: False,
    vcd: PathLike | None = None,
) -> list[tuple[int, int, int]]:
    """Each row's class index, score, and the cycle of its result. Both ends pause on `stall`."""
    core = Core(design)
    results: list[tuple[int, int, int]] = []

    async def send(context: Any) -> None:
        for feature in (feature for row in rows for feature in row):
            while stall():
                await context.tick()
            context.set(core.i.payload, int(feature))
            context.set(core.i.valid, 1)
            while not (await context.tick().sample(core.i.ready))[-1]:
                pass
            context.set(core.i.valid, 0)

    async def receive(context: Any) -> None:
        cycle = latest = 0
        while len(results) < len(rows):
            context.set(core.o.ready, ready := not stall())
            *_, valid, result = await context.tick().sample(core.o.valid, core.o.payload)
            cycle += 1
            if valid and ready:
                results.append((result.class_index, result.score, latest := cycle))
            if cycle - latest > 8 * design.cycles:
                raise ToolError(f"the core hangs on row {len(results)}")

    simulator = Simulator(core)
    simulator.add_clock(1e-8)
    simulator.add_testbench(send, background=True)
    simulator.add_testbench(receive)
    with simulator.write_vcd(str(vcd)) if vcd else nullcontext():
        simulator.run()
    return results
