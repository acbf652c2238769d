"""Validation inside the training rows: which recipe, and how large."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray
from tqdm import tqdm

from edgegg.train import splits
from edgegg.train.examples import Examples
from edgegg.train.options import Changes, Options
from edgegg.train.parallel import in_parallel
from edgegg.train.sizes import Recipe
from edgegg.train.trainer import Trainer

FOLDS = 5
# In standard errors of the difference: how far another recipe must lead, and how far a smaller
# size may trail the best one. Among few rows errors are wide and the best size is mostly luck.
_BARS, _BARS_AMONG_FEW = (1.0, 0.4), (0.5, 1.0)
# A rival that is behind after these folds runs no more.
_FIRST_FOLDS = 2
_MANY_ROWS = 1500


@dataclass(eq=False)
class Trial:
    """A recipe at one size, and how it did on each fold so far."""

    recipe: Recipe
    size: int
    correct: list[NDArray[np.bool_]] = field(default_factory=list)
    shapes: list[tuple[int, int, int]] = field(default_factory=list)  # bytes, vertices, edges


class Search:
    """Changes one thing about the recipe at a time, and keeps each change that validates better."""

    def __init__(self, examples: Examples, options: Options, bar: tqdm) -> None:
        self.examples, self.options, self._bar = examples, options, bar
        part = splits.split(examples, FOLDS)
        # The first and last runs go first: they show drift best.
        parts = [p for p in (0, FOLDS - 1, *range(1, FOLDS - 1)) if (part == p).any()]
        self.folds = [np.flatnonzero(part == p) for p in parts]
        self._trainers = [Trainer(examples.take(part != p), options, seed=p) for p in parts]
        self._blocks = examples.blocks()
        self._weights = examples.weights * examples.lift()
        self._better, self._alike = _BARS if len(examples) >= _MANY_ROWS else _BARS_AMONG_FEW
        self._trials: dict[tuple[Recipe, int], Trial] = {}

    def choose(self) -> Trial:
        options, recipe = self.options, self.options.first_recipe()
        if not self.folds:
            return Trial(recipe, options.most_vertices(recipe))
        best = self._best(self._ladder(recipe))
        for changes in options.changes():
            best = self._climb(best, changes)
        return self._smallest_alike(self._ladder(best.recipe))

    def at_limit(self, trial: Trial) -> bool:
        """Whether the trial is as large as its recipe could be."""
        return not self.folds or trial.size == self._sizes(trial.recipe)[-1]

    def finished(self) -> list[Trial]:
        """The trials that ran on every fold."""
        return [trial for trial in self._trials.values() if len(trial.correct) == len(self.folds)]

    def accuracy(self, trial: Trial) -> float:
        rows = np.concatenate(self.folds)
        return float(np.average(np.concatenate(trial.correct), weights=self.examples.weights[rows]))

    def _climb(self, best: Trial, changes: Changes) -> Trial:
        """Follow each line of changes for as long as it keeps level with the best so far."""
        for line in changes(best.recipe):
            for recipe in line:
                rivals = list(self._rivals(recipe, best))
                self._run(rivals, _FIRST_FOLDS)
                rivals = [rival for rival in rivals if self._promising(rival, best)]
                if not rivals:
                    break
                self._run(rivals, FOLDS)
                rival = self._best(rivals)
                lead, error = self._lead(rival, best)
                if lead > self._better * error * (1 if recipe.rule == best.recipe.rule else 2):
                    best = rival
                elif lead < 0:
                    break
        return best

    def _sizes(self, recipe: Recipe) -> list[int]:
        """One vertex a class, doubled up to what the budget and the support vertices allow."""
        if self.options.budget is None:
            return [0]
        (most,) = in_parallel(self._trainers[0].most_vertices, [recipe])
        classes = self.examples.classes
        doubled = (classes << power for power in range(most.bit_length()))
        return [size for size in doubled if 1.3 * size < most or size == classes < most] + [most]

    def _ladder(self, recipe: Recipe) -> list[Trial]:
        trials = [self._trial(recipe, size) for size in self._sizes(recipe)]
        self._run(trials, FOLDS)
        return trials

    def _rivals(self, recipe: Recipe, best: Trial) -> Iterator[Trial]:
        """The recipe at the best size so far, and at any other size that costs little to try."""
        sizes = self._sizes(recipe)
        like = sizes[-1] if self.at_limit(best) else min(sizes, key=lambda n: abs(n - best.size))
        for size in sizes:
            if size == like or (
                recipe.rule == "nearest" and self._trainers[0].is_cheap(recipe, size)
            ):
                yield self._trial(recipe, size)

    def _trial(self, recipe: Recipe, size: int) -> Trial:
        return self._trials.setdefault((recipe, size), Trial(recipe, size))

    def _run(self, trials: Sequence[Trial], folds: int) -> None:
        """Bring each trial up to this many folds."""
        folds = min(folds, len(self.folds))
        jobs = [(trial, fold) for trial in trials for fold in range(len(trial.correct), folds)]

        def run(job: tuple[Trial, int]) -> tuple[NDArray[np.bool_], tuple[int, int, int]]:
            trial, fold = job
            model = self._trainers[fold].model(trial.recipe, trial.size, final=False)
            rows = self.folds[fold]
            correct = model.predict(self.examples.X[rows]) == self.examples.y[rows]
            return correct, (model.nbytes, len(model.vertices), len(model.edges))

        for (trial, _), (correct, shape) in zip(jobs, in_parallel(run, jobs), strict=True):
            trial.correct.append(correct)
            trial.shapes.append(shape)
            self._bar.update()

    def _lead(self, trial: Trial, other: Trial) -> tuple[float, float]:
        """How much more weight `trial` gets right on its folds, and the standard error."""
        folds = len(trial.correct)
        rows = np.concatenate(self.folds[:folds])
        gains = np.concatenate(trial.correct).astype(float) - np.concatenate(other.correct[:folds])
        by_block = np.bincount(self._blocks[rows], gains * self._weights[rows])
        by_block = by_block[np.unique(self._blocks[rows])]
        return float(by_block.sum()), float(by_block.std() * np.sqrt(len(by_block)))

    def _promising(self, rival: Trial, best: Trial) -> bool:
        lead, error = self._lead(rival, best)
        decisive = sum(map(len, rival.correct)) >= _MANY_ROWS
        return lead > 0 if decisive or rival.recipe.rule != best.recipe.rule else lead >= -error

    def _best(self, trials: Sequence[Trial]) -> Trial:
        return max(trials, key=lambda trial: self._lead(trial, trials[0])[0])

    def _smallest_alike(self, ladder: Sequence[Trial]) -> Trial:
        best = self._best(ladder)
        for trial in ladder:
            lead, error = self._lead(trial, best)
            if lead >= -self._alike * error:
                return trial
        return best
