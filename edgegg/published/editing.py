"""Gabriel editing (Zhang and King, 2002): keep only the rows that have a support edge."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.spatial.distance import cdist
from sklearn.base import BaseEstimator
from sklearn.metrics.pairwise import polynomial_kernel
from sklearn.utils import _safe_indexing

from edgegg.arrays import as_rows
from edgegg.errors import InputError
from edgegg.graph import class_degrees
from edgegg.graph.memory import check_fits

KERNELS = ("linear", "rbf", "poly", "precomputed")
_BYTES_A_PAIR = 32  # a kernel matrix, the distances, and their working copies


def gabriel_edit(
    X: Any,
    y: Any,
    ties: str = "keep",
    device: str = "auto",
    *,
    kernel: str = "linear",
    gamma: float | str = "scale",
    degree: int = 3,
    coef0: float = 0.0,
) -> NDArray[np.intp]:
    """The sorted numbers of the rows that have a neighbour of another class.

    The graph is that of the kernel's feature space. The kernel and its parameters are those of
    `sklearn.svm.SVC`; with `"precomputed"`, `X` is the kernel matrix.

    >>> gabriel_edit([[0], [1], [3], [4]], ["low", "low", "high", "high"]).tolist()
    [1, 2]
    """
    if kernel not in KERNELS:
        raise InputError(f"the kernel must be one of {', '.join(KERNELS)}, not {kernel!r}")
    metric = "euclidean"
    if kernel != "linear":
        X = _squared_distances(as_rows(X).astype(np.float64), kernel, gamma, degree, coef0)
        metric = "precomputed_squared"
    same, total = class_degrees(X, y, ties, device, metric=metric)
    return np.flatnonzero(same < total)


def _squared_distances(
    X: NDArray[np.float64], kernel: str, gamma: float | str, degree: int, coef0: float
) -> NDArray[np.float64]:
    check_fits(_BYTES_A_PAIR * len(X) ** 2, "the kernel matrix", "take a sample of the rows")
    if kernel == "precomputed":
        return _from_kernel_matrix(X)
    if gamma in ("scale", "auto"):
        gamma = 1 / (X.shape[1] * (X.var() or 1 if gamma == "scale" else 1))
    if isinstance(gamma, str) or not gamma > 0:
        raise InputError(f'gamma must be "scale", "auto" or above zero, not {gamma!r}')
    if kernel == "rbf":  # 2 − 2K, without losing the digits of short distances
        return -2 * np.expm1(-gamma * cdist(X, X, "sqeuclidean"))
    # A matrix product may round equal rows differently, and they have to stay equal.
    distinct, of_row = np.unique(X, axis=0, return_inverse=True)
    matrix = polynomial_kernel(distinct, degree=degree, gamma=gamma, coef0=coef0)
    return _from_kernel_matrix(matrix)[np.ix_(of_row.ravel(), of_row.ravel())]


def _from_kernel_matrix(K: NDArray[np.float64]) -> NDArray[np.float64]:
    rounding = 1e-6 * np.abs(K).max(initial=0)
    if K.shape != K.T.shape or not np.allclose(K, K.T, rtol=0, atol=rounding):
        raise InputError(f"a kernel matrix must be square and symmetric; this {K.shape} one is not")
    squared = np.add.outer(K.diagonal(), K.diagonal()) - (K + K.T)
    if squared.min(initial=0) < -rounding:
        raise InputError("the kernel is not positive semi-definite: it gives negative distances")
    return squared.clip(0, out=squared)


class GabrielEditor(BaseEstimator):
    """`gabriel_edit` as a resampler for imbalanced-learn's pipelines.

    `sample_indices_` holds the numbers of the rows that were kept.
    """

    def __init__(
        self,
        ties: str = "keep",
        device: str = "auto",
        *,
        kernel: str = "linear",
        gamma: float | str = "scale",
        degree: int = 3,
        coef0: float = 0.0,
    ) -> None:
        self.ties = ties
        self.device = device
        self.kernel = kernel
        self.gamma = gamma
        self.degree = degree
        self.coef0 = coef0

    def fit_resample(self, X: Any, y: Any) -> tuple[Any, Any]:
        self.sample_indices_ = kept = gabriel_edit(X, y, **self.get_params())
        if self.kernel == "precomputed":
            X = np.asarray(X)[:, kept]
        return _safe_indexing(X, kept), _safe_indexing(y, kept)
