"""Refusing a graph that can't fit in memory, before the work of building it."""

import numpy as np
import psutil
from numpy.typing import NDArray

from edgegg.errors import InputError
from edgegg.graph.points import Points
from edgegg.graph.predicate import blocks_in_turn
from edgegg.simd import hot_kernel

EDGE_BYTES = 8
_ALWAYS_FITS = 2**27
_HITS = 48


def free_bytes() -> int:
    """The memory that this process can still take, under any cap on its address space."""
    free, process = psutil.virtual_memory().available, psutil.Process()
    if hasattr(process, "rlimit"):
        cap = process.rlimit(psutil.RLIMIT_AS)[0]
        if cap != psutil.RLIM_INFINITY:
            free = min(free, cap - process.memory_info().vms)
    return max(int(free), 1)


def check_fits(size: float, what: str, advice: str) -> None:
    if size > _ALWAYS_FITS and size > (free := free_bytes()):
        raise InputError(
            f"{what} would take about {size / 2**30:,.1f} GB, and {free / 2**30:,.1f} GB of memory "
            f"is free: {advice}"
        )


def check_edges_fit(edges: float, edge_bytes: float = EDGE_BYTES) -> None:
    check_fits(
        edges * edge_bytes,
        f"the graph's {edges:,.0f} edges or so",
        "take a sample of the rows, remove repeated rows, or reduce the columns",
    )


def check_sample_fits(points: Points, classes: NDArray[np.int32], edge_bytes: float) -> None:
    """Try random pairs of rows, as many as it takes to notice a graph twice too large."""
    rows = len(points.of_row)
    pairs = rows * (rows - 1) / 2
    if pairs * edge_bytes <= _ALWAYS_FITS or (excess := pairs * edge_bytes / free_bytes()) <= 1:
        return
    sample = np.random.default_rng(0).integers(
        rows, size=(min(int(_HITS * excess / 2) + _HITS, 2**18), 2)
    )
    copies = np.bincount(points.of_row)
    hits = 0
    for tried, (a, b) in enumerate(sample, 1):
        i, j = points.of_row[a], points.of_row[b]
        if a == b or (len(classes) and classes[a] == classes[b]):
            continue
        if points.drop_ties and copies[i] + copies[j] != (4 if i == j else 2):
            continue
        hits += i == j or _joined(*points.predicate, int(i), int(j))
        if hits == _HITS:
            return check_edges_fit(pairs * hits / tried, edge_bytes)


@hot_kernel
def _joined(values: NDArray[np.float64], kind: int, drop_ties: bool, i: int, j: int) -> bool:
    turn = 0
    while turn < len(values) and not blocks_in_turn(values, kind, drop_ties, i, j, turn):
        turn += 1
    return turn == len(values)
