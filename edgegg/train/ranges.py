"""The range of each feature that deserves the int8 codes, whatever wild readings there are."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Range = tuple[NDArray[np.float64], NDArray[np.float64]]

_TRIM = 0.05
_FENCE = 1.5  # how many widths of the core a reading may lie outside it
_MANY_VALUES = 10


def robust_range(X: NDArray[np.float32], y: NDArray[Any]) -> Range:
    """The least and greatest readings, held within a fence around the core of every class."""
    by_class = np.split(X[np.argsort(y, kind="stable")], np.cumsum(np.bincount(y))[:-1])
    cores = np.array([_core(rows) for rows in by_class if len(rows) > 2] or [_core(X)], np.float64)
    low, high = cores[:, 0].min(axis=0), cores[:, 1].max(axis=0)
    for column in np.flatnonzero(low == high):  # nearly always one value: the others matter
        others = X[X[:, column] != low[column], column, None]
        if len(others):
            least, most = _core(others)
            low[column], high[column] = min(low[column], least[0]), max(high[column], most[0])
    fence = _FENCE * (high - low)
    return np.maximum(X.min(axis=0), low - fence), np.minimum(X.max(axis=0), high + fence)


def _core(rows: NDArray[np.float32]) -> tuple[NDArray[Any], NDArray[Any]]:
    """Each column's range without its outermost rows, nor its outermost distinct values.

    A sensor that reports -9999 for a third of its readings has one such value.
    """
    ordered = np.sort(rows, axis=0)
    rank = np.cumsum(np.r_[np.zeros_like(ordered[:1], bool), ordered[1:] != ordered[:-1]], axis=0)
    trim = int(np.ceil(_TRIM * len(rows))) if len(rows) > 2 else 0
    values = np.where(rank[-1] >= _MANY_VALUES, np.ceil(_TRIM * rank[-1]), 0)
    first = np.maximum((rank < values).sum(axis=0), trim)
    last = np.minimum((rank <= rank[-1] - values).sum(axis=0), len(rows) - trim) - 1
    columns = np.arange(rows.shape[1])
    return ordered[np.minimum(first, last), columns], ordered[np.maximum(first, last), columns]


def alike(low: NDArray[np.float64], high: NDArray[np.float64]) -> bool:
    """Whether the features' ranges are so alike that one offset and scale might serve them all."""
    return bool(np.median(high - low) >= (high.max() - low.min()) / 6)
