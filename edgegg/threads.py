"""Running kernels that release the GIL on all the cores that the user allows."""

import os
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from functools import cache

import numba
from threadpoolctl import ThreadpoolController

_THREAD_NAME = "edgegg-kernel"


@cache
def blas() -> ThreadpoolController:
    return ThreadpoolController().select(user_api="blas")


def thread_count() -> int:
    """The lowest of Numba's limit and NumPy's, which threadpoolctl and OMP_NUM_THREADS set."""
    return min(
        [numba.get_num_threads(), *(library.num_threads for library in blas().lib_controllers)]
    )


@cache
def _create_pool(name: str, threads: int, process: int) -> ThreadPoolExecutor:
    """`process` is part of the key because a forked child has none of its parent's threads."""
    return ThreadPoolExecutor(threads, name)


def get_pool(name: str, threads: int) -> ThreadPoolExecutor:
    """A thread pool that lasts as long as the process."""
    return _create_pool(name, threads, os.getpid())


def parallel_map[Item, Result](
    job: Callable[[Item], Result], items: Iterable[Item]
) -> Iterator[Result]:
    """`map` on threads, in order. Few items run ahead, so memory and Ctrl-C stay prompt."""
    items = list(items)
    # A job that waited for the pool from inside it could wait for ever.
    nested = threading.current_thread().name.startswith(_THREAD_NAME)
    threads = 1 if nested or len(items) < 2 else thread_count()
    if threads == 1:
        yield from map(job, items)
        return
    pool = get_pool(_THREAD_NAME, threads)
    running: deque[Future[Result]] = deque()
    try:
        for item in items:
            running.append(pool.submit(job, item))
            if len(running) >= 4 * threads:
                yield running.popleft().result()
        while running:
            yield running.popleft().result()
    finally:
        for future in running:
            future.cancel()


def parallel_run(job: Callable[[int, int], object], count: int, step: int) -> None:
    """Call `job(start, stop)` over `range(count)`, in spans of `step`."""
    deque(parallel_map(lambda span: job(*span), spans(count, step)), 0)


def spans(count: int, step: int) -> list[tuple[int, int]]:
    step = max(step, 1)
    return [(start, min(start + step, count)) for start in range(0, count, step)]
