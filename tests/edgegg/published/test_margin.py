import numpy as np
import pytest
from sklearn.svm import SVC

from edgegg import max_margin_plane
from edgegg.errors import InputError


@pytest.mark.parametrize(("seed", "columns"), list(enumerate([1, 2, 2, 3, 8, 30, 200])))
def test_equals_a_hard_margin_svm(seed, columns):
    X = np.random.default_rng(seed).normal(size=(150, columns))
    y = X[:, 0] > 0
    X[y, 0] += 0.3
    plane, svm = max_margin_plane(X, y), SVC(kernel="linear", C=1e9, tol=1e-9).fit(X, y)
    np.testing.assert_allclose(plane.w, svm.coef_[0], atol=1e-4)
    assert plane.b == pytest.approx(svm.intercept_[0], abs=1e-4)
    assert plane.support.tolist() == sorted(svm.support_)


def test_a_thin_margin_far_from_the_origin():
    X = np.array([[0, 0], [0, 8], [-5, 3], [2**-12, 1], [6, 6]]) + 1e6
    plane = max_margin_plane(X, ["a", "a", "a", "b", "b"])
    np.testing.assert_allclose(plane.w, [2**13, 0], atol=1e-2)
    np.testing.assert_allclose([plane.u, plane.v], [X[3], [1e6, 1e6 + 1]], rtol=1e-13)


@pytest.mark.parametrize(
    "X", [[[0, 0], [1, 1], [0, 1], [1, 0]], [[0, 0], [2, 0], [1, 0], [1, 5]], [[1, 1]] * 4]
)
def test_hulls_that_cross_or_touch(X):
    with pytest.raises(InputError, match="hulls of 'a' and 'b' overlap"):
        max_margin_plane(X, ["a", "a", "b", "b"])


def test_many_overlapping_rows():
    rng = np.random.default_rng(0)
    with pytest.raises(InputError, match="overlap"):
        max_margin_plane(rng.normal(size=(2000, 20)), rng.random(2000) < 0.5)
