"""The functions that users call, and the choice of builder behind them."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from edgegg.arrays import encode_labels
from edgegg.devices import run_on_device
from edgegg.graph.adjacency import Words
from edgegg.graph.cpu import CpuPanels
from edgegg.graph.memory import EDGE_BYTES, check_sample_fits
from edgegg.graph.panels import panel_adjacency, panel_cycles_a_point
from edgegg.graph.points import Points, distinct_points
from edgegg.graph.predicate import COORDINATES
from edgegg.graph.rows import NO_CLASSES, Degrees, count_degrees, list_edges
from edgegg.graph.self_test import check_gpu
from edgegg.graph.tree import build_tree, cycles_a_point, tree_adjacency
from edgegg.threads import thread_count

if TYPE_CHECKING:
    from scipy.sparse import csr_array

_TREE_COLUMNS, _TREE_POINTS = 64, 256  # past the first or under the second, a tree never pays
# Estimates, in terms of one CPU core; benchmarks/gpu_thresholds.py measures both.
_GPU_SPEEDUP, _GPU_STARTUP_CYCLES = 100, 1e10
_WORD_BYTES_AN_EDGE = 1  # in a dense graph, while it is being built


@dataclass(frozen=True, eq=False)
class Graph:
    """A graph on the rows of an input."""

    rows: int
    edges: NDArray[np.int32]  # E × 2, each with i < j, sorted by (i, j)
    approximate: ClassVar[bool] = False

    def to_scipy(self) -> "csr_array":
        """The symmetric adjacency matrix, with a 1 for each edge."""
        from scipy.sparse import csr_array

        ones = np.ones(len(self.edges), np.int32)
        upper = csr_array((ones, tuple(self.edges.T)), shape=(self.rows, self.rows))
        return upper + upper.T


def gabriel_graph(
    X: Any, ties: str = "keep", device: str = "auto", *, metric: str = "euclidean"
) -> Graph:
    """The exact Gabriel graph of the rows of an array, data frame or tensor.

    With `ties="keep"` a row on an edge's sphere does not block it; with `"drop"` it does.
    With `metric="precomputed"` or `"precomputed_squared"`, `X` is a square matrix of distances.

    >>> gabriel_graph([[0, 0], [2, 0], [1, 0.5]]).edges.tolist()
    [[0, 2], [1, 2]]
    """
    points = distinct_points(X, ties, metric)
    return Graph(len(points.of_row), _edges(points, NO_CLASSES, device))


def support_edges(
    X: Any, y: Any, ties: str = "keep", device: str = "auto", *, metric: str = "euclidean"
) -> NDArray[np.int32]:
    """The edges of the Gabriel graph whose ends differ in class. No others are ever listed."""
    points = distinct_points(X, ties, metric)
    return _edges(points, _class_index(y, points), device)


def class_degrees(
    X: Any, y: Any, ties: str = "keep", device: str = "auto", *, metric: str = "euclidean"
) -> Degrees:
    """How many neighbours each row has, of its own class and in all. No edge is ever listed."""
    points = distinct_points(X, ties, metric)
    classes = _class_index(y, points)
    one_row_each = Points(*points.predicate, np.arange(len(points), dtype=np.int32))
    check_sample_fits(one_row_each, NO_CLASSES, _WORD_BYTES_AN_EDGE)
    return count_degrees(points, adjacency(points, device), classes)


def _class_index(y: Any, points: Points) -> NDArray[np.int32]:
    return encode_labels(y, len(points.of_row))[1].astype(np.int32)


def _edges(points: Points, classes: NDArray[np.int32], device: str) -> NDArray[np.int32]:
    check_sample_fits(points, classes, EDGE_BYTES)
    return list_edges(points, adjacency(points, device), classes)


def adjacency(points: Points, device: str) -> Words:
    """Join the points with whichever builder a short trial expects to be quickest."""
    device = str(device)
    cycles, tree = panel_cycles_a_point(points), None
    suits_tree = points.values.shape[1] <= _TREE_COLUMNS and len(points) >= _TREE_POINTS
    if points.kind == COORDINATES and suits_tree and not device.startswith("cuda"):
        trial = build_tree(points)
        if (tree_cycles := cycles_a_point(points, trial, cycles)) < cycles:
            cycles, tree = tree_cycles, trial
        del trial

    def build_on_cpu() -> Words:
        if tree:
            return tree_adjacency(points, tree, cycles)
        return panel_adjacency(points, CpuPanels(points))

    def build_on_gpu(gpu_name: str) -> Words:
        from edgegg.graph import gpu

        return gpu.build_adjacency(points, gpu_name)

    prefer_gpu = device == "auto" and _is_gpu_quicker(points, cycles)
    return run_on_device(
        device, build_on_cpu, build_on_gpu, prefer_gpu=prefer_gpu, self_test=check_gpu
    )


def _is_gpu_quicker(points: Points, cpu_cycles_per_point: float) -> bool:
    cpu_cycles = cpu_cycles_per_point / thread_count()
    gpu_cycles = panel_cycles_a_point(points) / _GPU_SPEEDUP  # a GPU has no tree
    return len(points) * (cpu_cycles - gpu_cycles) > _GPU_STARTUP_CYCLES
