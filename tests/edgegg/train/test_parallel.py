from concurrent.futures import CancelledError
from threading import Event

import numpy as np
import pytest
from threadpoolctl import threadpool_limits

from edgegg.train.descent import Cloud, Layout, descend
from edgegg.train.parallel import in_parallel


def test_leaving_early_stops_a_descent_that_has_begun():
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(2000, 64)).astype(np.float32), np.arange(2000, dtype=np.int32) % 2
    cloud = Cloud(X, y, np.arange(2000, dtype=np.int32), X)
    begun, stopped = Event(), Event()

    def job(steps):
        if steps:
            begun.set()
            with pytest.raises(CancelledError):
                descend(Layout.plain(X, y), cloud, steps, rng, "cpu")
            stopped.set()

    with threadpool_limits(1):
        results = in_parallel(job, [0, 100_000])  # over a minute, were it left to run
        next(results)
        begun.wait()
        results.close()
    assert stopped.is_set()
