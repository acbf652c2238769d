"""Chipclass's noise filter."""

from fractions import Fraction

import numpy as np
from numpy.typing import NDArray

from edgegg.graph.rows import Degrees


def passes_noise_filter(degrees: Degrees, class_index: NDArray[np.integer]) -> NDArray[np.bool_]:
    """The rows whose share of same-class neighbours is at least their class's mean share.

    The mean is a fraction, since a rounded one could remove rows that equal it. A class's best
    row is never below the mean, so every class stays.
    """
    same, total = degrees.same, np.maximum(degrees.total, 1)
    passes = np.empty(len(same), np.bool_)
    for label in np.unique(class_index):
        rows = np.flatnonzero(class_index == label)
        totals, which = np.unique(total[rows], return_inverse=True)
        sums = np.bincount(which, same[rows])
        mean = sum(Fraction(int(s), int(t)) for s, t in zip(sums, totals, strict=True)) / len(rows)
        least_same = np.array([-(-mean * int(t) // 1) for t in totals])
        passes[rows] = same[rows] >= least_same[which]
    return passes
