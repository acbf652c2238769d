"""The panel builder's back end in Numba: a tile to a thread, 64 pairs to a vector."""

import threading
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from edgegg.graph.adjacency import TILE, Words, count_tiles, starts_of
from edgegg.graph.panels import OVERSHOOT, Lists, Result, Span, Survivors
from edgegg.graph.points import Points
from edgegg.graph.precision import choose_precision
from edgegg.graph.predicate import COORDINATES, blocks
from edgegg.simd import (
    bits,
    filled,
    greatest,
    hot_kernel,
    kernel,
    load,
    lowest_bit,
    minimum,
    multiply_add,
    select,
    store,
    where,
)
from edgegg.threads import parallel_map

Floats = NDArray[np.floating]

_HALF = TILE // 2
_STEPS = 8  # neighbours between two looks at what is left of a word
_POINT_BITS = 26
_POINTS_INLINE = 512  # threads don't pay for fewer


class _Runs(NamedTuple):
    first: int
    starts: NDArray[np.int64]
    points: NDArray[np.int32]
    distances: Floats


class CpuPanels:
    width = 1

    def __init__(self, points: Points) -> None:
        self.points = points
        self.values, relative, absolute, tie = choose_precision(points)
        self.error = (float(relative), absolute, float(tie))
        self.max_listed = max(2**24, 256 * len(points))
        self._thread = threading.local()

    def map(self, job: Callable[[Span], Result], spans: list[Span]) -> Iterator[Result]:
        return map(job, spans) if len(self.points) <= _POINTS_INLINE else parallel_map(job, spans)

    def near(self, span: Span) -> Lists:
        panel = self._panel(span[0])
        return _sorted_lists(panel, _near_keys(panel))

    def within(self, span: Span, reach: Floats) -> list[Lists]:
        panel = self._panel(span[0])
        return [_sorted_lists(panel, _keys_within(panel, reach[span[0] * TILE :]))]

    def join(self, parts: list[Lists], first: int) -> _Runs:
        counts, points, distances = map(np.concatenate, zip(*parts, strict=True))
        return _Runs(first, starts_of(counts), points, distances)

    def sieve(self, span: Span, lists: _Runs) -> Survivors:
        points = np.arange(len(self.points), dtype=np.int32)
        masks = np.full(len(points), -1, np.int64)
        longest = self._walk(span[0], lists, points, masks)
        left = np.flatnonzero(masks)
        return Survivors(np.array([len(left)]), points[left], masks[left], longest[left])

    def check(self, span: Span, lists: _Runs, words: Words) -> None:
        start, stop = words.starts[list(span)]
        listed = lists.first, lists.first + len(lists.starts) - 1
        own = slice(*(start + np.searchsorted(words.points[start:stop], listed)))
        if words.masks[own].any():
            self._walk(span[0], lists, words.points[own], words.masks[own])

    def _walk(self, tile: int, lists: _Runs, points: Any, masks: Any) -> Floats:
        longest = np.empty(len(points), self.values.dtype)
        panel, predicate = self._panel(tile), self.points.predicate
        _walk(panel, tile * TILE, lists, *self.error, *predicate, points, masks, longest)
        return longest

    def _panel(self, tile: int) -> Floats:
        """Infinite from a point to itself, and to or from the padding of the last tile."""
        count, first = len(self.points), tile * TILE
        panel, own = self._buffer(), self.values[first : first + TILE]
        if self.points.kind == COORDINATES:
            _fill_panel(self.values, own, panel)
        else:
            panel[:count, : len(own)] = own.T
        panel[count:] = panel[:, len(own) :] = np.inf
        panel.ravel()[first * TILE : (first + TILE) * TILE : TILE + 1] = np.inf
        return panel

    def _buffer(self) -> Floats:
        """One for each thread, with its rows on cache lines: fresh pages cost as much as a fill."""
        if not hasattr(self._thread, "buffer"):
            spare = np.empty((count_tiles(len(self.points)) * TILE + 1) * TILE, self.values.dtype)
            offset = -spare.ctypes.data % 64 // spare.itemsize
            self._thread.buffer = spare[offset : offset - TILE].reshape(-1, TILE)
        return self._thread.buffer


@kernel
def _fill_panel(values: Floats, own: Floats, panel: Floats) -> None:
    """Squared differences, not dot products, so that the error is relative to the distance."""
    count, columns = values.shape
    across = np.zeros((2, columns, _HALF), values.dtype)
    for lane in range(len(own)):
        for column in range(columns):
            across[lane // _HALF, column, lane % _HALF] = own[lane, column]
    for block in range(0, count, 32):
        for half in range(2):
            for k in range(block, min(block + 32, count), 4):
                k1, k2, k3 = min(k + 1, count - 1), min(k + 2, count - 1), min(k + 3, count - 1)
                sum0 = sum1 = sum2 = sum3 = filled(load(across, 0, _HALF), 0.0)
                for column in range(columns):
                    x = load(across, (half * columns + column) * _HALF, _HALF)
                    gap0, gap1 = x - values[k, column], x - values[k1, column]
                    gap2, gap3 = x - values[k2, column], x - values[k3, column]
                    sum0, sum1 = multiply_add(sum0, gap0, gap0), multiply_add(sum1, gap1, gap1)
                    sum2, sum3 = multiply_add(sum2, gap2, gap2), multiply_add(sum3, gap3, gap3)
                at = k * TILE + half * _HALF
                store(panel, at, sum0)
                store(panel, at + TILE, sum1)
                store(panel, at + 2 * TILE, sum2)
                store(panel, at + 3 * TILE, sum3)


@hot_kernel
def _key(panel: Floats, k: int, lane: int) -> int:
    """A number that sorts by lane, then by the leading 31 bits of the distance, and holds k."""
    leading = int(np.float64(panel[k, lane]).view(np.int64)) >> 32
    return ((lane << 31 | leading) << _POINT_BITS) | k


@kernel
def _near_keys(panel: Floats) -> NDArray[np.int64]:
    best, best_tile = panel[:TILE].copy(), np.zeros((TILE, TILE), panel.dtype)
    for k in range(TILE, len(panel)):
        at = k % TILE * TILE
        new, old = load(panel, k * TILE, TILE), load(best, at, TILE)
        store(best, at, minimum(new, old))
        store(best_tile, at, where(new < old, k // TILE, load(best_tile, at, TILE)))
    keys = np.empty(TILE * TILE, np.int64)
    for group in range(TILE):
        for lane in range(TILE):
            keys[lane * TILE + group] = _key(
                panel, int(best_tile[group, lane]) * TILE + group, lane
            )
    return keys


@kernel
def _keys_within(panel: Floats, reach: Floats) -> NDArray[np.int64]:
    keys, count = np.empty(panel.size, np.int64), 0  # only the pages that get used cost memory
    limit = load(reach, 0, TILE)
    for k in range(len(panel)):
        lanes = bits(load(panel, k * TILE, TILE) < limit)
        while lanes:
            keys[count] = _key(panel, k, lowest_bit(lanes))
            count += 1
            lanes &= lanes - 1
    return keys[:count]


def _sorted_lists(panel: Floats, keys: NDArray[np.int64]) -> Lists:
    keys.sort()
    return Lists(*_unpack_keys(panel, keys))


@kernel
def _unpack_keys(panel: Floats, keys: NDArray[np.int64]) -> tuple[Any, Any, Any]:
    counts = np.zeros(TILE, np.int64)
    points, distances = np.empty(len(keys), np.int32), np.empty(len(keys), panel.dtype)
    for at in range(len(keys)):
        lane, k = keys[at] >> (31 + _POINT_BITS), keys[at] & ((1 << _POINT_BITS) - 1)
        counts[lane] += 1
        points[at], distances[at] = k, panel[k, lane]
    return counts, points, distances


@hot_kernel
def _walk(
    panel: Floats,
    first_of_tile: int,
    lists: _Runs,
    relative: float,
    absolute: Floats,
    tie: float,
    values: NDArray[np.float64],
    kind: int,
    drop_ties: bool,
    points: NDArray[np.int32],
    masks: NDArray[np.int64],
    longest: Floats,
) -> None:
    for word in range(len(points)):
        i, alive = np.int64(points[word]), masks[word]
        if not alive:
            continue
        lengths = load(panel, i * TILE, TILE)
        alive &= bits(lengths < np.inf)
        sure = lengths * (1 - relative) + (tie - absolute[i])
        doubt = lengths * (1 + relative) + (tie + absolute[i])
        start, end = lists.starts[i - lists.first], lists.starts[i - lists.first + 1]
        at, shortest = start, filled(lengths, np.inf)
        while at < end and alive & bits(doubt > lists.distances[at] * (2 / OVERSHOOT)):
            for step in range(np.uint64(at), np.uint64(min(at + _STEPS, end))):
                detours = load(panel, lists.points[step] * TILE, TILE) + lists.distances[step]
                shortest = minimum(shortest, detours)
            at = min(at + _STEPS, end)
            alive &= ~bits(shortest < sure)
        unsure = alive & bits(shortest < doubt)
        for step in range(start, at if unsure else start):
            k = np.int64(lists.points[step])
            close = alive & bits(load(panel, k * TILE, TILE) + lists.distances[step] < doubt)
            while close:
                lane = lowest_bit(close)
                close &= close - 1
                if blocks(values, kind, drop_ties, i, first_of_tile + lane, k):
                    alive &= ~(1 << lane)
        masks[word] = alive
        if alive:
            longest[word] = greatest(select(alive, doubt, 0.0))
