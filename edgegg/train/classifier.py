"""`GabrielClassifier`: the scikit-learn face of training."""

from dataclasses import replace
from numbers import Integral
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import check_random_state, column_or_1d
from sklearn.utils.class_weight import compute_class_weight
from sklearn.utils.validation import check_is_fitted, validate_data

from edgegg.arrays import as_rows, encode_labels
from edgegg.devices import check_device
from edgegg.errors import InputError
from edgegg.limits import MAX_CLASSES, MAX_FEATURES, MAX_MODEL_BYTES, MAX_ROWS, check_limit
from edgegg.model import RULES, Rule, default_feature_names
from edgegg.train.examples import Examples
from edgegg.train.options import Options
from edgegg.train.probabilities import probabilities
from edgegg.train.ranges import alike, robust_range
from edgegg.train.teacher import worth_teaching
from edgegg.train.training import train


class GabrielClassifier(ClassifierMixin, BaseEstimator):
    """The best integer classifier that fits in `budget` bytes, ready for every target.

    It starts from the support vertices of the rows' Gabriel graph, keeps those that matter and
    moves them by gradient descent. Validation inside the training rows makes every other choice.

    Parameters
    ----------
    budget : int or None
        The most that `model_.nbytes` may be. None keeps every support vertex and edge, unmoved.
    rule : "auto", "chip", "hyperplane" or "nearest"
    refine : bool
        Whether to learn the features' scales and, under a budget, to move the vertices.
    noise_filter : "auto" or bool
        Whether Chipclass's filter removes rows before the support vertices are found.
    class_weight : None, "balanced" or a dict from labels to weights
    device : "auto", "cpu", "cuda" or "cuda:N"
        "auto" takes a GPU for the steps that are large enough to gain by it.
    random_state : int, RandomState or None

    Attributes
    ----------
    model_ : Model
        What `predict` runs and targets export. Its `record` tells what was chosen, and why.
    classes_, n_features_in_, feature_names_in_
        As everywhere in scikit-learn.

    Examples
    --------
    >>> from sklearn.datasets import load_wine
    >>> classifier = GabrielClassifier(budget=256).fit(*load_wine(return_X_y=True))
    >>> classifier.model_.nbytes <= 256
    True
    """

    def __init__(
        self,
        budget: int | None = 16384,
        *,
        rule: str = "auto",
        refine: bool = True,
        noise_filter: str | bool = "auto",
        class_weight: Any = None,
        device: str = "auto",
        random_state: Any = 0,
    ) -> None:
        self.budget = budget
        self.rule = rule
        self.refine = refine
        self.noise_filter = noise_filter
        self.class_weight = class_weight
        self.device = device
        self.random_state = random_state

    def fit(
        self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None
    ) -> "GabrielClassifier":
        """Train. Rows that share a value of `groups` never sit on both sides of a split."""
        self._check_settings()
        rows = self._check_rows(X, reset=True)
        check_limit(len(rows), MAX_ROWS, "rows")
        check_limit(rows.shape[1], MAX_FEATURES, "features")
        names = tuple(getattr(self, "feature_names_in_", default_feature_names(rows.shape[1])))
        classes, index = _check_labels(y, len(rows))
        weights = _check_weights(sample_weight, len(rows), "sample_weight")
        weights = weights * self._class_weights(classes, index, weights)[index]
        if groups is not None:
            groups = _check_groups(groups, len(rows))
        if not (used := weights > 0).all():
            rows, weights = rows[used], weights[used]
            groups = None if groups is None else groups[used]
            present, index = np.unique(index[used], return_inverse=True)
            classes = classes[present]
        if len(classes) < 2:
            raise InputError(
                f"training needs two classes or more, but the rows hold {len(classes)} class"
                + (f", {classes[0].item()!r}" if len(classes) else "es with a weight above zero")
            )

        examples = replace(Examples.checked(rows, index, weights, names), groups=groups)
        trained = train(examples, self._options(examples))
        self.model_ = replace(
            trained.model, classes=classes, feature_names=names, record=trained.record
        )
        self.classes_ = classes
        self.confidence_ = trained.confidence
        return self

    def predict(self, X: Any) -> NDArray[Any]:
        """The integer model's label for each row, as every target gives it."""
        rows = self._fitted_rows(X)
        return self.model_.predict(rows)

    def predict_proba(self, X: Any) -> NDArray[np.float64]:
        """Each class's probability. The predicted class always has the highest."""
        rows = self._fitted_rows(X)
        return probabilities(self.model_, self.model_.check_rows(rows), self.confidence_)

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "model_")

    def _fitted_rows(self, X: Any) -> NDArray[Any]:
        plain = type(X) is np.ndarray and X.ndim == 2 and X.size and X.dtype.kind in "iuf"
        if plain and hasattr(self, "model_") and X.shape[1] == self.n_features_in_:
            return as_rows(X)  # scikit-learn's checks would take longer than the prediction
        check_is_fitted(self)
        return self._check_rows(X, reset=False)

    def _check_rows(self, X: Any, *, reset: bool) -> NDArray[Any]:
        """scikit-learn's checks, but a bad cell is named by its row and column."""
        try:
            return np.asarray(validate_data(self, X, reset=reset))
        except ValueError as error:
            if any(word in str(error) for word in ("NaN", "infinity", "string")):
                as_rows(X)
            raise InputError(str(error)) from None

    def _check_settings(self) -> None:
        if self.budget is not None:
            if not isinstance(self.budget, Integral) or isinstance(self.budget, bool):
                raise InputError(f"the budget must be a whole number of bytes, not {self.budget!r}")
            check_limit(self.budget, MAX_MODEL_BYTES, "bytes of budget")
        for name, allowed in {
            "rule": ("auto", *RULES),
            "refine": (True, False),
            "noise_filter": ("auto", True, False),
        }.items():
            if (value := getattr(self, name)) not in allowed:
                raise InputError(f"{name} must be one of {allowed}, not {value!r}")
        check_device(str(self.device))

    def _class_weights(self, classes: Any, index: Any, weights: Any) -> NDArray[np.float64]:
        if isinstance(self.class_weight, str) and self.class_weight == "balanced":
            totals = np.bincount(index, weights)
            return np.divide(1, totals, out=np.zeros_like(totals), where=totals > 0)
        try:
            found = compute_class_weight(self.class_weight, classes=classes, y=classes)
        except ValueError as error:
            raise InputError(f"class_weight can't be used: {error}") from None
        return _check_weights(found, len(classes), "class_weight")

    def _options(self, examples: Examples) -> Options:
        seed = self.random_state
        if not isinstance(seed, Integral) or int(seed) < 0:
            seed = check_random_state(seed).randint(2**31)
        rules: tuple[Rule, ...] = ("nearest", "hyperplane", "chip")
        sample = examples.take(examples.sample(4096, np.random.default_rng(0)))
        return Options(
            budget=None if self.budget is None else int(self.budget),
            rules=tuple(rule for rule in rules if self.rule in ("auto", rule)),
            noise_filters=tuple(f for f in (False, True) if self.noise_filter in ("auto", f)),
            refine=bool(self.refine),
            device=str(self.device),
            seed=int(seed),
            features=examples.features,
            classes=examples.classes,
            ranges_alike=alike(*robust_range(sample.X, sample.y)),
            teachable=worth_teaching(len(examples), examples.features),
        )


def _check_labels(y: Any, rows: int) -> tuple[NDArray[Any], NDArray[np.intp]]:
    if y is None:
        raise InputError("training requires y to be passed, but the target y is None")
    if np.asarray(y).shape == (rows, 1):
        y = column_or_1d(y, warn=True)
    classes, index = encode_labels(y, rows)
    if classes.dtype.kind == "f" and (classes % 1).any():
        raise InputError(
            f"Unknown label type: continuous values such as {classes[classes % 1 != 0][0]} are no "
            "classes; pass them as text if they are"
        )
    check_limit(len(classes), MAX_CLASSES, "classes")
    return classes, index


def _check_weights(given: Any, count: int, what: str) -> NDArray[np.float64]:
    if given is None:
        return np.ones(count)
    weights = np.asarray(given, np.float64)
    if weights.shape not in ((), (count,)):
        raise InputError(f"{what} must hold {count} numbers, not the shape {weights.shape}")
    if not (np.isfinite(weights) & (weights >= 0)).all() or not weights.any():
        raise InputError(f"{what} must be finite, not negative, and not all zero")
    return np.broadcast_to(weights / weights.max(), count)


def _check_groups(groups: Any, rows: int) -> NDArray[np.intp]:
    try:
        return encode_labels(groups, rows)[1]
    except InputError as error:
        raise InputError(f"groups can't be used: {error}".replace("y must", "they must")) from None
