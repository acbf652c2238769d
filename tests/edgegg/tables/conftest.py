import pytest
from models import random_model
from samples import NAMES, write

from edgegg.tables import TableOptions, formats, read_labelled, read_rows, typed


@pytest.fixture
def small_typed_blocks(monkeypatch):
    """Read even a small Parquet or NumPy file in several blocks, with read-ahead."""
    monkeypatch.setattr(typed, "_BLOCK_CELLS", 100)
    monkeypatch.setattr(formats, "_LARGE", 0)


@pytest.fixture
def notes():
    return []


@pytest.fixture
def paths(tmp_path):
    """Each content as a file: a.csv, b.csv and so on. A path stays as it is."""

    def paths(*contents):
        return [
            content if hasattr(content, "exists") else write(tmp_path / f"{name}.csv", content)
            for name, content in zip("abc", contents, strict=False)
        ]

    return paths


@pytest.fixture
def train(paths, notes):
    """Read as `edgegg train` does."""

    def train(*contents, label="label", features=(), group=None, trust_labels=False, **options):
        return read_labelled(
            paths(*contents),
            label,
            TableOptions(**options),
            notes.append,
            features=features,
            group=group,
            trust_labels=trust_labels,
        )

    return train


@pytest.fixture
def predict(paths, notes):
    """Read as `edgegg predict` and `verify` do."""

    def predict(*contents, names=NAMES, labels=("café", "off", "on"), record=None, **options):
        model = random_model(
            "nearest", features=len(names), feature_names=names, labels=labels, record=record or {}
        )
        return read_rows(paths(*contents), model, TableOptions(**options), notes.append)

    return predict
