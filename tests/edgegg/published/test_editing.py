import numpy as np
import pandas as pd
import pytest
from graphs import exact_edges
from imblearn.pipeline import make_pipeline
from sklearn.datasets import load_iris, make_moons
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.svm import SVC

from edgegg import GabrielEditor, gabriel_edit
from edgegg.errors import InputError

X, Y = make_moons(80, noise=0.2, random_state=0)


def edited(features):
    return sorted({row for a, b in exact_edges(features) if Y[a] != Y[b] for row in (a, b)})


def test_linear_and_polynomial_kernels_match_their_feature_spaces():
    assert gabriel_edit(X, Y).tolist() == edited(X)
    squares = np.c_[X**2, np.sqrt(2) * X.prod(axis=1)]
    assert gabriel_edit(X, Y, kernel="poly", degree=2).tolist() == edited(squares) != edited(X)


def test_rbf_and_precomputed_kernels_match_the_feature_space():
    K = rbf_kernel(X, gamma=8)
    expected = edited(np.linalg.cholesky(K))
    assert gabriel_edit(X, Y, kernel="rbf", gamma=8).tolist() == expected != edited(X)
    assert gabriel_edit(K, Y, kernel="precomputed").tolist() == expected


def test_the_editor_works_in_a_pipeline_and_keeps_frames():
    frame, labels = pd.DataFrame(X, columns=["a", "b"]), pd.Series(Y)
    pipeline = make_pipeline(GabrielEditor(), SVC(C=10)).fit(frame, labels)
    assert pipeline[0].sample_indices_.tolist() == edited(X)
    assert pipeline[1].shape_fit_ == (len(edited(X)), 2)
    assert pipeline[1].feature_names_in_.tolist() == ["a", "b"]


@pytest.mark.parametrize(
    ("matrix", "options", "message"),
    [
        (np.eye(2), {"kernel": "sigmoid"}, "kernel must be"),
        (np.eye(2), {"kernel": "rbf", "gamma": -1}, "gamma"),
        (np.eye(2, 3), {"kernel": "precomputed"}, "square"),
        (1 - np.eye(2), {"kernel": "precomputed"}, "semi-definite"),
    ],
)
def test_bad_kernels(matrix, options, message):
    with pytest.raises(InputError, match=message):
        gabriel_edit(matrix, [0, 1], **options)


def test_zhang_and_kings_iris_has_two_support_vectors_and_two_edited_rows():
    petals, species = (part[:100] for part in load_iris(return_X_y=True))
    support = SVC(kernel="linear", C=1000).fit(petals[:, 2:], species).support_
    assert gabriel_edit(petals[:, 2:], species).tolist() == sorted(support)
    assert len(support) == 2


def test_a_support_vector_need_not_be_in_the_edited_set():
    # Row 2 blocks (1, 3), yet the plane rests on row 3. No three rows can do this.
    rows, classes = [[0, 0], [0, 1], [1, 0], [3, 1]], [0, 1, 0, 0]
    assert gabriel_edit(rows, classes).tolist() == [0, 1, 2]
    assert sorted(SVC(kernel="linear", C=1e6).fit(rows, classes).support_) == [0, 1, 3]
