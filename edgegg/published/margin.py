"""The maximum-margin plane, from the nearest points of two convex hulls."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import nnls

from edgegg.arrays import as_rows, encode_labels
from edgegg.errors import InputError

Floats = NDArray[np.float64]


class Plane(NamedTuple):
    """w·x + b is +1 at u, in the hull of the second class, and −1 at v, in that of the first."""

    w: Floats
    b: float
    u: Floats
    v: Floats
    support: NDArray[np.intp]  # the rows of which u and v are weighted means


def max_margin_plane(X: Any, y: Any) -> Plane:
    """The plane of a hard-margin linear SVM, for two classes whose convex hulls don't meet.

    >>> max_margin_plane([[0, 0], [0, 2], [4, 1]], [0, 0, 1]).w.round(9).tolist()
    [0.5, 0.0]
    """
    rows = as_rows(X).astype(np.float64)
    classes, index = encode_labels(y, len(rows))
    if len(classes) != 2:
        raise InputError(f"a plane separates two classes, and y has {len(classes)}")
    centre = rows.mean(axis=0)
    rows -= centre
    pairs, weights = _nearest_points(rows / (np.abs(rows).max() or 1), index == 1)
    u, v = weights @ rows[pairs[:, 0]], weights @ rows[pairs[:, 1]]
    heights = rows @ (u - v)
    if heights[index == 1].min() - heights[index == 0].max() <= (u - v) @ (u - v) / 2:
        first, second = classes.tolist()
        raise InputError(
            f"the convex hulls of {first!r} and {second!r} overlap, so no plane separates them"
        )
    w = 2 * (u - v) / ((u - v) @ (u - v))
    return Plane(w, float(-w @ ((u + v) / 2 + centre)), u + centre, v + centre, np.unique(pairs))


def _nearest_points(rows: Floats, upper: NDArray[np.bool_]) -> tuple[NDArray[np.intp], Floats]:
    """Pairs of rows (upper, lower), and the weights whose mean difference u − v is shortest.

    Each round adds the pair that reaches furthest against u − v, and solves for the pairs so far.
    """
    pairs, weights = np.array([[upper.argmax(), upper.argmin()]]), np.ones(1)
    gap = rows[pairs[0, 0]] - rows[pairs[0, 1]]
    target = np.r_[np.zeros_like(gap), 1]
    while True:
        heights = rows @ gap
        worst = (
            np.where(upper, heights, np.inf).argmin(),
            np.where(upper, -np.inf, heights).argmax(),
        )
        tried = np.r_[pairs, [worst]]
        differences = rows[tried[:, 0]] - rows[tried[:, 1]]
        # Scaled to sum to one, these are the weights of the hull's point nearest the origin.
        found = nnls(np.c_[differences, np.ones(len(tried))].T, target, maxiter=50 * len(tried))[0]
        found /= found.sum()
        if np.linalg.norm(found @ differences) >= np.linalg.norm(gap):
            return pairs, weights
        pairs, weights, gap = tried[found > 0], found[found > 0], found @ differences
