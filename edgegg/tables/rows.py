"""A source's blocks as numbers and labels, with every row accounted for."""

import math
import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
import pyarrow.compute as pc
from numpy.typing import NDArray

from edgegg.errors import InputError
from edgegg.tables.labels import Texts
from edgegg.tables.layout import LOOKS_NUMERIC
from edgegg.tables.numbers import Numbers, to_numpy
from edgegg.tables.source import Block, Note, Source, TableOptions, cell_text, counted, shown

_SUMMARY = re.compile(r"((grand )?totals?|sum):?", re.IGNORECASE)


class Rows(NamedTuple):
    """The complete rows of a block."""

    X: NDArray[np.float64]
    codes: list[NDArray[np.int32]]  # one array for each column of text
    complete: NDArray[np.bool_]  # which of the block's rows these are, blank ones aside


def read_blocks(
    source: Source,
    features: list[int],
    texts: Sequence[tuple[int, Texts]],
    options: TableOptions,
    note: Note,
    allow_infinite: bool = False,
) -> Iterator[Rows]:
    numbers = Numbers(source, features, options)
    columns = features + [column for column, _ in texts]
    kept, dropped, first_fault = 0, 0, ""
    first_blank, last_filled = math.inf, 0  # lines
    for block in source.blocks:
        values = numbers.parse(block)
        codes = [coder.encode(block.columns[column]) for column, coder in texts]
        good = ~np.isnan(values) if allow_infinite else np.isfinite(values)
        good = np.vstack([good, *(code >= 0 for code in codes)])
        complete = np.asarray(good.all(axis=0))
        _mark_summary(block)
        complete[list(block.faults)] = False
        filled = np.ones_like(complete)
        if not complete.all():
            filled = filled if source.typed else complete | _filled(block)
            values, codes = values[:, complete], [code[complete] for code in codes]

        faulty = np.flatnonzero(filled & ~complete)
        if len(faulty) and not first_fault:
            row = faulty[0]
            column = min((columns[c] for c in np.flatnonzero(~good[:, row])), default=0)
            first_fault = _describe(source, block, row, column, numbers)
            if not options.drop_incomplete:
                raise InputError(f"{first_fault} ({_remedy(source, block, row, column, features)})")
        kept, dropped = kept + values.shape[1], dropped + len(faulty)
        first_blank = min([first_blank, *block.lines[~filled][:1]])
        last_filled = int(block.lines[filled].max(initial=last_filled))
        yield Rows(values.T, codes, complete[filled])

    if not kept:
        raise InputError(f"no row is complete: {first_fault}")
    if first_blank < last_filled:
        note(f"{source.name}: skipped blank rows among the data, as on {source.unit} {first_blank}")
    if dropped:
        note(f"skipped {counted(dropped, 'incomplete row')}; the first is {first_fault}")


def _filled(block: Block) -> NDArray[np.bool_]:
    filled = np.zeros(len(block.lines), np.bool_)
    filled[list(block.faults)] = True
    for column in block.columns:
        filled |= to_numpy(pc.binary_length(pc.utf8_trim(column, " \t\xa0\0")), 0) > 0
    return filled


def _mark_summary(block: Block) -> None:
    """Among more than a few rows, the only `Total`, near the end, is no reading."""
    for back in range(1, min(4, len(block.lines) - 5)):
        for column in block.columns[:2] + block.columns[-1:]:
            cell = column[-back].as_py()
            if (
                isinstance(cell, str)
                and _SUMMARY.fullmatch(cell.strip())
                and column.to_pylist().count(cell) == 1
            ):
                block.faults[len(block.lines) - back] = f"is a row of {shown(cell)}, not a reading"


def _describe(source: Source, block: Block, row: int, column: int, numbers: Numbers) -> str:
    place = source.place(block.lines[row])
    if row in block.faults:
        return f"{place}: {block.faults[row]}"
    value = block.columns[column][row].as_py()
    cell = "NaN" if value != value else cell_text(value)
    if not cell:
        cause = "the cell is empty"
    elif cell == source.names[column]:
        cause = "the header is repeated"
    elif re.fullmatch(r"[-+]?(inf(inity)?|[\d.]+e\+?\d{3,})", cell, re.IGNORECASE):
        cause = f"{shown(cell)} is not a finite number"
    else:
        cause = f"{shown(cell)} is not a number{numbers.advice(cell)}"
    return f"{place}, {source.title(column)}: {cause}"


def _remedy(source: Source, block: Block, row: int, column: int, features: list[int]) -> str:
    is_feature = row not in block.faults and column in features
    if is_feature and not any(map(LOOKS_NUMERIC.fullmatch, source.sample(column))):
        return "--ignore leaves a column out"
    return "--drop-incomplete skips such rows"
