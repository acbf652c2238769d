"""Algorithm 2 of Fernandes, Hanriot and Braga (2024): the graph from many random batches."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from numbers import Integral
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from edgegg.errors import InputError
from edgegg.graph.build import Graph, gabriel_graph
from edgegg.graph.memory import EDGE_BYTES, check_fits
from edgegg.graph.points import exact_float64
from edgegg.progress import progress
from edgegg.simd import kernel, lowest_bit
from edgegg.threads import spans

MAX_BATCHES = 10_000_000
_USE_EXACT = "gabriel_graph builds the exact graph in less time and memory"


@dataclass(frozen=True, eq=False)
class BootstrapGraph(Graph):
    """Every true edge, and some pairs that no batch happened to reject."""

    epochs: int
    bound: float  # on the expected share of all pairs that are wrongly joined
    approximate: ClassVar[bool] = True


def bootstrap_graph(
    X: Any,
    batch: float = 0.5,
    epochs: int | None = None,
    tolerance: float = 0.01,
    random_state: Any = None,
    *,
    ties: str = "keep",
    device: str = "auto",
    on_epoch: Callable[[BootstrapGraph], object] | None = None,
) -> BootstrapGraph:
    """Start with every pair joined, and remove those that the graph of a random batch rejects.

    `batch` is a fraction of the rows (a float) or their number (an integer). Unless `epochs` is
    given, there are enough to bring `bound` down to `tolerance`. `on_epoch` gets the graph so far.
    """
    values = exact_float64(X)
    rows = len(values)
    batches = spans(rows, _batch_size(batch, rows))
    # A wrong pair survives an epoch unless it shares a batch with its blocker.
    together = sum(math.perm(stop - start, 3) for start, stop in batches)
    survival = 1 - together / math.perm(rows, 3) if rows > 2 else 0.0
    epochs = _count_epochs(epochs, tolerance, survival)
    if epochs * len(batches) > MAX_BATCHES:
        raise InputError(
            f"{epochs:,} epochs of {len(batches):,} batches are past the limit of {MAX_BATCHES:,} "
            f"batches in all: {_USE_EXACT}"
        )
    wrong_pairs = survival**epochs * rows**2 / 2
    check_fits(rows**2 / 8 + EDGE_BYTES * wrong_pairs, f"a bootstrap of {rows:,} rows", _USE_EXACT)

    joined = _all_pairs(rows)
    rng = np.random.default_rng(random_state)
    with progress(epochs, "epochs") as bar:
        for epoch in range(1, epochs + 1):
            order = rng.permutation(rows)
            for start, stop in batches:
                members = np.sort(order[start:stop])
                _keep_only(joined, members, gabriel_graph(values[members], ties, device).edges)
            if on_epoch:
                on_epoch(_graph(joined, epoch, survival))
            bar.update()
    return _graph(joined, epochs, survival)


def _batch_size(batch: float, rows: int) -> int:
    if not isinstance(batch, Integral) and not 0 < batch <= 1:
        raise InputError(f"batch must be a fraction in (0, 1] or a number of rows, not {batch!r}")
    size = int(batch) if isinstance(batch, Integral) else math.ceil(round(batch * rows, 6))
    if size < min(3, rows):
        raise InputError(f"a batch needs three rows or more to reject a pair, not {size}")
    return size


def _count_epochs(epochs: int | None, tolerance: float, survival: float) -> int:
    if epochs is not None:
        if not isinstance(epochs, Integral) or epochs < 1:
            raise InputError(f"epochs must be a whole number from 1 up, not {epochs!r}")
        return int(epochs)
    if not 0 < tolerance < 1:
        raise InputError(f"the tolerance must lie between 0 and 1, not {tolerance!r}")
    return math.ceil(math.log(tolerance) / math.log(survival)) if survival else 1


def _graph(joined: NDArray[np.int64], epochs: int, survival: float) -> BootstrapGraph:
    count = int(np.bitwise_count(joined.view(np.uint64)).sum())
    check_fits(EDGE_BYTES * count, f"the {count:,} pairs left after epoch {epochs}", _USE_EXACT)
    return BootstrapGraph(len(joined), _list_pairs(joined, count), epochs, survival**epochs)


@kernel
def _all_pairs(rows: int) -> NDArray[np.int64]:
    """Bit j of row i is set for every j > i."""
    joined = np.zeros((rows, rows // 64 + 1), np.int64)
    for i in range(rows - 1):
        joined[i, (i + 1) // 64 :] = -1
        joined[i, (i + 1) // 64] <<= (i + 1) % 64
        joined[i, -1] &= (1 << rows % 64) - 1
    return joined


@kernel
def _keep_only(
    joined: NDArray[np.int64], members: NDArray[np.int64], edges: NDArray[np.int32]
) -> None:
    """Of the pairs within `members`, keep those in `edges`, which numbers them by position."""
    outsiders = np.full(joined.shape[1], -1, np.int64)
    for member in members:
        outsiders[member // 64] &= ~(1 << member % 64)
    edge = 0
    for position in range(len(members)):
        allowed = outsiders.copy()
        while edge < len(edges) and edges[edge, 0] == position:
            other = members[edges[edge, 1]]
            allowed[other // 64] |= 1 << other % 64
            edge += 1
        joined[members[position]] &= allowed


@kernel
def _list_pairs(joined: NDArray[np.int64], count: int) -> NDArray[np.int32]:
    pairs, at = np.empty((count, 2), np.int32), 0
    for (i, word), mask in np.ndenumerate(joined):
        while mask:
            pairs[at, 0], pairs[at, 1] = i, 64 * word + lowest_bit(mask)
            at += 1
            mask &= mask - 1
    return pairs
