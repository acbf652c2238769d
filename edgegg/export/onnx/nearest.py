"""The `nearest` rule in float32, in as few nodes as possible: they decide a single row's time.

A vertex's key is D − ‖x‖², so one matrix product gives all keys. Both forms below find a slot
and the least key; slot 0 means that the row has a NaN.
"""

import numpy as np
from numpy.typing import NDArray

from edgegg.export.onnx.points import FLOAT32_EXACT, squared_norms, squares, stored_vertices
from edgegg.export.onnx.tensor import Tensor
from edgegg.model import Model
from edgegg.model.reference import NAN_CLASS, NAN_SCORE

# Up to here, ArgMin's three fewer nodes outweigh its cost for each key of a batch.
_ARGMIN_VERTICES = 64
_BIAS_COLUMN_VERTICES = 400
_UNREACHABLE_KEY = 2.0**30


def fits_float32(model: Model) -> bool:
    """Whether float32 holds every distance, and so every key and partial sum."""
    return model.max_distance <= FLOAT32_EXACT


def find_nearest(model: Model, points: Tensor) -> tuple[Tensor, Tensor]:
    """Return the class index and the score, for a model that `fits_float32`."""
    use_fraction = len(model.vertices) > _ARGMIN_VERTICES and _has_fraction_bits(model)
    find_slot = _find_by_fraction if use_fraction else _find_by_argmin
    slot, least_key, slot_classes = find_slot(model, points)
    table = points.graph.constant(np.r_[NAN_CLASS, slot_classes], np.int16, "slot_classes")
    classes = table.astype(np.int32)
    lowest_scores = classes.apply("Min", 0) * -NAN_SCORE
    # The cast of a NaN is undefined, but no int32 is above NAN_SCORE.
    distance = (least_key + squared_norms(points, model.dimensions)).astype(np.int32)
    return classes.look_up(slot), distance.apply("Max", lowest_scores.look_up(slot))


def _find_by_argmin(model: Model, points: Tensor) -> tuple[Tensor, Tensor, NDArray[np.integer]]:
    """A slot is a vertex. Slot 0 is an extra one, which wins only where NaNs make all keys 0."""
    padding = points.graph.constant([1, 0, 0, 0], np.int64)
    vertices = stored_vertices(points.graph, model, np.float32).apply("Pad", padding)
    bias = np.r_[_UNREACHABLE_KEY, squares(model.vertices)]
    keys = _replace_nan_with_zero(_compute_keys(model, points, vertices, bias))
    return keys.reduce("ArgMin"), keys.reduce("ReduceMin"), model.vertex_classes


def _find_by_fraction(model: Model, points: Tensor) -> tuple[Tensor, Tensor, NDArray[np.integer]]:
    """A slot is a class, carried in the key's fraction, since ReduceMin is far quicker than ArgMin.

    Vertices are stored class by class, so in a tie the lower class holds the lower vertex index.
    """
    class_count, slot_count = len(model.classes), _count_slots(model)
    bias = squares(model.vertices) + (model.vertex_classes + 1) / slot_count
    keys = _compute_keys(model, points, stored_vertices(points.graph, model, np.float32), bias)
    key = _replace_nan_with_zero(keys.reduce("ReduceMin"))
    slot = (key * slot_count).astype(np.int32).apply("Mod", slot_count)
    # Once ‖x‖² is added, the fraction must not round up to the next whole number.
    if np.spacing(np.float32(model.max_distance)) / 2 >= 1 - class_count / slot_count:
        key = key.apply("Floor")
    return slot, key, np.arange(class_count)


def _count_slots(model: Model) -> int:
    return 1 << len(model.classes).bit_length()


def _has_fraction_bits(model: Model) -> bool:
    """Whether every partial sum of a key leaves room for the slot in float32's 24 bits."""
    bounds = 256 * np.abs(model.vertices.astype(np.int16)).sum(axis=1) + squares(model.vertices)
    return (int(bounds.max()) + 1) * _count_slots(model) <= FLOAT32_EXACT


def _compute_keys(
    model: Model, points: Tensor, vertices: Tensor, bias: NDArray[np.float64]
) -> Tensor:
    graph, vertex_count, dimension_count = points.graph, len(bias), model.dimensions
    matrix = vertices * -2
    biases = graph.constant(bias, np.float32, "vertex_keys")
    if vertex_count < max(_BIAS_COLUMN_VERTICES, 8 * dimension_count):
        return points.apply("Gemm", matrix, biases, transB=1)
    # Against a column of ones, the bias takes no pass over the keys. Pad would be slower than Gemm.
    identity = graph.constant(np.eye(dimension_count + 1), np.int8).astype(np.float32)
    rows = graph.constant(np.arange(dimension_count), np.int32)
    lifted = points.apply("Gemm", identity[rows], identity[graph.constant(-1, np.int32)])
    matrix = matrix.apply("Concat", biases.reshape(vertex_count, 1), axis=1)
    return lifted.apply("Gemm", matrix, transB=1)


def _replace_nan_with_zero(values: Tensor) -> Tensor:
    """One node, which onnxruntime even fuses into a Gemm before it."""
    return values.apply("ThresholdedRelu", alpha=-_UNREACHABLE_KEY)
