"""A GPU that fails costs `auto` one note, and gives "cuda" a clear error."""

import os
import subprocess
import sys
import warnings
from concurrent.futures import CancelledError

import numpy as np
import pytest
import torch
from commands import refused, run
from sklearn.datasets import load_iris

import edgegg
from edgegg import devices
from edgegg.errors import DeviceError, DeviceWarning
from edgegg.graph import build, gpu, torch_kernels
from edgegg.train import descent
from edgegg.train import gpu as train_gpu

X = np.random.default_rng(0).integers(0, 9, (300, 5))
IRIS = load_iris(return_X_y=True)
FAULTS = {
    "Failed to find C compiler": RuntimeError("Failed to find C compiler. Please specify via CC"),
    "returned non-zero exit status": subprocess.CalledProcessError(1, "gcc"),
    "no kernel image": torch.AcceleratorError("CUDA error: no kernel image is available\nSearch"),
    "illegal memory access": torch.AcceleratorError("CUDA error: an illegal memory access"),
    "too little free memory": torch.OutOfMemoryError("CUDA out of memory. Tried to allocate 2 GiB"),
    "AssertionError": AssertionError(),
}


@pytest.fixture(autouse=True)
def prefer_gpu(monkeypatch):
    """Start as a new process does, with every job large enough for a GPU."""
    monkeypatch.setattr(devices, "_state", devices._GpuState())
    monkeypatch.setattr(build, "_is_gpu_quicker", lambda *_: True)
    monkeypatch.setattr(descent, "_GPU_WORK", 0)


@pytest.fixture
def gpu_builds(monkeypatch):
    """Stand CPU tensors in for a GPU, and return the point count of each graph built on it."""
    point_counts, create_panels = [], gpu.GpuPanels

    def create_panels_on_cpu(points, _):
        point_counts.append(len(points))
        return create_panels(points, "cpu", torch_kernels, 2**24)

    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 1)
    monkeypatch.setattr(torch.cuda, "current_device", lambda: 0)
    monkeypatch.setattr(gpu, "GpuPanels", create_panels_on_cpu)
    return point_counts


def inject_error(monkeypatch, owner, name, error):
    def raise_error(*_):
        raise error

    monkeypatch.setattr(owner, name, raise_error)


def build_twice_under_auto():
    """Check both graphs against the CPU's, and return the warnings."""
    expected = edgegg.gabriel_graph(X, device="cpu").edges
    with warnings.catch_warnings(record=True, action="always") as caught:
        for _ in range(2):
            np.testing.assert_array_equal(edgegg.gabriel_graph(X).edges, expected)
    assert {warning.category for warning in caught} <= {DeviceWarning}
    return [str(warning.message) for warning in caught]


def test_a_working_gpu_is_tested_once_and_then_used(gpu_builds):
    assert build_twice_under_auto() == []
    assert len(gpu_builds) == 4 and max(gpu_builds[:2]) <= 200 < min(gpu_builds[2:])


def test_a_machine_without_a_gpu_gets_no_note(monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    assert build_twice_under_auto() == []


@pytest.mark.parametrize("after_self_test", [False, True])
@pytest.mark.parametrize("cause", FAULTS)
def test_auto_finishes_on_the_cpu_with_one_note(cause, after_self_test, gpu_builds, monkeypatch):
    if after_self_test:
        edgegg.gabriel_graph(X)
    gpu_builds.clear()
    inject_error(monkeypatch, torch_kernels, "walk", FAULTS[cause])
    (note,) = build_twice_under_auto()
    assert cause in note and "CPU" in note and "\n" not in note
    # Only a lack of memory may pass, so only then is the GPU tried again.
    assert len(gpu_builds) == (2 if "free memory" in cause else 1)


@pytest.mark.parametrize("cause", FAULTS)
def test_cuda_raises_an_error_that_names_the_cause(cause, gpu_builds, monkeypatch):
    inject_error(monkeypatch, torch_kernels, "walk", FAULTS[cause])
    with pytest.raises(DeviceError, match=f"cuda:0 failed: .*{cause}"):
        edgegg.gabriel_graph(X, device="cuda:0")


@pytest.mark.parametrize("lost_field", ["tie", "relative"])
def test_a_gpu_that_misjudges_ties_is_not_trusted(lost_field, gpu_builds, monkeypatch):
    walk = torch_kernels.walk

    def walk_wrongly(panel, lists, precision, *words):
        precision = precision._replace(**{lost_field: 0}, absolute=precision.absolute * 0)
        return walk(panel, lists, precision, *words)

    monkeypatch.setattr(torch_kernels, "walk", walk_wrongly)
    (note,) = build_twice_under_auto()
    assert "differs from the CPU's" in note and max(gpu_builds) <= 200


def test_the_warning_of_an_old_driver_becomes_the_note(monkeypatch):
    def warn_of_driver():
        warnings.warn("CUDA initialization: The NVIDIA driver is too old\nUpdate", stacklevel=1)
        return False

    monkeypatch.setattr(torch.cuda, "is_available", warn_of_driver)
    (note,) = build_twice_under_auto()
    assert note.endswith("driver is too old")


def test_the_warnings_of_an_old_gpu_become_one_note(gpu_builds, monkeypatch):
    texts = iter(["Found GPU0 which is of compute capability 6.1.\nReinstall", "sm_61"])

    def warn_of_gpu():
        for text in texts:  # on the first call only, which initialises CUDA
            warnings.warn(text, stacklevel=1)
        return 0

    monkeypatch.setattr(torch.cuda, "current_device", warn_of_gpu)
    inject_error(monkeypatch, torch_kernels, "fill_panel", FAULTS["no kernel image"])
    (note,) = build_twice_under_auto()
    assert "no kernel image" in note and "capability 6.1" in note


@pytest.mark.parametrize("error", [KeyboardInterrupt, CancelledError, MemoryError])
def test_errors_of_the_host_are_not_blamed_on_the_gpu(error, gpu_builds, monkeypatch):
    inject_error(monkeypatch, torch_kernels, "walk", error())
    with pytest.raises(error):
        edgegg.gabriel_graph(X)


@pytest.mark.parametrize("cause", ["too little free memory", "illegal memory access"])
def test_a_fit_whose_descents_fail_gives_the_model_of_the_cpu(cause, gpu_builds, monkeypatch):
    expected = edgegg.GabrielClassifier(64, device="cpu").fit(*IRIS).model_
    inject_error(monkeypatch, train_gpu, "descend", FAULTS[cause])
    with pytest.warns(DeviceWarning, match=cause) as caught:
        actual = edgegg.GabrielClassifier(64).fit(*IRIS).model_
    assert actual.checksum == expected.checksum and len(caught) == 1


def test_the_command_line_prints_a_note_or_one_error(gpu_builds, monkeypatch, tmp_path):
    np.save(tmp_path / "X.npy", X)
    command = "graph", tmp_path / "X.npy", "-o", tmp_path / "edges.npy"
    inject_error(monkeypatch, torch_kernels, "walk", FAULTS["Failed to find C compiler"])
    assert "C compiler" in refused(*command, "--device", "cuda")
    assert not (tmp_path / "edges.npy").exists()
    (note,) = run(*command).stderr.splitlines()
    assert note.startswith("Note: running on the CPU") and "C compiler" in note


@pytest.mark.gpu
def test_a_real_gpu_passes_the_self_test():
    assert build_twice_under_auto() == [] and devices._state.verified


ON_A_REAL_GPU = """
import numpy as np, torch, edgegg
from edgegg.graph import build
build._is_gpu_quicker = lambda *_: True
{setup}
X = np.random.default_rng(0).normal(size=(6000, 8))
assert np.array_equal(edgegg.gabriel_graph(X).edges, edgegg.gabriel_graph(X, device="cpu").edges)
"""


@pytest.mark.gpu
@pytest.mark.parametrize(
    ("setup", "cause"),
    [
        ("import os; os.environ['PATH'] = ''; os.environ.pop('CC', None)", "C compiler"),
        (
            "torch.cuda.set_per_process_memory_fraction(2**25 / torch.cuda.mem_get_info()[1])",
            "too little free memory",
        ),
    ],
)
def test_a_real_gpu_falls_back(setup, cause, tmp_path):
    environment = os.environ | {"TRITON_CACHE_DIR": str(tmp_path)}
    environment["PYTHONPATH"] = os.pathsep.join(sys.path)
    command = [sys.executable, "-c", ON_A_REAL_GPU.format(setup=setup)]
    result = subprocess.run(command, env=environment, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
    assert result.stderr.count("running on the CPU") == 1 and cause in result.stderr
