"""The support vertices and support edges of int8 points."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from edgegg.graph import class_degrees
from edgegg.graph.noise import passes_noise_filter

Points = tuple[NDArray[np.int8], NDArray[np.int32]]


def merge(codes: NDArray[np.int8], y: NDArray[np.int32], weights: NDArray[Any]) -> Points:
    """The distinct points class by class, each of its rows' weighted majority's class.

    Where one class would win every point, the heaviest loser gets a point far from them all, so
    that there is a support edge.
    """
    keys = np.ascontiguousarray(codes).view(f"V{codes.shape[1]}").ravel()
    _, first, point = np.unique(keys, return_index=True, return_inverse=True)
    classes = int(y.max()) + 1
    pairs, pair = np.unique(point * classes + y, return_inverse=True)
    heaviest_first = np.lexsort((-np.bincount(pair, weights), pairs // classes))
    winners = pairs[heaviest_first][np.unique(pairs // classes, return_index=True)[1]] % classes
    points = codes[first]
    if (winners == winners[0]).all():
        totals = np.bincount(y, weights * (y != winners[0]))
        corner = np.where(points.mean(axis=0) < 0, 127, -128).astype(np.int8)
        free = (points != corner).any(axis=1)
        points = np.r_[points[free], corner[None]]
        winners, first = np.r_[winners[free], totals.argmax()], np.r_[first[free], len(codes)]
    order = np.lexsort((first, winners))
    return points[order], winners[order].astype(np.int32)


def support_vertices(points: Points, noise_filter: bool, device: str) -> NDArray[np.intp]:
    """The numbers of the points with a neighbour of another class, after the filter if asked."""
    codes, y = points
    rows = np.arange(len(y))
    degrees = class_degrees(codes, y, device=device)
    if noise_filter:
        rows = rows[passes_noise_filter(degrees, y)]
        degrees = class_degrees(codes[rows], y[rows], device=device)
    return rows[degrees.same < degrees.total]
