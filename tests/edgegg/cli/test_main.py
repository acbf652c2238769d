"""What holds for every command."""

import json
from pathlib import Path

import pytest
from commands import refused, run, spawn

import edgegg
from edgegg.cli import COMMANDS

HEAVY = {"torch", "numba", "amaranth", "sklearn", "pandas", "matplotlib", "onnxruntime"}


def test_version():
    assert run("--version").stdout == f"edgegg {edgegg.__version__}\n"


@pytest.mark.parametrize("command", COMMANDS)
def test_help_has_examples(command):
    assert f"  {command} " in run("--help").stdout
    assert f"Examples:\n    edgegg {command}" in run(command, "--help").stdout


@pytest.mark.parametrize(
    "arguments", ["--help", "info model.edgegg", "predict model.edgegg log.csv"]
)
def test_quick_commands_import_nothing_heavy(arguments, workspace):
    listing = "import atexit, sys; atexit.register(lambda: print(*sys.modules, file=sys.stderr))"
    process = spawn(*arguments.split(), before=listing)
    modules = set(process.communicate()[1].split())
    assert process.returncode == 0 and "click" in modules
    assert not modules & HEAVY


@pytest.mark.parametrize(
    "command",
    [
        "train log.csv --label label -o {data}",
        "predict model.edgegg log.csv -o {data}",
        "predict model.edgegg log.csv -o model.edgegg",
        "report model.edgegg log.csv -o {data}",
        "report model.edgegg -o model.edgegg",
        "graph log.csv -o {data}",
    ],
)
@pytest.mark.parametrize("data", ["log.csv", "link.csv", "hard.csv", "new/../log.csv"])
def test_no_command_overwrites_its_input(command, data, workspace):
    Path("link.csv").symlink_to("log.csv")
    Path("hard.csv").hardlink_to("log.csv")
    before = {path: path.read_bytes() for path in workspace.iterdir()}
    assert "is an input" in refused(*command.format(data=data).split())
    assert before == {path: path.read_bytes() for path in workspace.iterdir()}


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("info absent.edgegg", "absent.edgegg: No such file"),
        ("predict model.edgegg absent.csv", "absent.csv: No such file"),
        ("predict model.edgegg .", "Is a directory"),
        ("predict log.csv model.edgegg", "log.csv is not an edgegg model"),
        ("graph model.edgegg -o edges.csv", "is a model, not a table"),
        ("train log.csv --label label -o log.csv/model", "log.csv"),
    ],
)
def test_wrong_file_gets_one_line(command, message, workspace):
    assert message in refused(*command.split())


def test_info(workspace):
    model = edgegg.load("model.edgegg")
    figures = json.loads(run("info", "model.edgegg", "--json").stdout)
    assert (figures["nbytes"], figures["classes"]) == (model.nbytes, ["café", "off", "on"])
    printed = run("info", "model.edgegg").stdout
    assert f"{model.nbytes} bytes" in printed and "light level" in printed and "uno" in printed


def test_output_survives_an_ascii_locale(workspace):
    ascii_only = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    for arguments in (["info", "model.edgegg"], ["predict", "model.edgegg", "log.csv"]):
        assert "café" in spawn(*arguments, env=ascii_only).communicate()[0]
