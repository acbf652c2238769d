"""What each step of training adds, with the recipe and size that the default chose."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from datasets import edge_split
from sklearn.cluster import KMeans

from edgegg.arrays import encode_labels
from edgegg.model import default_feature_names
from edgegg.train.descent import Layout
from edgegg.train.examples import Examples
from edgegg.train.fitting import Fit
from edgegg.train.sizes import Recipe
from edgegg.train.start import Start
from edgegg.train.trainer import FINAL_EFFORT


class KMeansStart(Start):
    """Cluster centres of each class in place of support vertices."""

    centres: int

    def support(self, noise_filter: bool, rows: int) -> Layout:
        X, y = self.cloud.X, self.cloud.y
        counts = np.ceil(np.bincount(y) * self.centres / len(y)).astype(int)
        found = [KMeans(n, random_state=0).fit(X[y == c]) for c, n in enumerate(counts)]
        classes = np.repeat(np.arange(len(counts), dtype=np.int32), counts)
        return Layout.plain(np.concatenate([k.cluster_centers_ for k in found]), classes)


# The start, how many centres it has for each vertex, and whether the vertices move.
STEPS = {
    "selected from the graph": (Start, 0, False),
    "then refined": (Start, 0, True),
    "k-means centres": (KMeansStart, 1, False),
    "those refined": (KMeansStart, 1, True),
    "4× the centres, selected and refined": (KMeansStart, 4, True),
}


def step_accuracy(
    data: Path, name: str, record: dict[str, Any], step: str, seeds: tuple[int, ...]
) -> float:
    (X, y), (test_X, test_y) = (edge_split(data, name, split) for split in ("train", "test"))
    classes, index = encode_labels(y, len(y))
    examples = Examples.checked(X, index, np.ones(len(y)), default_feature_names(X.shape[1]))
    recipe = replace(Recipe(**record["chosen"]), rule="nearest")
    (size,) = (entry["vertices"] for entry in record["tried"] if entry["chosen"])
    kind, spare, refine = STEPS[step]
    steps = int(FINAL_EFFORT * len(y) ** 0.5) if refine else 0
    scores = []
    for seed in seeds:
        start = kind(examples, recipe.shared_stage, recipe.focus if refine else 0, seed, "cpu")
        start.centres = spare * size
        model = Fit(start, recipe, record["budget"], steps, np.random.default_rng(seed)).model(size)
        scores.append((classes[model.predict(test_X)] == test_y).mean())
    return float(np.mean(scores))
