"""The kernel inside this process: compiled once for all models, and cached on disk by Numba."""

from functools import partial
from typing import Any
from weakref import WeakKeyDictionary

import numba
import numpy as np
from numba.core.registry import cpu_target
from numpy.typing import NDArray

from edgegg.export.kernel.entries import answer_rows, cache_if_possible
from edgegg.export.kernel.layout import Layout, Table
from edgegg.export.kernel.view import REVISION, as_pointer, viewer
from edgegg.model import Model
from edgegg.model.reference import Answers
from edgegg.threads import parallel_run

# Multiplications: a few milliseconds, which is worth a thread and lets Ctrl-C through.
_STEPS_OF_A_SHARE = 2**29


def _host_layout() -> Layout:
    triple, _, features = cpu_target.target_context.codegen().magic_tuple()
    vector_bytes = 64 if "+avx512bw" in features else 32 if "+avx2" in features else 16
    x86 = triple.startswith("x86")
    return Layout(vector_bytes, x86, Layout(vector_bytes, x86).best_lanes)


_LAYOUT = _host_layout()
_view = viewer(_LAYOUT)
_tables: WeakKeyDictionary[Model, Table] = WeakKeyDictionary()


def _compiled(revision: int) -> Any:
    @numba.njit(nogil=True)
    def answer(head: Any, data: Any, scratch_bytes: int, X: Any, classes: Any, scores: Any) -> int:
        memory = np.empty(scratch_bytes + 63, np.uint8)
        scratch = memory.ctypes.data + np.uintp(63) & ~np.uintp(63)
        k = _view(head.ctypes.data, data.ctypes.data, scratch)
        x = as_pointer(X.ctypes.data, numba.float32)
        classes = as_pointer(classes.ctypes.data, numba.int32)
        answer_rows(k, x, len(X), classes, as_pointer(scores.ctypes.data, numba.int32), 1)
        # Numba frees an array after its last use, and keys its cache on a closure's contents.
        return len(memory) + revision

    cache_if_possible(answer)
    return answer


_answer = _compiled(REVISION)


def answers(model: Model, X: NDArray[np.float32]) -> Answers:
    """`reference.answers` for rows that `Model.check_rows` has passed."""
    if (table := _tables.get(model)) is None:
        table = _tables[model] = Table(model, _LAYOUT)
    found = Answers(np.empty(len(X), np.int32), np.empty(len(X), np.int32))
    answer = partial(_answer, table.head, table.data, table.scratch_bytes(_LAYOUT.lanes))
    share = _LAYOUT.lanes * max(1, _STEPS_OF_A_SHARE // (len(table.data) * _LAYOUT.lanes))
    X = X.view()
    X.flags.writeable = False  # or Numba would compile once more for rows that are read-only

    def answer_share(start: int, stop: int) -> None:
        rows = slice(start, stop)
        answer(X[rows], found.class_index[rows], found.score[rows])

    if len(X) <= share:
        answer(X, *found)
    else:
        parallel_run(answer_share, len(X), share)
    return found
