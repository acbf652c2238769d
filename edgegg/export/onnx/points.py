"""From raw rows to points, and from points to their distances.

onnxruntime is quickest in float32, which is exact on whole numbers up to 2^24. Each product
here runs in float32 if no partial sum, in any order, can pass that, and otherwise in float64.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from edgegg.export.onnx.tensor import Graph, Tensor
from edgegg.model import InputStage, Model, Projection

FLOAT32_EXACT = 2**24
# Past this many numbers, a matrix with a row for each edge costs more memory than it saves time.
_MOST_EDGE_CELLS = 2**22
_VECTOR_DIMENSIONS = 32


def exact_type(bound: float) -> type[np.floating[Any]]:
    return np.float32 if bound <= FLOAT32_EXACT else np.float64


def quantize(stage: InputStage, X: Tensor) -> Tensor:
    """The codes, as floats. A NaN stays one through every step up to the distances."""
    offset = X.graph.constant(stage.offset, np.float32, "offset")
    scale = X.graph.constant(stage.scale, np.float32, "scale")
    return ((X - offset) * scale).apply("Clip", -128, 127).apply("Round")


def project(projection: Projection | None, codes: Tensor) -> Tensor:
    if projection is None:
        return codes
    # Floor would be plainer, but old runtimes have none for float64, and theirs loses a NaN.
    # Moved down by a half less half a step, a sum rounds to its floor and is never a tie.
    step = 2.0**-projection.shift
    nudge, dtype = step / 2 - 0.5, exact_type(2 * projection.bound + 2**projection.shift)
    matrix = codes.graph.constant(projection.matrix, np.int8, "projection").astype(dtype)
    bias = codes.graph.constant(projection.bias * step + nudge, dtype, "projection_bias")
    sums = codes.astype(dtype).apply("Gemm", matrix, bias, alpha=step, transB=1)
    return sums.apply("Round").astype(np.float32).apply("Clip", -128, 127)


def squares(rows: NDArray[Any]) -> NDArray[np.int64]:
    return np.einsum("ij,ij->i", rows, rows, dtype=np.int64)


def squared_norms(points: Tensor, dimension_count: int) -> Tensor:
    """ReduceSumSquare is one node, but onnxruntime vectorises only ReduceSum."""
    if dimension_count < _VECTOR_DIMENSIONS:
        return points.reduce("ReduceSumSquare")
    return (points * points).reduce("ReduceSum")


def stored_vertices(graph: Graph, model: Model, dtype: type[np.floating[Any]]) -> Tensor:
    return graph.constant(model.vertices, np.int8, "vertices").astype(dtype)


def distances(model: Model, points: Tensor) -> Tensor:
    """D, as int32, for points with no NaN."""
    dtype = exact_type(256**2 * model.dimensions)
    points, vertices = points.astype(dtype), stored_vertices(points.graph, model, dtype)
    partial = points.apply("Gemm", vertices, squares(model.vertices), alpha=-2.0, transB=1)
    return (partial + points.reduce("ReduceSumSquare", keepdims=True)).astype(np.int32)


def edge_ends(graph: Graph, model: Model) -> tuple[Tensor, Tensor]:
    narrow = np.min_scalar_type(len(model.vertices))
    a, b = (graph.constant(model.edges[:, end], narrow, f"edges_{'ab'[end]}") for end in (0, 1))
    return a.astype(np.int32), b.astype(np.int32)


class Planes:
    """A model's hyperplanes as matrices, which meet the points in one float32 product each."""

    def __init__(self, graph: Graph, model: Model, ends: tuple[Tensor, Tensor]) -> None:
        vertices = stored_vertices(graph, model, np.float32)
        self._a, self._b = vertices[ends[0]], vertices[ends[1]]
        a, b = model.vertices.astype(np.int16)[model.edges.T]
        self._sum_squares = squares(a + b)
        # End b is strictly the nearer where 2 (b − a)·x + threshold is 1 or more.
        self.thresholds = squares(a) - squares(b)

    @staticmethod
    def suit(model: Model) -> bool:
        small = len(model.edges) * model.dimensions <= _MOST_EDGE_CELLS
        return small and 4 * 256**2 * model.dimensions <= FLOAT32_EXACT

    def normals(self) -> Tensor:
        return (self._b - self._a) * 2

    def partial_gaps(self, points: Tensor) -> Tensor:
        """4δ² less 4‖x‖², which is the same for every edge."""
        return points.apply("Gemm", self._a + self._b, self._sum_squares, alpha=-4.0, transB=1)


def gaps_and_sides(model: Model, points: Tensor, ends: tuple[Tensor, Tensor]) -> tuple[Tensor, ...]:
    """For each row and edge: 4δ², and 1 where end b is strictly the nearer, else 0.

    They are float32 where `Planes` suit, and otherwise int32. The points must hold no NaN.
    """
    if Planes.suit(model):
        planes = Planes(points.graph, model, ends)
        gaps = planes.partial_gaps(points) + points.reduce("ReduceSumSquare", keepdims=True) * 4
        leads = points.apply("Gemm", planes.normals(), planes.thresholds, transB=1)
        return gaps, leads.apply("Clip", 0, 1)
    # With a vertex to a row, Gather copies whole rows and not single numbers.
    by_vertex = distances(model, points).apply("Transpose")
    to_a, to_b = (by_vertex[end].apply("Transpose") for end in ends)
    lengths = points.graph.constant(model.edge_lengths, np.int32, "edge_lengths")
    return (to_a + to_b) * 2 - lengths, (to_a - to_b).apply("Clip", 0, 1)
