import json
from itertools import combinations
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import scipy.sparse
from commands import refused, run
from samples import X, write


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def edges(content, *options):
    run("graph", write(Path("in.csv"), content), "-o", "edges.csv", *options)
    header, *lines = Path("edges.csv").read_text().splitlines()
    assert header == "i,j"
    return [tuple(map(int, line.split(","))) for line in lines]


def test_every_format_holds_the_graph():
    pairs = combinations(range(len(X)), 2)
    joined = [[i, j] for i, j in pairs if (((X[i] - X) * (X[j] - X)).sum(axis=1) >= 0).all()]
    for name in ("e.csv", "e.csv.gz", "e.npy", "e.NPZ"):
        figures = json.loads(run("graph", write(Path("log.csv")), "-o", name, "--json").stdout)
        assert (figures["rows"], figures["edges"]) == (60, len(joined))
    assert pd.read_csv("e.csv").to_numpy().tolist() == joined
    assert pd.read_csv("e.csv.gz").to_numpy().tolist() == joined
    assert np.load("e.npy").tolist() == joined
    assert ".csv" in refused("graph", "log.csv", "-o", "e.parquet")
    adjacency = scipy.sparse.load_npz("e.NPZ").toarray()
    assert np.argwhere(np.triu(adjacency)).tolist() == joined and (adjacency == adjacency.T).all()


def test_ties():
    square = "0,0\n1,0\n0,1\n1,1\n"
    assert len(edges(square)) == 6
    assert edges(square, "--ties", "drop") == [(0, 1), (0, 2), (1, 3), (2, 3)]


def test_last_digit_decides():
    assert (0, 1) in edges("x,y\n-1,0\n1,0\n0,1.0000000000000002\n", "--ties", "drop")
    assert (0, 1) not in edges("x,y\n-1,0\n1,0\n0,0.99999999999999989\n")


def test_label_is_no_coordinate():
    assert edges("x,kind\n0,0\n5,0\n1,9\n", "--label", "kind") == [(0, 2), (1, 2)]


def test_skipped_row_keeps_its_number():
    table = "x,y\n0,0\n1,\n2,0\n5,0\n"
    assert "line 3" in refused("graph", write(Path("in.csv"), table), "-o", "edges.csv")
    assert edges(table, "--drop-incomplete") == [(0, 2), (2, 3)]


def test_one_row_has_no_edge():
    assert edges("x,y\n1,2\n") == []
