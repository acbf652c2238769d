"""The examples in the manual run as they are written."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from commands import run
from sklearn.datasets import load_wine
from sklearn.model_selection import train_test_split

ROOT = Path(__file__).parent.parent
README = ROOT / "README.md"
PAGES = [README, *sorted((ROOT / "docs").glob("*.md"))]
FENCE = re.compile(r"^```(\w*)\n(.*?)^```$", re.MULTILINE | re.DOTALL)


def examples(page):
    """A page's runnable blocks. The README's shell blocks install and test the project itself."""
    languages = ("python",) if page == README else ("python", "sh")
    return [block for block in FENCE.findall(page.read_text("utf-8")) if block[0] in languages]


@pytest.fixture(scope="session")
def wine(tmp_path_factory):
    folder = tmp_path_factory.mktemp("wine")
    table = load_wine(as_frame=True).frame.rename(columns={"target": "label"})
    train, test = train_test_split(table, stratify=table["label"], random_state=0)
    train.to_csv(folder / "train.csv", index=False)
    test.to_csv(folder / "test.csv", index=False)
    run("train", folder / "train.csv", "--label", "label", "-o", folder / "model.edgegg")
    return folder


@pytest.mark.parametrize("page", list(filter(examples, PAGES)), ids=lambda page: page.name)
def test_examples_run(page, wine, tmp_path):
    script = ["import subprocess as _subprocess"]
    for language, code in examples(page):
        shell = ["bash", "-euo", "pipefail", "-c", code]
        script.append(code if language == "python" else f"_subprocess.run({shell!r}, check=True)")
    (tmp_path / "examples.py").write_text("\n".join(script), "utf-8")
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    done = subprocess.run(
        [sys.executable, tmp_path / "examples.py"],
        cwd=shutil.copytree(wine, tmp_path / "work"),
        env=os.environ | {"PATH": path, "MPLBACKEND": "agg"},
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stdout + done.stderr


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    prose = FENCE.sub("", page.read_text("utf-8"))
    targets = re.findall(r"\]\((?!\w+:)([^)#\s]+)", prose)
    assert [target for target in targets if not (page.parent / target).exists()] == []
