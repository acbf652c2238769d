"""The input as the builders take it: distinct points in spatial order, and the rows of each."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from edgegg.arrays import as_rows
from edgegg.errors import InputError
from edgegg.graph.order import spatial_order
from edgegg.graph.predicate import COORDINATES, DISTANCES, SQUARED_DISTANCES
from edgegg.limits import MAX_ROWS, check_limit
from edgegg.simd import kernel

METRICS = {
    "euclidean": COORDINATES,
    "precomputed": DISTANCES,
    "precomputed_squared": SQUARED_DISTANCES,
}
# Filters scale the values up to here, where squares can't overflow and seldom underflow.
FLOAT64_TOP = 480
# More than underflow can then lose in any filter.
FLOAT64_FLOOR = 2.0**-500


@dataclass(frozen=True)
class Points:
    values: NDArray[np.float64]  # coordinates, or a square matrix, as `kind` says
    kind: int
    drop_ties: bool
    of_row: NDArray[np.int32]  # the point that each row of the input lies on

    def __len__(self) -> int:
        return len(self.values)

    @property
    def predicate(self) -> tuple[NDArray[np.float64], int, bool]:
        """The first arguments of `blocks`."""
        return self.values, self.kind, self.drop_ties

    @cached_property
    def scaled(self) -> NDArray[np.float64]:
        return scaled_to(self.values, FLOAT64_TOP)


def scaled_to(values: NDArray[np.float64], exponent: int) -> NDArray[np.float64]:
    """`values` times the power of two that brings the largest near 2^exponent, and not past it."""
    largest = max(values.max(), -values.min())
    return values * 2.0 ** min(exponent - int(np.frexp(largest)[1]), 1023)


def distinct_points(X: Any, ties: str, metric: str = "euclidean") -> Points:
    if ties not in ("keep", "drop"):
        raise InputError(f'ties must be "keep" or "drop", not {ties!r}')
    if metric not in METRICS:
        raise InputError(f"the metric must be one of {', '.join(METRICS)}, not {metric!r}")
    kind, values = METRICS[metric], exact_float64(X, may_shift=metric == "euclidean")
    if kind != COORDINATES:
        _check_distances(values)
        return Points(values, kind, ties == "drop", np.arange(len(values), dtype=np.int32))
    first = _first_copies(values)
    order = spatial_order(values, np.flatnonzero(first == np.arange(len(first))).astype(np.int32))
    position = np.empty(len(values), np.int32)
    position[order] = np.arange(len(order))
    return Points(values.take(order, axis=0), kind, ties == "drop", position[first])


def exact_float64(X: Any, may_shift: bool = True) -> NDArray[np.float64]:
    """`X` with no value rounded. Large integers are moved towards zero, which keeps the graph."""
    if hasattr(X, "dtypes") and len(set(X.dtypes)) > 1:
        # Mixed columns would meet in float64, which rounds timestamps.
        return np.hstack([exact_float64(X.iloc[:, [c]], may_shift) for c in range(X.shape[1])])
    rows = as_rows(X)
    check_limit(len(rows), MAX_ROWS, "rows")
    if not rows.size:
        raise InputError(f"X must have a row and a column at least, not the shape {rows.shape}")
    wide = rows.dtype.itemsize > (8 if rows.dtype.kind == "f" else 4)
    if wide and may_shift and rows.dtype.kind != "f":
        rows = (rows - rows.min(axis=0)).astype(np.uint64)
    values = np.require(rows, np.float64, ["C", "A", "W"])
    with np.errstate(invalid="ignore"):
        if wide and (values.astype(rows.dtype) != rows).any():
            raise InputError(
                "X holds values that float64 can't tell apart; cast it to float64 to accept that"
            )
    return values


def _check_distances(matrix: NDArray[np.float64]) -> None:
    if matrix.shape[0] != matrix.shape[1]:
        raise InputError(f"precomputed distances must be a square matrix, not {matrix.shape}")
    if matrix.min() < 0 or matrix.diagonal().any():
        raise InputError("precomputed distances must be 0 on the diagonal and never negative")
    if not np.array_equal(matrix, matrix.T):
        raise InputError("precomputed distances must be symmetric: pass (D + D.T) / 2")


@kernel
def _first_copies(values: NDArray[np.float64]) -> NDArray[np.int32]:
    """For each row, the first that equals it, through a hash table."""
    rows, columns = values.shape
    bits = 1
    while 1 << bits < 2 * rows:
        bits += 1
    table = np.full(1 << bits, -1, np.int32)
    first = np.empty(rows, np.int32)
    for row in range(rows):
        code = 0
        for column in range(columns):
            code += int(np.float64(values[row, column] + 0.0).view(np.int64))  # −0 equals 0
            code = (code ^ (code >> 32) & 0xFFFFFFFF) * 0x2545F4914F6CDD1D
        slot = code >> (64 - bits)
        while table[slot] >= 0:
            column = 0
            while column < columns and values[row, column] == values[table[slot], column]:
                column += 1
            if column == columns:
                break
            slot = (slot + 1) & (len(table) - 1)
        if table[slot] < 0:
            table[slot] = row
        first[row] = table[slot]
    return first
