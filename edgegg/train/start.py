"""Where training starts: the rows in units that suit it, their jitter, their support vertices."""

from dataclasses import replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray
from sklearn.utils.extmath import randomized_svd

from edgegg.train.descent import BATCH, Cloud, Floats, Layout, descend
from edgegg.train.examples import Examples
from edgegg.train.jitter import gap_noise, mixes, near_rows
from edgegg.train.ranges import robust_range
from edgegg.train.selection import with_gain
from edgegg.train.support import merge, support_vertices

_STATISTICS_ROWS = 20_000
# The two kinds of noise are independent, so at this size each they add up to about 1.
_EACH_NOISE = 0.75
# The pilot is the small model whose scales show which features matter.
_PILOT_STEPS, _PILOT_SCALE_PACE, _PILOT_JITTER = 200, 8, 0.55


class Start:
    """All that the fits on one set of rows share.

    A row is `(clip(x, low, high) - centre) * scale`. The scale makes the spread within a class
    about 1 for the features that matter, and less for those that don't.
    """

    def __init__(
        self, examples: Examples, shared_stage: bool, focus: int, seed: int, device: str
    ) -> None:
        self.examples, self.shared_stage, self.device = examples, shared_stage, device
        self._seed, self._supports = seed, dict[tuple[bool, int], Layout]()
        rng = np.random.default_rng(seed)
        sample = examples.take(examples.sample(_STATISTICS_ROWS, rng))
        low, high = robust_range(sample.X, sample.y)
        if shared_stage:
            low, high = np.full_like(low, low.min()), np.full_like(high, high.max())
        self.low, self.high = low, high

        clipped = np.clip(sample.X, low, high)
        self.centre = np.where(low < high, clipped.mean(axis=0), low)
        spread = _spread_in_class(clipped, sample.y)
        if shared_stage:
            spread[:] = np.sqrt(np.mean(spread**2))
        spread = np.maximum(spread, (high - low) / 64)
        self.scale = np.divide(1, spread, out=np.zeros_like(spread), where=spread > 0)
        self._order = _weighted_order(examples.weights * examples.lift(), rng)
        self.cloud = self._cloud(rng)
        for _ in range(0 if shared_stage else focus):
            self.scale = self.scale * self._relevance(rng)
            self.cloud = self._cloud(rng)

    def _cloud(self, rng: np.random.Generator) -> Cloud:
        raw = self.examples.X
        X = np.empty_like(raw)
        for start in range(0, len(raw), _STATISTICS_ROWS):
            block = slice(start, start + _STATISTICS_ROWS)
            X[block] = (np.clip(raw[block], self.low, self.high) - self.centre) * self.scale
        return Cloud(X, self.examples.y, self._order, gap_noise(X, self.examples.blocks(), rng))

    def _relevance(self, rng: np.random.Generator) -> NDArray[np.float64]:
        """How much each feature counts, by the scales that a small model learns quickly."""
        examples = self.examples
        cloud = replace(self.cloud, noise=self.cloud.noise * np.float32(_PILOT_JITTER))
        least = 2 * examples.classes
        rows = examples.sample(int(np.clip(len(examples) // 24, least, least + 64)), rng)
        pilot = with_gain(Layout.plain(cloud.X[rows], cloud.y[rows]), cloud, 1, rng)
        pilot = descend(pilot, cloud, _PILOT_STEPS, rng, "cpu", scale_pace=_PILOT_SCALE_PACE)
        scales = pilot.scales.astype(np.float64)
        # The features that count most keep a spread of about 1.
        counts = scales * (self.scale > 0)
        return scales * (np.sqrt(np.sum(counts**2) / np.sum(counts**4)) if counts.any() else 1)

    def jittered(self, jitter: float) -> Cloud:
        size = np.float32(_EACH_NOISE * jitter)
        shares = mixes(np.random.default_rng(self._seed)) * size
        return replace(self.cloud, noise=self.cloud.noise * size, near=self._near, mixes=shares)

    @cached_property
    def _near(self) -> NDArray[np.int32]:
        return near_rows(self.cloud.X, self.cloud.y)

    def support(self, noise_filter: bool, rows: int) -> Layout:
        """The support vertices of a sample of the rows, with at least one of each class."""
        rows = min(rows, len(self.examples))
        if (noise_filter, rows) not in self._supports:
            sample = self.examples.sample(rows, np.random.default_rng(self._seed))
            X, y = self.cloud.X[sample], self.cloud.y[sample]
            step = np.float32(max(np.abs(X).max(), 1e-6) / 127)
            codes, labels = merge(
                np.rint(X / step).astype(np.int8), y, self.examples.weights[sample]
            )
            kept = support_vertices((codes, labels), noise_filter, self.device)
            classes, first = np.unique(y, return_index=True)
            absent = first[~np.isin(classes, labels[kept])]
            self._supports[noise_filter, rows] = Layout.plain(
                np.r_[codes[kept] * step, X[absent]], np.r_[labels[kept], y[absent]]
            )
        return self._supports[noise_filter, rows]

    def projection(self, dimensions: int) -> Floats:
        """The rows' leading principal directions, scaled to a spread of about 1."""
        matrix = np.eye(dimensions, self.examples.features, dtype=np.float32)
        found = self._directions[:dimensions]
        matrix[: len(found)] = found
        sample = self._order[:2048]
        spread = _spread_in_class(self.cloud.X[sample] @ matrix.T, self.cloud.y[sample])
        return matrix / np.float32(max(np.sqrt(np.mean(spread**2)), 0.1))

    @cached_property
    def _directions(self) -> Floats:
        X = self.cloud.X[self._order[:2048]]
        return randomized_svd(X, min(96, *X.shape), n_iter=2, random_state=0)[2]


def _spread_in_class(X: NDArray[np.floating], y: NDArray[np.int32]) -> NDArray[np.float64]:
    sums = np.zeros((y.max() + 1, X.shape[1]))
    np.add.at(sums, y, X)
    return np.asarray((X - sums[y] / np.bincount(y)[y, None]).std(axis=0))


def _weighted_order(weights: NDArray[np.float64], rng: np.random.Generator) -> NDArray[np.int32]:
    """Row numbers in shuffled passes, each row as often as its weight asks."""
    edges = np.cumsum(weights) * (len(weights) / weights.sum())
    passes = -(-max(64 * BATCH, 2 * len(weights)) // len(weights))
    marks = rng.permuted(np.arange(len(weights)) + rng.random((passes, 1)), axis=1)
    return np.minimum(np.searchsorted(edges, marks.ravel()), len(weights) - 1).astype(np.int32)
