"""How long training and `predict` take, beside scikit-learn's in the same run."""

import argparse
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from accuracy_peers import svm_grid
from datasets import edge_split
from measure import best_seconds, print_table
from sklearn.datasets import load_breast_cancer, make_classification
from sklearn.model_selection import GridSearchCV
from sklearn.neighbors import KNeighborsClassifier
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from edgegg import GabrielClassifier

Line = list[object]


def seconds_to_fit(classifier, X, y) -> float:
    return best_seconds(lambda: classifier.fit(X, y), duration=0.01)


def letter(data: Path) -> Iterator[Line]:
    yield ["`letter`", "edgegg to 8 kB, s", "SVC grid of 3 × 3, cv=3, s", "ratio"]
    X, y = edge_split(data, "letter", "train")
    ours = seconds_to_fit(GabrielClassifier(8192), X, y)
    grid = GridSearchCV(SVC(), svm_grid(X.shape[1]), cv=3, n_jobs=-1)
    theirs = seconds_to_fit(grid, StandardScaler().fit_transform(X), y)
    yield [f"{len(y):,} rows", f"{ours:.1f}", f"{theirs:.1f}", f"{theirs / ours:.1f}×"]


def growth(_: Path) -> Iterator[Line]:
    yield ["rows of 16 columns, 6 classes", "to 8 kB, s"]
    X, y = make_classification(
        300_000, 16, n_informative=10, n_classes=6, n_clusters_per_class=6, random_state=0
    )
    for rows in (300, 3_000, 30_000, 300_000):
        yield [f"{rows:,}", f"{seconds_to_fit(GabrielClassifier(8192), X[:rows], y[:rows]):.1f}"]


def predict(data: Path) -> Iterator[Line]:
    yield ["`predict`, `letter` at 2 kB", "edgegg, µs", "1-NN on the same vertices, µs", "ratio"]
    X, y = edge_split(data, "letter", "train")
    ours = GabrielClassifier(2048, rule="nearest").fit(X[:3000], y[:3000])
    model = ours.model_
    theirs = KNeighborsClassifier(1).fit(model.vertices.astype(float), model.vertex_classes)
    for rows in (1, 100, 10_000):
        points = np.ascontiguousarray(model.quantize(X[:rows])[:, : model.dimensions], float)
        a, b = (
            best_seconds(lambda c=classifier, x=x: c.predict(x))
            for classifier, x in ((ours, X[:rows]), (theirs, points))
        )
        yield [
            f"{rows:,} row" + "s" * (rows > 1),
            f"{1e6 * a:,.0f}",
            f"{1e6 * b:,.0f}",
            f"{b / a:.0f}×",
        ]


TABLES = {"letter": letter, "growth": growth, "predict": predict}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds edge/")
    parser.add_argument("--tables", nargs="+", choices=TABLES, default=list(TABLES))
    arguments = parser.parse_args()
    GabrielClassifier().fit(*load_breast_cancer(return_X_y=True))  # loads the compiled kernels
    for table in arguments.tables:
        lines = TABLES[table](arguments.data)
        print_table([str(cell) for cell in next(lines)], lines)
