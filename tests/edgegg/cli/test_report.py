import json
from dataclasses import replace
from html.parser import HTMLParser
from pathlib import Path

import numpy as np
import pytest
from commands import refused, run
from models import random_model, random_rows
from samples import BODY, HEADER, LABELS, X, with_cell, write
from sklearn.metrics import balanced_accuracy_score, confusion_matrix

import edgegg
from edgegg.model import RULES

pytestmark = pytest.mark.usefixtures("workspace")


class Page(HTMLParser):
    def __init__(self, *arguments):
        super().__init__()
        self.figures = json.loads(run("report", *arguments, "-o", "r.html", "--json").stdout)
        self.tags, self.links, self.texts = [], [], []
        self.feed(Path("r.html").read_text(encoding="utf-8"))

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)
        self.links += [value for name, value in attributes if name in ("src", "href")]

    def handle_data(self, text):
        self.texts.append(text.strip())


def test_page_is_whole_and_self_contained():
    page = Page("model.edgegg")
    headings = ["Confusion matrix", "Recall", "Clipping", "Accuracy against bytes", "Boards"]
    assert {*headings, "Vertices and support edges", "uno", "café", "humidity"} <= set(page.texts)
    assert len(page.links) == 2 and all(link.startswith("data:") for link in page.links)
    assert "script" not in page.tags


@pytest.mark.filterwarnings("ignore:y_pred contains")
def test_scores_are_those_of_the_given_rows():
    labels = ["unheard of", "on", "on", "off", *LABELS[4:]]
    rows = X.copy()
    rows[:15, 1] = 1e6
    write(
        Path("test.csv"), [HEADER, *([*map(str, x), y] for x, y in zip(rows, labels, strict=True))]
    )
    page, predicted = Page("model.edgegg", "test.csv"), edgegg.load("model.edgegg").predict(rows)
    scores = page.figures["trial"]
    matrix = confusion_matrix(labels, predicted, labels=["café", "off", "on", "unheard of"])
    assert scores["confusion"] == [[*cell, matrix[*cell]] for cell in np.argwhere(matrix).tolist()]
    assert scores["balanced_accuracy"] == pytest.approx(balanced_accuracy_score(labels, predicted))
    assert f"{np.mean(predicted == labels):.1%}" in page.texts
    assert page.figures["clip_rates"][1] == 0.25 and "25.0%" in page.texts


def test_rows_without_labels_give_clip_rates_only():
    write(Path("new.csv"), [row[:3] for row in with_cell(2, 0, "1e9")])
    figures = Page("model.edgegg", "new.csv").figures
    assert "trial" not in figures and figures["clip_rates"][0] >= 1 / 60


def test_labels_of_another_kind_are_refused():
    write(Path("other.csv"), [HEADER, *([*row[:3], "7"] for row in BODY)])
    assert "'7'" in refused("report", "model.edgegg", "other.csv", "-o", "r.html")


def test_users_text_stays_text():
    odd = ["<script>alert(1)</script>", '"><img src=x>', "$\\nonsense{$"]
    replace(edgegg.load("model.edgegg"), classes=odd, feature_names=odd).save("<b>.edgegg")
    page = Page("<b>.edgegg")
    assert not {"script", "b"} & set(page.tags) and len(page.links) == 2
    assert set(odd) <= set(page.texts)


@pytest.mark.parametrize("rule", RULES)
@pytest.mark.parametrize(
    "shape", [{"features": 1}, {"projected_to": 2}, {"classes": 50, "vertices": 60}], ids=str
)
def test_model_with_no_record(rule, shape):
    model = random_model(rule, **shape)
    model.save("bare.edgegg")
    rows = random_rows(model)
    np.savez("rows.npz", X=rows, y=model.predict(rows))
    assert Page("bare.edgegg", "rows.npz").figures["trial"]["accuracy"] == 1
    assert f"rule {rule}" in run("info", "bare.edgegg").stdout
