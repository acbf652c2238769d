"""The interpreters that the project is set up with, and the older one of GPU servers."""

import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
PYTHON_VERSION = (ROOT / ".python-version").read_text().strip()

PRINT_TRAINING_MODULES = """
import sys
import edgegg, edgegg.graph.bootstrap, edgegg.graph.torch_kernels, edgegg.graph.triton_kernels
import edgegg.train.gpu
edgegg.GabrielClassifier(64).fit([[0], [1], [8], [9]], [0, 0, 1, 1]).predict([[2]])
print(*(m.__file__ for name, m in sys.modules.items() if name.startswith("edgegg")), sep="\\n")
"""


def test_the_package_requires_the_version_that_make_uses():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    assert project["requires-python"] == f">={PYTHON_VERSION}"


@pytest.mark.parametrize("python", ["no-such-python", ROOT / ".venv-onnx115/bin/python"])
def test_make_says_in_one_line_how_to_get_python(python, tmp_path):
    for name in "Makefile", "pyproject.toml", ".python-version":
        shutil.copy(ROOT / name, tmp_path)
    command = ["make", "--silent", "demo", f"PYTHON={python}"]
    result = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    (message,) = (line for line in result.stderr.splitlines() if not line.startswith("make"))
    assert result.returncode and f"install {PYTHON_VERSION}" in message
    assert not (tmp_path / ".venv").exists()


def test_graph_and_train_use_nothing_newer_than_python_3_12():
    command = [sys.executable, "-c", PRINT_TRAINING_MODULES]
    files = subprocess.check_output(command, text=True).splitlines()
    assert len(files) > 40
    # Newer syntax, and annotations that only Python 3.14 defers.
    check = ["check", "--isolated", "--no-cache", "--target-version=py312", "--select=F821,TC004"]
    subprocess.run([sys.executable, "-m", "ruff", *check, *files], check=True)
