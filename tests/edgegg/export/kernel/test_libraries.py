"""The exported libraries, linked into C programs here and under QEMU."""

import ctypes
import mmap
import re
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from models import random_model, random_rows
from shapes import shaped_model

from edgegg.errors import InputError, ToolMissingError
from edgegg.export import export
from edgegg.export.kernel.compiler import fit_to_stack
from edgegg.export.kernel.layout import Layout
from edgegg.export.kernel.platforms import PLATFORMS, find_platform
from edgegg.export.kernel.running import run_library
from edgegg.model import RULES, reference
from edgegg.tools import run_tool
from edgegg.verify import Trial, made_rows, verify

# Between them: every rule, the projection, int16 counts, a shared stage and 16-bit numbers.
ON_EVERY_PLATFORM = ("nearest, projected", "hyperplane, shared stage", "chip, 300 vertices")
ANY_PROCESSOR = {
    "host": "qemu-x86_64 -cpu qemu64,-sse3",
    "aarch64-linux": "qemu-aarch64 -cpu cortex-a53",
    "armv7-linux": "qemu-arm -cpu cortex-a9,neon=off",
}


def assert_exact(model, library, platform, trial=None):
    trial = trial or Trial(model)
    outcome = trial.compare("kernel", run_library(model, library, "model", trial.X, platform))
    assert outcome.status == "passed", str(outcome)


def tool_says(platform, tool, *arguments):
    return run_tool([find_platform(platform).toolchain.find(tool), *arguments]).decode()


@pytest.mark.parametrize("shape", ON_EVERY_PLATFORM)
@pytest.mark.parametrize("platform", PLATFORMS[1:], ids=lambda p: f"{p.name} {p.float_abi}")
def test_every_platform_is_exact_under_qemu(platform, shape, tmp_path):
    model = shaped_model(shape)
    abi = platform.float_abi or None
    files = export(model, "kernel", tmp_path, platform=platform.name, float_abi=abi)
    shared = [] if platform.bare_metal else ["libmodel.so"]
    assert [file.name for file in files] == ["libmodel.a", *shared, "model.h"]
    (outcome,) = verify(model, directory=tmp_path)
    assert outcome.status == "passed", str(outcome)
    assert f"{platform.name} under QEMU" in outcome.detail


@pytest.mark.parametrize("name", ANY_PROCESSOR)
def test_the_default_build_runs_on_the_plainest_processor(name, tmp_path):
    model = shaped_model("chip, projected")
    export(model, "kernel", tmp_path, platform=name)
    platform = replace(find_platform(name), emulator=ANY_PROCESSOR[name])
    assert_exact(model, tmp_path / "libmodel.a", platform)


@pytest.mark.parametrize("rule", RULES)
@pytest.mark.parametrize(
    ("platform", "cpu", "instruction"),
    [
        ("host", "x86-64-v3", r"vpmaddwd .*%ymm"),
        ("aarch64-linux", None, r"sm(lal|ull)2?\s+v\d+\.4s"),
        ("armv7-linux", "cortex-a7", r"vm(lal|ull)\.s16\s+q"),
    ],
)
def test_products_run_in_avx2_or_neon(rule, platform, cpu, instruction, tmp_path):
    model = shaped_model(f"{rule}, shared stage")
    export(model, "kernel", tmp_path, platform=platform, cpu=cpu)
    for function in ("model_predict_q", "answer_blocks"):
        code = tool_says(platform, "objdump", f"--disassemble={function}", tmp_path / "libmodel.a")
        assert re.search(instruction, code), function
    emulator = find_platform(platform).emulator or "qemu-x86_64 -cpu max"
    assert_exact(
        model, tmp_path / "libmodel.a", replace(find_platform(platform), emulator=emulator)
    )


@pytest.mark.parametrize("shape", ON_EVERY_PLATFORM)
def test_native_is_exact(shape, tmp_path):
    export(shaped_model(shape), "kernel", tmp_path, cpu="native")
    assert_exact(shaped_model(shape), tmp_path / "libmodel.so", find_platform("host"))


@pytest.mark.parametrize("platform", ["host", "aarch64-linux", "cortex-m0"])
def test_a_library_needs_nothing_and_exports_only_its_own_names(platform, tmp_path):
    files = export(shaped_model("chip, projected"), "kernel", tmp_path, "pump", platform=platform)
    for library in files[:-1]:
        table = "--dynamic" if library.suffix == ".so" else "--extern-only"
        symbols = re.findall(r" (\w) (\S+)$", tool_says(platform, "nm", table, library), re.M)
        functions = ("label", "predict", "predict_batch", "predict_i16", "predict_q", "quantize")
        assert [name for kind, name in symbols if kind != "U"] == [f"pump_{f}" for f in functions]
        needed = [name for kind, name in symbols if kind == "U"]
        assert all(re.match("__aeabi_|__clz", name) and platform == "cortex-m0" for name in needed)
        assert "NEEDED" not in tool_says(platform, "objdump", "-p", library)
    _, data, zeroed = tool_says(platform, "size", files[0]).splitlines()[1].split()[:3]
    assert (data, zeroed) == ("0", "0")


def test_two_models_serve_many_threads_in_one_program(tmp_path):
    first = random_model("chip", vertices=2900, edges=400)  # as much stack as a batch ever takes
    second = replace(random_model("nearest", 1), stage=first.stage)
    export(first, "kernel", tmp_path, "first")
    export(second, "kernel", tmp_path, "second")
    source, X = Path(__file__).with_name("two_models.c"), random_rows(first, 200)
    run_tool(["cc", "-I.", source, "libfirst.a", "libsecond.a", "-pthread"], cwd=tmp_path)
    found = np.loadtxt(run_tool([tmp_path / "a.out"], stdin=X.tobytes()).splitlines())
    for column, model in zip(found.T, (first, second), strict=True):
        np.testing.assert_array_equal(column, reference.answers(model, X).class_index)


def large_model(rule, vertices, features):
    rng = np.random.default_rng(0)
    half = vertices // 2
    return replace(
        random_model(rule, features=features, classes=2),
        vertices=rng.integers(-128, 128, (vertices, features)),
        vertex_classes=np.repeat([0, 1], half),
        edges=rng.integers(0, half, (0 if rule == "nearest" else 300, 2)) + np.array([0, half]),
    )


@pytest.mark.parametrize(
    ("platform", "rule", "vertices", "features"),
    [
        ("host", "nearest", 100_000, 40),
        ("host", "chip", 100_000, 40),
        ("host", "hyperplane", 10_000, 3),
        ("host", "chip", 4, 8192),
        ("aarch64-linux", "hyperplane", 4000, 3),
        ("cortex-m4", "chip", 70_000, 3),
    ],
)
def test_large_models_fit_the_stack_and_are_exact(platform, rule, vertices, features, tmp_path):
    model = large_model(rule, vertices, features)
    export(model, "kernel", tmp_path, platform=platform)
    trial = Trial(model, made={kind: rows[:5] for kind, rows in made_rows(model).items()})
    assert_exact(model, tmp_path / "libmodel.a", find_platform(platform), trial)
    table, lanes = fit_to_stack(model, Layout(16, x86=True), find_platform("host"))
    assert table.scratch_bytes(lanes) <= 96 * 1024


@pytest.mark.parametrize("cpu", [None, "native"])
def test_a_batch_of_any_length_touches_only_its_own_rows(cpu, tmp_path):
    model = shaped_model("nearest, plain")
    export(model, "kernel", tmp_path, cpu=cpu)
    library, X = ctypes.CDLL(tmp_path / "libmodel.so"), random_rows(model, 70)
    pages = np.frombuffer(mmap.mmap(-1, 2 * mmap.PAGESIZE), np.float32).reshape(2, -1)
    assert ctypes.CDLL(None).mprotect(pages[1].ctypes, mmap.PAGESIZE, 0) == 0
    for count in range(len(X)):
        rows = pages[0][len(pages[0]) - X[:count].size :]  # a read past them would be fatal
        rows[:], found = X[:count].ravel(), np.full(128, 99, np.int32)
        library.model_predict_batch(rows.ctypes, ctypes.c_size_t(count), found.ctypes)
        expected = reference.answers(model, X[:count]).class_index.tolist()
        assert found.tolist() == expected + [99] * (128 - count)


def test_the_same_model_gives_the_same_bytes(tmp_path):
    first, second = (export(shaped_model("chip, plain"), "kernel", tmp_path / n) for n in "ab")
    assert [file.read_bytes() for file in first] == [file.read_bytes() for file in second]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"platform": "z80"}, "must be one of host, aarch64-linux"),
        ({"cpu": "cortex-a53"}, "no processor 'cortex-a53' for host"),
        ({"cpu": "i386"}, "can't compile for"),
        ({"platform": "riscv32", "cpu": "help"}, "help"),
        ({"platform": "riscv32", "cpu": "pentium"}, "no processor 'pentium' for riscv32"),
        ({"platform": "aarch64-linux", "cpu": "native"}, "native means this machine"),
        ({"platform": "cortex-m0", "float_abi": "hard"}, "cortex-m0 has no hard float ABI"),
        ({"float_abi": "soft"}, "host has no soft float ABI"),
    ],
)
def test_a_wrong_option_is_named(options, message, tmp_path):
    with pytest.raises(InputError, match=message):
        export(shaped_model("nearest, plain"), "kernel", tmp_path, **options)
    assert list(tmp_path.iterdir()) == []


def test_a_missing_toolchain_says_how_to_get_it(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", "")
    with pytest.raises(ToolMissingError, match="apt install gcc-aarch64-linux-gnu"):
        export(shaped_model("nearest, plain"), "kernel", tmp_path, platform="aarch64-linux")
