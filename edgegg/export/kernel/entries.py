"""The ways into the kernel, which an exported library and `Model.predict` share."""

from contextlib import suppress
from dataclasses import replace
from typing import Any

from numba import float32, int8, int16, int32, int64, njit, types

from edgegg.export.kernel.layout import Layout
from edgegg.export.kernel.rules import classify
from edgegg.export.kernel.stages import BARE, quantize, quantize_counts, read, span, write
from edgegg.export.kernel.view import View, advance
from edgegg.model.reference import NAN_CLASS, NAN_SCORE
from edgegg.simd import convert, first_lane, full, load, store, where


@njit(**BARE)
def answer_rows(k: Any, x: Any, rows: int, classes: Any, scores: Any, scored: int) -> None:
    """The class index of each raw row and, if `scored`, its score."""
    for first in range(0, rows, k.lanes):
        count = min(rows - first, k.lanes)
        if count < k.lanes:  # the spare lanes answer for a row of zeros
            store(k.has_nan, 0, full(k.lanes, 0, int32))
            for feature in span(0, k.features, k.group):
                store(k.codes, feature * k.lanes, full(k.words, 0, k.coordinate))
        for lane in span(0, count):
            row = advance(x, (first + lane) * k.features)
            k.has_nan[lane] = quantize(k, row, k.row, k.coordinate, k.feature_stride)
            for feature in span(0, k.features, k.group):
                store(k.codes, feature * k.lanes + lane * k.group, load(k.row, feature, k.group))
        class_index, score = classify(k)
        has_nan = load(k.has_nan, 0, k.lanes) != 0
        write(classes, first, where(has_nan, NAN_CLASS, class_index), k.lanes, rows)
        if scored:
            write(scores, first, where(has_nan, NAN_SCORE, score), k.lanes, rows)


@njit(**BARE)
def answer_codes(k: Any, codes: Any, score: Any) -> int:
    """The class index and score of one row of codes, in a layout of one lane."""
    for start in span(0, k.features, k.chunk):
        store(k.codes, start, convert(read(codes, start, k.chunk, k.features), k.coordinate))
    class_index, found = classify(k)
    score[0] = first_lane(found)
    return first_lane(class_index)


@njit(**BARE)
def codes_of_row(k: Any, x: Any, codes: Any) -> int:
    return -1 if quantize(k, x, codes, int8, k.features) else 0


@njit(**BARE)
def codes_of_counts(k: Any, counts: Any, codes: Any) -> None:
    quantize_counts(k, counts, codes)


def cache_if_possible(function: Any) -> None:
    """With no folder to write to, as in a read-only container, each process compiles anew."""
    with suppress(RuntimeError):
        function.enable_caching()


def library_entries(layout: Layout, lanes: int) -> dict[str, Any]:
    """Numba's compiled forms of what library.ll.j2 declares. They hold nothing of any model."""
    floats, codes, counts, numbers = map(types.CPointer, (float32, int8, int16, int32))
    row, block = View(layout), View(replace(layout, lanes=lanes))
    signatures = {
        answer_codes: int32(row, codes, numbers),
        codes_of_row: int32(row, floats, codes),
        codes_of_counts: types.void(row, counts, codes),
    }
    if lanes > 1:
        signatures[answer_rows] = types.void(block, floats, int64, numbers, numbers, int64)
    compiled = {}
    for entry, signature in signatures.items():
        # A cache file for each layout: exports that ran at once could mix up a shared one.
        view = signature.args[0].layout
        entry.py_func.__qualname__ += f"_{view.vector_bytes}_{view.x86}_{view.lanes}"
        cache_if_possible(entry)
        entry.compile(signature)
        compiled[entry.__name__] = entry.overloads[signature.args]
    return compiled
