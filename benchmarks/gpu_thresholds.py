"""The CPU against a GPU over a range of sizes, which is what the thresholds of "auto" rest on."""

import argparse
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from functools import partial

import numpy as np
import torch
from graph import Line, gaussian
from measure import best_seconds, print_table
from sklearn.datasets import load_digits

import edgegg
from edgegg.train.descent import BATCH, Cloud, Layout, descend
from edgegg.train.parallel import in_parallel

_STEP_COUNT = 100
_FIRST_GRAPH = """
import time, edgegg
edgegg.gabriel_graph([[0], [1]], device="cpu")
start = time.perf_counter()
edgegg.gabriel_graph([[0], [1]], device={device!r})
print(time.perf_counter() - start)
"""


def format_times(cpu_seconds: float, gpu_seconds: float) -> Line:
    return [f"{cpu_seconds:.3g}", f"{gpu_seconds:.3g}", f"{cpu_seconds / gpu_seconds:.2f}×"]


def measure_startup(device: str) -> Iterator[Line]:
    """Importing torch, starting CUDA, loading the cached kernels and the self-test."""
    command = [sys.executable, "-c", _FIRST_GRAPH.format(device=device)]
    yield [f"{min(float(subprocess.check_output(command)) for _ in range(2)):.2f}"]


def measure_graphs(device: str) -> Iterator[Line]:
    sizes = {3: (30_000, 100_000), 8: (2000, 8000, 32_000), 32: (2000, 8000), 384: (2000, 8000)}
    for name in "cpu", device:
        edgegg.gabriel_graph(gaussian(2000, 8), device=name)
    for column_count, row_counts in sizes.items():
        for row_count in row_counts:
            build = partial(edgegg.gabriel_graph, gaussian(row_count, column_count))
            times = [best_seconds(partial(build, device=name), 0.3) for name in ("cpu", device)]
            yield [f"{row_count:,} × {column_count}", *format_times(*times)]


def measure_descents(device: str) -> Iterator[Line]:
    """The last fit runs two descents at once, and the search one for each of five folds."""
    rng = np.random.default_rng(0)
    for vertex_count, dimension_count in (256, 16), (1024, 16), (4096, 16), (1024, 256), (8192, 64):
        X = rng.normal(size=(10_000, dimension_count)).astype(np.float32)
        y = rng.integers(10, size=len(X), dtype=np.int32)
        cloud = Cloud(X, y, rng.permutation(len(X)).astype(np.int32), X / np.float32(10))
        layout = Layout.plain(X[:vertex_count], y[:vertex_count])
        work = BATCH * vertex_count * (dimension_count + 8)
        for job_count in 2, 5:
            times = [time_descents(layout, cloud, job_count, name) for name in ("cpu", device)]
            shape = f"{vertex_count:,} × {dimension_count}"
            yield [shape, f"{work / 1e6:.1f}", job_count, *format_times(*times)]


def time_descents(layout: Layout, cloud: Cloud, job_count: int, device: str) -> float:
    def run_descents(step_count: int) -> None:
        def run_descent(seed: int) -> Layout:
            return descend(layout, cloud, step_count, np.random.default_rng(seed), device)

        list(in_parallel(run_descent, range(job_count)))

    run_descents(3)
    return best_seconds(partial(run_descents, _STEP_COUNT), 0.2)


def measure_fits(device: str) -> Iterator[Line]:
    X, y = load_digits(return_X_y=True)
    for name in "cpu", "cpu", device, device, device:
        start = time.perf_counter()
        classifier = edgegg.GabrielClassifier(2048, device=name).fit(X[:600], y[:600])
        seconds, accuracy = time.perf_counter() - start, classifier.score(X[600:], y[600:])
        yield [name, f"{seconds:.1f}", f"{accuracy:.1%}", torch.cuda.memory_reserved() // 2**20]


_TIMES = ["CPU, s", "GPU, s", "ratio"]
TABLES: dict[str, tuple[Callable[[str], Iterator[Line]], list[str]]] = {
    "startup": (measure_startup, ["start-up, s"]),
    "graphs": (measure_graphs, ["Gaussian", *_TIMES]),
    "descents": (measure_descents, ["vertices", "10⁶ multiply-adds a step", "at once", *_TIMES]),
    "fits": (measure_fits, ["device", "fit, s", "accuracy", "GPU MB reserved"]),
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", default="cuda")
    parser.add_argument("--tables", nargs="+", choices=TABLES, default=list(TABLES))
    options = parser.parse_args()
    for table in options.tables:
        measure_rows, header = TABLES[table]
        print_table(header, measure_rows(options.device))
