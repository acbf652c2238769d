"""The three rules as ONNX nodes. Each takes the points and gives `Verdicts`."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from edgegg.export.onnx import vote
from edgegg.export.onnx.nearest import find_nearest, fits_float32
from edgegg.export.onnx.points import (
    Planes,
    distances,
    edge_ends,
    gaps_and_sides,
    squared_norms,
)
from edgegg.export.onnx.tensor import Tensor
from edgegg.limits import MAX_CLASSES
from edgegg.model import Model, Rule
from edgegg.model.reference import NAN_CLASS, NAN_SCORE

_WIDEST_AT_ONCE = 2048


class Verdicts(NamedTuple):
    """An int32 for each row."""

    class_index: Tensor
    score: Tensor


def nearest(model: Model, points: Tensor) -> Verdicts:
    if fits_float32(model):
        return Verdicts(*find_nearest(model, points))
    points, has_nan = _without_nan(points)
    D = distances(model, points)
    return _verdicts(_owners(model, points)[D.reduce("ArgMin")], D.reduce("ReduceMin"), has_nan)


def hyperplane(model: Model, points: Tensor) -> Verdicts:
    a, b = ends = edge_ends(points.graph, model)
    if Planes.suit(model):  # only the nearest edge's side is worked out
        planes, norm = Planes(points.graph, model, ends), squared_norms(points, model.dimensions)
        gaps = planes.partial_gaps(points)
        edge, score = gaps.reduce("ArgMin"), gaps.reduce("ReduceMin") + norm * 4
        lead = (planes.normals()[edge] * points).reduce("ReduceSum")
        needed = points.graph.constant(1 - planes.thresholds, np.float32, "thresholds")[edge]
        votes_b, has_nan = lead.apply("GreaterOrEqual", needed), norm.apply("IsNaN")
    else:
        points, has_nan = _without_nan(points)
        gaps, sides = gaps_and_sides(model, points, ends)
        edge, score = gaps.reduce("ArgMin"), gaps.reduce("ReduceMin")
        side = sides.apply("GatherElements", edge.reshape(-1, 1), axis=1)
        votes_b = side.reshape(-1)
    owners = _owners(model, points)
    of_a, of_b = owners[a], owners[b]
    class_index = of_a[edge] + (of_b - of_a)[edge] * votes_b.astype(np.int32)
    return _verdicts(class_index, score, has_nan)


def chip(model: Model, points: Tensor) -> Verdicts:
    points, has_nan = _without_nan(points)
    a, b = ends = edge_ends(points.graph, model)
    gaps, sides = gaps_and_sides(model, points, ends)
    owners = _owners(model, points)
    totals = vote.totals(model, vote.weights(model, gaps), sides, owners[a], owners[b])
    others = totals.reduce("ReduceSum") - totals.reduce("ReduceMax")
    score = others * 2.0**-model.vote_shift if model.vote_shift else others
    return _verdicts(totals.reduce("ArgMax"), score, has_nan)


RULES: dict[Rule, Callable[[Model, Tensor], Verdicts]] = {
    "chip": chip,
    "hyperplane": hyperplane,
    "nearest": nearest,
}


def width(model: Model) -> int:
    """The most numbers that any step holds for a row."""
    sizes = model.features, model.dimensions, len(model.classes), len(model.vertices)
    return max(*sizes, len(model.edges))


def runs_at_once(model: Model) -> bool:
    """Whether the rule is so light that a loop over blocks would slow a single row by much."""
    if model.rule == "chip" or width(model) > _WIDEST_AT_ONCE:
        return False
    return fits_float32(model) if model.rule == "nearest" else Planes.suit(model)


def _verdicts(class_index: Tensor, score: Tensor, has_nan: Tensor) -> Verdicts:
    """Where would mark the rows with a NaN more plainly, but costs as much as three nodes."""
    has_nan = has_nan.astype(np.int32)
    highest = has_nan.graph.constant([MAX_CLASSES, NAN_CLASS], np.int32).look_up(has_nan)
    return Verdicts(
        class_index.astype(np.int32).apply("Min", highest),
        score.astype(np.int32).apply("Max", has_nan * NAN_SCORE),
    )


def _owners(model: Model, beside: Tensor) -> Tensor:
    narrow = np.min_scalar_type(len(model.classes))
    return beside.graph.constant(model.vertex_classes, narrow, "vertex_classes").astype(np.int32)


def _without_nan(points: Tensor) -> tuple[Tensor, Tensor]:
    """Points that are safe to make indices from, and the rows that had a NaN."""
    is_nan = points.apply("IsNaN")
    return points.replace(is_nan, 0), points.reduce("ReduceSum").apply("IsNaN")
