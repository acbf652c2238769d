"""Accuracy against bytes: edgegg, its peers, and what each step of training adds.

Each result is kept under --cache, so a run can be resumed. Delete the folder after a change.
"""

import argparse
import warnings
from collections.abc import Iterator
from pathlib import Path

import accuracy_peers as peers
import matplotlib.pyplot as plt
import numpy as np
from accuracy_steps import STEPS, step_accuracy
from datasets import EDGE_SETS, edge_split, read_labelled
from joblib import Memory
from measure import print_table
from sklearn.exceptions import ConvergenceWarning
from sklearn.metrics import balanced_accuracy_score
from sklearn.model_selection import StratifiedKFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from edgegg import GabrielClassifier
from edgegg.model import Model

Line = list[object]
BUDGETS = (2048, 8192)
DRAWN_BUDGETS = (512, *BUDGETS)
SEEDS = (0, 1, 2)


def train(data: Path, name: str, budget: int, rule: str, seed: int) -> Model:
    classifier = GabrielClassifier(budget, rule=rule, random_state=seed)
    return classifier.fit(*edge_split(data, name, "train")).model_


def cross_validate(path: Path) -> list[float]:
    """Accuracy and balanced accuracy over ten folds: the default's, then a default SVM's."""
    X, y = read_labelled(path)
    scores = []
    for classifier in (GabrielClassifier(), make_pipeline(StandardScaler(), SVC())):
        folds = []
        for seen, unseen in StratifiedKFold(10, shuffle=True, random_state=0).split(X, y):
            found = classifier.fit(X[seen], y[seen]).predict(X[unseen])
            folds.append([(found == y[unseen]).mean(), balanced_accuracy_score(y[unseen], found)])
        scores.extend(np.mean(folds, axis=0))
    return scores


class Tables:
    def __init__(self, data: Path, cache: Path, figure: Path, sets: list[str]) -> None:
        self._data, self._figure, self._sets = data, figure, sets
        self._kept = Memory(cache, verbose=0).cache

    def _model(self, name: str, budget: int, rule: str = "auto", seed: int = 0) -> Model:
        return self._kept(train)(self._data, name, budget, rule, seed)

    def _score(self, name: str, model: Model) -> float:
        X, y = edge_split(self._data, name, "test")
        return 100 * (model.predict(X) == y).mean()

    def _ours(self, name: str, budget: int) -> tuple[float, float]:
        """The mean bytes and accuracy of the default."""
        models = [self._model(name, budget, seed=seed) for seed in SEEDS]
        return np.mean([[m.nbytes, self._score(name, m)] for m in models], axis=0)

    def _forest(self, name: str, budget: int) -> float:
        points = self._kept(peers.forests)(self._data, name)
        return 100 * max((score for size, score in points if size <= budget), default=np.nan)

    def _perceptron(self, name: str, budget: int) -> float:
        """The best on the test rows of those that fit."""
        sizes = (size for size in DRAWN_BUDGETS if size <= budget)
        return 100 * max(self._kept(peers.perceptron)(self._data, name, size)[1] for size in sizes)

    def default(self) -> Iterator[Line]:
        yield ["data", "at 2 kB", "bytes used", "at 8 kB", "bytes used"]
        for name in self._sets:
            found = (self._ours(name, budget) for budget in BUDGETS)
            yield [name, *(cell for n, score in found for cell in (f"{score:.2f}", f"{n:,.0f}"))]

    def peers(self) -> Iterator[Line]:
        yield ["data", "emlearn forest at 2 / 8 / 32 kB", "MLP at 2 / 8 kB", "SVM", "its kB"]
        for name in self._sets:
            size, score = self._kept(peers.support_vector_machine)(self._data, name)
            forest = joined(self._forest(name, budget) for budget in (*BUDGETS, 32768))
            network = joined(self._perceptron(name, budget) for budget in BUDGETS)
            yield [name, forest, network, f"{100 * score:.1f}", f"{size / 1024:.0f}"]

    def rules(self) -> Iterator[Line]:
        yield ["data", "`auto` at 2 / 8 kB", "`hyperplane`", "`chip`"]
        for name in self._sets:
            yield [name] + [
                joined(self._score(name, self._model(name, budget, rule)) for budget in BUDGETS)
                for rule in ("auto", "hyperplane", "chip")
            ]

    def steps(self) -> Iterator[Line]:
        yield ["data", *STEPS]
        for name in self._sets:
            record = self._model(name, BUDGETS[0]).record
            yield [name] + [
                f"{100 * self._kept(step_accuracy)(self._data, name, record, step, SEEDS):.1f}"
                for step in STEPS
            ]

    def small(self) -> Iterator[Line]:
        yield ["data", "accuracy", "balanced", "SVM's accuracy", "SVM's balanced"]
        scores = []
        for path in sorted((self._data / "uci15").glob("*.csv.gz")):
            scores.append(self._kept(cross_validate)(path))
            yield [path.name.partition(".")[0], *(f"{100 * score:.1f}" for score in scores[-1])]
        yield ["mean", *(f"{100 * score:.2f}" for score in np.mean(scores, axis=0))]

    def figure(self) -> Iterator[Line]:
        figure, panels = plt.subplots(2, 3, figsize=(10, 6), sharex=True, layout="constrained")
        for name, axes in zip(self._sets, panels.flat, strict=False):
            ours = [self._ours(name, budget)[1] for budget in DRAWN_BUDGETS]
            axes.plot(DRAWN_BUDGETS, ours, "o-", label="edgegg", zorder=3)
            networks = [self._perceptron(name, budget) for budget in DRAWN_BUDGETS]
            axes.plot(DRAWN_BUDGETS, networks, "s-", label="MLP, one byte a weight")
            sizes = 512 * 2 ** np.arange(7)
            axes.plot(sizes, [self._forest(name, n) for n in sizes], "^-", label="emlearn forest")
            size, score = self._kept(peers.support_vector_machine)(self._data, name)
            axes.plot(size, 100 * score, "k*", markersize=10, label="RBF SVM, unlimited")
            axes.set(title=name, xscale="log")
            axes.set_xticks(512 * 4 ** np.arange(6), ["0.5", "2", "8", "32", "128", "512"])
            axes.minorticks_off()
            axes.grid(alpha=0.3)
        figure.supxlabel("budget, kB")
        figure.supylabel("test accuracy, %")
        figure.legend(
            *panels[0, 0].get_legend_handles_labels(), loc="outside upper center", ncols=4
        )
        self._figure.parent.mkdir(parents=True, exist_ok=True)
        figure.savefig(self._figure, dpi=90)
        yield ["figure"]
        yield [self._figure]


def joined(scores: Iterator[float]) -> str:
    return " / ".join(f"{score:.1f}" for score in scores)


if __name__ == "__main__":
    tables = [name for name in vars(Tables) if not name.startswith("_")]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds edge/ and uci15/")
    parser.add_argument("--tables", nargs="+", choices=tables, default=tables)
    parser.add_argument("--sets", nargs="+", choices=EDGE_SETS, default=EDGE_SETS)
    parser.add_argument("--cache", type=Path, default=Path("build/accuracy"))
    parser.add_argument("--figure", type=Path, default=Path("docs/figures/accuracy.png"))
    arguments = parser.parse_args()
    warnings.simplefilter("ignore", ConvergenceWarning)
    results = Tables(arguments.data, arguments.cache, arguments.figure, arguments.sets)
    for table in arguments.tables:
        lines = getattr(results, table)()
        print_table([str(cell) for cell in next(lines)], lines)
