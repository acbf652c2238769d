"""Choosing the vertices or edges that matter, by dropping the least missed one at a time."""

from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from edgegg.threads import spans
from edgegg.train import loss
from edgegg.train.descent import Cloud, Floats, Layout
from edgegg.train.loss import FAR, kernel

# The voters are dealt into this many hands, and a row remembers the best of each hand for its
# class and against it. That holds its best few, and needs no sorting.
_HANDS = 16
_BLOCK_ROWS = 64


def energies(layout: Layout, X: Floats) -> Floats:
    """The energy of each voter, in a column for each row of `X`."""
    vertices = layout.vertices * layout.scales
    D = np.empty((len(vertices), len(X)), np.float32)
    loss.squared_distances(vertices, layout.place(X) * layout.scales, D)
    if not len(layout.edges):
        return D
    energy = np.empty((2 * len(layout.edges), len(X)), np.float32)
    loss.edge_energies(vertices, layout.edges, D, energy)
    return energy


def shortlists(layout: Layout, X: Floats, y: NDArray[np.int32]) -> tuple[NDArray[np.int32], Floats]:
    """The best voters and their energies, by row, side (for, against) and hand. -1 is nobody."""
    voters = layout.voters
    best = np.empty((len(X), 2, _HANDS), np.int32)
    lowest = np.empty(best.shape, np.float32)
    for start, stop in spans(len(X), _BLOCK_ROWS * max(4096 // len(voters), 1)):
        found = _best_of_hands(energies(layout, X[start:stop]), voters, y[start:stop])
        best[start:stop], lowest[start:stop] = (array.transpose(2, 0, 1) for array in found)
    return best, lowest


def margins(layout: Layout, X: Floats, y: NDArray[np.int32]) -> Floats:
    """By how much energy each row's own class leads."""
    own, other = shortlists(layout, X, y)[1].min(axis=2).T
    return other - own


def with_gain(layout: Layout, cloud: Cloud, margin: float, rng: np.random.Generator) -> Layout:
    """The layout with a gain at which the median row has this margin, in log odds."""
    typical = float(np.median(np.abs(margins(layout, *cloud.draw(256, rng)))))
    return replace(layout, gain=margin / float(np.clip(typical, 1e-6, 1e9)))


def select(
    layout: Layout,
    cloud: Cloud,
    count: int,
    rng: np.random.Generator,
    favoured: NDArray[np.bool_] | None = None,
) -> Layout:
    """The layout with `count` edges or, where it has none, vertices. No class loses its last.

    The `favoured` go only once the others have.
    """
    width = 2 if len(layout.edges) else 1
    bonus = np.zeros(len(layout.voters) // width) if favoured is None else 1e6 * favoured
    while (before := len(layout.voters) // width) > count:
        rows = min(max(12 * count, before, 768), 8 * len(cloud.X) + 256)
        best, lowest = shortlists(layout, *cloud.draw(rows, rng))
        owners = layout.voters.reshape(before, width)
        lowest *= np.float32(min(layout.gain, 1e6))
        kept = _eliminate(best // width, lowest, owners, bonus, max(count, before // 3))
        if kept.all():
            break
        bonus = bonus[kept]
        layout = layout.keep(kept) if width == 1 else replace(layout, edges=layout.edges[kept])
    return layout


@kernel
def _best_of_hands(energy: Any, voters: Any, y: Any) -> tuple[Any, Any]:
    best = np.full((2, _HANDS, len(y)), -1, np.int32)
    lowest = np.full(best.shape, FAR)
    for voter in range(len(voters)):
        label, hand, values = voters[voter], voter % _HANDS, energy[voter]
        for side in range(2):
            holder, record = best[side, hand], lowest[side, hand]
            for row in range(len(y)):
                value, old, held = values[row], record[row], holder[row]
                wins = (value < old) & ((y[row] != label) == side)
                record[row], holder[row] = value if wins else old, np.int32(voter) if wins else held
    return best, lowest


@kernel
def _eliminate(best: Any, lowest: Any, owners: Any, bonus: Any, count: int) -> Any:
    """Which parts to keep. `missed` holds the errors that the loss of each would add."""
    parts = len(owners)
    kept, missed = np.ones(parts + 1, np.bool_), np.zeros(parts + 1)
    kept[-1], missed[:-1] = False, bonus  # the last place stands for nobody
    members = np.zeros(owners.max() + 1, np.int32)
    for owner in owners.ravel():
        members[owner] += 1

    # For each part, a linked list of the places in `best` that name it.
    named = best.ravel()
    head, link = np.full(parts + 1, -1, np.int32), np.empty(len(named), np.int32)
    for place in range(len(named)):
        link[place], head[named[place]] = head[named[place]], place
    leaders, claims = np.empty((len(best), 4), np.int32), np.zeros((len(best), 2))
    for row in range(len(best)):
        _tally(row, best, lowest, kept, leaders, claims, missed)

    left = parts
    while left > count:
        part = np.argmin(missed[:parts])
        if missed[part] > 1e20:
            break
        missed[part] = 1e30
        if min(members[owners[part, 0]], members[owners[part, -1]]) == 1:
            continue
        kept[part], left = False, left - 1
        for owner in owners[part]:
            members[owner] -= 1
        place = head[part]
        while place >= 0:
            row, place = place // (2 * _HANDS), link[place]
            if part in (leaders[row, 0], leaders[row, 1], leaders[row, 2], leaders[row, 3]):
                missed[leaders[row, 0]] -= claims[row, 0]
                missed[leaders[row, 2]] -= claims[row, 1]
                _tally(row, best, lowest, kept, leaders, claims, missed)
    return kept[:parts]


@kernel
def _tally(
    row: int, best: Any, lowest: Any, kept: Any, leaders: Any, claims: Any, missed: Any
) -> None:
    """Note a row's two leaders on each side, and what it would lose without the first of each."""
    leaders[row, 0], leaders[row, 1], own, spare = _leaders(best, lowest, row, 0, kept)
    leaders[row, 2], leaders[row, 3], rival, later = _leaders(best, lowest, row, 1, kept)
    now = _error(own - rival)
    if leaders[row, 0] == leaders[row, 2]:  # the two ends of one edge
        claims[row, 0], claims[row, 1] = _error(spare - later) - now, 0
    else:
        claims[row, 0], claims[row, 1] = _error(spare - rival) - now, _error(own - later) - now
    missed[leaders[row, 0]] += claims[row, 0]
    missed[leaders[row, 2]] += claims[row, 1]


@kernel
def _leaders(best: Any, lowest: Any, row: int, side: int, kept: Any) -> tuple[Any, Any, Any, Any]:
    first = second = np.int32(-1)
    least = next_least = np.float32(1e37)
    for hand in range(_HANDS):
        part = best[row, side, hand]
        value = lowest[row, side, hand] if kept[part] else np.float32(1e37)
        second = first if value < least else (part if value < next_least else second)
        next_least = min(next_least, max(value, least))
        first, least = part if value < least else first, min(least, value)
    return first, second, least, next_least


@kernel
def _error(margin: float) -> float:
    """A smooth step from a right answer to a wrong one."""
    return 1 / (1 + np.exp(-min(max(margin, -30.0), 30.0)))
