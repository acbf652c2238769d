"""Columns that tell when a row was written, not what was measured."""

import re
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from edgegg.tables.source import Source

_MONTH = r"(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_DATE_OR_TIME = re.compile(
    r"\d{1,2}:\d\d|\d{4}([-/.])\d\d?\1\d\d?|\b\d\d?([-/.])\d\d?\2(\d\d|\d{4})\b|\d{8}[T_-]\d{4}"
    rf"|\d\d?[-. ]+{_MONTH}[-, ]+\d\d|{_MONTH} \d\d?,? \d{{4}}",
    re.IGNORECASE,
)
_CLOCK_WORD = re.compile("(date|unix|up)?time|(time)?stamp|date|epoch|unix|utc|millis|micros")
_COUNTER_WORD = re.compile(
    "id|idx|index|row(name)?s?|seq(uence)?|sample|record|frame|packet|no|nr|num(ber)?"
)
_TICK_WORD = re.compile(
    "[tni]|ts|[muµn]?s|(milli|micro)?sec(ond)?s?|elapsed|ticks?|step|count(er)?|cnt|clock|clk|scan"
    "|zeit|temps|tiempo|tempo|tijd"
)
_CALENDAR_WORD = re.compile("(year|month|day|hour|min(ute)?|(milli)?sec(ond)?)s?")
_PANDAS_INDEX = re.compile(r"Unnamed: 0(\.\d+)*|__index_level_\d+__")
_LARGE_UNIT = re.compile("hz|freq|ohm|Ω", re.IGNORECASE)  # readings that reach a billion
_FILLER_WORDS = {"in", "min", "h", "local"}
_ENOUGH_ROWS, _ENOUGH_UNEVEN_ROWS, _TELLING_ROWS = 10, 30, 100_000


def is_row_title(source: Source, column: int) -> str:
    """Why a column's first cells show that it is no feature, if they do."""
    cells = source.sample(column, rows=5)
    if cells and 2 * sum(bool(_DATE_OR_TIME.search(cell)) for cell in cells) > len(cells):
        return "a timestamp"
    name = source.names[column]
    if _PANDAS_INDEX.fullmatch(name):
        return "the rows' names"
    if name:
        return "part of a timestamp" if _splits_a_timestamp(name, source.names) else ""
    cells = source.sample(column)
    if not cells:
        return "empty"
    # An index repeats where data frames were joined.
    are_names = len(set(cells)) == len(cells) or all(map(str.isdigit, cells))
    return (
        "the rows' names" if are_names and source.named and not any(source.names[:column]) else ""
    )


def _splits_a_timestamp(name: str, names: Sequence[str]) -> bool:
    """An `hour` or a `min` alone may be a feature, but not one of three such columns."""
    return bool(_CALENDAR_WORD.fullmatch(name.lower())) and (
        sum(bool(_CALENDAR_WORD.fullmatch(other.lower())) for other in names) >= 3
    )


def named_clock(name: str, values: NDArray[np.float64]) -> str:
    """Why a column is a clock or a counter by its name, if its values don't say otherwise."""
    words = re.findall(r"[^\W\d_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).lower())
    clock, counter, tick = (
        {word for word in words if kind.fullmatch(word)}
        for kind in (_CLOCK_WORD, _COUNTER_WORD, _TICK_WORD)
    )
    telling = clock | counter | tick
    # `rise time`, `sample_rate` and `t1` may be measurements, so there the values must agree.
    plain = set(words) <= telling | _FILLER_WORDS and not re.search(r"\d", name)
    if (plain and clock) or "timestamp" in clock:
        return "a timestamp"
    if (clock or (plain and telling)) and _counts_up(_once_a_tick(values), share=0.8):
        return "a clock or a running number"
    if plain and counter and len(values) >= _ENOUGH_ROWS and _are_ids(values):
        return "a row number"
    return ""


def unnamed_clock(name: str, values: NDArray[np.float64]) -> str:
    """Why a column is a clock or a counter by its values alone, if it is."""
    low, high = values.min(), values.max()
    # Unix time, from 2001 to 2039
    is_unix = any(1e9 * unit <= low and high < 2.2e9 * unit for unit in (1, 1e3, 1e6, 1e9))
    if low < high and (is_unix or _are_dates(values, low)) and not _LARGE_UNIT.search(name):
        return "a timestamp"
    if len(values) < _ENOUGH_ROWS:
        return ""
    if high - low + 1 == len(values) and _are_ids(values):
        return "a row number"
    if any(_counts_up(sign * values[:_TELLING_ROWS], share=0.995) for sign in (1, -1)):
        return "a clock or a running number"
    return ""


def mostly_rises(values: NDArray[np.float64]) -> bool:
    """True of an uneven clock, and also of a grid or a feature that the rows are sorted by."""
    steps = np.diff(values[:_TELLING_ROWS])
    rises, falls = (steps > 0).sum(), (steps < 0).sum()
    return bool(rises >= _ENOUGH_ROWS - 1 and 10 * falls < rises)


def _counts_up(values: NDArray[np.float64], share: float) -> bool:
    """Whether more than `share` of the steps rise: a logger may restart now and then."""
    steps = np.diff(values[:_TELLING_ROWS])
    if len(steps) < 2 or (steps > 0).mean() <= share:
        return False
    return _even(steps) or (len(values) >= _ENOUGH_UNEVEN_ROWS and _whole(values))


def _once_a_tick(values: NDArray[np.float64]) -> NDArray[np.float64]:
    """One value for each tick of a clock that is steadily slower than the rows."""
    ticks = np.flatnonzero(np.diff(values[:_TELLING_ROWS]))
    return values[ticks] if len(ticks) > 3 and _even(np.diff(ticks)) else values


def _even(steps: NDArray[Any]) -> bool:
    usual = np.median(steps)
    return bool((np.abs(steps - usual) <= usual / 4).mean() >= 0.8)


def _are_dates(values: NDArray[np.float64], least: float) -> bool:
    """Whether all are like 20240503, with or without the digits of a time after it."""
    for unit in (1, 1e2, 1e4, 1e6, 1e9):
        if 1990e4 <= least / unit < 2100e4:
            dates = values[:_TELLING_ROWS] // unit
            months, days = dates // 100 % 100, dates % 100
            valid = (dates < 2100e4) & (months >= 1) & (months <= 12) & (days >= 1) & (days <= 31)
            return bool(valid.all()) and _whole(values)
    return False


def _are_ids(values: NDArray[np.float64]) -> bool:
    return _whole(values) and len(np.unique(values)) == len(values)


def _whole(values: NDArray[np.float64]) -> bool:
    return bool((values == np.rint(values)).all())
