"""`edgegg export`, as it is typed."""

from pathlib import Path

import pytest
from commands import refused, run
from models import random_model


@pytest.fixture(autouse=True)
def model_file(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    random_model("hyperplane", whole=True).save("m.edgegg")


def test_it_lists_the_files_and_passes_options_on():
    options = [
        "--target",
        "cortex-m4",
        "--float-abi",
        "hard",
        "--cpu",
        "cortex-m7",
        "--name",
        "fan",
    ]
    listed = run("export", "m.edgegg", "--to", "kernel", "-o", "a/b", *options).stdout.split()
    assert listed == ["a/b/fan.h", "a/b/libfan.a"] == sorted(map(str, Path("a/b").iterdir()))
    assert b"cortex-m7" in Path(listed[1]).read_bytes()
    assert b"for cortex-m4 hard" in Path(listed[1]).read_bytes()


def test_verilog_options_reach_the_core():
    options = ["--lanes", "2", "--input", "int16", "--bus", "axi", "--reloadable"]
    listed = run("export", "m.edgegg", "--to", "verilog", "-o", "rtl", *options).stdout.split()
    assert "rtl/model_image.hex" in listed
    run("export", "m.edgegg", "--to", "verilog", "-o", "new", "--image-for", "rtl/model.v")
    assert not Path("new/model.v").exists()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--to", "onnx", "--lanes", "4"], "--to onnx does not take --lanes"),
        (["--to", "c", "--target", "host", "--reloadable"], "take --target or --reloadable"),
        (["--to", "verilog", "--float-abi", "hard"], "does not take --float-abi"),
        (["--to", "onnx", "--name", "../up"], "no identifier"),
        (["--to", "kernel", "--cpu", "z80"], "no processor 'z80'"),
    ],
)
def test_a_refusal_writes_nothing(arguments, message):
    assert message in refused("export", "m.edgegg", "-o", "out", *arguments)
    assert [file.name for file in Path().rglob("*") if file.is_file()] == ["m.edgegg"]


def test_the_model_is_never_overwritten():
    model = Path("m.edgegg").rename("model.onnx")
    before = model.read_bytes()
    assert "is an input" in refused("export", model, "--to", "onnx", "-o", ".")
    assert model.read_bytes() == before
