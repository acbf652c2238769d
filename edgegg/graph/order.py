"""An order of the points in which every aligned run of 16, 32, 64, ... is a cell of a k-d tree."""

import numpy as np
from numpy.typing import NDArray

from edgegg.simd import hot_kernel, kernel
from edgegg.threads import parallel_map

LEAF = 16
_SAMPLE = 32
_CELLS_A_TASK = 2**16


def spatial_order(values: NDArray[np.float64], rows: NDArray[np.int32]) -> NDArray[np.int32]:
    """The row numbers `rows`, rearranged."""
    order = rows.copy()

    def split(span: tuple[int, int]) -> list[tuple[int, int]]:
        start, stop = span
        if (stop - start) * min(values.shape[1], 64) <= _CELLS_A_TASK:
            _split_all(values, order[start:stop])
            return []
        middle = start + _split(values, order[start:stop], np.empty(stop - start))
        return [(start, middle), (middle, stop)]

    pending = [(0, len(order))]
    while pending:
        pending = [half for halves in parallel_map(split, pending) for half in halves]
    return order


@kernel
def _split_all(values: NDArray[np.float64], order: NDArray[np.int32]) -> None:
    keys = np.empty(len(order))
    pending = [(0, len(order))]
    while pending:
        start, stop = pending.pop()
        if stop - start > LEAF:
            middle = start + _split(values, order[start:stop], keys)
            pending.append((start, middle))
            pending.append((middle, stop))


@kernel
def _split(values: NDArray[np.float64], order: NDArray[np.int32], keys: NDArray[np.float64]) -> int:
    """Put a power of two of the rows first, the lowest in the most varied column; say how many."""
    variation = np.zeros(values.shape[1])
    stride = max(1, len(order) // _SAMPLE)
    for at in range(0, len(order) // 2, stride):
        a, b = order[at], order[len(order) - 1 - at]
        for column in range(values.shape[1]):
            variation[column] += abs(values[a, column] - values[b, column])
    widest = variation.argmax()
    for at in range(len(order)):
        keys[at] = values[order[at], widest]
    count = LEAF
    while 2 * count < len(order):
        count *= 2
    _select(keys, order, count)
    return count


@hot_kernel
def _select(keys: NDArray[np.float64], order: NDArray[np.int32], count: int) -> None:
    """Quickselect with no branch on the keys, and with pivots that no order of input defeats."""
    start, stop, seed = 0, len(order), 1
    while start < count < stop:
        seed = (seed * 6364136223846793005 + 1442695040888963407) & (2**63 - 1)
        a, b = keys[start + (seed >> 33) % (stop - start)], keys[(start + stop) // 2]
        c = keys[start + (seed >> 11) % (stop - start)]
        pivot = max(min(a, b), min(max(a, b), c))
        middle = _partition(keys, order, start, stop, pivot, False)
        if middle == start:  # the pivot is the least key: step over all its copies
            start = _partition(keys, order, start, stop, pivot, True)
        elif middle <= count:
            start = middle
        else:
            stop = middle


@hot_kernel
def _partition(
    keys: NDArray[np.float64],
    order: NDArray[np.int32],
    start: int,
    stop: int,
    pivot: float,
    inclusive: bool,
) -> int:
    middle = np.uint64(start)  # unsigned, so that Numba doesn't test for negative indices
    for at in range(np.uint64(start), np.uint64(stop)):
        key, row = keys[at], order[at]
        keys[at], order[at] = keys[middle], order[middle]
        keys[middle], order[middle] = key, row
        middle += np.uint64(key <= pivot if inclusive else key < pivot)
    return int(np.int64(middle))
