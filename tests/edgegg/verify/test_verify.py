"""`edgegg verify` passes what is right, and nothing else."""

import json
import re
import shutil
from dataclasses import replace

import numpy as np
import onnx
import pytest
from click.testing import CliRunner
from commands import refused, run
from models import random_model, random_rows

from edgegg.boards import link
from edgegg.cli import main
from edgegg.errors import ToolError
from edgegg.export import TARGETS, Run, export
from edgegg.model import RULES, reference
from edgegg.verify import Trial, verify

MODEL = random_model("nearest", features=4)


@pytest.fixture(scope="module")
def exported(tmp_path_factory):
    folder = tmp_path_factory.mktemp("exported")
    MODEL.save(folder / "m.edgegg")
    header = ",".join(MODEL.feature_names)
    np.savetxt(folder / "rows.csv", random_rows(MODEL), delimiter=",", header=header, comments="")
    for target in TARGETS:
        export(MODEL, target, folder / "out, here", "pump")
    return folder


@pytest.fixture
def out(exported, tmp_path, monkeypatch):
    """Every target's files, beside m.edgegg and rows.csv in the current folder."""
    monkeypatch.chdir(shutil.copytree(exported, tmp_path, dirs_exist_ok=True))
    return tmp_path / "out, here"


def failing(*arguments):
    arguments = ["verify", *map(str, arguments)]
    result = CliRunner().invoke(main, arguments, catch_exceptions=False)
    assert result.exit_code == 1, result.output
    return result


def change(file, old, new):
    content = file.read_bytes()
    assert old in content
    file.write_bytes(content.replace(old, new, 1))


def corrupt_binary(file, dtype):
    vertex = MODEL.vertices[5].astype(dtype)
    change(file, vertex.tobytes(), (vertex ^ np.array([0, 1, 0, 0], dtype)).tobytes())


def corrupt_text(file, pattern):
    """Change the last digit of what `pattern` matches."""
    text = file.read_text()
    end = re.search(pattern, text, re.S).end()
    file.write_text(text[: end - 1] + "01"[text[end - 1] == "0"] + text[end:])


C_VERTEX = r"vertices\[\] [^=]*= \{\s*\d+"
CORRUPTIONS = {
    "onnx": lambda out: corrupt_binary(out / "pump.onnx", np.int8),
    "kernel static": lambda out: corrupt_binary(out / "libpump.a", np.int16),
    "kernel shared": lambda out: corrupt_binary(out / "libpump.so", np.int16),
    "c": lambda out: corrupt_text(out / "pump.c", C_VERTEX),
    "arduino": lambda out: corrupt_text(out / "pump/src/pump.c", C_VERTEX),
    "verilog": lambda out: corrupt_text(
        out / "pump.v", r"module pump__vertices.*?cells\[1\] = \d+'h\w+"
    ),
}


def test_with_no_options_every_target_gets_one_line(out):
    lines = run("verify", "m.edgegg", "rows.csv").stdout.splitlines()
    assert [line.split()[:2] for line in lines] == [[target, "passed"] for target in TARGETS]
    assert all("(50 given, " in line for line in lines)


def test_from_finds_the_name_and_the_targets_that_are_there(out):
    (out / "pump.c").unlink()
    report = json.loads(run("verify", "m.edgegg", "--from", out, "--json").stdout)
    assert report["passed"]
    assert [one["target"] for one in report["targets"]] == [t for t in TARGETS if t != "c"]
    assert all(one["rows"] == one["made_rows"] > 400 for one in report["targets"])


@pytest.mark.parametrize("artefact", CORRUPTIONS)
def test_one_wrong_constant_fails(artefact, out):
    CORRUPTIONS[artefact](out)
    target = artefact.split()[0]
    result = failing("m.edgegg", "--from", out, "--to", target)
    assert result.stdout.split()[:2] == [target, "FAILED"]
    assert "mismatch" in result.stdout


def test_every_target_has_a_corruption():
    assert {artefact.split()[0] for artefact in CORRUPTIONS} == set(TARGETS)


@pytest.mark.parametrize("rule", RULES)
def test_each_of_a_models_onnx_tables_is_checked(rule, tmp_path):
    model = random_model(rule, features=12, projected_to=3, labels=[3, 5, 8], unit=2000)
    (path,) = export(model, "onnx", tmp_path)
    file = onnx.load(path)
    for table in (one for one in file.graph.initializer if not one.name.startswith("constant")):
        right, values = table.raw_data, onnx.numpy_helper.to_array(table).copy()
        values.flat[1] += 1 if values.itemsize == 1 else max(1, abs(values.flat[1]) // 2)
        table.raw_data = values.tobytes()
        onnx.save(file, path)
        assert verify(model, directory=tmp_path)[0].status == "failed", table.name
        table.raw_data = right


@pytest.mark.parametrize("branch", ["then_branch", "else_branch"])
def test_each_branch_of_a_looping_onnx_graph_is_checked(branch, tmp_path):
    model = random_model("chip")
    (path,) = export(model, "onnx", tmp_path)
    file = onnx.load(path)
    (switch,) = (node for node in file.graph.node if node.op_type == "If")
    graph = onnx.helper.get_node_attr_value(switch, branch)
    for node in graph.node:
        if node.op_type == "Loop":
            graph = onnx.helper.get_node_attr_value(node, "body")
    next(node for node in graph.node if node.op_type == "Round").op_type = "Floor"
    onnx.save(file, path)
    (outcome,) = verify(model, directory=tmp_path)
    assert outcome.status == "failed" and "size of the batch" in str(outcome)


def test_a_wrong_onnx_label_fails(out):
    change(out / "pump.onnx", b"2\x05c0001", b"2\x05c0009")
    assert (
        "'c0009' where its class index means 'c0001'"
        in failing("m.edgegg", "--from", out, "--to=onnx").stdout
    )


def test_another_models_files_fail_and_say_so(out):
    replace(MODEL, unit=7).save("other.edgegg")  # the same answers, even
    lines = failing("other.edgegg", "--from", out).stdout.splitlines()
    assert len(lines) == len(TARGETS)
    assert all("FAILED" in line and "another model" in line for line in lines), lines


@pytest.mark.parametrize(("target", "file"), [("onnx", "pump.onnx"), ("kernel", "libpump.a")])
def test_a_truncated_artefact_fails_in_words(target, file, out):
    (out / file).write_bytes((out / file).read_bytes()[:300])
    assert file in failing("m.edgegg", "--from", out, "--to", target).stdout


def test_the_first_mismatch_is_shown_with_its_origin():
    trial = Trial(MODEL, random_rows(MODEL, 3))
    scores = trial.expected.score.copy()
    scores[[4, 9]] += 1
    found = Run(np.arange(len(scores)), trial.expected._replace(score=scores), "a test")
    outcome = trial.compare("any", found)
    assert (outcome.status, outcome.mismatches, outcome.user_rows) == ("failed", 2, 3)
    assert "first mismatch: extreme row 2 [" in str(outcome)
    assert f"score {scores[4] - 1}\n" in str(outcome) and str(outcome).endswith(f" {scores[4]}")
    nothing = reference.answers(MODEL, trial.X[:0])
    assert trial.compare("any", Run(np.arange(0), nothing, "a test")).status == "failed"


def test_a_missing_tool_is_no_pass(out, monkeypatch):
    monkeypatch.setenv("PATH", "")
    (out / "pump.v").unlink()
    lines = run("verify", "m.edgegg", "--from", out).stdout.splitlines()
    assert re.fullmatch(r"kernel +not run .*apt install gcc\)", lines[1])
    assert "c did not run" in failing("m.edgegg", "--to", "onnx", "--to", "c").stderr
    (out / "pump.onnx").unlink()
    assert "no target could run" in failing("m.edgegg", "--from", out).stderr


def test_a_folder_that_does_not_say_what_to_check_is_refused(out, tmp_path):
    assert "is not a folder" in refused("verify", "m.edgegg", "--from", "nowhere")
    assert "holds no export for onnx" in refused("verify", "m.edgegg", "--from", tmp_path)
    assert "no export named fan" in refused("verify", "m.edgegg", "--from", out, "--name", "fan")
    export(MODEL, "onnx", out, "fan")
    assert "fan, pump: choose with --name" in refused("verify", "m.edgegg", "--from", out)
    assert run("verify", "m.edgegg", "--from", out, "--name", "fan").stdout.count("passed") == 1
    assert "fan.c is missing" in failing("m.edgegg", "--from", out, "--name=fan", "--to=c").stdout


def test_vcd_records_the_failing_row(out, tmp_path):
    CORRUPTIONS["verilog"](out)
    result = failing("m.edgegg", "--from", out, "--to", "verilog", "--vcd", "bad.vcd", "--json")
    assert "$enddefinitions" in (tmp_path / "bad.vcd").read_text()
    assert len(json.loads(result.stdout)["targets"][0]["first_mismatch"]["values"]) == 4
    assert "is an input" in refused("verify", "m.edgegg", "--vcd", "m.edgegg")
    assert "needs the verilog" in refused("verify", "m.edgegg", "--to", "c", "--vcd", "a.vcd")


def test_port_checks_the_board_alone(out, monkeypatch):
    def board(model, port, X):
        if port != "COM9":
            raise ToolError(f"nothing answers on {port}")
        return Run(np.arange(len(X)), reference.answers(model, X), "a board")

    monkeypatch.setattr(link, "run_on_port", board)
    assert re.fullmatch(r"board +passed .*\n", run("verify", "m.edgegg", "--port", "COM9").stdout)
    assert "nothing answers on COM1" in failing("m.edgegg", "--port", "COM1").stdout
