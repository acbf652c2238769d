"""The Gabriel graph straight from its definition, and inputs that trouble builders."""

from fractions import Fraction

import numpy as np


def exact_integers(X):
    """The values as Python integers, all times one power of two."""
    values = [[Fraction(value) for value in row] for row in np.asarray(X).tolist()]
    scale = max(value.denominator for row in values for value in row)
    return np.array([[int(value * scale) for value in row] for row in values], object)


def edges_from_squared_distances(D, ties):
    edges = []
    for i in range(len(D)):
        for j in range(i + 1, len(D)):
            detours = np.delete(D[i] + D[j], [i, j])
            if not (detours <= D[i, j] if ties == "drop" else detours < D[i, j]).any():
                edges.append([i, j])
    return edges


def exact_edges(X, ties="keep"):
    X = exact_integers(X)
    return edges_from_squared_distances(((X[:, None] - X) ** 2).sum(axis=2), ties)


def _circle(rng, rows):
    angles = np.arange(rows) * 2 * np.pi / rows
    return np.c_[np.cos(angles), np.sin(angles)]


def _clusters(rng, rows):
    X = rng.normal(size=(4, 6))[rng.integers(4, size=rows)] + 1e-9 * rng.normal(size=(rows, 6))
    X[:3] *= 1e7
    return X


SHAPES = {
    "plane": lambda rng, rows: rng.normal(size=(rows, 2)),
    "one column": lambda rng, rows: rng.normal(size=(rows, 1)),
    "wide": lambda rng, rows: rng.normal(size=(rows, 20)).astype(np.float32),
    "lattice": lambda rng, rows: rng.integers(0, 6, (rows, 3)),
    "lattice of tenths": lambda rng, rows: rng.integers(0, 5, (rows, 4)) / 10,
    "bits": lambda rng, rows: rng.random((rows, 9)) < 0.5,
    "bits of a tenth": lambda rng, rows: (rng.random((rows, 9)) < 0.5) / 10,
    "int8 extremes": lambda rng, rows: rng.choice(np.int8([-128, 0, 127]), (rows, 6)),
    "large integers": lambda rng, rows: rng.integers(0, 7, (rows, 3)) * 100_003,
    "timestamps": lambda rng, rows: rng.integers(0, 9, (rows, 3)) + 2**62,
    "line": lambda rng, rows: rng.random((rows, 1)) * [1, 0.3, -7],
    "circle": _circle,
    "star": lambda rng, rows: np.r_[[[0, 0]], _circle(rng, rows - 1)],
    "clusters": _clusters,
    "repeats": lambda rng, rows: rng.normal(size=(rows // 2, 3))[
        rng.integers(rows // 2, size=rows)
    ],
    "signed zeros": lambda rng, rows: rng.choice([-0.0, 0.0, 1.0, 2.5], (rows, 4)),
    "mixed scales": lambda rng, rows: rng.normal(size=(rows, 4)) * [1e9, 1, 1e-9, 1e3],
    "far away": lambda rng, rows: 9e9 + rng.integers(0, 40, (rows, 2)) / 64,
    "subnormal": lambda rng, rows: rng.integers(0, 9, (rows, 3)) * 5e-324,
    "huge": lambda rng, rows: rng.integers(-4, 5, (rows, 3)) * 4.4e307,
    "every size": lambda rng, rows: (
        rng.normal(size=(rows, 2)) * 10 ** rng.uniform(-300, 300, (rows, 1))
    ),
}


def shape(name, rows, seed=0):
    return SHAPES[name](np.random.default_rng(seed), rows)
