"""The three rules of `edgegg.model.reference`, for all the lanes of a block at once."""

from typing import Any

from numba import int32, int64, uint16, uint32

from edgegg.export.kernel.stages import distance, distance_below, inlined, project, span
from edgegg.export.kernel.view import as_pointer
from edgegg.model import RULES
from edgegg.model.vote import INVERSE_ROOTS, WEIGHTS
from edgegg.simd import (
    any_lane,
    convert,
    full,
    leading_zeros,
    load,
    maximum,
    minimum,
    store,
    table_of,
    where,
)

_NEAREST, _HYPERPLANE = RULES.index("nearest"), RULES.index("hyperplane")
_FURTHEST = 2**31 - 1
_VOTES_IN_INT32 = 2**16 - 1

_ROOTS = INVERSE_ROOTS.astype(int)
# Each knot in the low half, and in the high half how far the next lies below it.
_knot = table_of((_ROOTS[:-1] | (_ROOTS[:-1] - _ROOTS[1:]) << 16).tolist())
_weight = table_of(WEIGHTS.tolist())


@inlined
def classify(k: Any) -> tuple[Any, Any]:
    """The class index and score of each row of `k.codes`."""
    points = project(k)
    if k.rule == _NEAREST:
        return _nearest(k, points)
    if k.keeps_distances:
        for vertex in span(0, k.vertex_count):
            store(k.distances, vertex * k.lanes, distance(k, points, vertex))
    return _hyperplane(k, points) if k.rule == _HYPERPLANE else _chip(k, points)


@inlined
def _number(k: Any, array: Any, width: int, index: int) -> int:
    if k.compact and width == 1:
        return int64(array[index])
    if k.compact and width == 2:
        return int64(as_pointer(array, uint16)[index])
    return int64(as_pointer(array, uint32)[index])


@inlined
def _nearest(k: Any, points: Any) -> tuple[Any, Any]:
    winner, least = full(k.lanes, 0, int32), full(k.lanes, _FURTHEST, int32)
    start = 0
    for class_index in span(0, k.classes):
        end, before = _number(k, k.class_ends, k.index_bytes, class_index), least
        for vertex in span(start, end):
            least = distance_below(k, points, vertex, least)
        winner, start = where(least < before, class_index, winner), end
    return winner, least


@inlined
def _edge(k: Any, points: Any, edge: int) -> tuple[int, int, Any, Any]:
    """An edge's ends, the lanes that vote for the first, and 4δ²."""
    a = _number(k, k.edge_ends, k.index_bytes, 2 * edge)
    b = _number(k, k.edge_ends, k.index_bytes, 2 * edge + 1)
    if k.lanes > 1 or k.keeps_distances:
        to_a = load(k.distances, a * k.lanes, k.lanes)
        to_b = load(k.distances, b * k.lanes, k.lanes)
    else:
        to_a, to_b = distance(k, points, a), distance(k, points, b)
    return a, b, to_a <= to_b, (to_a + to_b) * 2 - _number(k, k.edge_lengths, k.length_bytes, edge)


@inlined
def _hyperplane(k: Any, points: Any) -> tuple[Any, Any]:
    vertex, least = full(k.lanes, 0, int32), full(k.lanes, _FURTHEST, int32)
    for edge in span(0, k.edge_count):
        a, b, votes_a, gap = _edge(k, points, edge)
        if k.lanes > 1 or any_lane(gap < least):  # one row seldom finds a nearer edge
            vertex, least = where(gap < least, where(votes_a, a, b), vertex), minimum(gap, least)
    winner = full(k.lanes, 0, int32)
    for class_index in span(0, k.classes):
        winner += where(vertex >= _number(k, k.class_ends, k.index_bytes, class_index), 1, 0)
    return winner, least


@inlined
def _inverse_root(k: Any, gap: Any) -> tuple[Any, Any]:
    gap = maximum(gap, 1)
    spare = leading_zeros(gap) & 30
    top = convert(convert(gap << spare, uint32) >> 16, int32)
    knot = _knot((top >> 10) - 16, k.permutes)
    return (knot & 0xFFFF) - ((knot >> 16) * (top & 1023) >> 10), 15 - (spare >> 1)


@inlined
def _add(k: Any, totals: Any, class_index: int, amount: Any) -> None:
    store(totals, class_index * k.lanes, load(totals, class_index * k.lanes, k.lanes) + amount)


@inlined
def _chip(k: Any, points: Any) -> tuple[Any, Any]:
    least, most = full(k.lanes, _FURTHEST, int32), full(k.lanes, 0, int32)
    for edge in span(0, k.edge_count):
        gap = _edge(k, points, edge)[3]
        least, most = minimum(least, gap), maximum(most, gap)
    best_root, best_octave = _inverse_root(k, least)
    wide_gain = convert(most, int64) * k.sharpness >> convert(best_octave + 11, int64)
    gain = convert(minimum(wide_gain, 65535), int32)

    for class_index in span(0, k.classes):
        store(k.totals, class_index * k.lanes, full(k.lanes, 0, int64))
    # Weights fall as gaps grow, so no gap counts that is as large as one found weightless.
    weightless = where(least == 0, 1, _FURTHEST)
    for first in span(0, k.edge_count, _VOTES_IN_INT32):
        for class_index in span(0, k.classes):
            store(k.recent_totals, class_index * k.lanes, full(k.lanes, 0, int32))
        for edge in span(first, min(first + _VOTES_IN_INT32, k.edge_count)):
            a, b, votes_a, gap = _edge(k, points, edge)
            if not any_lane(gap < weightless):
                continue
            root, octave = _inverse_root(k, gap)
            level = (best_root - (root >> octave - best_octave)) * gain >> 16
            weight = _weight(level & 15, k.permutes) >> minimum(level >> 4, 16)
            weight = where(gap < weightless, weight, 0)
            weightless = where(weight == 0, minimum(gap, weightless), weightless)
            of_a = _number(k, k.owners, k.owner_bytes, a)
            of_b = _number(k, k.owners, k.owner_bytes, b)
            _add(k, k.recent_totals, of_a, where(votes_a, weight, 0))
            _add(k, k.recent_totals, of_b, where(votes_a, 0, weight))
        for class_index in span(0, k.classes):
            recent = load(k.recent_totals, class_index * k.lanes, k.lanes)
            _add(k, k.totals, class_index, convert(recent, int64))
    return _heaviest(k)


@inlined
def _heaviest(k: Any) -> tuple[Any, Any]:
    winner, heaviest = full(k.lanes, 0, int32), full(k.lanes, 0, int64)
    everything = heaviest
    for class_index in span(0, k.classes):
        total = load(k.totals, class_index * k.lanes, k.lanes)
        winner = where(total > heaviest, class_index, winner)
        heaviest, everything = maximum(heaviest, total), everything + total
    return winner, convert(everything - heaviest >> k.vote_shift, int32)
