import pickle
import re

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_digits, load_iris, load_wine, make_blobs, make_moons
from sklearn.metrics import log_loss
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks
from threadpoolctl import threadpool_limits

import edgegg
from edgegg import GabrielClassifier
from edgegg.errors import InputError
from edgegg.model import RULES

EVERY_WAY = [
    {"rule": rule, "budget": budget, "refine": refine}
    for rule in RULES
    for budget in (400, None)
    for refine in (True, False)
]


def quick(budget=512, **settings):
    return GabrielClassifier(budget, **{"rule": "nearest", "noise_filter": False} | settings)


def blobs(rows=60, classes=3, features=2):
    centres = 8 * np.random.default_rng(1).permutation(np.eye(max(classes, features)))
    centres = centres[:classes, :features] + 5 * np.arange(classes)[:, None]
    return make_blobs(rows, centers=centres, random_state=0)


@parametrize_with_checks(
    [GabrielClassifier()],
    expected_failed_checks=lambda _: {
        "check_sample_weight_equivalence_on_dense_data": "splits and batches count rows",
    },
)
def test_scikit_learn_conventions(estimator, check, monkeypatch):
    monkeypatch.setenv("SCIPY_ARRAY_API", "1")  # without it, one check skips
    check(estimator)


def test_pipeline_grid_search_and_pickle():
    X, y = load_iris(return_X_y=True)
    grid = {"gabrielclassifier__budget": [32, 256]}
    search = GridSearchCV(make_pipeline(StandardScaler(), quick()), grid, cv=2).fit(X, y)
    assert search.best_score_ > 0.9
    assert (pickle.loads(pickle.dumps(search)).predict(X) == search.predict(X)).all()


@pytest.mark.parametrize(
    "labels", [["b", "a"], ["10", "9"], [7, -3], [True, False], [2.0, 1.0]], ids=str
)
def test_labels_come_back_as_they_went_in(labels):
    X, y = blobs(classes=2)
    y = np.array(labels)[y]
    classifier = quick().fit(X, y)
    assert classifier.predict(X).dtype == y.dtype
    assert (classifier.predict(X) == y).all()
    assert (classifier.classes_[classifier.predict_proba(X).argmax(axis=1)] == y).all()


def test_feature_names_reach_the_model():
    X, y = blobs()
    frame = pd.DataFrame(X, columns=["lux", "°C"])
    classifier = quick().fit(frame, y)
    assert classifier.model_.feature_names == ("lux", "°C")
    assert (classifier.model_.predict(frame[["°C", "lux"]]) == classifier.predict(frame)).all()


@pytest.mark.parametrize("settings", EVERY_WAY, ids=str)
def test_awkward_tables_train(settings):
    X, y = blobs()
    # A constant column, a class with one row, and equal rows with different labels.
    X = np.c_[np.r_[X, X[:4], [[-30, 40]]], np.full(65, 3.5)]
    y = np.r_[y, (y[:4] + 1) % 3, 3]
    classifier = GabrielClassifier(**settings).fit(X, y)
    assert classifier.score(X[4:60], y[4:60]) > 0.9
    assert 3 in classifier.model_.vertex_classes


@pytest.mark.parametrize("settings", EVERY_WAY, ids=str)
def test_the_least_tables_train(settings):
    assert GabrielClassifier(**settings).fit([[0], [1]], [5, 6]).predict(
        [[-3], [0.9]]
    ).tolist() == [5, 6]
    same = GabrielClassifier(**settings).fit(np.ones((30, 2)), np.arange(30) % 5 > 0)
    assert same.predict([[1, 1]]).all()


@pytest.mark.parametrize("rule", RULES)
@pytest.mark.parametrize("budget", [220, 333, 1024])
def test_the_budget_holds_and_edges_are_gabriel_support_edges(rule, budget):
    X, y = make_moons(500, noise=0.2, random_state=budget)
    classifier = quick(budget, rule=rule).fit(X[:300], y[:300])
    model = classifier.model_
    assert model.rule == rule and model.nbytes <= budget
    assert all(entry["nbytes"] <= budget for entry in model.record["tried"])
    assert classifier.score(X[300:], y[300:]) > 0.9
    support = edgegg.support_edges(model.vertices, model.vertex_classes)
    assert set(map(tuple, model.edges)) <= set(map(tuple, support))


@pytest.mark.parametrize("rule", RULES)
@pytest.mark.parametrize(("classes", "features"), [(2, 1), (3, 4), (12, 30)])
def test_a_small_budget_names_the_least_that_works(rule, classes, features):
    X, y = blobs(8 * classes, classes, features)
    with pytest.raises(InputError, match="too small") as refusal:
        quick(3, rule=rule).fit(X, y)
    least = int(re.search(r"least that works is (\d+) bytes", str(refusal.value))[1])
    assert quick(least, rule=rule).fit(X, y).model_.nbytes <= least
    with pytest.raises(InputError, match=f"is {least} bytes"):
        quick(least - 1, rule=rule).fit(X, y)


def test_a_wide_table_gets_a_projection_and_one_scale():
    X, y = load_digits(return_X_y=True)
    classifier = quick(800).fit(X[::2], y[::2])
    model = classifier.model_
    assert model.projection and len(model.stage.scale) == 1 and model.stage.counts
    assert classifier.score(X[1::2], y[1::2]) > 0.92


def test_the_same_seed_gives_the_same_file_on_any_number_of_threads(tmp_path):
    X, y = make_moons(200, noise=0.3, random_state=0)

    def file(seed, threads):
        with threadpool_limits(threads):
            GabrielClassifier(300, random_state=seed).fit(X, y).model_.save(tmp_path / "model")
        return (tmp_path / "model").read_bytes()

    assert file(0, 1) == file(0, 2) != file(1, 2)


@pytest.mark.parametrize("rule", RULES)
def test_probabilities_follow_the_answers_and_are_calibrated(rule):
    rng = np.random.default_rng(0)
    y = rng.integers(0, 2, 3000)
    X = rng.normal(size=(3000, 2)) + y[:, None] * [2, 0]
    classifier = quick(200, rule=rule).fit(X[:1000], y[:1000])
    found = classifier.predict_proba(X[1000:])
    assert (found.argmax(axis=1) == classifier.predict(X[1000:])).all()
    truth = 1 / (1 + np.exp(2 - 2 * X[1000:, 0]))
    assert log_loss(y[1000:], found) < log_loss(y[1000:], truth) + 0.06


def test_the_record_tells_what_happened():
    X, y = load_wine(return_X_y=True)
    record = GabrielClassifier(2048).fit(X, y).model_.record
    assert record["class_rows"] == [59, 71, 48] and record["refitted"]
    (chosen,) = (entry for entry in record["tried"] if entry["chosen"])
    assert record["chosen"].items() <= chosen.items()
    holdout = record["holdout"]
    assert holdout["rows"] + record["validation"]["rows"] == 178
    assert holdout["rows"] == sum(count for *_, count in holdout["confusion"])
    right = sum(count for true, found, count in holdout["confusion"] if true == found)
    assert holdout["accuracy"] == right / holdout["rows"] > 0.85


def test_the_stated_accuracy_is_chance_on_labels_that_mean_nothing():
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(600, 8)), rng.integers(0, 2, 600)
    assert quick(2048).fit(X, y).model_.record["holdout"]["accuracy"] < 0.62


def test_the_rows_set_aside_choose_nothing():
    X, y = make_moons(240, noise=0.25, random_state=0)
    changed = X.copy()
    for label in (0, 1):
        changed[np.flatnonzero(y == label)[-20:]] *= -1
    first, second = (quick().fit(rows, y).model_.record for rows in (X, changed))
    assert first["tried"] == second["tried"]
    assert first["holdout"]["accuracy"] > second["holdout"]["accuracy"]


@pytest.mark.parametrize(
    ("settings", "X", "y", "message"),
    [
        ({}, [[1, 2], [3, np.nan]], [0, 1], "row 1, column 1 is NaN"),
        ({}, [[1, 2], [np.inf, 4]], [0, 1], "row 1, column 0 is infinite"),
        ({}, pd.DataFrame({"a": [1, 2], "b": [3, "x"]}), [0, 1], "row 1, column 'b' is 'x'"),
        ({}, [[1], [2]], ["on", "on"], "1 class, 'on'"),
        ({}, np.empty((0, 2)), [], "0 sample"),
        ({}, [[1], [2]], [0, 1, 0], "one label for each of 2 rows"),
        ({}, [[1], [2]], ["a", None], "label of row 1"),
        ({}, 1.7e9 + np.arange(9.0)[:, None], np.arange(9) % 2, "'x0'.*float32 erases"),
        ({}, 1e-40 * np.arange(9.0)[:, None], np.arange(9) % 2, "'x0'.*change its unit"),
        ({"budget": "8kB"}, [[1], [2]], [0, 1], "whole number of bytes"),
        ({"rule": "svm"}, [[1], [2]], [0, 1], "rule must be one of"),
        ({"device": "tpu"}, [[1], [2]], [0, 1], "device must be"),
        ({"class_weight": {0: -1}}, [[1], [2]], [0, 1], "class_weight must be"),
        ({"class_weight": "even"}, [[1], [2]], [0, 1], "class_weight can't be used"),
    ],
)
def test_bad_input_is_named(settings, X, y, message):
    with pytest.raises(InputError, match=message):
        GabrielClassifier(**settings).fit(X, y)
