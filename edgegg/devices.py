"""Running a job on the CPU or a GPU. Under "auto", the CPU takes over from a GPU that fails."""

import re
import warnings
from collections.abc import Callable
from concurrent.futures import CancelledError
from dataclasses import dataclass, field
from threading import Lock

from edgegg.errors import DeviceError, DeviceWarning, InputError


@dataclass
class _GpuState:
    """What this process knows about its GPUs."""

    verified: set[str] = field(default_factory=set)  # the GPUs that passed the self-test
    disabled: bool = False  # "auto" found no GPU, or a faulty one
    reported: set[str] = field(default_factory=set)  # the causes that have had their warning
    # What torch said as it started: it explains an old driver or GPU only in warnings.
    diagnostics: list[str] = field(default_factory=list)
    # One job at a time: a graph sizes its work space to all the free memory, and torch forbids
    # other work while it captures a CUDA graph.
    lock: Lock = field(default_factory=Lock)


_state = _GpuState()


def check_device(device: str) -> None:
    """Raise an `InputError` unless `device` is "auto", "cpu" or a GPU that exists."""
    if not re.fullmatch(r"auto|cpu|cuda(:[0-9]+)?", device):
        raise InputError(f'the device must be "auto", "cpu", "cuda" or "cuda:N", not {device!r}')
    if device.startswith("cuda"):
        import torch

        gpu_count = torch.cuda.device_count() if torch.cuda.is_available() else 0
        if int(device.partition(":")[2] or 0) >= gpu_count:
            raise InputError(
                f"there is no device {device}: torch {torch.__version__} finds {gpu_count} GPUs"
            )


def run_on_device[Result](
    device: str,
    cpu_job: Callable[[], Result],
    gpu_job: Callable[[str], Result],
    *,
    prefer_gpu: bool,
    self_test: Callable[[str], None],
) -> Result:
    """Return `cpu_job()` or `gpu_job("cuda:N")`. "auto" takes a GPU if `prefer_gpu` is set.

    `self_test("cuda:N")` runs before a GPU's first job, and raises if the GPU is unusable.
    `gpu_job` must leave the inputs of `cpu_job` unchanged.
    """
    check_device(device)
    if device == "cpu" or (device == "auto" and (_state.disabled or not prefer_gpu)):
        return cpu_job()
    with _state.lock:
        try:
            if gpu := _start_gpu(device, self_test):
                return gpu_job(gpu)
        except (CancelledError, MemoryError):  # not faults of the GPU
            raise
        except Exception as error:  # torch, Triton, compilers and drivers share no base class
            _report_failure(device, error)
    # Outside the handler, no traceback keeps the failed job's tensors alive.
    return cpu_job()


def _start_gpu(device: str, self_test: Callable[[str], None]) -> str | None:
    """Return the verified GPU that `device` stands for, or None if "auto" has none."""
    if device == "auto" and _state.disabled:  # by another thread, while this one waited
        return None
    import torch

    if not _state.verified and not _start_cuda():
        _state.disabled = True
        return None
    gpu = device if ":" in device else f"cuda:{torch.cuda.current_device()}"
    if gpu not in _state.verified:
        self_test(gpu)
        _state.verified.add(gpu)
    return gpu


def _start_cuda() -> bool:
    """Return whether there is a GPU. torch's warnings are kept to explain a failure."""
    import torch

    with warnings.catch_warnings(record=True, action="always") as caught:
        if available := torch.cuda.is_available():
            torch.cuda.current_device()  # initialises CUDA
    _state.diagnostics += [str(warning.message) for warning in caught]
    if caught and not available:
        raise DeviceError("torch finds no usable GPU")
    return available


def _report_failure(device: str, error: Exception) -> None:
    cause = _describe_failure(error)
    if device != "auto":
        raise DeviceError(
            f'the device {device} failed: {cause}; use the device "auto" or "cpu"'
        ) from error
    # A later or smaller job may find the memory. Any other fault would recur.
    _state.disabled = not _is_out_of_memory(error)
    if cause not in _state.reported:
        _state.reported.add(cause)
        message = f"running on the CPU, because the GPU failed: {cause}"
        warnings.warn(message, DeviceWarning, stacklevel=3)


def _is_out_of_memory(error: Exception) -> bool:
    # The driver's own report of it, as a context is created, is no `torch.OutOfMemoryError`.
    return "out of memory" in str(error)


def _describe_failure(error: Exception) -> str:
    if _is_out_of_memory(error):
        return "it has too little free memory"
    texts = [str(error).strip() or type(error).__name__, *_state.diagnostics[:1]]
    return "; ".join(text.strip().partition("\n")[0].rstrip(".") for text in texts)
