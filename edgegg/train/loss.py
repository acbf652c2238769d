"""The loss of a batch and its gradient, by hand, for the CPU.

Every rule is seen as a contest between *voters*, each with a class and an energy; the lowest
energy wins. Under `nearest` the voters are the vertices. Under the other rules each edge has two,
one for each end, and the end on the far side of the hyperplane pays for its extra distance.
A row's margin is the soft minimum of its own class's energies less that of the other classes.

Arrays hold one row of the batch in each column, so that the inner loops fill vector lanes.
`edgegg.train.gpu` states the same loss for autograd, and a test holds the two together.
"""

from typing import Any

import numpy as np
from numba import njit

kernel = njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
f32 = np.float32

FAR = f32(1e30)
# What the losing end of an edge adds to 4δ² for each unit by which it is the further one.
SIDE_PENALTY = f32(4)
# Keeps `chip`'s 1 / δ finite, as a share of the largest 4δ².
GAP_FLOOR = f32(1e-3)
# The loss of a row is (1 − p^q) / q: with q above 0, a row past saving stops pulling.
ROBUSTNESS = f32(0.2)


@kernel
def _decay(x: Any) -> Any:
    """exp(−x) for x ≥ 0, to a part in a thousand where it matters, in vector instructions."""
    t = min(x, f32(20)) * f32(1 / 256)
    t = f32(1) - t + f32(0.5) * t * t
    for _ in range(8):
        t *= t
    return t if x < f32(20) else f32(0)


@kernel
def squared_distances(vertices: Any, points: Any, D: Any) -> None:
    np.dot(vertices, points.T, D)
    norms = np.zeros(len(points), f32)
    for row in range(len(points)):
        for j in range(points.shape[1]):
            norms[row] += points[row, j] * points[row, j]
    for v in range(len(vertices)):
        norm = f32(0)
        for j in range(vertices.shape[1]):
            norm += vertices[v, j] * vertices[v, j]
        for row in range(len(points)):
            D[v, row] = norm + norms[row] - f32(2) * D[v, row]


@kernel
def edge_energies(vertices: Any, edges: Any, D: Any, energy: Any) -> None:
    """4δ² for both voters of each edge, with the penalty on the losing end."""
    for e in range(len(edges)):
        a, b = edges[e, 0], edges[e, 1]
        length = f32(0)
        for j in range(vertices.shape[1]):
            length += (vertices[a, j] - vertices[b, j]) ** 2
        to_a, to_b, for_a, for_b = D[a], D[b], energy[2 * e], energy[2 * e + 1]
        for row in range(D.shape[1]):
            gap = f32(2) * (to_a[row] + to_b[row]) - length
            lead = SIDE_PENALTY * (to_a[row] - to_b[row])
            for_a[row] = gap + max(lead, f32(0))
            for_b[row] = gap + max(-lead, f32(0))


@kernel
def edge_gradient(vertices: Any, edges: Any, D: Any, pull: Any, dD: Any, dV: Any) -> None:
    """Carry the gradient `pull` of `edge_energies` back to the distances and the vertices."""
    dD[:] = 0
    for e in range(len(edges)):
        a, b = edges[e, 0], edges[e, 1]
        to_a, to_b, on_a, on_b, da, db = D[a], D[b], pull[2 * e], pull[2 * e + 1], dD[a], dD[b]
        total = f32(0)
        for row in range(D.shape[1]):
            both = on_a[row] + on_b[row]
            side = SIDE_PENALTY * (on_a[row] if to_a[row] > to_b[row] else -on_b[row])
            da[row] += f32(2) * both + side
            db[row] += f32(2) * both - side
            total += both
        for j in range(vertices.shape[1]):
            along = f32(2) * total * (vertices[a, j] - vertices[b, j])
            dV[a, j] -= along
            dV[b, j] += along


@kernel
def chip_energies(energy: Any, slope: Any) -> None:
    """Turn each 4δ² into −2δmax² / δ, and keep the derivative, δmax held still, in `slope`."""
    most = np.full(energy.shape[1], f32(1e-12))
    for e in range(0, len(energy), 2):
        for row in range(len(most)):
            most[row] = max(most[row], min(energy[e, row], energy[e + 1, row]))
    for voter in range(len(energy)):
        for row in range(len(most)):
            inverse = f32(1) / np.sqrt(max(energy[voter, row], f32(0)) + GAP_FLOOR * most[row])
            energy[voter, row] = -most[row] * inverse
            slope[voter, row] = f32(0.5) * most[row] * inverse * inverse * inverse


@kernel
def margin_gradient(
    energy: Any, voters: Any, labels: Any, gain: float, hardness: float, pull: Any
) -> Any:
    """Fill `pull` with the mean loss's gradient by `energy`; return that by the log of `gain`.

    The margin is `gain` times the gap between two soft minima, each `hardness` times as sharp.
    """
    rows = len(labels)
    own, other = np.full(rows, FAR), np.full(rows, FAR)
    for v in range(len(voters)):
        voter = voters[v]
        for row in range(rows):
            right, value = voter == labels[row], energy[v, row]
            own[row] = min(own[row], value if right else FAR)
            other[row] = min(other[row], FAR if right else value)

    sharpness = gain * hardness
    own_sum, other_sum = np.zeros(rows, f32), np.zeros(rows, f32)
    for v in range(len(voters)):
        voter = voters[v]
        for row in range(rows):
            right, low, high = voter == labels[row], own[row], other[row]
            share = _decay(sharpness * (energy[v, row] - (low if right else high)))
            pull[v, row] = share
            own_sum[row] += share if right else f32(0)
            other_sum[row] += f32(0) if right else share

    for row in range(rows):
        force = f32(0)
        if own_sum[row] > 0 and other_sum[row] > 0:
            margin = gain * (own[row] - other[row])
            margin += np.log(other_sum[row] / own_sum[row]) / hardness
            odds = _decay(abs(margin))
            wrong = (f32(1) if margin > 0 else odds) / (f32(1) + odds)
            force = wrong * _decay(ROBUSTNESS * (max(margin, f32(0)) + np.log1p(odds)))
        own[row] = force * gain / f32(rows) / max(own_sum[row], f32(1))
        other[row] = -force * gain / f32(rows) / max(other_sum[row], f32(1))

    by_gain = f32(0)
    for v in range(len(voters)):
        voter = voters[v]
        for row in range(rows):
            toward, away = own[row], other[row]
            pull[v, row] *= toward if voter == labels[row] else away
            by_gain += pull[v, row] * energy[v, row]
    return by_gain
