"""What sensor tables do to a classifier, each with a known right answer."""

import numpy as np
import pytest
from sklearn.datasets import make_moons

from edgegg import GabrielClassifier
from edgegg.errors import InputError


def fit(X, y, budget=1024, class_weight=None, **extras):
    settings = {"rule": "nearest", "noise_filter": False, "class_weight": class_weight}
    return GabrielClassifier(budget, **settings).fit(X, y, **extras)


def moons():
    return make_moons(1500, noise=0.12, random_state=0)


def overlapping(rows=1000, share=0.5):
    rng = np.random.default_rng(0)
    y = (rng.random(rows) < share).astype(int)
    return rng.normal(size=(rows, 2)) + y[:, None] * [1.5, 0], y


@pytest.mark.parametrize(("reading", "rows"), [(1e6, 1), (-1e300, 3), (-9999, 60)])
def test_wild_readings_crush_nothing(reading, rows):
    X, y = moons()
    X[:rows, 0] = reading
    classifier = fit(X[:500], y[:500])
    assert classifier.score(X[500:], y[500:]) > 0.98
    assert classifier.model_.record["clip_rates"][0] == pytest.approx(rows / 500, abs=0.01)


def test_units_and_noise_columns_need_no_attention():
    X, y = moons()
    rng = np.random.default_rng(0)
    X = (np.c_[X, rng.normal(size=(1500, 30))] + 20) * 10 ** rng.uniform(-8, 8, 32)
    assert fit(X[:500], y[:500]).score(X[500:], y[500:]) > 0.97


def test_a_column_that_is_nearly_always_zero_still_counts():
    rng = np.random.default_rng(0)
    X = np.c_[rng.normal(size=900), np.arange(900) % 30 == 0]
    y = (X[:, 0] > 0) | (X[:, 1] > 0)
    assert fit(X, y).predict([[-0.6, 1], [-0.6, 0]]).tolist() == [True, False]


def test_counts_get_a_stage_that_integers_can_compute():
    X, y = moons()
    counts = np.rint(np.c_[X * [12000, 9], np.full(1500, 32767), X[::-1, 0] * 300 - 32000])
    classifier = fit(counts[:500], y[:500])
    assert classifier.model_.stage.counts is not None
    assert classifier.score(counts[500:], y[500:]) > 0.97


def test_a_rare_class_keeps_its_vertices():
    X, y = make_moons(3000, noise=0.15, random_state=0)
    fault = np.random.default_rng(0).normal([2.2, 1.4], 0.1, (106, 2))
    classifier = fit(np.r_[X, fault[:6]], np.r_[y, [2] * 6], budget=48)
    assert (classifier.predict(fault[6:]) == 2).mean() > 0.9


def test_weights_move_the_boundary_to_where_they_should():
    X, y = overlapping()
    line = np.c_[np.linspace(-2, 3, 501), np.zeros(501)]
    best = 0.75 - np.log(5) / 1.5
    for classifier in (fit(X, y, 24, {1: 5}), fit(X, y, 24, sample_weight=1 + 4 * y)):
        assert line[classifier.predict(line).argmax(), 0] == pytest.approx(best, abs=0.3)


def test_balanced_weights_even_out_recall():
    X, y = overlapping(rows=5000, share=0.15)
    found = fit(X, y, 24, "balanced").predict(X)
    assert (found[y == 1] == 1).mean() == pytest.approx((found[y == 0] == 0).mean(), abs=0.1)


def test_rows_of_no_weight_are_not_there():
    X, y = overlapping(200)
    weighted = fit(np.r_[X, X + 50], np.r_[y, 1 - y], sample_weight=np.arange(400) < 200)
    assert weighted.model_.checksum == fit(X, y).model_.checksum


def subjects():
    """Each subject's rows are near copies, and only the first column says anything of the class."""
    rng = np.random.default_rng(0)
    groups = np.repeat(np.arange(60), 12)
    y = groups % 2
    X = rng.normal(size=(60, 5))[groups] + rng.normal(0, 0.02, (720, 5))
    X[:, 0] += y
    return X, y, groups


def best_validation(classifier):
    return max(entry["accuracy"] for entry in classifier.model_.record["tried"])


def test_near_copies_in_a_log_promise_nothing():
    X, y, _ = subjects()
    assert best_validation(fit(X, y)) < 0.9


def test_groups_keep_a_shuffled_subject_on_one_side():
    X, y, groups = subjects()
    order = np.random.default_rng(0).permutation(720)
    X, y, names = X[order], y[order], np.char.add("s", groups[order].astype(str))
    assert best_validation(fit(X, y, groups=names)) < 0.9 < best_validation(fit(X, y))


def test_groups_that_leave_nothing_to_validate_are_refused():
    X, y = overlapping(40)
    with pytest.raises(InputError, match="no group can be left out"):
        fit(X, y, groups=y)


def test_of_sizes_that_score_alike_the_smallest_is_taken():
    X, y = overlapping(600)
    assert len(fit(X + 8 * y[:, None], y, 16384).model_.vertices) == 2
