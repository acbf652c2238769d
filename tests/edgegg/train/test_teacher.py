import numpy as np
from sklearn.datasets import make_moons

from edgegg import GabrielClassifier
from edgegg.train.examples import Examples
from edgegg.train.start import Start
from edgegg.train.teacher import taught


def lesson(X, y):
    examples = Examples.checked(X, y, np.ones(len(y)), ("a", "b"))
    return taught(Start(examples, False, 0, 0, "cpu"), np.random.default_rng(0))


def test_taught_rows_are_in_the_users_units_and_have_fewer_wrong_labels():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(400, 2)) * [1000, 0.01] + [5000, 1]
    rows = lesson(X, ((X[:, 0] > 5000) ^ (rng.random(400) < 0.2)).astype(int))
    np.testing.assert_allclose(rows.X.std(axis=0), X.std(axis=0), rtol=0.15)
    assert (rows.y == (rows.X[:, 0] > 5000)).mean() > 0.9


def test_a_class_that_the_teacher_never_names_keeps_its_rows():
    X = np.random.default_rng(0).normal(size=(200, 2))
    X[:2] = X[2:12] = 0
    rows = lesson(X, (np.arange(200) < 2).astype(int))
    assert rows.X[rows.y == 1].tolist() == [[0, 0], [0, 0]]


def test_only_few_rows_get_a_teacher():
    X, y = make_moons(1500, noise=0.3, random_state=0)
    for rows, wanted in (200, True), (1500, False):
        classifier = GabrielClassifier(64, rule="nearest").fit(X[:rows], y[:rows])
        assert any(entry["taught"] for entry in classifier.model_.record["tried"]) == wanted
