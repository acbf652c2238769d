"""Which columns become features, labels and groups."""

import numpy as np
import pytest
from models import random_model
from samples import BODY, HEADER, LABELS, NAMES, TABLE, X, with_cell, with_column

from edgegg.errors import InputError
from edgegg.tables import TableOptions, read_points, read_trial

rng = np.random.default_rng(1)
N = np.arange(60)
FLOATS = X.astype(np.float32)
UNNAMED = ("x0", "x1", "x2")


def labelled(cells):
    return [HEADER, *([*row[:3], str(cells[n % len(cells)])] for n, row in enumerate(BODY))]


@pytest.mark.parametrize(
    ("name", "cells"),
    [
        ("when", [f"2024-05-03T10:00:{n:02}Z" for n in N]),
        ("when", [f"{n % 28 + 1}.05.2024" for n in N]),
        ("when", [f"{n % 28 + 1} May 2024" for n in N]),
        ("when", [f"10:{n:02}:00.250" for n in N]),
        ("when", 1_714_730_400 + rng.permutation(6000)[:60]),
        ("when", 1_714_730_400_000 + 20 * N),
        ("when", 45415 + N / 1440),
        ("when", np.cumsum(rng.integers(1, 500, 60))),
        ("when", 0.02 * N + rng.uniform(0, 0.001, 60)),
        ("k", N + 1),
        ("k", 60 - N),
        ("k", rng.permutation(60)),
        ("Time (s)", rng.uniform(0, 99, 60)),
        ("elapsedMs", N % 20 * 10),
        ("t", N % 20 / 10),
        ("time since start", N % 20 / 10),
        ("ID", rng.permutation(900)[:60]),
        ("Unnamed: 0", rng.integers(0, 20, 60)),
        ("when", 20240530 + N % 2),
        ("when", 20240503100000 + rng.permutation(59)[N % 59]),
        ("seconds", N // 4),
        ("Zeit [s]", N % 20 / 10),
        ("cnt", N % 16),
    ],
)
def test_clocks_are_left_out_and_said(name, cells, train, notes):
    rows = train(with_column(name, cells))
    assert rows.feature_names == NAMES
    np.testing.assert_array_equal(rows.X, X)
    assert f"left out column {name!r}" in notes[0]


@pytest.mark.parametrize(
    ("name", "cells"),
    [
        ("t", rng.normal(20, 1, 60)),
        ("rise time", rng.uniform(0, 1, 60)),
        ("count", rng.integers(0, 9, 60)),
        ("column", N % 6),
        ("level", N % 6 / 10),
        ("constant", [5] * 60),
        ("carrier (Hz)", rng.integers(1.2e9, 1.6e9, 60)),
        ("raw", rng.integers(20_240_000, 20_250_000, 60)),
        ("hour", rng.integers(0, 24, 60)),
        ("T", 20 + np.cumsum(rng.choice([0, 0, 0.1], 60)).round(1) % 0.5),
        ("sorted by", np.sort(rng.normal(0, 1, 60))),
    ],
)
def test_measurements_stay(name, cells, train, notes):
    assert train(with_column(name, cells)).feature_names == (name, *NAMES)
    assert len(notes) == (name == "sorted by")


def test_date_in_several_columns_is_left_out(train, notes):
    table = with_column("Year", [2024] * 60, with_column("Month", [5] * 60))
    assert train(with_column("Day", 1 + N // 20, table)).feature_names == NAMES
    assert "'Day' (part of a timestamp)" in notes[0]


def test_each_file_may_count_from_one(train):
    assert train(*[with_column("k", N)] * 3).feature_names == NAMES


def test_graph_keeps_a_line_but_not_a_named_clock(paths):
    table = with_column("time", N, with_column("x", N))
    assert read_points(paths(table), TableOptions(), print).feature_names == ("x", *NAMES)


@pytest.mark.parametrize(
    ("choice", "names"),
    [
        ({"features": ["Temp, time"]}, ("temp", "time")),
        ({"features": ["*"], "ignore": ["3", "l*"]}, ("time", "temp")),
        ({"ignore": ["HUMIDITY"]}, ("temp", "light level")),
    ],
)
def test_user_chooses_the_features(choice, names, train):
    assert train(with_column("time", N), **choice).feature_names == names


@pytest.mark.parametrize("option", ["features", "ignore"])
def test_misspelt_column_is_an_error(option, train):
    with pytest.raises(InputError, match=rf"no column 'tmep' for --{option}"):
        train(TABLE, **{option: ["tmep"]})


def test_groups(train):
    rows = train(with_column("person", ["ann", "bo", "ann"] * 20), group="Person")
    assert (rows.feature_names, rows.groups.tolist()) == (NAMES, [0, 1, 0] * 20)


@pytest.mark.parametrize(
    ("cells", "kind"),
    [
        ([10, -2, 9], "i"),
        (["01", "1"], "U"),
        (["-1", "+1"], "U"),
        ([1.0, 2.0], "f"),
        (["1.0", "2.50"], "U"),
        (["1.0", "1"], "U"),
        (["NA", "None", "nan", "null"], "U"),
        ([True, False], "b"),
        (["TRUE", "FALSE"], "U"),
        (["1" * 30, "2"], "U"),
    ],
)
def test_labels_stay_as_typed(cells, kind, train):
    y = train(labelled(cells)).y
    assert (y.dtype.kind, y[: len(cells)].tolist()) == (kind, cells)


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        (["on", "off", "On"], "'on', 'On', which differ only in case or spaces"),
        (["sit down", "sit  down"], "differ only in case or spaces"),
        (X[:, 0], "looks like a measurement"),
        ([f"23.{tenths}" for tenths in range(9)], "looks like a measurement"),
        (X[:, 2].astype(int), "looks like a measurement"),
    ],
)
def test_doubtful_labels_need_trust(cells, message, train):
    with pytest.raises(InputError, match=message):
        train(labelled(cells))
    assert len(set(train(labelled(cells), trust_labels=True).y)) == len(set(cells))


def test_one_class(train):
    with pytest.raises(InputError, match=r"only one class, 'on'"):
        train(labelled(["on"]))


def test_padded_label_is_merged_and_said(train, notes):
    assert set(train(with_cell(9, 3, "on ")).y) == set(LABELS)
    assert "'on', 'on ' differ only in the spaces" in notes[0]


def test_label_cut_short_is_said(train, notes):
    train(with_cell(61, 3, "of"))
    assert notes == ["classes with a single row: 'of'"]


def test_files_are_matched_by_name(train, notes):
    second = with_column("extra", N, [[name.upper() for name in HEADER], *BODY])
    rows = train(TABLE, [row[::-1] for row in second])
    np.testing.assert_array_equal(rows.X, np.r_[X, X])
    assert rows.y.tolist() == LABELS * 2 and "left out 'extra'" in notes[0]
    with pytest.raises(InputError, match=r"b.csv lacks 'temp'"):
        train(TABLE, [row[1:] for row in TABLE])


def test_model_finds_its_columns_by_name(predict):
    table = with_column("room", ["hall"] * 60, [["TEMP", "Humidity ", "Light  Level", "x"], *BODY])
    np.testing.assert_array_equal(predict([row[::-1] for row in table]), FLOATS)


def test_missing_columns_are_named(predict):
    with pytest.raises(InputError, match=r"lacks the model's 2 columns 'temp', 'humidity'"):
        predict([row[2:] for row in TABLE])


def test_names_that_differ_in_case_are_two_columns(predict):
    table = [["t", "T", "p", "label"], *BODY]
    np.testing.assert_array_equal(predict(table, names=("T", "t", "P")), FLOATS[:, [1, 0, 2]])
    with pytest.raises(InputError, match=r"lacks the model's 1 column 't'"):
        predict([row[1:] for row in table], names=("T", "t", "P"))


@pytest.mark.parametrize(
    "table",
    [
        BODY,
        [row[:3] for row in BODY],
        [[row[3], *row[:3]] for row in BODY],
        [[f"10:00:{n:02}", *row] for n, row in enumerate(BODY)],
        [[str(n), *row] for n, row in enumerate(BODY)],
    ],
)
def test_model_takes_columns_in_order_without_a_header(table, predict):
    np.testing.assert_array_equal(predict(table), FLOATS)


def test_wrong_count_without_a_header(predict):
    with pytest.raises(InputError, match=r"has 2 columns, but the model takes 3"):
        predict([row[:2] for row in BODY])
    four = [["9", *row[:3]] for row in BODY]
    with pytest.raises(InputError, match=r"has 4 columns, but the model takes 3.*--ignore"):
        predict(four)
    np.testing.assert_array_equal(predict(four, ignore=["1"]), FLOATS)


def test_labels_in_the_place_of_a_missing_column_are_said(predict, notes):
    predict([row[1:] for row in labelled([0, 1])[1:]], labels=[0, 1])
    assert "looks like labels, but is read as the feature 'light level'" in notes[-1]


def test_label_that_could_be_either_column_is_not_guessed(predict):
    table = [[str(n % 2), row[0], row[1], str(n // 2 % 2)] for n, row in enumerate(BODY)]
    with pytest.raises(InputError, match=r"--ignore"):
        predict(table, labels=[0, 1])


def test_model_without_names_takes_a_headed_file_in_order(predict, notes):
    np.testing.assert_array_equal(
        predict([["x1", "x2", "x3", "label"], *BODY], names=UNNAMED), FLOATS
    )
    assert "taken in order" in notes[0]
    with pytest.raises(InputError, match=r"has 2 columns"):
        predict([row[1:] for row in labelled([0, 1])], names=UNNAMED)
    with pytest.raises(InputError, match=r"lacks"):
        predict(TABLE, names=UNNAMED, record={"label": "label"})


def test_model_clips_what_float32_cannot_hold(predict):
    assert predict(with_cell(2, 0, "-inf", with_cell(2, 1, "1e60")))[0, :2].tolist() == [
        -np.inf,
        np.inf,
    ]


@pytest.mark.parametrize("table", [TABLE, with_cell(1, 3, "state"), BODY])
def test_trial_finds_the_labels(table, paths):
    model = random_model("nearest", features=3, feature_names=NAMES, labels=sorted(set(LABELS)))
    trial = read_trial(paths(table), model, None, TableOptions(), print)
    assert [trial.labels[index] for index in trial.label_index] == LABELS
