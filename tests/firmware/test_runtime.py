"""The C runtime under every compiler, option and scratch size, with every entry point."""

import platform
from dataclasses import replace
from functools import cache

import numpy as np
import pytest
from models import random_model
from shapes import shaped_model

from edgegg.export import export
from edgegg.export.harness import run_harness
from edgegg.model import RULES, InputStage
from edgegg.tools import run_tool
from edgegg.verify import Trial

STRICT = ["-Wall", "-Wextra", "-Wconversion", "-Wshadow", "-pedantic", "-Werror"]
SANITISED = ["gcc", "-O1", "-fsanitize=address,undefined", "-fno-sanitize-recover=all"]
NATIVE = "-mcpu=native" if platform.machine() == "aarch64" else "-march=native"
ARM_SIMD = {"compiler": ["arm-linux-gnueabihf-gcc", "-O2", "-static"], "emulator": ["qemu-arm"]}
SHAPES = [
    "nearest, projected",
    "nearest, wide corners",
    "nearest, hostile text",
    "hyperplane, 300 vertices",
    "chip, shared stage",
]


@cache
def trial_of(model):
    return Trial(model)


def check(model, folder, X=None, **how):
    trial = trial_of(model) if X is None else Trial(model, X)
    export(model, "c", folder)
    run = run_harness(model, folder, "model", trial.X, [folder / "model.c"], **how)
    outcome = trial.compare("c", run)
    assert outcome.status == "passed", outcome


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize(
    "compiler",
    [
        ["gcc", "-O0"],
        ["gcc", "-Os", "-funsigned-char"],
        ["gcc", "-Ofast", NATIVE, "-ffp-contract=fast"],
        ["g++", "-O2"],
        SANITISED,
    ],
    ids=" ".join,
)
def test_no_compiler_option_changes_an_answer(shape, compiler, tmp_path):
    check(shaped_model(shape), tmp_path, compiler=compiler)


@pytest.mark.parametrize("shape", [*SHAPES, "nearest, one feature", "chip, one feature"])
def test_it_is_clean_c99_and_cpp_on_every_processor(shape, tmp_path):
    export(shaped_model(shape), "c", tmp_path)
    for compiler in (
        ["gcc"],
        ["avr-gcc", "-mmcu=atmega328p"],
        ["arm-none-eabi-gcc", "-mcpu=cortex-m0", "-mthumb"],
        ["arm-none-eabi-gcc", "-mcpu=cortex-m4", "-mthumb"],
        ["riscv64-unknown-elf-gcc", "-march=rv32imac", "-mabi=ilp32", "-ffreestanding"],
    ):
        for options in (["-std=c99", "-O2"], ["-xc++", "-std=c++11", "-Os"]):
            run_tool([*compiler, *options, *STRICT, "-c", "model.c"], cwd=tmp_path)


@pytest.mark.parametrize("dimensions", [3, 4, 5, 6, 7, 16, 40, 41, 83])
def test_simd_takes_any_number_of_dimensions(dimensions, tmp_path):
    for number, model in enumerate(
        [
            random_model("nearest", dimensions, features=dimensions, vertices=60, whole=True),
            random_model("chip", features=dimensions + 2, projected_to=dimensions, extreme=True),
        ]
    ):
        check(model, tmp_path / str(number), **ARM_SIMD)


@pytest.mark.parametrize("how", [{}, ARM_SIMD], ids=["plain", "SIMD"])
def test_no_shortcut_loses_a_vertex_that_is_nearer_by_one(how, tmp_path):
    """Equal gaps in all dimensions meet the SIMD screen's bound exactly."""
    model = replace(
        random_model("nearest", features=4, vertices=3),
        stage=InputStage([0.0], [1.0]),
        vertices=[[10, 1, 0, 0], [5, 5, 5, 5], [-5, -5, 5, 5]],
    )
    check(model, tmp_path, np.zeros((1, 4), np.float32), **how)


@pytest.mark.parametrize("scratch", [16, 50, 200])
@pytest.mark.parametrize("rule", ["hyperplane", "chip"])
def test_a_small_scratch_changes_no_answer(rule, scratch, tmp_path):
    model = random_model(rule, classes=23, vertices=41, edges=150, unit=2000)
    shuffled = replace(model, edges=np.random.default_rng(0).permutation(model.edges))
    check(shuffled, tmp_path, compiler=[*SANITISED, f"-DMODEL_SCRATCH_BYTES={scratch}"])


def test_the_integer_input_stage_rounds_as_float32_does(tmp_path):
    """The harness compares each code with NumPy's, here at every size and beside every half."""
    rng = np.random.default_rng(0)
    features, rows = 400, 3000
    scale = np.exp2(rng.uniform(-120, 96, features))
    offset = rng.normal(size=features) * np.exp2(rng.uniform(-30, 26, features)) / scale
    offset[:8] = [0, -0.0, 1e-45, -1e-39, 3.4e38, -3.4e38, 1, -1]
    stage = InputStage.rounded(np.clip(offset, -3.4e38, 3.4e38), scale, False)
    model = replace(random_model("nearest", features=features, vertices=3), stage=stage)
    halves = rng.integers(-260, 260, (rows, features)) / 2
    with np.errstate(over="ignore"):
        near = (halves / stage.scale + stage.offset).astype(np.float32).view(np.int32)
    beside = (near + rng.integers(-2, 3, near.shape, np.int32)).view(np.float32)
    anything = rng.integers(0, 2**32, (rows, features), np.uint32).view(np.float32)
    X = np.concatenate([beside, anything])
    check(model, tmp_path, np.where(np.isnan(X), np.float32(np.inf), X), compiler=SANITISED)


def test_every_int16_count_gets_the_code_of_its_float(tmp_path):
    counts = np.arange(-(2**15), 2**15, dtype=np.float32)[:, None]
    pairs = [(0, 1), (-32768, 2**-9), (32768, 0.0031), (0.5, 300), (-7.5, 255), (3, 1e-9), (9, 0.3)]
    stage = InputStage.rounded(*np.transpose(pairs), True)
    assert stage.counts is not None
    # All the vertices lie in one corner, so that any wrong code changes the score.
    model = random_model("nearest", features=len(pairs), classes=2, vertices=2)
    model = replace(model, stage=stage, vertices=np.full((2, len(pairs)), -128))
    check(model, tmp_path, np.repeat(counts, len(pairs), axis=1), compiler=SANITISED)


@pytest.mark.parametrize("rule", RULES)
def test_it_has_no_variables_and_calls_no_library(rule, tmp_path):
    export(random_model(rule, projected_to=4, whole=True), "c", tmp_path)
    run_tool(["gcc", "-O0", "-fno-stack-protector", "-c", "model.c"], cwd=tmp_path)
    symbols = [line.split()[-2:] for line in run_tool(["nm", tmp_path / "model.o"]).splitlines()]
    assert {kind for kind, _ in symbols} == {b"r", b"t", b"T"}
    assert all(name.startswith(b"model_") for kind, name in symbols if kind == b"T")
