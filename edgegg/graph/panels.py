"""The builder for many dimensions, on a CPU or a GPU.

A panel holds the squared distances from every point to a tile of 64. For a point i, a walk goes
down a list of its neighbours k, nearest first, and tests d²(i,k) + d²(k,j) < d²(i,j) for all 64 j
at once. A blocker lies within d²(i,j) / 2 of one end, so a walk stops there, and a pair is an edge
if it passes from both ends. A first round with short lists leaves candidates, which tell how far
each point's list has to reach in the second. Panels are computed afresh, and never all held.
"""

from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import chain
from typing import Any, NamedTuple, Protocol, TypeVar

import numpy as np
from numpy.typing import NDArray

from edgegg.graph.adjacency import TILE, Words, count_tiles, keep_mutual, starts_of
from edgegg.graph.points import Points
from edgegg.progress import progress
from edgegg.simd import hot_kernel
from edgegg.threads import spans

Span = tuple[int, int]  # of tiles
Result = TypeVar("Result")
Array = Any  # NumPy's or torch's, as the back end has it

# Lists are sorted on a distance's leading bits, so a walk goes this much further than it need.
OVERSHOOT = 1 + 2.0**-16


class Lists(NamedTuple):
    """For each point of some tiles, a run of other points and their d², nearest first."""

    counts: Array
    points: Array
    distances: Array


class Survivors(NamedTuple):
    """The words of some tiles that a walk left, and a bound on the longest d² in each."""

    counts: NDArray[np.int64]
    points: NDArray[np.int32]
    masks: NDArray[np.int64]
    longest: NDArray[np.floating]


class Backend(Protocol):
    width: int  # tiles in a span
    max_listed: int  # entries of `Lists` to hold at once

    def map(self, job: Callable[[Span], Result], spans: list[Span]) -> Iterator[Result]: ...

    def near(self, span: Span) -> Lists:
        """For each point, the nearest in each lane: cheap to find, and nearly the 64 nearest."""

    def within(self, span: Span, reach: NDArray[np.floating]) -> Iterable[Lists]:
        """For each point, all that are nearer than its `reach`, in parts that fit in memory."""

    def join(self, parts: list[Lists], first: int) -> Any:
        """The lists of consecutive points, from `first` on, in the form that walks take."""

    def sieve(self, span: Span, lists: Any) -> Survivors:
        """Walk from every point."""

    def check(self, span: Span, lists: Any, words: Words) -> None:
        """Walk the words whose points have lists, and clear the pairs that are blocked."""


def panel_cycles_a_point(points: Points) -> float:
    """About what a CPU core takes for each point, to set against the tree."""
    return len(points) * (2 + points.values.shape[1] / 6) + 4000


def panel_adjacency(points: Points, backend: Backend) -> Words:
    tasks = spans(count_tiles(len(points)), backend.width)
    with progress(4 * len(tasks), "graph") as bar:

        def each(job: Callable[[Span], Result]) -> Iterator[Result]:
            for result in backend.map(job, tasks):
                yield result
                bar.total = max(bar.total, bar.n + 1)
                bar.update()

        words, reach = _candidates(len(points), backend, each)

        parts = chain.from_iterable(each(lambda span: backend.within(span, reach)))
        for lists in _batches(parts, backend):
            list(each(partial(backend.check, lists=lists, words=words)))
            del lists  # before the next batch takes as much memory again
    keep_mutual(words)
    return words


def _candidates(
    count: int, backend: Backend, each: Callable[[Callable[[Span], Any]], Iterator[Any]]
) -> tuple[Words, NDArray[np.floating]]:
    """The pairs that pass the first round, and each point's reach for the second."""
    lists = backend.join(list(each(backend.near)), 0)
    found = zip(*each(lambda span: backend.sieve(span, lists)), strict=True)
    counts, points, masks, longest = map(np.concatenate, found)
    words = Words(starts_of(counts), points, masks)
    keep_mutual(words)
    reach = np.zeros(count_tiles(count) * TILE, longest.dtype)
    _find_reach(points, masks, longest, reach)
    return words, reach


def _batches(parts: Iterable[Lists], backend: Backend) -> Iterator[Any]:
    """Join consecutive parts into as few batches as memory allows: each costs all the panels."""
    batch: list[Lists] = []
    first = listed = 0
    for part in parts:
        if listed and listed + len(part.points) > backend.max_listed:
            yield backend.join(batch, first)
            batch, first, listed = [], first + sum(len(part.counts) for part in batch), 0
        batch.append(part)
        listed += len(part.points)
    if listed:
        yield backend.join(batch, first)


@hot_kernel
def _find_reach(
    points: NDArray[np.int32],
    masks: NDArray[np.int64],
    longest: NDArray[np.floating],
    reach: NDArray[np.floating],
) -> None:
    for word in range(len(points)):
        half = longest[word] / 2 if masks[word] else 0
        reach[points[word]] = max(reach[points[word]], half)
