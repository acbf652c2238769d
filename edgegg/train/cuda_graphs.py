"""Repeating a training step as a CUDA graph, since launching its kernels costs more than they do.

torch keeps cached blocks for each stream, a cuBLAS work space for each thread and stream, and a
memory pool for each graph. So that memory stays flat, all of a GPU's jobs share one thread, one
stream and one pool.
"""

from collections.abc import Callable
from threading import local

import numpy as np
import torch
from numpy.typing import NDArray

from edgegg.threads import get_pool

type Repeat = Callable[[Callable[[], None], int, NDArray[np.bool_]], None]

_WARM_UP_STEPS = 2  # libraries allocate on their first calls, which a capture forbids


class _Worker(local):
    stream: torch.cuda.Stream | None = None
    graph: torch.cuda.CUDAGraph | None = None  # the latest, which keeps the memory pool alive


_worker = _Worker()


def run_on_stream[Result](job: Callable[[Repeat], Result], device: str) -> Result:
    """Return `job(repeat)`, run on a stream of `device` where `repeat` replays a graph."""

    def run() -> Result:
        if _worker.stream is None:
            torch.cuda.set_device(device)
            _worker.stream = torch.cuda.Stream(device)
        # With multithreading, the backward pass would run on a thread of autograd's.
        with torch.cuda.stream(_worker.stream), torch.autograd.set_multithreading_enabled(False):
            return job(_repeat_as_graph)

    return get_pool(f"edgegg-{device}", 1).submit(run).result()


def repeat_eagerly(step: Callable[[], None], count: int, cancel_flag: NDArray[np.bool_]) -> None:
    """Call `step` `count` times, or until `cancel_flag` is set."""
    for _ in range(count):
        if cancel_flag[0]:
            return
        step()


def _repeat_as_graph(step: Callable[[], None], count: int, cancel_flag: NDArray[np.bool_]) -> None:
    repeat_eagerly(step, min(count, _WARM_UP_STEPS), cancel_flag)
    if count <= _WARM_UP_STEPS or cancel_flag[0]:
        return
    graph = torch.cuda.CUDAGraph()
    pool = _worker.graph.pool() if _worker.graph else None
    graph.capture_begin(pool, capture_error_mode="thread_local")
    try:
        step()
    finally:
        graph.capture_end()
    repeat_eagerly(graph.replay, count - _WARM_UP_STEPS, cancel_flag)
    torch.cuda.current_stream().synchronize()
    # Only now: as torch destroys the previous graph, it frees the stream's cuBLAS work space.
    _worker.graph = graph
