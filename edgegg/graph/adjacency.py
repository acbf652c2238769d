"""Which points are joined, held as words of 64 pairs, so that dense and sparse graphs both fit."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from edgegg.simd import kernel, lowest_bit
from edgegg.threads import parallel_run

TILE = 64  # consecutive points that share a word


class Words(NamedTuple):
    """Word w joins `points[w]` to the points of a tile whose bits are set in `masks[w]`.

    Tile t owns the words from `starts[t]` up to `starts[t + 1]`.
    """

    starts: NDArray[np.int64]
    points: NDArray[np.int32]
    masks: NDArray[np.int64]

    @property
    def tiles(self) -> int:
        return len(self.starts) - 1

    @property
    def tiles_a_task(self) -> int:
        """So many tiles hold about a millisecond of work on their words."""
        return 2**14 * self.tiles // (len(self.points) + 1) + 1


def count_tiles(points: int) -> int:
    return -(-points // TILE)


def starts_of(counts: NDArray[np.integer]) -> NDArray[np.int64]:
    """Where each of a row of runs starts, and where the last one ends."""
    starts = np.zeros(len(counts) + 1, np.int64)
    np.cumsum(counts, out=starts[1:])
    return starts


def from_pairs(pairs: NDArray[np.int32], points: int) -> Words:
    """The words that join each pair both ways."""
    starts = starts_of(np.bincount(pairs.ravel() // TILE, minlength=count_tiles(points)))
    words = Words(starts, np.empty(pairs.size, np.int32), np.empty(pairs.size, np.int64))
    _scatter(pairs, starts.copy(), words.points, words.masks)
    return words


@kernel
def _scatter(
    pairs: NDArray[np.int32],
    free: NDArray[np.int64],
    points: NDArray[np.int32],
    masks: NDArray[np.int64],
) -> None:
    for pair in range(len(pairs)):
        for end in range(2):
            tile, lane = divmod(pairs[pair, end], TILE)
            points[free[tile]], masks[free[tile]] = pairs[pair, 1 - end], 1 << lane
            free[tile] += 1


def keep_mutual(words: Words) -> None:
    """Clear each pair that is not joined both ways. A tile's words must rise by point."""
    parallel_run(lambda *tiles: _keep_mutual(*words, *tiles), words.tiles, words.tiles_a_task)


@kernel
def _keep_mutual(
    starts: NDArray[np.int64],
    points: NDArray[np.int32],
    masks: NDArray[np.int64],
    first_tile: int,
    end_tile: int,
) -> None:
    # Another thread may be clearing the mirror words, but only of pairs that these lack already.
    mirror = np.empty(TILE, np.int64)
    for tile in range(first_tile, end_tile):
        mirrored_tile = -1
        for word in range(starts[tile], starts[tile + 1]):
            other_tile, lane = divmod(points[word], TILE)
            if other_tile != mirrored_tile:
                mirrored_tile = other_tile
                mirror[:] = 0
                at, end = starts[other_tile], starts[other_tile + 1]
                at += np.searchsorted(points[at:end], tile * TILE)
                while at < end and points[at] // TILE == tile:
                    mirror[points[at] % TILE] = masks[at]
                    at += 1
            mutual = 0
            for bit in range(TILE):
                mutual |= ((mirror[bit] >> lane) & 1) << bit
            masks[word] &= mutual


@kernel
def tile_neighbours(words: Words, tile: int) -> tuple[NDArray[np.int64], NDArray[np.int32]]:
    """(starts, neighbours): for each point of a tile, a run of the points that it is joined to."""
    starts = np.zeros(TILE + 2, np.int64)
    for word in range(words.starts[tile], words.starts[tile + 1]):
        mask = words.masks[word]
        for lane in range(TILE):
            starts[lane + 2] += (mask >> lane) & 1
    for lane in range(TILE):
        starts[lane + 2] += starts[lane + 1]
    neighbours = np.empty(starts[-1], np.int32)
    for word in range(words.starts[tile], words.starts[tile + 1]):
        mask, point = words.masks[word], words.points[word]
        while mask:
            lane = lowest_bit(mask) + 1
            neighbours[np.uint64(starts[lane])] = point
            starts[lane] += 1
            mask &= mask - 1
    return starts, neighbours
