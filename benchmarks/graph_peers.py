"""The graph builders that edgegg is timed against, and an independent check of its edges."""

import sys
import time
from pathlib import Path

import numpy as np
import torch
from numpy.typing import NDArray

from edgegg.tools import run_tool


def algorithm_1_seconds(X: NDArray[np.float64], device: str, every: int) -> float:
    """Fernandes, Hanriot and Braga's Algorithm 1 in float32, with its work buffer reused.

    A row's cost doesn't depend on the data, so one row in `every` can stand for the rest.
    """

    def now() -> float:
        if device != "cpu":
            torch.cuda.synchronize(device)
        return time.perf_counter()

    rows = torch.tensor(X, dtype=torch.float32, device=device)
    work = torch.cdist(rows, rows)  # warms up, and touches the buffer's pages
    joined = torch.zeros_like(work, dtype=torch.bool)
    start = now()
    D = torch.cdist(rows, rows).square_().fill_diagonal_(torch.inf)
    prepared = now()
    for i in range(every // 2, len(D) - 1, every):
        detours = torch.add(D[i], D[i + 1 :], out=work[i + 1 :])
        joined[i, i + 1 :] = detours.amin(dim=1) >= D[i, i + 1 :]
    return prepared - start + every * (now() - prepared)


def igraph_edges(library: Path, X: NDArray[np.float64]) -> tuple[NDArray[np.int64], float]:
    """The sorted edges from igraph's C library, and the seconds that it took to find them."""
    command = [sys.executable, Path(__file__).with_name("igraph_peer.py"), library]
    seconds, ends = run_tool([*command, *map(str, X.shape)], stdin=X.tobytes()).split(b"\n", 1)
    edges = np.sort(np.frombuffer(ends, np.int64).reshape(-1, 2), axis=1)
    return edges[np.lexsort(edges.T[::-1])], float(seconds)


def check_some_rows(X: NDArray[np.float64], edges: NDArray[np.int32], device: str) -> None:
    """Hold all pairs of a few rows to the definition, but for ties that float64 can't call."""
    rows = torch.tensor(X, dtype=torch.float64, device=device)
    for i in np.random.default_rng(0).choice(len(X), 4):
        touching = edges[(edges[:, 0] == i) | (edges[:, 1] == i)]
        joined = torch.zeros(len(X), dtype=torch.bool, device=device)
        joined[touching.ravel().astype(np.int64)] = joined[i] = True
        seen = rows - rows[i]
        lengths = seen.square().sum(dim=1)
        open_pairs = torch.arange(len(X), device=device)
        for blockers in lengths.argsort().split(128):
            inside = (seen[open_pairs] @ seen[blockers].T - lengths[blockers]).amax(dim=1)
            open_pairs = open_pairs[inside <= 1e-12 * lengths[open_pairs]]
        unblocked = torch.zeros_like(joined).index_fill_(0, open_pairs, True)
        if (joined & ~unblocked).any():
            raise AssertionError(f"row {i} has an edge that is blocked")
        for j in (unblocked & ~joined).nonzero().ravel():
            if (seen @ seen[j] - lengths > -1e-12 * lengths[j]).sum() <= 2:  # i and j themselves
                raise AssertionError(f"the edge ({i}, {j}) is missing")
