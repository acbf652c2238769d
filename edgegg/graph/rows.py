"""From the graph of the distinct points to the edges and degrees of the user's rows."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from edgegg.graph.adjacency import TILE, Words, starts_of, tile_neighbours
from edgegg.graph.memory import check_edges_fit
from edgegg.graph.points import Points
from edgegg.simd import hot_kernel, kernel, lowest_bit
from edgegg.threads import parallel_run

NO_CLASSES = np.empty(0, np.int32)  # for `list_edges`, which then lists every edge
_SHORT_LIST = 24


class Degrees(NamedTuple):
    """For each row: its neighbours of its own class, and all its neighbours."""

    same: NDArray[np.int64]
    total: NDArray[np.int64]


class _Copies(NamedTuple):
    """The rows on each point, in runs, by class and then by number."""

    starts: NDArray[np.int64]
    rows: NDArray[np.int32]
    drop_ties: bool


def _copies(points: Points, classes: NDArray[np.int32]) -> _Copies:
    if len(points) == len(points.of_row):
        rows = np.empty(len(points), np.intp)
        rows[points.of_row] = np.arange(len(rows))
    else:
        rows = np.lexsort((classes, points.of_row) if len(classes) else (points.of_row,))
    return _Copies(starts_of(np.bincount(points.of_row)), rows.astype(np.int32), points.drop_ties)


def list_edges(points: Points, words: Words, classes: NDArray[np.int32]) -> NDArray[np.int32]:
    """The sorted edges between rows: those whose ends differ in class, or all if there is none."""
    copies, step = _copies(points, classes), words.tiles_a_task
    counts, none = np.zeros(len(points.of_row), np.int64), np.empty((0, 2), np.int32)
    parallel_run(
        lambda *tiles: _list(words, copies, classes, counts, none, *tiles), words.tiles, step
    )
    starts = starts_of(counts)
    check_edges_fit(int(starts[-1]))
    edges = np.empty((starts[-1], 2), np.int32)
    if len(edges):
        parallel_run(
            lambda *tiles: _list(words, copies, classes, starts, edges, *tiles), words.tiles, step
        )
    return edges


def count_degrees(points: Points, words: Words, classes: NDArray[np.int32]) -> Degrees:
    copies = _copies(points, classes)
    degrees = Degrees(*np.empty((2, len(classes)), np.int64))
    parallel_run(
        lambda *tiles: _count(words, copies, classes, degrees, *tiles),
        words.tiles,
        words.tiles_a_task,
    )
    return degrees


@hot_kernel
def _neighbour_rows(
    copies: _Copies, point: int, neighbours: NDArray[np.int32], above: int, found: NDArray[np.int32]
) -> int:
    """Put in `found` the rows past `above` that a point's rows are joined to; say how many.

    Copies that are joined to each other are all there, so a row may find itself.
    """
    starts, rows, drop_ties = copies
    count, size = np.uint64(0), starts[point + 1] - starts[point]
    if len(rows) == len(starts) - 1:
        for other in neighbours:
            found[count] = row = rows[np.uint32(other)]
            count += np.uint64(row > above)
        return int(np.int64(count))
    # A copy lies on the sphere of every edge of its twin, and so blocks it where ties drop.
    for at in range(len(neighbours) + 1):
        if at < len(neighbours):
            other = neighbours[at]
            joined = not drop_ties or size == starts[other + 1] - starts[other] == 1
        else:
            other, joined = point, not drop_ties or size == 2
        if joined:
            for row in rows[starts[other] : starts[other + 1]]:
                found[count] = row
                count += np.uint64(row > above)
    return int(np.int64(count))


@hot_kernel
def _sort(rows: NDArray[np.int32], bits: NDArray[np.int64], summary: NDArray[np.int64]) -> None:
    """Sort distinct numbers: a few by insertion, more through a bitmap, which is left clear."""
    if len(rows) <= _SHORT_LIST:
        for end in range(1, len(rows)):
            row, at = rows[end], end
            while at and rows[at - 1] > row:
                rows[at] = rows[at - 1]
                at -= 1
            rows[at] = row
        return
    for row in rows:
        bits[np.uint32(row >> 6)] |= 1 << (row & 63)
    if len(rows) < len(bits):
        for row in rows:
            summary[np.uint32(row >> 12)] |= 1 << ((row >> 6) & 63)
    else:
        summary[:] = -1
    count = np.uint64(0)
    for group in range(len(summary)):
        while summary[group]:
            word = 64 * group + lowest_bit(summary[group])
            summary[group] &= summary[group] - 1
            mask, bits[word] = bits[word], 0
            while mask:
                rows[count] = 64 * word + lowest_bit(mask)
                count += np.uint64(1)
                mask &= mask - 1


@kernel
def _list(
    words: Words,
    copies: _Copies,
    classes: NDArray[np.int32],
    places: NDArray[np.int64],
    edges: NDArray[np.int32],
    first_tile: int,
    end_tile: int,
) -> None:
    """Write each row's edges from `places[row]` on or, given no room, count them into `places`."""
    found, foreign = np.empty((2, len(copies.rows) + 1), np.int32)
    summary = np.zeros(len(copies.rows) // 4096 + 1, np.int64)
    bits = np.zeros(64 * len(summary), np.int64)
    for tile in range(first_tile, end_tile):
        starts, neighbours = tile_neighbours(words, tile)
        for lane in range(min(TILE, len(copies.starts) - 1 - tile * TILE)):
            point = tile * TILE + lane
            own = copies.rows[copies.starts[point] : copies.starts[point + 1]]
            run = neighbours[starts[lane] : starts[lane + 1]]
            others = found[: _neighbour_rows(copies, point, run, own.min(), found)]
            if len(edges) or len(own) > 1:
                _sort(others, bits, summary)
            wanted, filtered_class = others, -1
            for row in own:
                if len(classes) and classes[row] != filtered_class:
                    filtered_class, count = classes[row], 0
                    for other in others:
                        foreign[count] = other
                        count += classes[other] != filtered_class
                    wanted = foreign[:count]
                later = wanted[np.searchsorted(wanted, row + 1) :] if len(own) > 1 else wanted
                if len(edges):
                    room = edges[places[row] :]
                    for at in range(len(later)):
                        room[at, 0], room[at, 1] = row, later[at]
                else:
                    places[row] = len(later)


@kernel
def _count(
    words: Words,
    copies: _Copies,
    classes: NDArray[np.int32],
    degrees: Degrees,
    first_tile: int,
    end_tile: int,
) -> None:
    found = np.empty(len(classes) + 1, np.int32)
    for tile in range(first_tile, end_tile):
        starts, neighbours = tile_neighbours(words, tile)
        for lane in range(min(TILE, len(copies.starts) - 1 - tile * TILE)):
            point = tile * TILE + lane
            own = copies.rows[copies.starts[point] : copies.starts[point + 1]]
            run = neighbours[starts[lane] : starts[lane + 1]]
            others = found[: _neighbour_rows(copies, point, run, -1, found)]
            # A point's own rows come last, if at all.
            itself = int(len(others) > 0 and others[-1] == own[-1])
            counted_class, same = -1, 0
            for row in own:
                if classes[row] != counted_class:
                    counted_class, same = classes[row], 0
                    for other in others:
                        same += classes[other] == counted_class
                degrees.same[row], degrees.total[row] = same - itself, len(others) - itself
