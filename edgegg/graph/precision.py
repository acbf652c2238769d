"""The arithmetic in which the panel builder filters, and the bound on its error.

With u the unit roundoff and D = d²(i,j), a point k in the sphere is within √D of both ends.
Summing squared differences over d columns errs by (d + 2)·u a distance, relatively. Rounding the
centred coordinates to float32 moves each distance² by at most 4u·(D + ‖xi‖·√D), which is under
132u·D + u·‖xi‖²/32. So d²(i,k) + d²(j,k) − D errs by less than (3d + 512)·u·D + u·‖xi‖²/8.
"""

from typing import NamedTuple

import numpy as np

from edgegg.graph.panels import Array
from edgegg.graph.points import FLOAT64_FLOOR, Points, scaled_to
from edgegg.graph.predicate import COORDINATES, DISTANCES

_FLOAT32_TOP, _FLOAT32_FLOOR, _FLOAT32_COLUMNS = 50, 2.0**-100, 4096
_SAMPLE = 128


class Precision(NamedTuple):
    """Let S = d²(i,k) + d²(j,k) and D = d²(i,j), as computed from `values`.

    k surely blocks if S < D·(1 − relative) − absolute[i] + tie,
    and surely does not unless S < D·(1 + relative) + absolute[i] + tie.
    """

    values: Array  # coordinates or squared distances, in float32 or float64
    relative: float
    absolute: Array
    tie: float


def choose_precision(points: Points) -> Precision:
    """float32 where it is exact or leaves little undecided, and float64 elsewhere."""
    columns = points.values.shape[1] if points.kind == COORDINATES else 1
    if points.kind == COORDINATES and columns <= _FLOAT32_COLUMNS:
        single = _on_small_grid(points) or _rounded(points)
        if single:
            return single
    values = points.scaled**2 if points.kind == DISTANCES else points.scaled
    return Precision(values, _relative(columns, 2.0**-53), np.full(len(points), FLOAT64_FLOOR), 0)


def _relative(columns: int, roundoff: float) -> float:
    return (3 * columns + 512) * roundoff


def _on_small_grid(points: Points) -> Precision | None:
    """Whole multiples of one step, as most sensor data is, need no margin and settle ties fast."""
    for values in points.values[:: len(points) // 16 + 1], points.values:  # most fail on a sample
        with np.errstate(all="ignore"):
            low = values.min(axis=0)
            shifted = values - low
            if ((shifted + low != values) | (values - shifted != low)).any():  # it was rounded
                return None
            if (shifted != np.rint(shifted)).any() or shifted.max() >= 2**12:
                step = shifted.min(where=shifted > 0, initial=np.inf)
                if np.fmod(shifted, step).any():
                    return None
                shifted /= step
            if not (shifted.max(axis=0) ** 2).sum() < 2**23:
                return None
    exact = np.zeros(len(points), np.float32)
    return Precision(shifted.astype(np.float32), 0, exact, 0.5 * points.drop_ties)


def _rounded(points: Points) -> Precision | None:
    picks = np.linspace(0, len(points) - 1, min(len(points), _SAMPLE)).astype(np.intp)
    with np.errstate(over="ignore"):
        centred = points.values - np.median(points.values[picks], axis=0)
    if not np.isfinite(centred).all():
        return None
    values = scaled_to(centred, _FLOAT32_TOP).astype(np.float32)
    absolute = np.einsum("ij,ij->i", values, values) * np.float32(2.0**-27) + _FLOAT32_FLOOR
    # Points next to each other in the order are close, so their gaps stand for the short edges.
    gaps = ((values[picks] - values[picks - 1]) ** 2).sum(axis=1)
    if np.mean(gaps < 2**12 * np.maximum(absolute[picks], np.median(absolute[picks]))) > 0.03:
        return None
    return Precision(values, _relative(values.shape[1], 2.0**-24), absolute, 0)
