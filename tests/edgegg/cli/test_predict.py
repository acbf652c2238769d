import csv
import subprocess
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from commands import refused, run, spawn
from models import random_model, random_rows
from samples import BODY, LABELS, NAMES, TABLE, X, joined, with_cell, write

import edgegg
from edgegg.cli import predict

pytestmark = pytest.mark.usefixtures("workspace")


def expected():
    return edgegg.load("model.edgegg").predict(X).tolist()


def test_prints_labels_and_nothing_else():
    result = run("predict", "model.edgegg", "log.csv")
    assert (result.stdout.splitlines(), result.stderr) == (expected(), "")
    assert np.mean(np.array(expected()) == LABELS) > 0.95


def test_long_file_gets_the_same_answers_from_the_kernel(monkeypatch):
    monkeypatch.setattr(predict, "_WORTH_NUMBA", 1000)
    assert run("predict", "model.edgegg", *["log.csv"] * 3).stdout.splitlines() == expected() * 3


def test_second_run_compiles_nothing():
    before = "import os; os.environ['NUMBA_DEBUG_CACHE'] = '1'\n"
    before += "import edgegg.cli.predict; edgegg.cli.predict._WORTH_NUMBA = 0"
    for _ in range(2):
        log = spawn("predict", "model.edgegg", "log.csv", before=before).communicate()[0]
    assert "data loaded" in log and "data saved" not in log


def test_redirected_input_is_not_overwritten():
    with Path("log.csv").open() as file:
        process = spawn("predict", "model.edgegg", "-", "-o", "log.csv", stdin=file)
    assert "is an input" in process.communicate()[1]


def test_several_files_and_standard_input():
    process = spawn("predict", "model.edgegg", "log.csv", "-", stdin=subprocess.PIPE)
    printed = process.communicate(joined([row[::-1] for row in TABLE]))[0]
    assert printed.splitlines() == expected() * 2


def test_incomplete_rows_leave_empty_lines():
    write(Path("gaps.csv"), with_cell(2, 0, "", with_cell(61, 2, "?", with_cell(9, 3, ""))))
    assert "line 2, column 'temp'" in refused("predict", "model.edgegg", "gaps.csv")
    result = run("predict", "model.edgegg", "gaps.csv", "--drop-incomplete")
    assert result.stdout.splitlines() == ["", *expected()[1:-1], ""]
    assert "2 incomplete rows" in result.stderr


@pytest.mark.parametrize(
    ("name", "gaps"), [("gaps.csv", [0, 1, 30, 59]), ("gaps.csv", [59]), ("gaps.xlsx", [0, 30, 31])]
)
def test_rows_with_no_value_at_all_stay_aligned(name, gaps):
    frame = pd.DataFrame(X, columns=NAMES).drop(gaps).reindex(range(60))
    (frame.to_csv if name.endswith("csv") else frame.to_excel)(name, index=False)
    printed = run("predict", "model.edgegg", name, "--drop-incomplete").stdout.splitlines()
    assert printed == ["" if row in gaps else label for row, label in enumerate(expected())]


def test_output_is_what_its_name_says():
    run("predict", "model.edgegg", "log.csv", "-o", "out.csv.gz")
    assert pd.read_csv("out.csv.gz")["label"].tolist() == expected()
    assert run("predict", "model.edgegg", "log.csv", "-o", "-").stdout.splitlines() == expected()
    assert ".csv" in refused("predict", "model.edgegg", "log.csv", "-o", "out.xlsx")


def test_late_fault_leaves_the_earlier_output():
    write(Path("late.csv"), [*TABLE, *BODY * 3000, ["1", "2", "x", "on"]])
    write(Path("out.csv"), "earlier")
    assert "line 180062" in refused("predict", "model.edgegg", "late.csv", "-o", "out.csv")
    assert Path("out.csv").read_text() == "earlier"


def test_labels_stay_text():
    cells = {label: label for label in ("-1", "+1", "-2.5e3", "a,b", 'a"b', "a;=1", "a\nb")}
    cells |= {label: f"'{label}" for label in ("=1+1", "+A1", "-1+2", "@SUM(1)", "\t=1", " =1")}
    model = random_model("nearest", labels=list(cells), vertices=len(cells))
    model.save("odd.edgegg")
    rows = random_rows(model, 2000)
    np.savez("rows.npz", X=rows)
    labels = model.predict(rows).tolist()
    assert set(labels) == set(cells)

    assert run("predict", "odd.edgegg", "rows.npz", "-o", "out.csv").stdout == ""
    for separator in ",;":
        with Path("out.csv").open(newline="") as file:
            found = list(csv.reader(file, delimiter=separator))
        assert found == [["label"], *([cells[label]] for label in labels)]
    printed = run("predict", "odd.edgegg", "rows.npz").stdout.splitlines()
    assert printed == [label.replace("\n", "\\n") for label in labels]


def test_closed_pipe_ends_quietly():
    write(Path("long.csv"), [*TABLE, *BODY * 3000])
    process = spawn("predict", "model.edgegg", "long.csv")
    assert process.stdout.readline().strip() == expected()[0]
    process.stdout.close()
    assert process.stderr.read() == ""
    process.wait()
