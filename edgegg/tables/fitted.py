"""Reading rows for a model that is trained already."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from edgegg.errors import InputError
from edgegg.files import PathLike
from edgegg.model import Model, default_feature_names
from edgegg.tables.clocks import is_row_title, named_clock, unnamed_clock
from edgegg.tables.formats import open_source
from edgegg.tables.labels import Texts, label_text, loose_number
from edgegg.tables.layout import LOOKS_NUMERIC
from edgegg.tables.limits import Tally
from edgegg.tables.names import LABEL_NAMES, find_column, find_columns, fold, match_names
from edgegg.tables.rows import read_blocks
from edgegg.tables.source import Note, Source, TableOptions, counted, listed


class Batch(NamedTuple):
    X: NDArray[np.float32]  # the complete rows, in the model's order of features
    complete: NDArray[np.bool_]  # which of the file's next rows they are


class Trial(NamedTuple):
    """Rows to try a model on."""

    X: NDArray[np.float32]
    labels: list[str]  # as typed; none if the files have no label column
    label_index: NDArray[np.int32]  # each row's position among them


def stream_rows(
    paths: Sequence[PathLike], model: Model, options: TableOptions, note: Note
) -> Iterator[Batch]:
    """The rows of all files, a block at a time, so that they need not fit in memory."""
    for path in paths:
        with open_source(path, options, model.feature_names, note) as source:
            features = _find_features(source, model, options, note)
            for rows in read_blocks(source, features, [], options, note, allow_infinite=True):
                yield Batch(model.check_rows(rows.X), rows.complete)


def read_rows(
    paths: Sequence[PathLike], model: Model, options: TableOptions, note: Note
) -> NDArray[np.float32]:
    """The rows of all files, in the model's order of features."""
    tally = Tally(model.features)
    return np.concatenate([tally.add(b.X) for b in stream_rows(paths, model, options, note)])


def read_trial(
    paths: Sequence[PathLike], model: Model, label: str | None, options: TableOptions, note: Note
) -> Trial:
    """The rows of all files, with their labels if every file has them."""
    tally, texts = Tally(model.features), Texts()
    parts, codes = [], []
    for path in paths:
        with open_source(path, options, model.feature_names, note) as source:
            column = None if label is None else find_column(source, label, "--label")
            features = _find_features(source, model, options, note, column)
            if column is None:
                column = _find_label(source, model, set(range(len(source.names))) - set(features))
            if column is None:
                note(f"{source.name} has no label column; name it with --label")
            labelled = [] if column is None else [(column, texts)]
            for rows in read_blocks(source, features, labelled, options, note, allow_infinite=True):
                parts.append(tally.add(model.check_rows(rows.X)))
                codes += rows.codes
    if len(codes) < len(parts):
        return Trial(np.concatenate(parts), [], np.empty(0, np.int32))
    return Trial(np.concatenate(parts), *texts.used(np.concatenate(codes)))


def _find_features(
    source: Source, model: Model, options: TableOptions, note: Note, label: int | None = None
) -> list[int]:
    ignored = {label, *find_columns(source, options.ignore, "--ignore", strict=False)}
    if source.named:
        found = match_names(source, model.feature_names)
        missing = [name for name, c in zip(model.feature_names, found, strict=True) if c is None]
        if not missing:
            return [column for column in found if column is not None]
        # Numbered names are only stand-ins, unless a header gave them or this one uses them too.
        stand_ins = model.feature_names == default_feature_names(model.features)
        if not stand_ins or model.record.get("label") or found[0] is not None:
            raise InputError(
                f"{source.name} lacks the model's {counted(len(missing), 'column')} "
                f"{listed(missing)}; it has {listed(source.names)}"
            )

    columns = [
        column
        for column, name in enumerate(source.names)
        if column not in ignored
        and fold(name) not in LABEL_NAMES
        and not is_row_title(source, column)
    ]
    if len(columns) > model.features:
        columns = [column for column in columns if not _is_counter(source, column)]
    if len(columns) == model.features + 1:
        surplus = _find_label(source, model, set(columns))
        columns = [column for column in columns if column != surplus]
    if len(columns) != model.features:
        raise InputError(
            f"{source.name} has {counted(len(columns), 'column')}, but the model takes "
            f"{model.features}, and they can't be matched by name"
            + ": leave the others out with --ignore"
            * (len(columns) > model.features)
        )
    if source.named:
        names = [source.names[column] for column in columns]
        note(f"the model's features have no names, so they are taken in order: {listed(names)}")
    elif columns[-1] == len(source.names) - 1 == _find_label(source, model, set(columns)):
        note(
            f"the last column of {source.name} looks like labels, but is read as the feature "
            f"{model.feature_names[-1]!r}: is a column missing?"
        )
    return columns


def _is_counter(source: Source, column: int) -> bool:
    values = np.array([loose_number(cell) for cell in source.sample(column)], np.float64)
    if not len(values) or not np.isfinite(values).all():
        return False
    name = source.names[column]
    return bool(named_clock(name, values) or unnamed_clock(name, values))


def _find_label(source: Source, model: Model, columns: set[int]) -> int | None:
    """The one of `columns` that is called as labels are, or else alone holds the model's."""
    for name in (str(model.record.get("label") or ""), *LABEL_NAMES):
        for column in columns:
            if name and fold(source.names[column]) == fold(name):
                return column
    classes = set(map(label_text, model.classes.tolist()))
    merits = {}
    for column in columns:
        cells = list(map(label_text, source.sample(column)))
        if cells and classes.issuperset(cells):
            merits[column] = len(set(cells))
        elif cells and not source.named and not any(map(LOOKS_NUMERIC.fullmatch, cells)):
            merits[column] = 0
    best = [column for column, merit in merits.items() if merit == max(merits.values())]
    return best[0] if len(best) == 1 else None
