"""Other classifiers' test accuracy and bytes, each given the benefit of the doubt."""

import tempfile
from itertools import product
from pathlib import Path

import numpy as np
from datasets import Labelled, edge_split
from sklearn.ensemble import RandomForestClassifier
from sklearn.model_selection import GridSearchCV
from sklearn.neural_network import MLPClassifier
from sklearn.preprocessing import MinMaxScaler, StandardScaler
from sklearn.svm import SVC

from edgegg.tools import run_tool

Point = tuple[int, float]  # bytes, test accuracy


def scaled(data: Path, name: str, scaler) -> tuple[Labelled, Labelled]:
    (X, y), (test_X, test_y) = (edge_split(data, name, split) for split in ("train", "test"))
    return (scaler.fit_transform(X), y), (scaler.transform(test_X), test_y)


def forests(data: Path, name: str) -> list[Point]:
    """emlearn's inline int16 forests of many shapes, by the Cortex-M4 flash that they take."""
    import emlearn

    (X, y), (test_X, test_y) = scaled(data, name, MinMaxScaler((0, 10_000)))
    points = []
    for trees, leaves in product((1, 3, 5, 9, 17), np.geomspace(4, 4096, 16).astype(int)):
        if trees * leaves > 6000:
            continue
        forest = RandomForestClassifier(trees, max_leaf_nodes=leaves, random_state=0)
        forest.set_params(bootstrap=False, max_features=None if trees == 1 else "sqrt")
        forest.fit(np.rint(X), y)
        # emlearn counts one vote a tree.
        votes = sum(
            np.eye(forest.n_classes_)[t.predict(np.rint(test_X)).astype(int)] for t in forest
        )
        code = emlearn.convert(forest).save(name="forest", include_proba=False)
        accuracy = (forest.classes_[votes.argmax(axis=1)] == test_y).mean()
        points.append((_flash_bytes(code), float(accuracy)))
    return points


def _flash_bytes(code: str) -> int:
    with tempfile.TemporaryDirectory() as scratch:
        source, built = Path(scratch, "forest.c"), Path(scratch, "forest.o")
        source.write_text(code)
        run_tool(["arm-none-eabi-gcc", "-mcpu=cortex-m4", "-Os", "-c", source, "-o", built])
        text, initialised = run_tool(["arm-none-eabi-size", built]).splitlines()[1].split()[:2]
    return int(text) + int(initialised)


def perceptron(data: Path, name: str, budget: int) -> Point:
    """The widest hidden layer that fits at one byte a weight; its input scaling comes free."""
    (X, y), test = scaled(data, name, StandardScaler())
    classes = len(set(y))
    outputs = classes if classes > 2 else 1
    hidden = min(max((budget - outputs) // (X.shape[1] + 1 + outputs), 1), 512)
    network = MLPClassifier((hidden,), alpha=0.01, learning_rate_init=0.005, random_state=0)
    network.set_params(max_iter=150, n_iter_no_change=20).fit(X, y)
    for weights in (*network.coefs_, *network.intercepts_):
        step = np.abs(weights).max() / 127
        weights[:] = np.rint(weights / step) * step
    return hidden * (X.shape[1] + 1 + outputs) + outputs, float(network.score(*test))


def support_vector_machine(data: Path, name: str) -> Point:
    """An RBF machine of any size, tuned on 3,000 training rows, at one byte a number."""
    (X, y), test = scaled(data, name, StandardScaler())
    sample = np.sort(np.random.default_rng(0).permutation(len(y))[:3000])
    search = GridSearchCV(SVC(), svm_grid(X.shape[1]), cv=3, refit=False).fit(X[sample], y[sample])
    machine = SVC(**search.best_params_).fit(X, y)
    nbytes = machine.support_vectors_.size + np.count_nonzero(machine.dual_coef_)
    return int(nbytes), float(machine.score(*test))


def svm_grid(features: int) -> dict[str, list[float]]:
    return {"C": [1, 10, 100], "gamma": [factor / features for factor in (0.3, 1, 3)]}
