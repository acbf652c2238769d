"""With no budget the model is the published method, in integers."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.spatial.distance import cdist
from scipy.special import softmax
from sklearn.datasets import load_breast_cancer, load_digits, make_classification, make_moons

from edgegg import GabrielClassifier
from edgegg.model import reference


def published(**settings):
    return GabrielClassifier(None, rule="chip", refine=False, **settings)


def float_chip(model, X):
    """Chipclass's formula in float64, on the model's own vertices."""
    points = reference.project(model.projection, model.quantize(X)) / model.unit
    a, b = model.edges.T
    vertices = model.vertices / model.unit
    D = cdist(points, vertices)
    votes = model.vertex_classes[np.where(D[:, a] <= D[:, b] + 1e-12, a, b)]
    delta = np.maximum(cdist(points, (vertices[a] + vertices[b]) / 2), 1e-12)
    weights = softmax(delta.max(axis=1, keepdims=True) ** 2 / delta, axis=1)
    totals = [(weights * (votes == c)).sum(axis=1) for c in range(len(model.classes))]
    return model.classes[np.argmax(totals, axis=0)]


def tables():
    yield make_moons(30_300, noise=0.35, random_state=0)
    yield make_classification(10_300, 8, n_informative=5, n_classes=3, flip_y=0.1, random_state=0)
    yield load_breast_cancer(return_X_y=True)
    yield load_digits(return_X_y=True)


@pytest.mark.parametrize(
    "classifier",
    [published(noise_filter=False), GabrielClassifier(1024, rule="chip", noise_filter=False)],
    ids=["published", "budget"],
)
def test_fixed_point_chip_agrees_with_the_formula(classifier):
    contested = []
    for X, y in tables():
        model, rows = classifier.fit(X[:300], y[:300]).model_, X[300:]
        formula = float_chip(model, rows)
        agrees = model.predict(rows) == formula
        assert agrees.mean() >= 0.99
        contested.extend(agrees[replace(model, rule="hyperplane").predict(rows) != formula])
    assert len(contested) >= 20 and np.mean(contested) >= 0.9


@pytest.mark.parametrize("noise_filter", [False, True])
def test_every_support_vertex_and_edge_is_kept(noise_filter):
    X, y = make_classification(70, 4, flip_y=0.2, random_state=1)
    model = published(noise_filter=noise_filter).fit(X, y).model_
    codes = model.quantize(X).astype(int)
    assert model.unit == 255 and (np.ptp(codes, axis=0) >= 253).all()

    def joined(points):
        D = cdist(points, points, "sqeuclidean")
        return (D[:, None] + D >= D[:, :, None]).all(axis=2) & ~np.eye(len(D), dtype=bool)

    if noise_filter:
        quality = (joined(codes) & (y[:, None] == y)).sum(axis=1) / joined(codes).sum(axis=1)
        passes = quality >= np.array([quality[y == c].mean() for c in (0, 1)])[y]
        codes, y = codes[passes], y[passes]
    ends = codes[np.argwhere(joined(codes) & (y[:, None] < y))]
    assert sorted(model.vertices[model.edges].tolist()) == sorted(ends.tolist())
    assert len(model.vertices) == len(np.unique(ends.reshape(-1, 4), axis=0))


def test_equal_rows_become_one_vertex_of_their_weighted_majority():
    X, y = [[0], [0], [0], [1], [-1]], ["a", "a", "b", "c", "c"]
    classifier = GabrielClassifier(None, rule="nearest", refine=False, noise_filter=False)
    assert classifier.fit(X, y).predict([[0]]) == "a"
    assert classifier.fit(X, y, sample_weight=[1, 1, 3, 1, 1]).predict([[0]]) == "b"
    assert len(classifier.model_.vertices) == 3


def test_validation_filters_noisy_rows_and_spares_clean_ones():
    def filtered(X, y):
        return published().fit(X, y).model_.record["chosen"]["noise_filter"]

    X, y = make_moons(800, noise=0.1, random_state=0)
    assert filtered(X, y ^ (np.random.default_rng(0).random(800) < 0.15))
    X, y = load_digits(return_X_y=True)
    assert not filtered(X[:400], y[:400])
