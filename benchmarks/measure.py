"""Timing, memory, and the tables that the benchmarks print."""

import threading
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from statistics import median

import psutil


def best_seconds(job: Callable[[], object], duration: float = 0.5) -> float:
    """The quickest of as many runs as start within `duration` seconds. Warm up first."""
    best, end = float("inf"), time.perf_counter() + duration
    while best == float("inf") or time.perf_counter() < end:
        start = time.perf_counter()
        job()
        best = min(best, time.perf_counter() - start)
    return best


def compare_seconds(jobs: Sequence[Callable[[], object]], duration: float) -> list[float]:
    """Each job's time, in the median ratio to the first job's over short alternating rounds.

    A shared machine changes its speed from second to second, which affects a round's jobs alike.
    """

    def time_when_warm(job: Callable[[], object]) -> float:
        job()  # the other jobs have evicted its data from the cache
        return best_seconds(job, 0.002)

    rounds, end = [], time.perf_counter() + duration
    while len(rounds) < 5 or time.perf_counter() < end:
        rounds.append([time_when_warm(job) for job in jobs])
    first = median(times[0] for times in rounds)
    return [first * median(times[n] / times[0] for times in rounds) for n in range(len(jobs))]


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """A Markdown table, each row as soon as it is measured."""
    print("|", " | ".join(header), "|\n" + "|---" * len(header) + "|", flush=True)
    for row in rows:
        print("|", " | ".join(map(str, row)), "|", flush=True)
    print()


@contextmanager
def peak_memory() -> Iterator[list[float]]:
    """Yield a list that holds the most megabytes by which the process has grown in the block."""
    process, done, peak = psutil.Process(), threading.Event(), [0.0]
    before = process.memory_info().rss

    def watch() -> None:
        while not done.wait(0.002):
            peak[0] = max(peak[0], (process.memory_info().rss - before) / 2**20)

    watcher = threading.Thread(target=watch)
    watcher.start()
    try:
        yield peak
    finally:
        done.set()
        watcher.join()
