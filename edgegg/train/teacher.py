"""Many rows labelled by a smooth teacher, in place of a few noisy ones."""

from dataclasses import replace

import numpy as np
from sklearn.svm import SVC

from edgegg.train.examples import Examples
from edgegg.train.start import Start

_TAUGHT_ROWS = 4000
# Past these a teacher takes long, and the rows can speak for themselves.
_MOST_ROWS, _MOST_CELLS = 1500, 2**17


def worth_teaching(rows: int, features: int) -> bool:
    return rows < _MOST_ROWS and rows * features <= _MOST_CELLS


def taught(start: Start, rng: np.random.Generator) -> Examples:
    """Jittered copies of the rows, with an RBF SVM's answers for labels."""
    examples, cloud = start.examples, start.cloud
    weights = examples.weights * examples.lift()
    teacher = SVC().fit(cloud.X, cloud.y, sample_weight=weights / weights.mean())
    drawn = start.jittered(1).draw(_TAUGHT_ROWS, rng)[0]
    drawn = np.clip(drawn, cloud.X.min(axis=0), cloud.X.max(axis=0))
    labels = teacher.predict(drawn)
    X = start.centre + drawn / np.where(start.scale > 0, start.scale, 1)
    ignored = ~np.isin(examples.y, labels)  # a class that the teacher never names keeps its rows
    return replace(
        examples,
        X=np.concatenate([X, examples.X[ignored]], dtype=np.float32),
        y=np.concatenate([labels, examples.y[ignored]], dtype=np.int32),
        weights=np.ones(len(labels) + ignored.sum()),
        groups=None,
    )
