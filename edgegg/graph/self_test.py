"""The check that a GPU passes before it is given work."""

import numpy as np

from edgegg.errors import DeviceError
from edgegg.graph.cpu import CpuPanels
from edgegg.graph.panels import panel_adjacency
from edgegg.graph.points import distinct_points
from edgegg.graph.rows import NO_CLASSES, list_edges


def check_gpu(device: str) -> None:
    """Raise unless `device` builds the CPU's graph of a lattice, which is full of ties.

    In whole numbers the kernels decide the ties. In tenths they must leave them to the predicate.
    """
    from edgegg.graph import gpu

    lattice = np.random.default_rng(0).integers(0, 5, (200, 4))
    for X, ties in (lattice, "drop"), (lattice / 10, "keep"):
        points = distinct_points(X, ties)
        expected = list_edges(points, panel_adjacency(points, CpuPanels(points)), NO_CLASSES)
        actual = list_edges(points, gpu.build_adjacency(points, device), NO_CLASSES)
        if not np.array_equal(actual, expected):
            raise DeviceError(
                f"its graph of {len(X)} test rows differs from the CPU's "
                f"({len(actual):,} edges; expected {len(expected):,})"
            )
