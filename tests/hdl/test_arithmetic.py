from itertools import product

import pytest
from amaranth import Module, Signal, signed

from edgegg.hdl import arithmetic
from edgegg.hdl.pipeline import Late
from tests.hdl.driving import run


def outputs(circuit, shapes, cases):
    """What `circuit` gives for each case, fed one a cycle and read after the latency it states."""
    m, inputs, found = Module(), [Signal(shape) for shape in shapes], []
    late = circuit(m, *inputs)

    async def bench(context, _):
        for case in cases + [cases[0]] * late.cycles:
            for signal, value in zip(inputs, case, strict=True):
                context.set(signal, value)
            found.append(context.get(late.value))
            await context.tick()

    run(m, bench)
    return found[late.cycles :]


@pytest.mark.parametrize("dsp", [True, False])
def test_every_difference_is_squared(dsp):
    cases = [(n,) for n in range(-255, 256)]
    found = outputs(lambda m, n: arithmetic.square(m, n, dsp=dsp), [signed(9)], cases)
    assert found == [n * n for (n,) in cases]


@pytest.mark.parametrize("dsp", [True, False])
@pytest.mark.parametrize("shapes", list(product([5, signed(5)], [6, signed(6)])), ids=str)
def test_every_product_is_right(shapes, dsp):
    spans = [
        range(2**s) if type(s) is int else range(-(2**s.width) // 2, 2**s.width // 2)
        for s in shapes
    ]
    cases = list(product(*spans))
    found = outputs(lambda m, a, b: arithmetic.multiply(m, a, b, dsp=dsp), shapes, cases)
    assert found == [a * b for a, b in cases]


def test_a_shift_rounds_down():
    cases = list(product([-1000, -129, -1, 0, 1, 777], range(32)))
    assert outputs(arithmetic.shift_right, [signed(11), 5], cases) == [n >> by for n, by in cases]


def test_saturation_clips_both_ends():
    cases = [(n,) for n in range(-512, 512)]
    found = outputs(lambda m, n: Late(arithmetic.saturate(n, 8), 0), [signed(10)], cases)
    assert found == [min(max(n, -128), 127) for (n,) in cases]
