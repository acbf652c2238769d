"""The public data that the benchmarks take, and models trained on it."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

import edgegg
from edgegg.model import Model

EDGE_SETS = ("letter", "pendigits", "satimage", "usps", "phoneme", "occupancy")
DEFAULT_MODELS = Path("build/models")

Labelled = tuple[NDArray[np.float64], NDArray[Any]]


def read_labelled(path: Path) -> Labelled:
    table = pd.read_csv(path, float_precision="round_trip")
    return table.drop(columns="label").to_numpy(np.float64), table["label"].to_numpy()


def edge_split(data: Path, name: str, split: str) -> Labelled:
    """The `train` or `test` rows of one of `EDGE_SETS`."""
    return read_labelled(data / "edge" / f"{name}-{split}.csv.gz")


def edge_model(data: Path, models: Path, name: str, kilobytes: int, rule: str) -> Model:
    """The model for a set, budget and rule: trained once, then kept in the folder `models`."""
    path = models / f"{name}-{kilobytes}kB-{rule}.edgegg"
    if not path.exists():
        classifier = edgegg.GabrielClassifier(budget=1024 * kilobytes, rule=rule)
        classifier.fit(*edge_split(data, name, "train")).model_.save(path)
    return edgegg.load(path)
