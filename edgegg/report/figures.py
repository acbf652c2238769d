"""A model's figures in JSON's types, from its record or from rows that it is tried on."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from edgegg.boards import list_boards
from edgegg.errors import InputError
from edgegg.model import Model

Figures = dict[str, Any]


def model_figures(model: Model) -> Figures:
    return {
        "rule": model.rule,
        "nbytes": model.nbytes,
        "features": model.features,
        "dimensions": model.dimensions,
        "projected": model.projection is not None,
        "vertices": len(model.vertices),
        "edges": len(model.edges),
        "checksum": f"{model.checksum:08x}",
        "classes": model.classes.tolist(),
        "feature_names": list(model.feature_names),
        "boards": [
            {"name": board.name, "description": board.description, "misfit": board.misfit(model)}
            for board in list_boards()
        ],
        "training": model.record,
    }


def clip_rates(model: Model, X: NDArray[np.float32]) -> list[float]:
    with np.errstate(over="ignore"):
        codes = np.rint((X - model.stage.offset) * model.stage.scale)
    return list(((codes < -128) | (codes > 127)).mean(axis=0).tolist())


def trial_scores(
    model: Model, X: NDArray[np.float32], labels: Sequence[str], label_index: NDArray[np.int32]
) -> Figures:
    """Scores in the form of the record's `holdout`. A label unknown to the model is a miss."""
    known = {str(label): index for index, label in enumerate(model.classes.tolist())}
    if known.keys().isdisjoint(labels):
        raise InputError(
            f"no label, such as {labels[0]!r}, is one of the model's, such as {next(iter(known))!r}"
        )
    unknown = [label for label in labels if label not in known]
    position = known | {label: len(known) + index for index, label in enumerate(unknown)}
    truth = np.array([position[label] for label in labels])[label_index]
    predicted = model.answers(X).class_index

    cells, counts = np.unique(truth * len(known) + predicted, return_counts=True)
    rows = np.bincount(truth, minlength=len(position))
    hits = np.bincount(truth[truth == predicted], minlength=len(position))
    recall = [
        hit / count if count else None
        for hit, count in zip(hits.tolist(), rows.tolist(), strict=True)
    ]
    return {
        "rows": len(X),
        "accuracy": float(hits.sum() / len(X)),
        "balanced_accuracy": float(np.mean([share for share in recall if share is not None])),
        "recall": recall,
        "confusion": np.column_stack([*np.divmod(cells, len(known)), counts]).tolist(),
        "unknown_labels": unknown,
    }


def class_rows(scores: Figures) -> list[int]:
    """How many of the scored rows each class has."""
    rows = [0] * len(scores["recall"])
    for truth, _, count in scores["confusion"]:
        rows[truth] += count
    return rows


def size_curve(record: Figures) -> list[Figures]:
    """The sizes that training tried with the settings that it chose, smallest first."""
    chosen = record.get("chosen", {}).items()
    curve = [entry for entry in record.get("tried", []) if chosen <= entry.items()]
    return sorted(curve, key=lambda entry: entry["nbytes"])
