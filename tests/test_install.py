"""An installed copy runs the demo and every export, away from the checkout."""

import json
import os
import shutil
import site
import subprocess
import sys
import venv
from pathlib import Path

import pytest

from edgegg.boards import list_boards
from edgegg.export import TARGETS

ROOT = Path(__file__).parent.parent
PACKAGES = ("edgegg", "hdl", "firmware")
PIP = (sys.executable, "-m", "pip", "--quiet")
OFFLINE = ("--no-deps", "--no-index", "--no-build-isolation")


def call(*command, cwd):
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    done = subprocess.run(command, cwd=cwd, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def repository(tmp_path_factory):
    """The sources as they are now, committed to a new repository under the project's ignores."""
    copy = tmp_path_factory.mktemp("repository")
    for package in PACKAGES:
        shutil.copytree(
            ROOT / package, copy / package, ignore=shutil.ignore_patterns("__pycache__")
        )
    for name in ("pyproject.toml", "README.md", "LICENSE", ".gitignore"):
        shutil.copy(ROOT / name, copy)
    identity = ("-c", "user.name=test", "-c", "user.email=test@example.org")
    call("git", "init", cwd=copy)
    call("git", "add", ".", cwd=copy)
    call("git", *identity, "commit", "--no-gpg-sign", "-m", "Copy", cwd=copy)
    return copy


@pytest.mark.parametrize("way", ["wheel", "git"])
def test_installed_copy_does_the_whole_job(way, repository, tmp_path):
    source = f"git+{repository.as_uri()}"
    if way == "wheel":
        call(*PIP, "wheel", *OFFLINE, shutil.copytree(repository, tmp_path / "src"), cwd=tmp_path)
        (source,) = tmp_path.glob("*.whl")
        shutil.rmtree(tmp_path / "src")

    # The new environment borrows this one's dependencies. A folder that a .pth file names has
    # its own .pth files left unread, so the editable install of the checkout stays out of it.
    venv.create(tmp_path / "env", symlinks=True)
    python, edgegg = tmp_path / "env/bin/python", tmp_path / "env/bin/edgegg"
    (packages,) = tmp_path.glob("env/lib/*/site-packages")
    (packages / "borrowed.pth").write_text("\n".join(site.getsitepackages()))
    call(python, *PIP[1:], "install", "--ignore-installed", *OFFLINE, source, cwd=tmp_path)

    installed = packages / "edgegg"
    home = call(python, "-c", "import edgegg.hdl; print(edgegg.hdl.__file__)", cwd=tmp_path)
    assert Path(home.strip()).is_relative_to(installed)
    files = map(Path, call("git", "ls-files", *PACKAGES, cwd=repository).splitlines())
    homes = {"edgegg": packages, "hdl": installed, "firmware": installed}
    assert [f for f in files if f.suffix != ".md" and not (homes[f.parts[0]] / f).exists()] == []

    demo = json.loads(call(edgegg, "demo", "--json", "-o", "out", cwd=tmp_path))
    statuses = {outcome["target"]: outcome["status"] for outcome in demo["targets"]}
    assert statuses == dict.fromkeys(TARGETS, "passed") and demo["accuracy"] > 0.9
    assert all(any((tmp_path / "out" / target).iterdir()) for target in TARGETS)
    report = ("report", "out/digits.edgegg", "out/digits-test.csv", "-o", "report.html", "--json")
    figures = json.loads(call(edgegg, *report, cwd=tmp_path))
    assert figures["trial"]["accuracy"] == demo["accuracy"]
    assert len(figures["boards"]) == len(list_boards())
