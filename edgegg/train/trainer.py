"""Models of one set of rows, by any recipe and at any size."""

from dataclasses import replace
from threading import RLock

import numpy as np

from edgegg.model import Model
from edgegg.train.examples import Examples
from edgegg.train.fitting import Fit, graph_rows
from edgegg.train.options import Options
from edgegg.train.sizes import Recipe
from edgegg.train.start import Start
from edgegg.train.teacher import taught
from edgegg.train.unlimited import learned_stage, min_max_stage, unlimited_model

# Steps of descent for each square root of the rows.
TRIAL_EFFORT, FINAL_EFFORT = 14, 128
# Multiply-adds for each row of a batch, over all steps: about 10 ms.
_CHEAP_WORK = 400_000
_ROWS_A_VERTEX = 3


class Trainer:
    """Keeps the starts that its fits share. Threads may call it at once."""

    def __init__(self, examples: Examples, options: Options, seed: int) -> None:
        self.examples, self.options = examples, options
        self._seed = options.seed * 16 + seed
        self._starts: dict[tuple[bool, int, bool], Start] = {}
        self._lock = RLock()

    def model(self, recipe: Recipe, size: int, *, final: bool) -> Model:
        options = self.options
        if options.budget is None:
            refined = options.refine
            stage = learned_stage(self._start(recipe)) if refined else min_max_stage(self.examples)
            return unlimited_model(self.examples, stage, recipe, options.device)
        steps = self._steps(FINAL_EFFORT if final else TRIAL_EFFORT)
        rng = np.random.default_rng(self._seed)
        return Fit(self._start(recipe), recipe, options.budget, steps, rng).model(size)

    def most_vertices(self, recipe: Recipe) -> int:
        """What the budget affords, unless the rows or their support vertices are fewer."""
        most = min(self.options.most_vertices(recipe), len(self.examples) // _ROWS_A_VERTEX)
        support = self._start(recipe).support(recipe.noise_filter, graph_rows(most))
        return max(min(most, len(support.vertices)), self.examples.classes)

    def is_cheap(self, recipe: Recipe, size: int) -> bool:
        features = self.examples.features
        matrix = (recipe.projected_to or 0) * features
        work = (size + 16) * ((recipe.projected_to or features) + 8) + matrix
        return work * self._steps(TRIAL_EFFORT) <= _CHEAP_WORK

    def _steps(self, effort: int) -> int:
        return int(effort * len(self.examples) ** 0.5) if self.options.refine else 0

    def _start(self, recipe: Recipe) -> Start:
        shared, focus = recipe.shared_stage, recipe.focus if self.options.refine else 0
        key = shared, focus, recipe.taught
        with self._lock:
            if key not in self._starts:
                rows = self.examples
                if recipe.taught:
                    plain = self._start(replace(recipe, taught=False))
                    rows, focus = taught(plain, np.random.default_rng(self._seed)), 0
                self._starts[key] = Start(rows, shared, focus, self._seed, self.options.device)
        return self._starts[key]
