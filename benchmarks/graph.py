"""Time the Gabriel graph against its peers, on hard shapes and as the rows grow."""

import argparse
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
from datasets import edge_split
from graph_peers import algorithm_1_seconds, check_some_rows, igraph_edges
from measure import best_seconds, peak_memory, print_table
from numpy.typing import NDArray

import edgegg

Rows = NDArray[np.float64]
Line = list[object]
_REPEAT_BELOW_SECONDS = 15


class Timing(NamedTuple):
    edges: NDArray[np.int32]
    seconds: float
    megabytes: float

    def cells(self) -> Line:
        return [f"{len(self.edges):,}", f"{self.seconds:.3g}", f"{self.megabytes:,.0f}"]


def timed(X: Rows, device: str) -> Timing:
    with peak_memory() as peak:
        start = time.perf_counter()
        edges = edgegg.gabriel_graph(X, device=device).edges
        seconds = time.perf_counter() - start
    if seconds < _REPEAT_BELOW_SECONDS:
        seconds = min(seconds, best_seconds(lambda: edgegg.gabriel_graph(X, device=device)))
    check_some_rows(X, edges, device)
    if device != "cpu" and len(X) <= 100_000:
        np.testing.assert_array_equal(edges, edgegg.gabriel_graph(X, device="cpu").edges)
    return Timing(edges, seconds, peak[0])


def gaussian(rows: int, columns: int) -> Rows:
    return np.random.default_rng(rows + columns).normal(size=(rows, columns))


def name_of(X: Rows) -> str:
    return f"{len(X):,} × {X.shape[1]}"


def against_algorithm_1(options: argparse.Namespace) -> Iterator[Line]:
    on_cpu = options.device == "cpu"
    sizes = [(8000, 8), (8000, 32)] if on_cpu else [(32_000, 8), (16_000, 32), (16_000, 384)]
    inputs = [("Gaussian", gaussian(*size)) for size in sizes]
    if options.data:
        inputs += [(n, edge_split(options.data, n, "train")[0][:8000]) for n in ("letter", "usps")]
    for name, X in inputs:
        ours, peer = timed(X, options.device), algorithm_1_seconds(X, options.device, options.every)
        yield [f"{name} {name_of(X)}", *ours.cells(), f"{peer:.3g}", f"{peer / ours.seconds:.0f}×"]


def against_igraph(options: argparse.Namespace) -> Iterator[Line]:
    for size in (1_000_000, 2), (100_000, 3), (20_000, 4), (5000, 5):
        X = gaussian(*size)
        ours, (edges, peer) = timed(X, options.device), igraph_edges(options.igraph, X)
        np.testing.assert_array_equal(ours.edges, edges)
        yield [
            f"Gaussian {name_of(X)}",
            *ours.cells(),
            f"{peer:.3g}",
            f"{peer / ours.seconds:.0f}×",
        ]


def hard_shapes(rows: int, columns: int) -> Iterator[tuple[str, Rows]]:
    rng, noise = np.random.default_rng(0), gaussian(rows, columns)
    side = int(np.ceil(rows ** (1 / columns)))
    lattice = np.transpose(np.unravel_index(np.arange(rows), (side,) * columns)).astype(float)
    turn = np.linalg.qr(rng.normal(size=(columns, columns)))[0]
    angles = np.linspace(0, 2 * np.pi, rows, endpoint=False)
    u, v = rng.uniform(-3, 3, (2, rows))
    clusters = rng.normal(size=(20, columns))[rng.integers(20, size=rows)] + 1e-6 * noise
    clusters[:10] *= 1e6
    yield "integer lattice", lattice
    yield "lattice of tenths", lattice / 10
    yield "line", noise[:, :1] * turn[0]
    yield "circle", np.c_[np.cos(angles), np.sin(angles)] @ turn[:2]
    yield "thin surface", np.c_[u, v, np.sin(u) * np.cos(v)] @ turn[:3] + 1e-6 * noise
    yield "tight clusters, far outliers", clusters
    yield "90% repeated rows", noise[rng.integers(rows // 10, size=rows)]
    yield "scales from 1e-6 to 1e6", noise * np.logspace(-6, 6, columns)


def on_hard_shapes(options: argparse.Namespace) -> Iterator[Line]:
    for size in [(100_000, 3), (8000, 8)] if options.device == "cpu" else [(32_000, 8)]:
        plain = timed(gaussian(*size), options.device)
        for name, X in hard_shapes(*size):
            ours = timed(X, options.device)
            ratios = ours.seconds / plain.seconds, len(ours.edges) / len(plain.edges)
            yield [f"{name} {name_of(X)}", *ours.cells(), *(f"{r:.2f}×" for r in ratios)]


def as_rows_grow(options: argparse.Namespace) -> Iterator[Line]:
    on_cpu = options.device == "cpu"
    for rows, columns in [(100_000, 2), (8000, 8), (2000, 32)] if on_cpu else [(100_000, 8)]:
        small = timed(gaussian(rows, columns), options.device)
        X = gaussian(10 * rows, columns)
        large = timed(X, options.device)
        ratios = large.seconds / small.seconds, len(large.edges) / len(small.edges)
        yield [f"Gaussian {name_of(X)}", *large.cells(), *(f"{r:.1f}×" for r in ratios)]


TABLES: dict[str, tuple[Callable[[argparse.Namespace], Iterator[Line]], list[str]]] = {
    "algorithm1": (against_algorithm_1, ["Algorithm 1, s", "ratio"]),
    "igraph": (against_igraph, ["igraph, s", "ratio"]),
    "shapes": (on_hard_shapes, ["time over Gaussian", "edges over Gaussian"]),
    "growth": (as_rows_grow, ["time over a tenth of the rows", "edges over a tenth"]),
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, nargs="?", help="the folder that holds edge/")
    parser.add_argument("--device", default="cpu")
    parser.add_argument("--igraph", type=Path, help="libigraph.so, version 1.0 or later")
    parser.add_argument("--every", type=int, default=16, help="time 1 in N of Algorithm 1's rows")
    parser.add_argument("--tables", nargs="+", choices=TABLES, default=list(TABLES))
    arguments = parser.parse_args()
    for warm_up in gaussian(2000, 2), gaussian(2000, 32), gaussian(2000, 8) * np.logspace(-6, 6, 8):
        edgegg.gabriel_graph(warm_up, device=arguments.device)
    for table in arguments.tables:
        lines, header = TABLES[table]
        if table != "igraph" or arguments.igraph:
            print_table(["input", "edges", "seconds", "peak MB", *header], lines(arguments))
