"""The files of the `c` and `arduino` targets, as a firmware project uses them."""

import ast
import subprocess

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from models import random_model, random_rows

from edgegg.errors import InputError, ToolError
from edgegg.export import c, export
from edgegg.export.header import class_identifiers
from edgegg.export.templates import comment
from edgegg.tools import run_tool

STRICT = ["-Wall", "-Wextra", "-Wconversion", "-pedantic", "-Werror"]
TEXTS = ['*/ #error "x" /*', "ends in \\", "two\nlines", "??/", "é温\u202e", "'", "", "x" * 5000]


def test_two_models_in_a_program_of_c_and_cpp_files(tmp_path):
    pump = random_model("chip", labels=["ok", "worn bearing"], features=1)
    door = random_model("nearest", labels=[-1, 1], features=1)
    export(pump, "c", tmp_path, "pump")
    export(door, "c", tmp_path, "door")
    includes = '#include "pump.h"\n#include "door.h"\n#include "pump.h"\n'
    (tmp_path / "other.c").write_text(includes + "int features = PUMP_FEATURES;\n")
    (tmp_path / "main.cpp").write_text(
        includes + "#include <cstdio>\nint main() { const float x = 3; "
        'std::printf("%s,%s,%s,%s", pump_label(pump_predict(&x)), door_label(door_predict(&x)), '
        "pump_label(PUMP_CLASS_WORN_BEARING), door_label(DOOR_CLASS_MINUS_1)); }\n"
    )
    run_tool(["gcc", *STRICT, "main.cpp", "other.c", "pump.c", "door.c"], cwd=tmp_path)
    labels = [str(model.predict([[3]])[0]) for model in (pump, door)]
    assert run_tool([tmp_path / "a.out"]).decode().split(",") == [*labels, "worn bearing", "-1"]


def test_any_text_stays_text(tmp_path):
    model = random_model("nearest", features=len(TEXTS), labels=TEXTS, feature_names=TEXTS)
    export(model, "c", tmp_path)
    for compiler in (["gcc"], ["avr-gcc", "-mmcu=atmega2560"]):
        run_tool([*compiler, "-std=c99", *STRICT, "-c", "model.c"], cwd=tmp_path)
    assert len(c.run(model, tmp_path, "model", random_rows(model)).rows) == 50  # labels and all


@given(st.text("*/?\\`\n\r'\"é a") | st.text())
def test_a_comment_reads_back_as_its_text_and_holds_no_syntax(text):
    safe = comment(text)
    assert ast.literal_eval(safe) == text
    assert safe.isprintable()
    assert not any(syntax in safe for syntax in ("*/", "/*", "//", "??", "`"))


def test_every_class_has_a_macro_of_its_own():
    labels = ["a b", "A-B", "a_b_n0", "温", "n3", "Café", "-2", "2"]
    assert class_identifiers(random_model("nearest", labels=labels)) == [
        *("A_B_n0", "A_B_n1", "A_B_N0", "n3", "N3", "CAFE", "MINUS_2", "2")
    ]


def test_the_header_lists_the_features_in_order(tmp_path):
    export(random_model("chip", features=2, feature_names=["rpm", "°C"]), "c", tmp_path)
    header = (tmp_path / "model.h").read_text(encoding="utf-8")
    assert "x[0]  'rpm'" in header and "x[1]  '°C'" in header
    assert "predict_i16" not in header and "int16: 'rpm'" in header


def test_the_header_blames_no_feature_for_a_stage_that_all_share(tmp_path):
    export(random_model("nearest", shared_stage=True), "c", tmp_path)
    assert "fit an int16. */" in (tmp_path / "model.h").read_text(encoding="utf-8")


@pytest.mark.parametrize("name", ["2fast", "a-b", "", "é", "a\n", "stdint", "features"])
def test_a_bad_name_is_refused(name, tmp_path):
    with pytest.raises(InputError, match="name"):
        export(random_model("nearest"), "c", tmp_path, name)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("'c', '0', '0', '0', '1'", "'c', '0', '0', '0', '9'", "model's labels"),
        ("classes[row] = ", "classes[row] = 1 + ", "model_predict_batch gives"),
        ("code_counts(x, q);", "code_counts(x, q); q[0] ^= 1;", "model_predict_i16 gives"),
        ("? INT8_MIN : INT8_MAX;", "? INT8_MIN : 126;", "model_quantize gives 126"),
        ("#if MODEL_CHECKSUM !=", "#if MODEL_CHECKSUM ==", "another model"),
    ],
)
def test_the_harness_notices_each_wrong_entry_point(old, new, message, tmp_path):
    model = random_model("nearest", whole=True)
    source, _ = export(model, "c", tmp_path)
    source.write_text(source.read_text().replace(old, new))
    X = np.concatenate([random_rows(model), np.full((1, model.features), np.inf, np.float32)])
    with pytest.raises(ToolError, match=message):
        c.run(model, tmp_path, "model", X)


def test_the_arduino_sketch_builds_and_prints_its_label_on_an_uno(tmp_path):
    model = random_model("chip", features=7, labels=["idle", "running"], feature_names=TEXTS[:7])
    export(model, "arduino", tmp_path / "libraries", "Pump")
    (tmp_path / "build").mkdir()
    run_tool(
        [
            *("arduino-builder", "-fqbn", "arduino:avr:uno", "-tools", "/usr/bin"),
            *(
                "-hardware",
                "/usr/share/arduino/hardware",
                "-hardware",
                "/usr/share/arduino-builder",
            ),
            *("-libraries", tmp_path / "libraries", "-build-path", tmp_path / "build"),
            *("-prefs", "compiler.cpp.extra_flags=-DDECIMAL_DIG=__DECIMAL_DIG__"),
            tmp_path / "libraries/Pump/examples/Classify/Classify.ino",
        ]
    )
    command = ["simavr", "-m", "atmega328p", "-f", "16000000", tmp_path / "build/Classify.ino.hex"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, stdout=subprocess.DEVNULL) as simavr:
        try:
            printed = simavr.stderr.readline().decode()
        finally:
            simavr.kill()
    assert model.predict([model.stage.offset])[0] in printed
