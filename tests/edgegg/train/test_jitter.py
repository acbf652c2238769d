import numpy as np
from scipy.spatial import KDTree

from edgegg.train.descent import Cloud
from edgegg.train.jitter import mixes, near_rows


def gaussian(rows, columns):
    return np.random.default_rng(0).normal(size=(rows, columns)).astype(np.float32)


def test_near_rows_are_the_nearest_of_the_class():
    X, y = gaussian(600, 5), np.arange(600, dtype=np.int32) % 3
    near = near_rows(X, y)
    for label in range(3):
        rows = np.flatnonzero(y == label)
        wanted = rows[KDTree(X[rows]).query(X[rows], 9)[1][:, 1:]]
        np.testing.assert_array_equal(np.sort(near[rows]), np.sort(wanted))


def test_a_large_class_is_searched_in_cells_that_keep_most_neighbours():
    X = gaussian(9000, 2)
    near = near_rows(X, np.zeros(9000, np.int32))
    nearest = KDTree(X).query(X, 2)[1][:, 1:]
    assert (near == nearest).any(axis=1).mean() > 0.95


def test_small_and_absent_classes():
    y = np.array([0, 2, 2, 2], np.int32)
    assert [set(rows) for rows in near_rows(gaussian(4, 3), y)] == [{0}, *[{1, 2, 3}] * 3]


def test_the_noise_has_the_covariance_of_the_near_rows():
    X, y = gaussian(50, 3) + 100, np.zeros(50, np.int32)
    near, shares = near_rows(X, y), mixes(np.random.default_rng(0))
    cloud = Cloud(X, y, np.array([7], np.int32), np.zeros((2048, 3), np.float32), near, shares)
    drawn = cloud.draw(20_000, np.random.default_rng(1))[0].astype(float)
    wanted = np.cov(X[near[7]].T)
    np.testing.assert_allclose(drawn.mean(axis=0), X[7], atol=0.05)
    np.testing.assert_allclose(np.cov(drawn.T), wanted, atol=0.1 * wanted.max())
