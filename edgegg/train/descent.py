"""Moving vertices, scales and projections down the gradient of `edgegg.train.loss`."""

from concurrent.futures import CancelledError
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from edgegg.devices import run_on_device
from edgegg.graph.self_test import check_gpu
from edgegg.train import cpu
from edgegg.train.parallel import abandoned

Floats = NDArray[np.float32]
NO_EDGES: NDArray[np.int32] = np.empty((0, 2), np.int32)

# Adam's step sizes, for rows whose spread within a class is about 1.
VERTEX_RATE, SCALE_RATE, MATRIX_RATE, GAIN_RATE = 0.05, 0.005, 0.04, 0.008
# The soft minima harden as a descent goes, towards the rule itself.
HARDNESS = (2.0, 3.3)
BATCH = 128
_MOST_CODES_A_STEP = 4
# Multiply-adds in a step from which a GPU, with its cost for each launch, is the quicker. It is an
# estimate, which benchmarks/gpu_thresholds.py checks. Were it to depend on the number of threads,
# so would the model.
_GPU_WORK = 10_000_000


@dataclass(frozen=True, eq=False)
class Cloud:
    """Rows to learn from. A batch is a window of `order`, plus a window of `noise`."""

    X: Floats
    y: NDArray[np.int32]
    order: NDArray[np.int32]  # row numbers, shuffled and repeated as their weights ask
    noise: Floats
    # Each row's neighbours and, for each row of `noise`, the shares of them that it adds.
    near: NDArray[np.int32] = field(default_factory=lambda: np.empty((0, 0), np.int32))
    mixes: Floats = field(default_factory=lambda: np.empty((0, 0), np.float32))

    def draw(self, count: int, rng: np.random.Generator) -> tuple[Floats, NDArray[np.int32]]:
        rows = self.order[rng.integers(len(self.order), size=count)]
        draws = rng.integers(len(self.noise), size=count)
        X = self.X[rows] + self.noise[draws]
        for k in range(self.near.shape[1]):
            X += self.mixes[draws, k, None] * self.X[self.near[rows, k]]
        return X, self.y[rows]


@dataclass(frozen=True, eq=False)
class Layout:
    """A model in floating point. Distances are between `scales * (matrix @ x)` and `scales * v`."""

    vertices: Floats
    vertex_classes: NDArray[np.int32]
    scales: Floats
    matrix: Floats  # with no rows where there is no projection
    gain: float  # turns energies into log odds
    edges: NDArray[np.int32]

    @classmethod
    def plain(
        cls, vertices: Floats, classes: NDArray[np.int32], edges: NDArray[np.int32] = NO_EDGES
    ) -> "Layout":
        """These vertices, with no scaling or projection."""
        features = vertices.shape[1]
        scales, matrix = np.ones(features, np.float32), np.empty((0, features), np.float32)
        return cls(vertices, classes.copy(), scales, matrix, 1.0, edges.copy())

    def place(self, X: Floats) -> Floats:
        """Rows among the vertices, before `scales`."""
        return X @ self.matrix.T if len(self.matrix) else X

    @property
    def voters(self) -> NDArray[np.int32]:
        return self.vertex_classes[self.edges.ravel()] if len(self.edges) else self.vertex_classes

    def keep(self, kept: NDArray[np.bool_]) -> "Layout":
        """Only these vertices. Every edge must keep both its ends."""
        number = (np.cumsum(kept) - 1).astype(np.int32)
        return replace(
            self,
            vertices=self.vertices[kept],
            vertex_classes=self.vertex_classes[kept],
            edges=number[self.edges],
        )


class Task(NamedTuple):
    """Every step of a descent, fixed beforehand, so that the CPU and a GPU take the same ones."""

    X: Floats
    y: NDArray[np.int32]
    order: NDArray[np.int32]
    noise: Floats
    near: NDArray[np.int32]
    mixes: Floats
    row_starts: NDArray[np.int64]
    noise_starts: NDArray[np.int64]
    pace: Floats
    hardness: Floats
    batch: int
    dimensions: int
    vertex_classes: NDArray[np.int32]
    voters: NDArray[np.int32]
    edges: NDArray[np.int32]
    chip: bool
    rounded: bool


def descend(
    layout: Layout,
    cloud: Cloud,
    steps: int,
    rng: np.random.Generator,
    device: str,
    pace: float = 1.0,
    scale_pace: float = 1.0,
    *,
    rounded: bool = False,
    chip: bool = False,
) -> Layout:
    """The layout after `steps` of Adam.

    With `rounded`, the rows are int8 codes and the scales are fixed. The loss then sees the
    vertices rounded to int8, and its gradient passes straight through the rounding.
    """
    if not steps:
        return layout
    vertices, matrix = layout.vertices, layout.matrix
    count, dimensions = vertices.shape
    time = (np.arange(steps, dtype=np.float32) + 0.5) / steps
    batch = min(BATCH, len(cloud.X) // 64 * 16 + 32)
    task = Task(
        cloud.X,
        cloud.y,
        cloud.order,
        cloud.noise,
        cloud.near,
        cloud.mixes,
        row_starts=rng.integers(len(cloud.order) - batch, size=steps),
        noise_starts=rng.integers(len(cloud.noise) - batch, size=steps),
        pace=pace * np.minimum(20 * time, 1) * (1 - time),
        hardness=np.linspace(*HARDNESS, steps, dtype=np.float32),
        batch=batch,
        dimensions=dimensions,
        vertex_classes=layout.vertex_classes,
        voters=layout.voters,
        edges=layout.edges,
        chip=chip,
        rounded=rounded,
    )
    parts = [np.log([layout.gain]), np.log(layout.scales), vertices.ravel(), matrix.ravel()]
    scale_rate = scale_pace * SCALE_RATE
    rates: list[Any] = [GAIN_RATE, scale_rate, VERTEX_RATE, MATRIX_RATE / cloud.X.shape[1] ** 0.5]
    if rounded:
        rates[1:3] = 0, min(VERTEX_RATE / layout.scales[0], _MOST_CODES_A_STEP)
    sizes = [len(part) for part in parts]
    values, rate = (
        np.concatenate(parts, dtype=np.float32),
        np.repeat(rates, sizes).astype(np.float32),
    )

    def descend_on_cpu() -> Floats:
        cpu.descend(task, values, rate, abandoned())
        return values

    def descend_on_gpu(gpu_name: str) -> Floats:
        from edgegg.train import gpu

        return gpu.descend(task, values, rate, gpu_name, abandoned())

    work = batch * (vertices.size + matrix.size + 8 * len(task.voters))
    values = run_on_device(
        device, descend_on_cpu, descend_on_gpu, prefer_gpu=work >= _GPU_WORK, self_test=check_gpu
    )
    if abandoned()[0]:
        raise CancelledError

    log_gain, log_scales, vertices, matrix = np.split(values, np.cumsum(sizes)[:-1])
    return replace(
        layout,
        vertices=vertices.reshape(count, dimensions),
        scales=np.exp(log_scales),
        matrix=matrix.reshape(layout.matrix.shape),
        gain=float(np.exp(log_gain[0])),
    )
