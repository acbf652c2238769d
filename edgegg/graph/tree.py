"""The builder for few dimensions: a tree of boxes, 16 to a node, each node tested as one vector.

A neighbour k of point i blocks every pair (i, j) with j in the half-space behind k. A walk from
i, nearest box first, collects such half-spaces and discards each box that lies wholly in one.
The points that it still reaches are candidates, and a second walk looks inside each one's sphere.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from edgegg.graph.adjacency import Words, from_pairs, starts_of
from edgegg.graph.order import LEAF
from edgegg.graph.points import FLOAT64_FLOOR, Points
from edgegg.graph.predicate import COORDINATES, blocks, blocks_in_turn
from edgegg.progress import progress
from edgegg.simd import (
    bits,
    filled,
    hot_kernel,
    least,
    load,
    lowest_bit,
    maximum,
    minimum,
    multiply_add,
    select,
    store,
)
from edgegg.threads import parallel_map, spans

_MAX_HALF_SPACES = 1024
_PROBES = 24
_CYCLES_A_TASK = 2**23


class Tree(NamedTuple):
    """Level 0 holds the points, as boxes of no size. Box b of a level is node b of the next."""

    coordinates: NDArray[np.float64]
    boxes: NDArray[np.float64]  # node × column × (low, high) × lane
    first_node: NDArray[np.int64]  # of each level
    box_count: NDArray[np.int64]  # of each level


class _Scratch(NamedTuple):
    candidates: NDArray[np.int64]  # the first of them give the half-spaces
    normals: NDArray[np.float64]  # half-space × (columns, then its threshold)
    corners: NDArray[np.float64]  # level × column × (low, high) × lane, seen from the point
    distances: NDArray[np.float64]  # level × lane
    sieve: NDArray[np.int64]  # level × (node, lanes left, half-spaces tried)
    search: NDArray[np.int64]  # level × (node, lanes left)


def build_tree(points: Points) -> Tree:
    low = high = points.scaled
    levels: list[NDArray[np.float64]] = []
    counts = []
    while not levels or len(low) > 1:
        counts.append(len(low))
        level = np.empty((-(-len(low) // LEAF), low.shape[1], 2, LEAF))
        parents = np.empty((2, *level.shape[:2]))
        _fill_level(low, high, level, parents)
        levels.append(level)
        low, high = parents
    first_node = starts_of(np.array([len(level) for level in levels]))
    return Tree(points.scaled, np.concatenate(levels), first_node, np.array(counts))


@hot_kernel
def _fill_level(
    low: NDArray[np.float64],
    high: NDArray[np.float64],
    level: NDArray[np.float64],
    parents: NDArray[np.float64],
) -> None:
    for node in range(len(level)):
        for column in range(low.shape[1]):
            lowest, highest = np.inf, -np.inf
            for lane in range(LEAF):
                box = min(node * LEAF + lane, len(low) - 1)
                level[node, column, 0, lane] = low[box, column]
                level[node, column, 1, lane] = high[box, column]
                lowest, highest = min(lowest, low[box, column]), max(highest, high[box, column])
            parents[0, node, column], parents[1, node, column] = lowest, highest


def _scratch(tree: Tree) -> _Scratch:
    levels, columns = len(tree.box_count), tree.coordinates.shape[1]
    return _Scratch(
        np.empty(len(tree.coordinates), np.int64),
        np.empty((_MAX_HALF_SPACES, columns + 1)),
        np.empty((levels, columns, 2, LEAF)),
        np.empty((levels, LEAF)),
        np.empty((levels, 3), np.int64),
        np.empty((levels, 2), np.int64),
    )


def cycles_a_point(points: Points, tree: Tree, limit: float) -> float:
    """About what the tree takes for a point, from a few of them; it stops trying at `limit`."""
    scratch, no_pairs, cycles = _scratch(tree), np.empty((0, 2), np.int32), 0
    for probe in range(_PROBES):
        i, left = (2 * probe + 1) * len(points) // (2 * _PROBES), int(limit * _PROBES) - cycles
        cycles += _walk(tree, scratch, points.values, points.drop_ties, i, i + 1, no_pairs, left)[1]
        if cycles > limit * min(2 * probe + 4, _PROBES):
            return limit
    return cycles / _PROBES


def tree_adjacency(points: Points, tree: Tree, cycles: float) -> Words:
    def walk(span: tuple[int, int]) -> NDArray[np.int32]:
        room = 128 * (span[1] - span[0])
        while True:
            pairs = np.empty((room, 2), np.int32)
            scratch = _scratch(tree)
            room, _ = _walk(tree, scratch, points.values, points.drop_ties, *span, pairs, 2**62)
            if room <= len(pairs):
                return pairs[:room].copy()

    tasks, found = spans(len(points), int(_CYCLES_A_TASK / cycles)), []
    with progress(len(tasks), "graph") as bar:
        for pairs in parallel_map(walk, tasks):
            found.append(pairs)
            bar.update()
    return from_pairs(np.concatenate(found), len(points))


@hot_kernel
def _lanes_in_use(tree: Tree, level: int, node: int) -> int:
    return (1 << min(LEAF, tree.box_count[level] - node * LEAF)) - 1


@hot_kernel
def _enter(tree: Tree, scratch: _Scratch, i: int, level: int, node: int) -> None:
    """See a node's boxes from point i, widened by more than a half-space test can be wrong."""
    columns = tree.coordinates.shape[1]
    error = (columns + 4) * 2.0**-52
    source, target = (tree.first_node[level] + node) * columns, level * columns
    distance = filled(load(scratch.distances, 0, LEAF), 0.0)
    for column in range(columns):
        low = load(tree.boxes, (source + column) * 2 * LEAF, LEAF) - tree.coordinates[i, column]
        high = (
            load(tree.boxes, ((source + column) * 2 + 1) * LEAF, LEAF) - tree.coordinates[i, column]
        )
        at = (target + column) * 2 * LEAF
        store(scratch.corners, at, minimum(low * (1 + error), low * (1 - error)))
        store(scratch.corners, at + LEAF, maximum(high * (1 + error), high * (1 - error)))
        gap = minimum(maximum(low, 0.0), high)
        distance = multiply_add(distance, gap, gap)
    store(scratch.distances, level * LEAF, distance)
    lanes = _lanes_in_use(tree, level, node)
    if level == 0 and node == i // LEAF:
        lanes &= ~(1 << (i % LEAF))
    scratch.sieve[level, 0], scratch.sieve[level, 1], scratch.sieve[level, 2] = node, lanes, 0


@hot_kernel
def _find_candidates(tree: Tree, scratch: _Scratch, i: int, max_cycles: int) -> tuple[int, int]:
    """Fill `scratch.candidates` for point i. Return their count and the cycles taken, roughly."""
    columns, top = tree.coordinates.shape[1], len(tree.box_count) - 1
    normals, sieve = scratch.normals, scratch.sieve
    level, count, cycles = top, 0, 0
    _enter(tree, scratch, i, level, 0)
    while level <= top and cycles < max_cycles:
        lanes, tried = sieve[level, 1], sieve[level, 2]
        distances = load(scratch.distances, level * LEAF, LEAF)
        while lanes and tried < min(count, len(normals)):
            depth = filled(distances, 0.0)
            for column in range(columns):
                normal = normals[tried, column]
                corner = ((level * columns + column) * 2 + (normal < 0)) * LEAF
                depth = multiply_add(depth, load(scratch.corners, corner, LEAF), normal)
            lanes &= ~bits(depth > normals[tried, columns])
            tried += 1
        cycles += (tried - sieve[level, 2]) * (2 * columns + 4) + 60
        if not lanes:
            level += 1
            continue
        distances = select(lanes, distances, np.inf)
        lane = lowest_bit(~bits(distances > least(distances)))
        sieve[level, 1], sieve[level, 2] = lanes & ~(1 << lane), tried
        box = sieve[level, 0] * LEAF + lane
        if level:
            level -= 1
            _enter(tree, scratch, i, level, box)
            cycles += 8 * columns
            continue
        if count < len(normals):
            length = 0.0
            for column in range(columns):
                normal = tree.coordinates[box, column] - tree.coordinates[i, column]
                normals[count, column] = normal
                length += normal * normal
            normals[count, columns] = length * (1 + (columns + 4) * 2.0**-52) + FLOAT64_FLOOR
        scratch.candidates[count] = box
        count += 1
    return count, cycles


@hot_kernel
def _walk(
    tree: Tree,
    scratch: _Scratch,
    values: NDArray[np.float64],
    drop_ties: bool,
    start: int,
    stop: int,
    pairs: NDArray[np.int32],
    max_cycles: int,
) -> tuple[int, int]:
    """Find the edges from some points to later ones. Return their count and the cycles, roughly."""
    count = cycles = 0
    for i in range(start, stop):
        candidates, taken = _find_candidates(tree, scratch, i, max_cycles)
        cycles += taken
        for j in scratch.candidates[:candidates]:
            if j > i and cycles < max_cycles:
                empty, nodes = _search_sphere(tree, scratch.search, values, drop_ties, i, j)
                cycles += nodes * (5 * values.shape[1] + 25)
                if empty and count < len(pairs):
                    pairs[count, 0], pairs[count, 1] = i, j
                count += empty
    return count, cycles


@hot_kernel
def _search_sphere(
    tree: Tree,
    search: NDArray[np.int64],
    values: NDArray[np.float64],
    drop_ties: bool,
    i: int,
    j: int,
) -> tuple[bool, int]:
    """Whether nothing blocks (i, j), and how many nodes it took to tell."""
    columns, top = values.shape[1], len(tree.box_count) - 1
    coordinates = tree.coordinates
    length = 0.0
    for column in range(columns):
        length += (coordinates[j, column] - coordinates[i, column]) ** 2
    error = length * (columns + 4) * 2.0**-50 + FLOAT64_FLOOR
    level, node, nodes = top, 0, 0
    while True:
        # The least value of (x − xi)·(x − xj) in each box, found nearest the sphere's centre.
        source = (tree.first_node[level] + node) * columns
        product = filled(load(tree.boxes, 0, LEAF), 0.0)
        for column in range(columns):
            origin = coordinates[i, column]
            end = coordinates[j, column] - origin
            low = load(tree.boxes, (source + column) * 2 * LEAF, LEAF) - origin
            high = load(tree.boxes, ((source + column) * 2 + 1) * LEAF, LEAF) - origin
            x = minimum(maximum(low, end / 2), high)
            product = multiply_add(product, x, x - end)
        nodes += 1
        # Points on a circle all but touch the sphere of a diameter, and half of them block it.
        # A long search tries points from all over, so as not to go through the other half first.
        if nodes % 16 == 0 and blocks_in_turn(values, COORDINATES, drop_ties, i, j, nodes // 16):
            return False, nodes
        lanes = bits(product < error) & _lanes_in_use(tree, level, node)
        while level == 0 and lanes:
            k = node * LEAF + lowest_bit(lanes)
            lanes &= lanes - 1
            if k != i and k != j and blocks(values, COORDINATES, drop_ties, i, j, k):
                return False, nodes
        while not lanes:
            level += 1
            if level > top:
                return True, nodes
            node, lanes = search[level, 0], search[level, 1]
        search[level, 0], search[level, 1] = node, lanes & (lanes - 1)
        level, node = level - 1, node * LEAF + lowest_bit(lanes)
