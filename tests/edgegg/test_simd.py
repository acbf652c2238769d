"""The vectors, against NumPy."""

import numpy as np
import pytest
from numba import int8, int32, njit, uint32

from edgegg import simd
from edgegg.simd import load, store

RNG = np.random.default_rng(0)
A, B = RNG.integers(-(2**15), 2**15, (2, 16), np.int32)
NUMBERS = RNG.integers(0, 2**31, 48).tolist()
look_up = simd.table_of(NUMBERS)


def test_operators_wrap_and_take_numbers_on_either_side():
    @njit
    def apply(A, B, out):
        a, b = load(A, 0, 16), load(B, 0, 16)
        store(out, 0, (3 - a) * b * 70_000 + (a << 2 | b & 12) - (a >> (b & 7)))
        store(out, 16, simd.convert(simd.convert(a, uint32) >> 4, int32))
        store(out, 32, simd.where(a < b, simd.maximum(a, 0), simd.minimum(b, 9)))
        store(out, 48, simd.convert(simd.convert(a, int8), int32))
        return simd.bits(a >= b)

    out = np.empty((4, 16), np.int32)
    assert apply(A, B, out) == (A >= B) @ 2 ** np.arange(16)
    expected = [
        (3 - A) * B * 70_000 + (A << 2 | B & 12) - (A >> (B & 7)),
        A.view(np.uint32) >> 4,
        np.where(A < B, np.maximum(A, 0), np.minimum(B, 9)),
        A.astype(np.int8),
    ]
    np.testing.assert_array_equal(out, expected)


def test_plain_float_operators_round_every_step():
    @njit
    def apply(x, out):
        a = load(x, 0, 8)
        store(out, 0, a * a - 1)

    x, out = np.float32(1 + 2.0**-12 * np.arange(1, 9)), np.empty(8, np.float32)
    apply(x, out)
    np.testing.assert_array_equal(out, x * x - 1)
    assert (out != np.float32(np.float64(x) ** 2 - 1)).any()


def test_products_of_neighbours_are_summed_without_overflow():
    @njit
    def apply(A, B, out):
        sums = simd.multiply_add(simd.full(8, 5, int32), load(A, 0, 16), load(B, 0, 16))
        store(out, 0, simd.fold(sums, 4))

    out, a, b = np.empty(4, np.int32), A.astype(np.int16) // 2, B.astype(np.int16)
    apply(a, b, out)
    np.testing.assert_array_equal(out, (a.astype(int) * b).reshape(4, 4).sum(axis=1) + 10)


@pytest.mark.parametrize("permutes", [0, 8, 16])
def test_a_table_gives_every_entry(permutes):
    @njit
    def apply(index, out):
        for start in range(0, 48, 16):
            store(out, start, look_up(load(index, start, 16), permutes))

    index, out = RNG.permutation(48).astype(np.int32), np.empty(48, np.int32)
    apply(index, out)
    assert out.tolist() == [NUMBERS[at] for at in index]


def test_partial_loads_and_stores_stop_at_the_end():
    @njit
    def apply(A, out):
        store(out, 0, simd.load_before(A, 8, 8, 11))
        simd.store_before(out, 8, load(A, 0, 8), 10)

    out = np.full(16, 7, np.int32)
    apply(A, out)
    assert out.tolist() == [*A[8:11], *[0] * 5, *A[:2], *[7] * 6]
