"""A model by one recipe: select from the support vertices, move them, select again."""

from dataclasses import dataclass, replace

import numpy as np

from edgegg.graph import class_degrees
from edgegg.model import Model
from edgegg.threads import spans
from edgegg.train.descent import Cloud, Layout, descend
from edgegg.train.edges import chip_unit, fit_edges, on_grid
from edgegg.train.freezing import Frozen, freeze
from edgegg.train.selection import energies, margins, select, with_gain
from edgegg.train.sizes import Costs, Recipe
from edgegg.train.start import Start

# The median row's log odds when a descent starts.
_FIRST_MARGIN = 2.7
# For each vertex that will stay: support vertices to select from, and vertices in the first
# descent. The spare ones find places that the few would not.
_POOL, _SPARE = 4, 2.4
# Each descent's share of the steps.
_SPARE_STEPS, _MAIN_STEPS, _ROUNDED_STEPS, _EDGE_STEPS = 0.25, 0.65, 0.1, 0.15
_ROUNDED_PACE = 0.08
# Fewer rows than this get shorter steps, so that the vertices have less room to fit their noise.
_FULL_PACE_ROWS = 2000


def graph_rows(vertices: int) -> int:
    """How many rows the starting graph takes."""
    return 2 ** max(11, (_POOL * vertices).bit_length())


@dataclass(frozen=True)
class Fit:
    """Training by one recipe. With no `steps` it only selects."""

    start: Start
    recipe: Recipe
    budget: int
    steps: int
    rng: np.random.Generator

    def model(self, size: int) -> Model:
        """A model of at most `size` vertices."""
        cloud = self.start.jittered(self.recipe.jitter)
        layout = self._first_layout(cloud, size)
        pace = min(len(cloud.X) / _FULL_PACE_ROWS, 1) ** 0.5
        if self.steps:
            layout = select(layout, cloud, int(_SPARE * size), self.rng)
            layout = self._move(layout, cloud, _SPARE_STEPS, pace)
        layout = select(layout, cloud, size, self.rng)
        # At the spare vertices' gain, rows that have lost theirs would count as past saving.
        gain = min(layout.gain, with_gain(layout, cloud, _FIRST_MARGIN, self.rng).gain)
        layout = self._move(replace(layout, gain=gain), cloud, _MAIN_STEPS, pace)
        frozen = freeze(self.start, layout, cloud)
        return self._nearest(frozen) if self.recipe.rule == "nearest" else self._edges(frozen, size)

    def _first_layout(self, cloud: Cloud, size: int) -> Layout:
        layout = self.start.support(self.recipe.noise_filter, graph_rows(size))
        count = len(layout.vertices)
        kept = self.rng.permutation(count) < max(_POOL * size, 32) * (1 if self.steps else 4)
        kept[np.unique(layout.vertex_classes, return_index=True)[1]] = True
        layout = layout.keep(kept)
        if self.recipe.projected_to:
            matrix = self.start.projection(self.recipe.projected_to)
            scales = np.ones(len(matrix), np.float32)
            layout = replace(
                layout, vertices=layout.vertices @ matrix.T, matrix=matrix, scales=scales
            )
        return with_gain(layout, cloud, _FIRST_MARGIN, self.rng)

    def _move(
        self, layout: Layout, cloud: Cloud, share: float, pace: float, **flags: bool
    ) -> Layout:
        # With no projection, one input scale for all features leaves none to learn.
        scale_pace = float(not self.recipe.shared_stage or bool(self.recipe.projected_to))
        steps = round(share * self.steps)
        return descend(layout, cloud, steps, self.rng, self.start.device, pace, scale_pace, **flags)

    def _nearest(self, frozen: Frozen) -> Model:
        layout = self._move(
            frozen.layout, frozen.cloud, _ROUNDED_STEPS, _ROUNDED_PACE, rounded=True
        )
        return self._model(frozen, _serving(on_grid(layout, frozen.cloud), frozen.cloud))

    def _edges(self, frozen: Frozen, size: int) -> Model:
        examples, cloud, chip = self.start.examples, frozen.cloud, self.recipe.rule == "chip"

        def move(layout: Layout, pace: float) -> Layout:
            return self._move(layout, cloud, _EDGE_STEPS, pace, rounded=True, chip=chip)

        count = Costs(self.recipe, examples.features, examples.classes).edges(size)
        layout = fit_edges(frozen.layout, cloud, count, chip, move, self.rng)
        while True:
            layout = layout.keep(np.isin(np.arange(len(layout.vertices)), layout.edges))
            model = self._model(frozen, layout, chip_unit(layout, cloud, self.rng) if chip else 255)
            if model.nbytes <= self.budget:
                return model
            # Some edge is so long that each length takes four bytes, not the two planned.
            fewer = len(layout.edges) - 1 - (model.nbytes - self.budget) // 8
            layout = select(layout, cloud, fewer, self.rng)

    def _model(self, frozen: Frozen, layout: Layout, unit: int = 255) -> Model:
        return self.start.examples.model(
            self.recipe.rule,
            frozen.stage,
            frozen.projection,
            layout.vertices,
            layout.vertex_classes,
            layout.edges,
            unit,
        )


def _serving(layout: Layout, cloud: Cloud) -> Layout:
    """Without the vertices that no longer serve.

    Those are the ones with no support edge, unless a row would then go wrong.
    """
    degrees = class_degrees(layout.vertices.astype(np.int8), layout.vertex_classes, device="cpu")
    kept = degrees.same < degrees.total
    if not kept.all():
        rows = np.unique(cloud.order[: 2**15])
        X, y = cloud.X[rows], cloud.y[rows]
        wrong = margins(layout.keep(kept), X, y) <= 0
        for start, stop in spans(int(wrong.sum()), 1024):
            nearest = energies(layout, X[wrong][start:stop]).argmin(axis=0)
            kept[nearest[layout.vertex_classes[nearest] == y[wrong][start:stop]]] = True
    return layout.keep(kept)
