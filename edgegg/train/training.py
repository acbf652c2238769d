"""The whole of training: set rows aside, choose, test the choice on them, and fit every row."""

from dataclasses import asdict
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from edgegg.errors import InputError
from edgegg.model import InputStage, Model
from edgegg.progress import progress
from edgegg.train import splits
from edgegg.train.examples import Examples
from edgegg.train.options import Options
from edgegg.train.parallel import in_parallel
from edgegg.train.probabilities import UNCALIBRATED, class_gaps, fit_confidence, typical_gap
from edgegg.train.search import FOLDS, Search, Trial
from edgegg.train.trainer import Trainer

# Past these many rows, or cells, a sample serves as well and bounds the time and memory.
_SEARCH_ROWS, _SEARCH_CELLS, _FINAL_CELLS, _HOLDOUT_ROWS = 60_000, 2**22, 2**26, 100_000
_LEAST_ROWS_TO_HOLD_OUT = 24


class Trained(NamedTuple):
    model: Model  # its labels are class indices
    record: dict[str, Any]
    confidence: float  # the factor from class gaps to log odds


def train(examples: Examples, options: Options) -> Trained:
    options.first_recipe()  # a budget that is too small fails before any work
    rng = np.random.default_rng(options.seed)
    aside = _set_aside(examples)
    rest = examples.take(~aside)
    search_rows = min(_SEARCH_ROWS, max(_SEARCH_CELLS // examples.features, 2000))
    with progress(None, "models trained") as bar:
        search = Search(rest.take(rest.sample(search_rows, rng)), options, bar)
        chosen = search.choose()
        grows = search.at_limit(chosen) and chosen.size > examples.classes

        def fit(rows: Examples) -> Model:
            if options.budget is not None:
                count = _FINAL_CELLS // max(examples.features, 32)
                rows = rows.take(rows.sample(count, np.random.default_rng(options.seed)))
            trainer, size = Trainer(rows, options, seed=FOLDS), chosen.size
            if grows:  # more rows have more support vertices
                size = max(size, trainer.most_vertices(chosen.recipe))
            return trainer.model(chosen.recipe, size, final=True)

        model, *tested = in_parallel(fit, [examples, rest] if aside.any() else [examples])

    holdout, confidence = None, UNCALIBRATED
    if tested:
        unseen = examples.take(aside)
        unseen = unseen.take(unseen.sample(_HOLDOUT_ROWS, rng))
        holdout = _scores(unseen, tested[0].predict(unseen.X))
        few = unseen.take(unseen.sample(min(4096, 2**21 // examples.classes), rng))
        gaps = class_gaps(tested[0], few.X) / typical_gap(tested[0], rest.X)
        confidence = fit_confidence(gaps, few.y, few.weights)

    record = {
        "budget": options.budget,
        "seed": options.seed,
        "rows": len(examples),
        "class_rows": np.bincount(examples.y).tolist(),
        "refined": options.refine,
        "chosen": asdict(chosen.recipe),
        "validation": {
            "split": "runs" if examples.groups is None else "groups",
            "folds": len(search.folds),
            "rows": sum(map(len, search.folds)),
        },
        "tried": [_entry(search, trial, chosen) for trial in search.finished()],
        "holdout": holdout,
        "refitted": bool(tested),
        "clip_rates": _clip_rates(model.stage, examples.X),
    }
    return Trained(model, record, confidence / typical_gap(model, examples.X))


def _set_aside(examples: Examples) -> NDArray[np.bool_]:
    """The rows that choose nothing: the last sixth, if that leaves enough to choose with."""
    part = splits.split(examples, FOLDS + 1)
    parts = np.unique(part[part != splits.ALWAYS_TRAINED])
    if examples.groups is not None and not len(parts):
        raise InputError(
            "no group can be left out for validation, since each holds all the rows of some "
            "class: record each class in two groups or more, or train without groups"
        )
    if len(parts) < 3 or len(examples) < _LEAST_ROWS_TO_HOLD_OUT:
        return np.zeros(len(part), np.bool_)
    return np.asarray(part == parts[-1])


def _entry(search: Search, trial: Trial, chosen: Trial) -> dict[str, Any]:
    nbytes, vertices, edges = max(trial.shapes)
    return asdict(trial.recipe) | {
        "vertices": vertices,
        "edges": edges,
        "nbytes": nbytes,
        "accuracy": search.accuracy(trial),
        "chosen": trial is chosen,
    }


def _scores(unseen: Examples, answers: NDArray[Any]) -> dict[str, Any]:
    right, classes = answers == unseen.y, unseen.classes
    rows, hits = (np.bincount(y, minlength=classes) for y in (unseen.y, unseen.y[right]))
    cells, counts = np.unique(np.c_[unseen.y, answers], axis=0, return_counts=True)
    return {
        "rows": len(unseen),
        "accuracy": float(right.mean()),
        "balanced_accuracy": float((hits[rows > 0] / rows[rows > 0]).mean()),
        "recall": [float(hit / n) if n else None for hit, n in zip(hits, rows, strict=True)],
        "confusion": np.c_[cells, counts].tolist(),
    }


def _clip_rates(stage: InputStage, X: NDArray[np.float32]) -> list[float]:
    with np.errstate(over="ignore"):
        codes = (X - stage.offset) * stage.scale
    return list(map(float, ((codes < -128.5) | (codes > 127.5)).mean(axis=0)))
