"""Models of every shape that a target has to get right, by name."""

from dataclasses import replace
from functools import cache

import numpy as np
from models import random_model

from edgegg.model import RULES, InputStage, Model, Projection, default_feature_names
from edgegg.verify import Trial, made_rows

HOSTILE_LABELS = ['*/ "x" \\', "%s\n`y`", "??/", "a\0b", "ü温度", "{{ 1 }}", "\ud800"]


def _plain(rule, vertices, owners, edges, classes=2, **fields):
    """A model whose codes are its raw features."""
    features = np.shape(vertices)[1]
    return Model(
        rule=rule,
        classes=np.arange(classes),
        feature_names=default_feature_names(features),
        stage=InputStage([0.0], [1.0]),
        vertices=vertices,
        vertex_classes=owners,
        edges=np.reshape([] if rule == "nearest" else edges, (-1, 2)),
        **fields,
    )


def _all_crossing(owners):
    return np.argwhere(np.asarray(owners)[:, None] < owners)


def _empty_classes(rule):
    """The first, a middle and the last class have no vertex."""
    model = random_model(rule, 3, features=4, classes=2)
    return replace(model, classes=list("abcde"), vertex_classes=2 * model.vertex_classes + 1)


def _lattice(rule):
    """Ties everywhere: repeated vertices, equal distances, and many edges through one midpoint."""
    rng = np.random.default_rng(4)
    owners = np.repeat([0, 1, 2], 6)
    edges = rng.permutation(_all_crossing(owners))[:60]
    return _plain(rule, 2 * rng.integers(-1, 2, (18, 2)), owners, edges, classes=3, unit=2)


def _wide_projection(rule):
    """Sums far past 2^24, whose lowest bits decide the rounding."""
    model = random_model(rule, 5, features=1100, projected_to=3, extreme=True, shared_stage=True)
    matrix = np.full((3, 1100), 127)
    matrix[1, ::2], matrix[2] = -128, model.projection.matrix[2]
    return replace(model, projection=Projection(matrix, [-127 * 127 * 1100, 77, -5], 3))


def _million_votes():
    """Every midpoint lies near the origin, so that the votes' sum passes 2^32."""
    jitter = np.random.default_rng(6).integers(-2, 3, (2000, 2))
    owners = np.repeat([0, 1], 1000)
    vertices = jitter + 40 * (2 * owners[:, None] - 1)
    return _plain("chip", vertices, owners, _all_crossing(owners), unit=4096)


_OF_EVERY_RULE = {
    "plain": lambda rule: random_model(rule, features=7, classes=4, vertices=37, edges=90),
    "projected": lambda rule: random_model(rule, 1, features=21, projected_to=5, whole=True),
    "shared stage": lambda rule: random_model(rule, 2, features=18, shared_stage=True, whole=True),
    "empty classes": _empty_classes,
    "one feature": lambda rule: random_model(rule, 7, features=1, classes=2, vertices=2),
    "lattice": _lattice,
    "wide corners": lambda rule: random_model(rule, 8, features=300, vertices=6, extreme=True),
}
_MAKERS = {
    f"{rule}, {shape}": lambda make=make, rule=rule: make(rule)
    for shape, make in _OF_EVERY_RULE.items()
    for rule in RULES
} | {
    "nearest, one vertex": lambda: _plain("nearest", [[3, -4]], [1], []),
    "nearest, wide projection": lambda: _wide_projection("nearest"),
    "nearest, 300 classes": lambda: random_model("nearest", 9, classes=300, vertices=310),
    "nearest, hostile text": lambda: random_model(
        "nearest", features=7, labels=HOSTILE_LABELS, feature_names=HOSTILE_LABELS
    ),
    "nearest, boolean labels": lambda: random_model("nearest", labels=[False, True]),
    "hyperplane, 300 vertices": lambda: random_model("hyperplane", 10, vertices=300, edges=600),
    "chip, 300 vertices": lambda: random_model("chip", 11, vertices=300, edges=600, unit=1000),
    "chip, one midpoint": lambda: _plain(
        "chip", [[-2, 0], [0, -4], [0, 4], [2, 0]], [0, 1, 2, 2], [[0, 3], [1, 2]], classes=3
    ),
    "chip, least unit": lambda: random_model("chip", 12, unit=1),
    "chip, a million votes": _million_votes,
}
SHAPES = list(_MAKERS)
HUGE = "chip, a million votes"


@cache
def shaped_model(shape):
    return _MAKERS[shape]()


@cache
def shaped_trial(shape):
    """The made rows and their answers; of the huge model, a few of each kind."""
    model = shaped_model(shape)
    if shape != HUGE:
        return Trial(model)
    return Trial(model, made={kind: rows[::12][:3] for kind, rows in made_rows(model).items()})
