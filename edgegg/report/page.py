"""The report as one HTML page that needs no other file."""

import base64
import io
from pathlib import Path

import jinja2
import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, NullFormatter, PercentFormatter

from edgegg import __version__
from edgegg.model import Model
from edgegg.plotting import MOST_EDGES, class_colours, draw_vertices
from edgegg.report import text
from edgegg.report.figures import Figures, class_rows, size_curve

# A matrix of more classes can't be read, and its commonest mistakes are listed instead.
_MOST_MATRIX_CLASSES = 40
_LISTED_MISTAKES = 30
_STYLE = {
    "svg.hashsalt": "edgegg",  # the same model gives the same page
    "font.size": 9,
    "axes.spines.top": False,
    "axes.spines.right": False,
}


def render_page(model: Model, figures: Figures, title: str) -> str:
    """`figures` are the model's, with `trial` and `clip_rates` from any rows it was tried on."""
    record = figures["training"]
    scores = figures.get("trial") or record.get("holdout")
    clip_rates = figures.get("clip_rates") or record.get("clip_rates", [])
    curve = size_curve(record)
    with matplotlib.rc_context(_STYLE):  # type: ignore[arg-type]
        sizes = _image(_draw_sizes(curve, record["tried"])) if curve else None
        axes = _axes(height=3.8)
        edges_shown = draw_vertices(model, axes)
        vertices = _image(axes)

    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {
        "percent": text.percent,
        "label": text.printable,
        "count": "{:,}".format,
    }
    return environment.get_template("page.html.j2").render(
        title=title,
        version=__version__,
        text=text,
        figures=figures,
        record=record,
        scores=scores,
        **(_confusion(figures["classes"], scores) if scores else {}),
        curve=curve,
        sizes=sizes,
        vertices=vertices,
        edges_shown=edges_shown,
        colours=class_colours(len(model.classes)),
        most_edges=MOST_EDGES,
        clip_rates=sorted(zip(model.feature_names, clip_rates, strict=False), key=lambda f: -f[1]),
    )


def _confusion(classes: list[object], scores: Figures) -> Figures:
    labels = classes + scores.get("unknown_labels", [])
    cells = {(truth, predicted): count for truth, predicted, count in scores["confusion"]}
    mistakes = sorted((cell for cell in cells if cell[0] != cell[1]), key=lambda c: -cells[c])
    return {
        "labels": labels,
        "rows": class_rows(scores),
        "cells": cells,
        "mistakes": mistakes[:_LISTED_MISTAKES],
        "as_matrix": len(labels) <= _MOST_MATRIX_CLASSES,
    }


def _axes(height: float) -> Axes:
    return Figure(figsize=(4.4, height), layout="constrained").add_subplot()


def _image(axes: Axes) -> str:
    picture = io.BytesIO()
    axes.figure.figure.savefig(picture, format="svg", metadata={"Date": None, "Creator": None})
    return "data:image/svg+xml;base64," + base64.b64encode(picture.getvalue()).decode()


def _draw_sizes(curve: list[Figures], tried: list[Figures]) -> Axes:
    def points(entries: list[Figures]) -> tuple[list[float], list[float]]:
        return [entry["nbytes"] for entry in entries], [entry["accuracy"] for entry in entries]

    axes = _axes(height=3.2)
    if others := [entry for entry in tried if entry not in curve]:
        axes.plot(*points(others), ".", color="#a8b0ba", label="other settings")
    axes.plot(*points(curve), "o-", color="#1f62b8", markersize=4, label="best settings")
    chosen = points([entry for entry in curve if entry["chosen"]])
    axes.plot(*chosen, "o", color="#c2410c", markersize=11, fillstyle="none", label="chosen")
    axes.set_xscale("log", base=2)
    axes.xaxis.set_major_formatter(
        FuncFormatter(lambda size, _: f"{size / 1024:g} kB" if size >= 1024 else f"{size:g} B")
    )
    axes.xaxis.set_minor_formatter(NullFormatter())
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    sizes = points(tried)[0]
    axes.set(xlabel="size", ylabel="validation accuracy", xlim=(min(sizes) / 1.5, max(sizes) * 1.5))
    axes.grid(color="#e6e9ed")
    axes.figure.legend(loc="outside upper center", ncols=3, frameon=False, columnspacing=0.8)
    return axes
