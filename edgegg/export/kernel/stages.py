"""The kernel up to the distances: the input stage, the projection, and D.

Everywhere `k` is a `View`. A block holds `k.lanes` rows, group by group: each row's first
`k.group` coordinates, then each row's next, so that one load fetches a step for all of them.
"""

from typing import Any

from numba import int8, int16, int32
from numba.extending import overload

from edgegg.simd import (
    any_lane,
    convert,
    fold,
    full,
    interleave,
    load,
    load_before,
    maximum,
    minimum,
    multiply_add,
    store,
    store_before,
    tile,
)

# Code with no heap, no exceptions and no way in from Python.
BARE: Any = {
    "forceinline": True,
    "error_model": "numpy",
    "_nrt": False,
    "no_cpython_wrapper": True,
    "no_cfunc_wrapper": True,
}
# Adding this rounds a small float32 half to even, and leaves the integer in its low bits.
_ROUNDER = 1.5 * 2**23


def inlined(function: Any) -> Any:
    """Unlike `njit`, this leaves no address in an unoptimised caller, so Numba can cache that."""
    overload(function, BARE, strict=False, prefer_literal=True)(lambda *_, **__: function)
    return function


@inlined
def span(start: int, stop: int, step: int = 1) -> range:
    """`range`, but Numba's own counts in 64 bits, which a microcontroller has to emulate."""
    return range(int32(start), int32(stop), int32(step))


@inlined
def read(array: Any, start: int, count: Any, end: int) -> Any:
    """`count` values of an array that stops at `end`, and zeros after it."""
    if start + count <= end:
        return load(array, start, count)
    return load_before(array, start, count, end)


@inlined
def write(array: Any, start: int, values: Any, count: int, end: int) -> None:
    if start + count <= end:
        store(array, start, values)
    else:
        store_before(array, start, values, end)


@inlined
def quantize(k: Any, x: Any, codes: Any, dtype: Any, room: int) -> bool:
    """Write one row's codes, and zeros after them while there is `room`. True if it has a NaN."""
    has_nan = full(k.chunk, 0, int32) > 0
    for start in span(0, k.features, k.chunk):
        raw, pair = read(x, start, k.chunk, k.features), start * k.stage_step
        has_nan |= raw != raw
        scaled = (raw - load(k.offsets, pair, k.chunk)) * load(k.scales, pair, k.chunk)
        rounded = minimum(maximum(scaled, -128), 127) + _ROUNDER
        write(codes, start, convert(rounded, dtype), k.chunk, room)
    return any_lane(has_nan)


@inlined
def quantize_counts(k: Any, counts: Any, codes: Any) -> None:
    """The same codes from int16 counts, with no floating point."""
    for feature in span(0, k.features):
        pair = feature * k.stage_step
        halves = convert(load(counts, feature, 1), int32) * 2 - k.count_halves[pair]
        product, shift = halves * k.count_mantissas[pair], full(1, k.count_shifts[pair], int32)
        rounded = (product + ((1 << shift - 1) - 1) + (product >> shift & 1)) >> shift
        store(codes, feature, convert(minimum(maximum(rounded, -128), 127), int8))


@inlined
def _step(k: Any, block: Any, row: Any, start: int, coordinate: int) -> tuple[Any, Any]:
    """One group of coordinates from each row of a block, and the same group of a stored row."""
    stored = convert(load(row, start + coordinate, k.group), int16)
    return convert(load(block, coordinate * k.lanes, k.words), int16), tile(stored, k.lanes)


@inlined
def project(k: Any) -> Any:
    """The block of points for `k.codes`."""
    if not k.projects:
        return k.codes
    for first in span(0, k.dimensions, k.group):
        words = full(k.words, 0, k.coordinate)
        for dimension in span(first, min(first + k.group, k.dimensions)):
            sums = full(k.partial_sums, 0, int32)
            for feature in span(0, k.features, k.group):
                codes, weights = _step(k, k.codes, k.matrix, dimension * k.feature_stride, feature)
                sums = multiply_add(sums, codes, weights)
            shifted = (fold(sums, k.lanes) + k.bias[dimension]) >> k.projection_shift
            clipped = convert(minimum(maximum(shifted, -128), 127), k.coordinate)
            words = interleave(words, dimension - first, clipped)
        store(k.points, first * k.lanes, words)
    return k.points


@inlined
def _add_squares(k: Any, sums: Any, points: Any, vertex: int, start: int, stop: int) -> Any:
    for dimension in span(start, stop, k.group):
        here, there = _step(k, points, k.vertices, vertex * k.dimension_stride, dimension)
        sums = multiply_add(sums, here - there, here - there)
    return sums


@inlined
def distance(k: Any, points: Any, vertex: int) -> Any:
    sums = _add_squares(k, full(k.partial_sums, 0, int32), points, vertex, 0, k.dimensions)
    return fold(sums, k.lanes)


@inlined
def distance_below(k: Any, points: Any, vertex: int, least: Any) -> Any:
    """The smaller of D and `least`. Without vectors it pays to give up on a far vertex early."""
    if not k.compact:
        return minimum(least, distance(k, points, vertex))
    quarter, half = (k.dimensions + 3) >> 2, (k.dimensions + 1) >> 1
    sums = _add_squares(k, full(k.partial_sums, 0, int32), points, vertex, 0, quarter)
    if any_lane(fold(sums, k.lanes) < least):
        sums = _add_squares(k, sums, points, vertex, quarter, half)
        if any_lane(fold(sums, k.lanes) < least):
            sums = _add_squares(k, sums, points, vertex, half, k.dimensions)
            return minimum(least, fold(sums, k.lanes))
    return least
