"""The order of CUDA graph calls, against a mock. `test_descent` measures the memory on a GPU."""

import itertools
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext
from types import SimpleNamespace

import numpy as np
import pytest
import torch

from edgegg.train.cuda_graphs import run_on_stream


@pytest.fixture
def cuda(monkeypatch, request):
    """Mock torch.cuda. The device's name is the test's own, and so is its worker thread."""
    log = SimpleNamespace(events=[], pools=[], streams=[], device=request.node.name)
    pool_ids = itertools.count(1)

    class Graph:
        def capture_begin(self, pool, capture_error_mode):
            log.pools.append(pool or next(pool_ids))
            self.pool_id = log.pools[-1]
            log.events.append("begin")

        def capture_end(self):
            log.events.append("end")

        def replay(self):
            log.events.append("replay")

        def pool(self):
            return self.pool_id

        def __del__(self):
            log.events.append("destroy")

    def create_stream(_):
        log.streams.append(SimpleNamespace(synchronize=lambda: log.events.append("synchronize")))
        return log.streams[-1]

    monkeypatch.setattr(torch.cuda, "CUDAGraph", Graph)
    monkeypatch.setattr(torch.cuda, "Stream", create_stream)
    monkeypatch.setattr(torch.cuda, "current_stream", lambda: log.streams[-1])
    monkeypatch.setattr(torch.cuda, "stream", nullcontext)
    monkeypatch.setattr(torch.cuda, "set_device", lambda _: None)
    return log


def run_steps(cuda, count, step=None, cancel_flag=(False,)):
    """Return the thread that ran them."""

    def job(repeat):
        repeat(step or (lambda: cuda.events.append("step")), count, cancel_flag)
        return threading.get_ident()

    return run_on_stream(job, cuda.device)


def test_jobs_from_many_threads_share_one_thread_stream_and_pool(cuda):
    with ThreadPoolExecutor(4) as callers:
        threads = set(callers.map(lambda _: run_steps(cuda, 5), range(260)))
    assert (len(threads), len(cuda.streams), cuda.pools) == (1, 1, [1] * 260)
    assert cuda.events.count("destroy") == 259


def test_a_graph_is_destroyed_only_after_the_next_has_finished(cuda):
    run_steps(cuda, 4), run_steps(cuda, 4)
    # The captured step does not run, so there are two eager steps and two replays.
    job = ["step", "step", "begin", "step", "end", "replay", "replay", "synchronize"]
    assert cuda.events == [*job, *job, "destroy"]


def test_a_failure_ends_the_capture(cuda):
    def step():
        if "begin" in cuda.events:
            raise torch.OutOfMemoryError

    with pytest.raises(torch.OutOfMemoryError):
        run_steps(cuda, 4, step)
    assert cuda.events[:2] == ["begin", "end"]


def test_the_cancel_flag_stops_the_replays(cuda):
    cancel_flag = np.zeros(1, np.bool_)

    def step():
        cancel_flag[0] = "begin" in cuda.events

    run_steps(cuda, 1000, step, cancel_flag)
    assert cuda.events == ["begin", "end", "synchronize"]
