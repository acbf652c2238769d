"""Graphs, decision boundaries and vertices, drawn on Matplotlib axes."""

from typing import Any

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.colors import ListedColormap, to_hex
from numpy.typing import NDArray

import edgegg
from edgegg.arrays import as_rows, encode_labels
from edgegg.errors import InputError
from edgegg.model import Model

_GRID = 300
# More would only blacken the picture.
_MOST_VERTICES, MOST_EDGES, _MOST_LEGEND = 3000, 1000, 12


def plot(subject: Any, X: Any = None, y: Any = None, *, ax: Axes | None = None) -> Axes:
    """Draw a graph or a decision boundary in the plane, and return the axes.

    - `plot(graph, X, y)` draws the edges over the rows, the support edges darker.
    - `plot(classifier, X, y)` shades each class's region, for a `Model` or a fitted classifier
      of two features, with the rows and any stored vertices on top.
    - `plot(model)`, with more features, shows its vertices along their two principal axes.

    `y` is optional, and so is `X` for a `Model` or a `GabrielClassifier`.
    """
    model = getattr(subject, "model_", subject)
    if not hasattr(subject, "predict") and not hasattr(subject, "to_scipy"):
        raise InputError("plot takes a graph, a model or a fitted classifier, then X and y")
    if X is None and not isinstance(model, Model):
        raise InputError("plot needs the rows too: plot(graph_or_classifier, X)")
    if ax is None:
        from matplotlib import pyplot

        ax = pyplot.gca()
    if X is None and model.features != 2:
        draw_vertices(model, ax)
        return ax

    names = model.feature_names if isinstance(model, Model) else getattr(X, "columns", None)
    rows = None
    if X is not None:
        rows = model.check_rows(X) if isinstance(model, Model) else as_rows(X)
        if rows.shape[1] != 2:
            raise InputError(f"plot draws two columns, not {rows.shape[1]}")
    classes = list(getattr(model, "classes", getattr(model, "classes_", [])))
    index = None
    if y is not None and rows is not None:
        found, index = encode_labels(y, len(rows))
        classes = list(dict.fromkeys([*classes, *found]))
        index = np.array([classes.index(label) for label in found])[index]
    colours = np.array(class_colours(len(classes)))

    if hasattr(subject, "predict"):
        _draw_regions(ax, model, rows, classes, colours)
    else:
        _draw_graph(ax, subject, np.asarray(rows), index)
    if rows is not None:
        ax.scatter(
            rows[:, 0],
            rows[:, 1],
            s=14,
            c="#56616f" if index is None else colours[index],
            linewidths=0,
            zorder=2,
        )
    if 0 < len(classes) <= _MOST_LEGEND:
        marks = [ax.scatter([], [], color=colour) for colour in colours]
        for entry in ax.legend(marks, [str(label) for label in classes]).get_texts():
            entry.set_parse_math(False)
    if names is not None:
        ax.set_xlabel(str(names[0]), parse_math=False)
        ax.set_ylabel(str(names[1]), parse_math=False)
    return ax


def class_colours(classes: int) -> list[str]:
    if classes <= 10:
        return [to_hex(matplotlib.colormaps["tab10"](index)) for index in range(classes)]
    return [to_hex(colour) for colour in matplotlib.colormaps["turbo"](np.linspace(0, 1, classes))]


def draw_vertices(model: Model, ax: Axes) -> int:
    """Draw the vertices along their two principal axes; return how many edges are shown."""
    points = model.vertices.astype(np.float64)
    if model.dimensions > 2:
        points -= points.mean(axis=0)
        some = points[:: 1 + len(points) // _MOST_VERTICES]
        points = points @ np.linalg.svd(some, full_matrices=False).Vh[:2].T
        ax.set(xlabel="first principal axis", ylabel="second principal axis")
    points = np.pad(points, [(0, 0), (0, 2 - points.shape[1])])
    ax.set(xticks=[], yticks=[])
    return _draw_model(ax, model, points)


def _draw_model(ax: Axes, model: Model, points: NDArray[Any]) -> int:
    edges = model.edges
    if model.rule == "nearest":  # it stores none
        edges = edgegg.support_edges(model.vertices, model.vertex_classes, device="cpu")
    edges = edges[:: 1 + len(edges) // (100 * MOST_EDGES)]
    a, b = edges.T
    lengths = sum((column[a] - column[b]) ** 2 for column in model.vertices.T.astype(np.int32))
    edges = edges[np.argsort(lengths, kind="stable")[:MOST_EDGES]]
    few = len(points) <= 200
    _draw_edges(ax, points[edges], "#1c2430", 0.5 if len(edges) <= 200 else 0.2)
    shown = np.union1d(edges, np.arange(0, len(points), 1 + len(points) // _MOST_VERTICES))
    colours = np.array(class_colours(len(model.classes)))[model.vertex_classes[shown]]
    ax.scatter(
        points[shown, 0],
        points[shown, 1],
        s=45 if few else 12,
        c=colours,
        edgecolors="#1c2430",
        linewidths=0.8 if few else 0.2,
        zorder=3,
    )
    return len(edges)


def _draw_edges(ax: Axes, ends: NDArray[Any], colour: str, alpha: float = 1) -> None:
    ax.add_collection(
        LineCollection(list(ends), colors=colour, linewidths=0.7, alpha=alpha, zorder=1)
    )


def _draw_graph(ax: Axes, graph: Any, rows: NDArray[Any], index: NDArray[np.intp] | None) -> None:
    if graph.rows != len(rows):
        raise InputError(f"the graph has {graph.rows} rows, but X has {len(rows)}")
    edges = graph.edges
    support = np.zeros(len(edges), bool) if index is None else np.diff(index[edges]).ravel() != 0
    _draw_edges(ax, rows[edges[~support]], "#a8b0ba")
    _draw_edges(ax, rows[edges[support]], "#1c2430")


def _draw_regions(
    ax: Axes, classifier: Any, rows: NDArray[Any] | None, classes: list[Any], colours: NDArray[Any]
) -> None:
    extents = [] if rows is None else [rows[np.isfinite(rows).all(axis=1)]]
    if isinstance(classifier, Model):
        stage = classifier.stage
        # Projected vertices have no place in the plane of the features.
        codes = (
            np.array([[-128, -128], [127, 127]]) if classifier.projection else classifier.vertices
        )
        points = codes / stage.scale + stage.offset
        if not classifier.projection:
            _draw_model(ax, classifier, points)
        if rows is None or not classifier.projection:
            extents.append(points)
    low, high = np.concatenate(extents).min(axis=0), np.concatenate(extents).max(axis=0)
    margin = np.where(high > low, 0.05 * (high - low), 1)
    xs, ys = np.linspace(low - margin, high + margin, _GRID).T
    grid: Any = np.stack(np.meshgrid(xs, ys), axis=-1).reshape(-1, 2)
    if hasattr(classifier, "feature_names_in_"):
        import pandas

        grid = pandas.DataFrame(grid, columns=classifier.feature_names_in_)
    found, regions = np.unique(classifier.predict(grid), return_inverse=True)
    regions = np.array([classes.index(label) for label in found])[regions].reshape(_GRID, _GRID)
    shades = ListedColormap(colours)
    ax.pcolormesh(
        xs,
        ys,
        regions,
        cmap=shades,
        vmin=-0.5,
        vmax=len(colours) - 0.5,
        alpha=0.2,
        zorder=0,
        rasterized=True,
    )
    ax.set(xlim=(xs[0], xs[-1]), ylim=(ys[0], ys[-1]))
