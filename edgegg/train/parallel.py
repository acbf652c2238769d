"""Running whole fits side by side, one on each core."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from threading import local

import numpy as np
from numpy.typing import NDArray

from edgegg.threads import blas, thread_count

_worker = local()


def in_parallel[Item, Result](
    job: Callable[[Item], Result], items: Sequence[Item]
) -> Iterator[Result]:
    """`map` on threads. No job has threads of its own, so their number changes no sum."""
    flag = np.zeros(1, np.bool_)
    pool = ThreadPoolExecutor(thread_count(), "edgegg", setattr, (_worker, "abandoned", flag))
    with blas().limit(limits=1), pool:
        try:
            yield from pool.map(job, items)
        finally:
            flag[0] = True


def abandoned() -> NDArray[np.bool_]:
    """A flag that rises when nobody waits for this thread's job any more, as after Ctrl-C."""
    return getattr(_worker, "abandoned", np.zeros(1, np.bool_))
