"""The noise that training adds: one kind for all rows, and one shaped by a row's neighbours."""

import numpy as np
from numpy.typing import NDArray

from edgegg.graph.order import spatial_order
from edgegg.train.descent import Floats

_NOISE_ROWS = 1024
_NEIGHBOUR_CELLS = 2**28
_NEAR = 8
# Near rows are sought among at most this many, so the time stays linear in the rows.
_CELL_ROWS = 1024


def gap_noise(X: Floats, blocks: NDArray[np.intp], rng: np.random.Generator) -> Floats:
    """Gaussian noise as large as the steps from rows to their nearest rows in other blocks.

    It fills the gaps between rows, and so shrinks as the rows grow denser. Half of it follows
    the steps' correlations, and half moves each feature apart.
    """
    sample = rng.permutation(len(X))[: min(_NEIGHBOUR_CELLS // (256 * X.shape[1]) + 1024, 2**15)]
    others, blocks = X[sample], blocks[sample]
    rows = others[:256]
    norms = (others * others).sum(axis=1)
    D = norms[:256, None] - 2 * rows @ others.T + norms
    D[(1e-5 * norms[:256, None] >= D) | (blocks[:256, None] == blocks)] = np.inf
    steps = others[D.argmin(axis=1)] - rows
    steps[np.isinf(D.min(axis=1))] = 0
    mix = rng.standard_normal((_NOISE_ROWS, len(steps)), np.float32)
    apart = rng.standard_normal((_NOISE_ROWS, X.shape[1]), np.float32) * np.linalg.norm(
        steps, axis=0
    )
    noise = (mix @ steps + apart) / np.float32(np.sqrt(2 * len(steps)))
    return np.concatenate([noise, -noise])


def near_rows(X: Floats, y: NDArray[np.int32]) -> NDArray[np.int32]:
    """For each row, some of the nearest of its class. A small class's rows repeat."""
    near = np.empty((len(X), _NEAR), np.int32)
    for members in np.split(np.argsort(y, kind="stable"), np.cumsum(np.bincount(y))[:-1]):
        if len(members) > _CELL_ROWS:
            places = np.arange(len(members), dtype=np.int32)
            members = members[spatial_order(X[members].astype(np.float64), places)]
        for cell in np.array_split(members, len(members) // (_CELL_ROWS + 1) + 1):
            if len(cell) <= _NEAR:
                near[cell] = np.resize(cell, _NEAR)
                continue
            rows = X[cell] - X[cell[0]]
            D = (rows * rows).sum(axis=1) - 2 * rows @ rows.T
            np.fill_diagonal(D, np.inf)
            near[cell] = cell[np.argpartition(D, _NEAR - 1, axis=1)[:, :_NEAR]]
    return near


def mixes(rng: np.random.Generator) -> Floats:
    """Shares with which a sum of a row's near rows is Gaussian noise with their covariance.

    That noise follows the directions in which the class varies just there.
    """
    shares = rng.standard_normal((2 * _NOISE_ROWS, _NEAR), np.float32)
    return (shares - shares.mean(axis=1, keepdims=True)) / np.float32(np.sqrt(_NEAR - 1))
