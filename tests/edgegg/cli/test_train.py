import json
from pathlib import Path

import click
import pandas as pd
import pytest
from commands import refused, run
from samples import BODY, HEADER, LABELS, NAMES, TABLE, X, joined, with_cell, with_column, write

import edgegg
from edgegg.boards import find_board
from edgegg.cli.train import parse_budget

pytestmark = pytest.mark.usefixtures("workspace")


def train(*options, table=TABLE):
    write(Path("in.csv"), table)
    result = run("train", "in.csv", "--label", "label", "-o", "new.edgegg", *options)
    return edgegg.load("new.edgegg"), result


@pytest.fixture
def fits(monkeypatch):
    """The parameters and groups of each fit that the command asks for."""
    calls, model = [], edgegg.load("model.edgegg")

    def fit(classifier, X, y, groups):
        calls.append(classifier.get_params() | {"groups": groups})
        classifier.model_ = model
        return classifier

    monkeypatch.setattr(edgegg.GabrielClassifier, "fit", fit)
    return calls


def test_prints_the_choice_the_bytes_and_the_held_out_scores():
    model, result = train("--rule", "hyperplane", "--budget", "200")
    assert model.rule == "hyperplane" and model.nbytes <= 200
    printed = " ".join(result.stdout.split())
    holdout = model.record["holdout"]
    for text in ("rule hyperplane", f"{model.nbytes} bytes", "chose nothing", "refitted", "recall"):
        assert text in printed
    assert f"Accuracy {holdout['accuracy']:.1%}" in printed
    assert result.stderr == ""


def test_untidy_file_gives_the_same_model_file():
    clock = [f"10:00:{second:02}" for second in range(60)]
    untidy = joined(with_column("time", clock), ";", ";\r\n").replace(".", ",")
    _, result = train("--json", table="\ufeffKitchen\r\n" + untidy)
    assert Path("new.edgegg").read_bytes() == Path("model.edgegg").read_bytes()
    assert "left out column 'time'" in result.stderr
    assert json.loads(result.stdout)["feature_names"] == list(NAMES)


@pytest.mark.parametrize("classes", [[-1, 9, 10], [1.0, 2.0, 10.0], [False, True]])
def test_gives_the_model_that_python_does(classes):
    y = [dict(zip(("on", "off", "café"), classes * 2, strict=False))[label] for label in LABELS]
    model, _ = train(table=[HEADER, *([*row[:3], str(c)] for row, c in zip(BODY, y, strict=True))])
    fitted = edgegg.GabrielClassifier().fit(pd.DataFrame(X, columns=NAMES), y).model_
    assert (model.classes.tolist(), model.checksum) == (classes, fitted.checksum)


@pytest.mark.parametrize(
    ("options", "parameters"),
    [
        ("", {"budget": 16384, "rule": "auto", "refine": True, "random_state": 0}),
        ("--budget none --no-refine --rule chip", {"budget": None, "refine": False}),
        ("--seed 7 --device cpu", {"random_state": 7, "device": "cpu"}),
        ("--no-noise-filter", {"noise_filter": False}),
        ("--class-weight balanced", {"class_weight": "balanced"}),
        ("--class-weight on=3 --class-weight off=.5", {"class_weight": {"on": 3, "off": 0.5}}),
        ("--board uno", {"budget": find_board("uno").budget}),
        ("--board uno --budget 1kB", {"budget": 1024}),
        ("--board uno --budget 1MB", {"budget": find_board("uno").budget}),
    ],
)
def test_options_reach_the_classifier(options, parameters, fits):
    train(*options.split())
    assert {name: fits[0][name] for name in parameters} == parameters


def test_groups_reach_the_classifier(fits):
    train("--group", "person", table=with_column("person", ["ann", "bo"] * 30))
    assert fits[0]["groups"].tolist() == [0, 1] * 30


@pytest.mark.parametrize(
    ("text", "size"),
    [
        ("8kB", 8192),
        ("8 KiB", 8192),
        ("1.5k", 1536),
        ("2000", 2000),
        ("1MB", 2**20),
        ("None", None),
    ],
)
def test_budget(text, size):
    assert parse_budget(None, None, text) == size


@pytest.mark.parametrize("text", ["", "-8kB", "1,5kB", "1.5", "8kbit", "lots"])
def test_budget_that_is_no_size(text):
    with pytest.raises(click.BadParameter):
        parse_budget(None, None, text)


@pytest.mark.parametrize(
    ("table", "options", "message"),
    [
        (with_cell(7, 1, "NaN"), "", "in.csv, line 7, column 'humidity'"),
        ([HEADER, *(row for row in BODY if row[3] == "on")], "", "only one class"),
        ([HEADER], "", "no rows"),
        (with_cell(1, 3, "state"), "", "no column 'label'"),
        (TABLE, "--budget 5", "least"),
        (TABLE, "--board uno --budget 0", "budget"),
        (TABLE, "--class-weight on=high", "'on=high'"),
        (TABLE, "--board abacus", "uno"),
        (TABLE, "--device cuda:99", "cuda:99"),
        (TABLE, "--class-weight of=2", "'of=2'"),
    ],
)
def test_bad_input_leaves_the_earlier_model(table, options, message):
    earlier = Path("model.edgegg").read_bytes()
    write(Path("in.csv"), table)
    line = refused("train", "in.csv", "--label", "label", "-o", "model.edgegg", *options.split())
    assert message in line and Path("model.edgegg").read_bytes() == earlier
