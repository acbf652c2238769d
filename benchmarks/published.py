"""Regenerate the tables and figures that set edgegg beside the papers."""

import argparse
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from unittest.mock import patch

import matplotlib.pyplot as plt
import numpy as np
from datasets import EDGE_SETS, edge_split, read_labelled
from measure import best_seconds, print_table
from scipy.spatial.distance import cdist
from scipy.special import expit, softmax
from sklearn.datasets import load_iris
from sklearn.inspection import DecisionBoundaryDisplay
from sklearn.model_selection import StratifiedKFold, cross_val_score, train_test_split
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler, StandardScaler
from sklearn.svm import SVC

import edgegg
from edgegg.graph import Degrees
from edgegg.published import chipclass

Line = list[object]

# Hanriot, Torres and Braga, 2024
PUBLISHED_AUC = {
    "appendicitis": 70.28,
    "fertility": 65.83,
    "haberman": 58.93,
    "heart": 83.28,
    "parkinsons": 73.47,
}


def uci15(data: Path) -> Iterator[tuple[str, Any, Any]]:
    for path in sorted((data / "uci15").glob("*.csv.gz")):
        yield path.name.removesuffix(".csv.gz"), *read_labelled(path)


class BatchChipClassifier(edgegg.ChipClassifier):
    """Scores as its authors' code does: δmax and the sum of the weights are those of the whole
    test batch, a weight stops at 10¹⁶, and a sigmoid rounds the smallest scores to one half."""

    def decision_function(self, X: Any) -> Any:
        delta = np.linalg.norm((X[:, None] - self.midpoints_) / self.range_, axis=2)
        weights = softmax(-np.logaddexp(-(delta.max() ** 2) / delta, np.log(1e-16)))
        ends = self._vertex_classes[self._ends]
        votes = np.where(X @ self.normals_.T + self.offsets_ > 0, ends[:, 1], ends[:, 0])
        return expit((weights * (2 * votes - 1)).sum(axis=1))


def rounded_graph() -> Any:
    """Have Chipclass build its graph from rounded distances, squared, which break exact ties."""

    def joined(X: Any) -> Any:
        D = cdist(X, X) ** 2 + np.diag(np.full(len(X), np.inf))
        return (D[:, None] + D).min(axis=2) > D

    return patch.multiple(
        chipclass,
        class_degrees=lambda X, y, *_: Degrees(
            (joined(X) & (y[:, None] == y)).sum(1), joined(X).sum(1)
        ),
        support_edges=lambda X, y, *_: np.argwhere(np.triu(joined(X) & (y[:, None] != y))),
    )


def auc(options: argparse.Namespace) -> Iterator[Line]:
    yield ["set", "edgegg", "on rounded distances", "and scored by the batch", "published"]
    for name, published in PUBLISHED_AUC.items():
        X, y = read_labelled(options.data / "published-auc" / f"{name}.csv.gz")
        exact = mean_auc(edgegg.ChipClassifier, X, y)
        with rounded_graph():
            rounded = [
                mean_auc(kind, X, y) for kind in (edgegg.ChipClassifier, BatchChipClassifier)
            ]
        yield [name, exact, *rounded, published]


def mean_auc(kind: Any, X: Any, y: Any) -> str:
    folds = StratifiedKFold(10, shuffle=True, random_state=21)
    pipeline = make_pipeline(MinMaxScaler(), kind(ties="drop"))
    return f"{100 * cross_val_score(pipeline, X, y, cv=folds, scoring='roc_auc').mean():.2f}"


def bootstrap(options: argparse.Namespace) -> Iterator[Line]:
    yield [
        "set",
        "rows",
        "exact, ms",
        *(f"b = {b}: {x}" for b in (0.5, 0.1) for x in ("wrong pairs", "time over exact")),
    ]
    figure, panels = plt.subplots(1, 2, figsize=(10, 4), layout="constrained", sharey=True)
    epochs = {b: int(np.ceil(np.log(0.01) / np.log(1 - b**2))) for b in (0.5, 0.1)}
    edgegg.bootstrap_graph(np.eye(8), 0.5, 1)  # compiles
    for name, X, _ in uci15(options.data):
        true = len(edgegg.gabriel_graph(X).edges)
        exact = best_seconds(lambda X=X: edgegg.gabriel_graph(X), 0.05)
        line: Line = [name, len(X), f"{1000 * exact:.1f}"]
        for panel, (batch, count) in zip(panels, epochs.items(), strict=True):
            left = [len(X) * (len(X) - 1) // 2]
            start = time.perf_counter()
            edgegg.bootstrap_graph(X, batch, count, random_state=0)
            seconds = time.perf_counter() - start
            edgegg.bootstrap_graph(
                X,
                batch,
                count,
                random_state=0,
                on_epoch=lambda g, left=left: left.append(len(g.edges)),
            )
            wrong = (np.array(left) - true) / left[0]
            panel.plot(wrong, color="tab:blue", linewidth=0.8, alpha=0.7)
            line += [f"{wrong[-1]:.2%}", f"{seconds / exact:,.0f}×"]
        yield line
    for panel, (batch, count) in zip(panels, epochs.items(), strict=True):
        panel.lines[0].set_label("the 15 sets")
        panel.plot((1 - batch**2) ** np.arange(count + 1), "k", label="(1 − b²)ᵗ")
        panel.axhline(0.01, color="tab:red", linestyle="--", label="1%")
        panel.set(title=f"b = {batch}", xlabel="epoch", yscale="log", ylim=(1e-5, 1.3))
    panels[0].set_ylabel("wrong pairs, as a share of all pairs")
    panels[0].legend()
    figure.savefig(options.figures / "bootstrap.png", dpi=90)


def spirals() -> tuple[Any, Any]:
    """63 rows of r = θ / 5π for θ from π/2 to 5π, and their mirror image through the origin."""
    angles = np.linspace(np.pi / 2, 5 * np.pi, 63)
    arm = np.c_[np.cos(angles), np.sin(angles)] * angles[:, None] / (5 * np.pi)
    return np.r_[arm, -arm], np.repeat([0, 1], 63)


def table_3(options: argparse.Namespace) -> Iterator[Line]:
    yield ["set", "rows", "support vectors", "edited rows", "in both", "published"]
    iris, species = load_iris(return_X_y=True)
    cases = [
        ("iris", iris[:100, 2:], species[:100], {"kernel": "linear"}, "2 and 2"),
        ("spirals", *spirals(), {"kernel": "rbf", "gamma": 50}, "108 and 123"),
    ]
    figure, panels = plt.subplots(2, 2, figsize=(9, 8), layout="constrained")
    for pair, (name, X, y, kernel, published) in zip(panels, cases, strict=True):
        svm, edited = SVC(C=1000, **kernel).fit(X, y), edgegg.gabriel_edit(X, y, **kernel)
        shown = [
            (svm, svm.support_, "SVM, support vectors ringed"),
            (
                SVC(C=1000, **kernel).fit(X[edited], y[edited]),
                edited,
                "SVM on the edited rows, ringed",
            ),
        ]
        for panel, (fitted, ringed, title) in zip(pair, shown, strict=True):
            DecisionBoundaryDisplay.from_estimator(
                fitted, X, grid_resolution=400, eps=0.2, response_method="predict",
                ax=panel, cmap="coolwarm", alpha=0.2,
            )  # fmt: skip
            panel.scatter(*X.T, c=y, cmap="coolwarm", s=12)
            panel.scatter(*X[ringed].T, facecolors="none", edgecolors="k", s=55, linewidths=0.7)
            panel.set_title(f"{name}: {title}")
        both = np.isin(svm.support_, edited).sum()
        yield [name, len(X), len(svm.support_), len(edited), both, published]
    figure.savefig(options.figures / "editing.png", dpi=80)


def editing(options: argparse.Namespace) -> Iterator[Line]:
    yield [
        *("set", "rows kept", "support vectors kept", "time over SVM alone", "accuracy"),
        *("after editing", "support vectors kept in the kernel's space"),
    ]
    sets = [
        (n, *edge_split(options.data, n, "train"), *edge_split(options.data, n, "test"))
        for n in EDGE_SETS
    ]
    for name, X, y in uci15(options.data):
        X, X_test, y, y_test = train_test_split(X, y, test_size=0.3, stratify=y, random_state=0)
        sets.append((name, X, y, X_test, y_test))
    for name, X, y, X_test, y_test in sets:
        scaler = StandardScaler().fit(X)
        yield [name, *edit_then_fit(scaler.transform(X), y, scaler.transform(X_test), y_test)]


def edit_then_fit(X: Any, y: Any, X_test: Any, y_test: Any) -> Line:
    gamma = 1 / X.shape[1]
    whole, edited, editor = SVC(gamma=gamma), SVC(gamma=gamma), edgegg.GabrielEditor()
    alone = best_seconds(lambda: whole.fit(X, y), 0.1)
    after = best_seconds(lambda: edited.fit(*editor.fit_resample(X, y)), 0.1)
    in_kernel_space = edgegg.gabriel_edit(X, y, kernel="rbf", gamma=gamma)
    share = len(in_kernel_space) / len(X)
    return [
        f"{len(editor.sample_indices_) / len(X):.0%}",
        f"{np.isin(whole.support_, editor.sample_indices_).mean():.1%}",
        f"{after / alone:.2f}×",
        *(f"{100 * svm.score(X_test, y_test):.1f}" for svm in (whole, edited)),
        f"{np.isin(whole.support_, in_kernel_space).mean():.1%} in {share:.0%} of rows",
    ]


TABLES = {table.__name__: table for table in (auc, bootstrap, table_3, editing)}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "data", type=Path, help="the folder that holds edge/, uci15/ and published-auc/"
    )
    parser.add_argument("--figures", type=Path, default=Path("docs/figures"))
    parser.add_argument("--tables", nargs="+", choices=TABLES, default=list(TABLES))
    arguments = parser.parse_args()
    arguments.figures.mkdir(parents=True, exist_ok=True)
    for table in arguments.tables:
        lines = TABLES[table](arguments)
        print_table([str(cell) for cell in next(lines)], lines)
