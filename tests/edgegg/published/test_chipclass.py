from fractions import Fraction

import numpy as np
import pytest
from graphs import exact_edges
from sklearn.datasets import make_blobs
from sklearn.utils.estimator_checks import check_estimator

from edgegg import ChipClassifier


def blobs():
    X, y = make_blobs(140, n_features=3, cluster_std=4, random_state=0)
    return X[:90], y[:90], X[90:]


def by_the_definition(X, y, queries, noise_filter):
    """Support edges, then each rule's answer, one hyperplane at a time."""
    low, span = X.min(axis=0), np.ptp(X, axis=0)
    X, queries, kept = (X - low) / span, (queries - low) / span, np.arange(len(X))
    if noise_filter:
        edges = exact_edges(X)
        neighbours = [[a + b - i for a, b in edges if i in (a, b)] for i in kept]
        quality = np.array(
            [Fraction(int((y[n] == y[i]).sum()), len(n)) for i, n in enumerate(neighbours)]
        )
        kept = np.array([i for i in kept if quality[i] >= quality[y == y[i]].mean()])
    edges = np.array([(a, b) for a, b in kept[exact_edges(X[kept])] if y[a] != y[b]])
    a, b = edges.T
    vertices, found = np.unique(edges), {"chip": [], "hyperplane": [], "nearest": []}
    for x in queries:
        offsets = x - (X[a] + X[b]) / 2
        delta = np.linalg.norm(offsets, axis=1)
        votes = np.where((offsets * (X[b] - X[a])).sum(axis=1) > 0, y[b], y[a])
        weights = np.exp(delta.max() ** 2 / delta)
        found["chip"].append(np.bincount(votes, weights, 3) / weights.sum())
        found["hyperplane"].append(np.eye(3)[votes[delta.argmin()]])
        nearest = vertices[np.linalg.norm(X[vertices] - x, axis=1).argmin()]
        found["nearest"].append(np.eye(3)[y[nearest]])
    return edges, found


@pytest.mark.parametrize("noise_filter", [True, False])
def test_matches_the_definition(noise_filter):
    X, y, queries = blobs()
    edges, found = by_the_definition(X, y, queries, noise_filter)
    for rule, shares in found.items():
        fitted = ChipClassifier(rule=rule, noise_filter=noise_filter).fit(X, y)
        assert np.array_equal(fitted.support_edges_, edges)
        np.testing.assert_allclose(fitted.predict_proba(queries), shares, atol=1e-9)


def test_hyperplanes_bisect_their_edges_in_the_units_of_x():
    X, y, _ = blobs()
    fitted = ChipClassifier().fit(X, y)
    a, b = X[fitted.support_edges_.T]
    np.testing.assert_allclose(fitted.midpoints_, (a + b) / 2)
    at_a, at_b = ((fitted.normals_ * end).sum(axis=1) + fitted.offsets_ for end in (a, b))
    np.testing.assert_allclose(at_b, (((b - a) / np.ptp(X, axis=0)) ** 2).sum(axis=1) / 2)
    np.testing.assert_allclose(at_a, -at_b)


def test_midpoints_and_far_rows_are_finite_and_no_row_depends_on_its_batch():
    X, y, queries = blobs()
    fitted = ChipClassifier().fit(X, y)
    rows = np.r_[fitted.midpoints_, queries, [[1e300, 0, -1e300]]]
    together = fitted.decision_function(rows)
    assert np.isfinite(together).all()
    assert np.array_equal(together, [fitted.decision_function([row])[0] for row in rows])


def test_the_only_midpoint_votes_for_the_lower_row():
    fitted = ChipClassifier().fit([[0], [2]], ["b", "a"])
    assert fitted.predict_proba([[1]]).tolist() == [[0, 1]]


def test_a_graph_with_no_support_edge_is_an_error():
    with pytest.raises(ValueError, match="no support edge"):
        ChipClassifier(ties="drop").fit([[0], [0], [1], [1]], [0, 0, 1, 1])


@pytest.mark.parametrize("rule", ["chip", "hyperplane", "nearest"])
def test_is_a_scikit_learn_estimator(rule):
    results = check_estimator(ChipClassifier(rule=rule), on_skip=None)
    assert sum(result["status"] == "passed" for result in results) > 40
