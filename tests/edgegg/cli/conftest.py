import shutil

import pytest
from commands import run
from samples import write


@pytest.fixture(scope="session")
def trained(tmp_path_factory):
    folder = tmp_path_factory.mktemp("trained")
    run("train", write(folder / "log.csv"), "--label", "label", "-o", folder / "model.edgegg")
    return folder


@pytest.fixture
def workspace(trained, tmp_path, monkeypatch):
    """The current folder, holding log.csv and the model.edgegg trained on it."""
    monkeypatch.chdir(shutil.copytree(trained, tmp_path, dirs_exist_ok=True))
    return tmp_path
