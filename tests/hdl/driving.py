"""Driving components in Amaranth's simulator."""

import numpy as np
from amaranth import ClockDomain, Module
from amaranth.sim import Simulator

from edgegg.model import reference


def run(dut, *benches):
    """Run the first bench to its end, the others beside it. Each gets the context and the reset."""
    m = Module()
    m.domains.sync = domain = ClockDomain()
    m.submodules.dut = dut
    simulator = Simulator(m)
    simulator.add_clock(1e-8)
    for number, bench in enumerate(benches):

        async def with_reset(context, bench=bench):
            await bench(context, domain.rst)

        simulator.add_testbench(with_reset, background=number > 0)
    simulator.run()


async def transfer(context, stream, patience=5000):
    for _ in range(patience):
        *_, done, payload = await context.tick().sample(stream.valid & stream.ready, stream.payload)
        if done:
            return payload
    raise AssertionError("the stream hangs")


async def put(context, stream, values):
    for value in values:
        context.set(stream.payload, int(value))
        context.set(stream.valid, 1)
        await transfer(context, stream)
    context.set(stream.valid, 0)


async def get(context, stream):
    context.set(stream.ready, 1)
    payload = await transfer(context, stream)
    context.set(stream.ready, 0)
    return payload


async def result(context, core):
    payload = await get(context, core.o)
    return [payload.class_index, payload.score]


def codes_for(model, rows, seed=0):
    """Random codes, the corners of their range, and a vertex or a midpoint where they are codes."""
    rng = np.random.default_rng(seed)
    codes = rng.integers(-128, 128, (rows, model.features))
    codes[0] = rng.choice([-128, 127], model.features)
    if not model.projection:
        ends = model.edges[0] if len(model.edges) else [-1, -1]
        codes[-1] = model.vertices[ends].astype(int).sum(axis=0) // 2
    return codes.astype(np.int8)


def expected(model, codes):
    return np.transpose(reference.code_answers(model, codes)).tolist()
