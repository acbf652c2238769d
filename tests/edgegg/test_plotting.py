import io

import numpy as np
import pandas as pd
import pytest
from matplotlib.collections import LineCollection, QuadMesh
from matplotlib.figure import Figure
from models import random_model, random_rows

import edgegg
from edgegg.errors import InputError

X = np.random.default_rng(0).normal(size=(40, 2))
y = np.where(X[:, 0] > 0, "$\\right$", "_left")


@pytest.fixture
def ax():
    ax = Figure().add_subplot()
    yield ax
    ax.figure.savefig(io.BytesIO())


def drawn(ax, kind):
    return [artist for artist in ax.collections if isinstance(artist, kind)]


def test_graph_sets_the_support_edges_apart(ax):
    graph = edgegg.gabriel_graph(X)
    assert edgegg.plot(graph, X, y, ax=ax) is ax
    inner, support = (lines.get_segments() for lines in drawn(ax, LineCollection))
    np.testing.assert_array_equal(support, X[edgegg.support_edges(X, y)])
    assert len(inner) + len(support) == len(graph.edges)
    assert [text.get_text() for text in ax.get_legend().get_texts()] == sorted(set(y))


@pytest.mark.parametrize("shape", [{}, {"projected_to": 3}, {"shared_stage": True}], ids=str)
@pytest.mark.parametrize("with_rows", [False, True])
def test_regions_are_the_models_answers(shape, with_rows, ax):
    model = random_model("chip", features=2, **shape)
    edgegg.plot(model, random_rows(model) if with_rows else None, ax=ax)
    (mesh,) = drawn(ax, QuadMesh)
    corners = mesh.get_coordinates()
    centres = ((corners[1:, 1:] + corners[:-1, :-1]) / 2).reshape(-1, 2)
    assert np.mean(model.classes[mesh.get_array().ravel()] == model.predict(centres)) > 0.999


def test_published_classifier_fitted_on_a_frame(ax):
    frame = pd.DataFrame(X, columns=["a", "b"])
    edgegg.plot(edgegg.ChipClassifier().fit(frame, y), frame, y, ax=ax)
    regions = drawn(ax, QuadMesh)[0].get_array()
    assert (regions[150, 0], regions[150, -1], ax.get_xlabel()) == (1, 0, "a")


def test_wide_model_shows_its_vertices(ax):
    edgegg.plot(random_model("hyperplane", features=9, edges=7), ax=ax)
    assert len(drawn(ax, LineCollection)[0].get_segments()) == 7


def test_misuse(ax):
    wide = np.eye(3)
    for arguments, message in [
        ((edgegg.gabriel_graph(wide), wide), "two columns, not 3"),
        ((edgegg.gabriel_graph(X), X[:9]), "40 rows"),
        ((edgegg.gabriel_graph(X),), "needs the rows"),
        ((X, y), "takes a graph"),
    ]:
        with pytest.raises(InputError, match=message):
            edgegg.plot(*arguments, ax=ax)
