"""Reading whole tables, to train on or to build the graph of."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from edgegg.errors import InputError
from edgegg.files import PathLike
from edgegg.limits import MAX_CLASSES, MAX_FEATURES, check_limit
from edgegg.model import default_feature_names
from edgegg.tables import clocks
from edgegg.tables.formats import open_source
from edgegg.tables.labels import Texts, as_classes, check_labels
from edgegg.tables.limits import MAX_LABEL, Tally
from edgegg.tables.names import LABEL_NAMES, find_column, find_columns, fold, match_names
from edgegg.tables.rows import read_blocks
from edgegg.tables.source import Note, Source, TableOptions, counted, listed, shown


class Labelled(NamedTuple):
    X: NDArray[np.float64]
    feature_names: tuple[str, ...]
    y: NDArray[Any]
    label_name: str  # empty without a header
    groups: NDArray[np.int32] | None


class Points(NamedTuple):
    X: NDArray[np.float64]
    feature_names: tuple[str, ...]
    complete: NDArray[np.bool_]  # which of the table's rows these are


def read_labelled(
    paths: Sequence[PathLike],
    label: str,
    options: TableOptions,
    note: Note,
    *,
    features: Sequence[str] = (),
    group: str | None = None,
    trust_labels: bool = False,
) -> Labelled:
    """Training rows. Unless `features` lists the columns, clocks and counters are left out."""
    roles = {"--label": label} | ({} if group is None else {"--group": group})
    table = _Table(features, roles, options, note)
    for path in paths:
        table.read(path)
    if not features:
        table.leave_out_clocks(by_values=True)

    title = f"{table.first.title(table.role_columns[0])} of {table.first.name}"
    texts, index = table.coded("--label")
    if len(texts) < 2:
        raise InputError(f"{title} has only one class, {shown(texts[0])}: training needs two")
    check_limit(max(map(len, texts)), MAX_LABEL, f"characters in a label of {title}")
    if merged := table.texts["--label"].merged():
        note(f"the labels {listed(merged)} differ only in the spaces round them, and are one class")
    if not trust_labels:
        check_labels(texts, np.bincount(index), title, note)
    check_limit(len(texts), MAX_CLASSES, f"classes in {title}")
    label_name = table.first.names[table.role_columns[0]] if table.first.named else ""
    groups = None if group is None else table.coded("--group")[1]
    return Labelled(
        table.matrix(), table.feature_names(), as_classes(texts)[index], label_name, groups
    )


def read_points(
    paths: Sequence[PathLike], options: TableOptions, note: Note, *, features: Sequence[str] = ()
) -> Points:
    """Coordinates. A line or a lattice counts up as a clock does, so only names rule one out."""
    table = _Table(features, {}, options, note)
    for path in paths:
        table.read(path)
    if not features:
        table.leave_out_clocks(by_values=False)
    return Points(table.matrix(), table.feature_names(), np.concatenate(table.complete))


class _Table:
    """The rows of several files, under the columns that the first one sets."""

    first: Source
    columns: list[int]
    role_columns: list[int]

    def __init__(
        self, features: Sequence[str], roles: dict[str, str], options: TableOptions, note: Note
    ) -> None:
        self.features, self.roles, self.options, self.note = features, roles, options, note
        self.texts = {role: Texts() for role in roles}
        self.codes: list[list[NDArray[np.int32]]] = []
        self.files: list[list[NDArray[np.float64]]] = []
        self.complete: list[NDArray[np.bool_]] = []

    def read(self, path: PathLike) -> None:
        others = ",".join([*self.features, *self.options.ignore]).split(",")
        wanted = list(self.roles.values())[:1] or [name for name in others if name.isidentifier()]
        with open_source(path, self.options, wanted, self.note) as source:
            if self.files:
                columns = self._match_first(source)
            else:
                self._choose_columns(source)
                columns = self.columns + self.role_columns
            features, roles = columns[: len(self.columns)], columns[len(self.columns) :]
            self.tally.expect(source.rows or 0)
            self.files.append([])
            texts = list(zip(roles, self.texts.values(), strict=True))
            for rows in read_blocks(source, features, texts, self.options, self.note):
                self.files[-1].append(self.tally.add(rows.X))
                self.codes.append(rows.codes)
                self.complete.append(rows.complete)
                if roles and len(self.texts["--label"]) > 16 * MAX_CLASSES:
                    raise InputError(
                        f"{source.title(roles[0])} of {source.name} is past the limit of "
                        f"{MAX_CLASSES:,} classes, and looks like a measurement"
                    )

    def _choose_columns(self, source: Source) -> None:
        self.first = source
        self.role_columns = [find_column(source, name, role) for role, name in self.roles.items()]
        if len(set(self.role_columns)) < len(self.roles):
            raise InputError("--label and --group name the same column")
        taken = {*self.role_columns, *find_columns(source, self.options.ignore, "--ignore", True)}
        listed_columns = find_columns(source, self.features, "--features", True)
        self.columns = [c for c in listed_columns or range(len(source.names)) if c not in taken]
        if not self.features:
            self._leave_out({c: self._is_no_feature(source, c) for c in self.columns})
        if not self.columns:
            raise InputError(f"{source.name} has no column left to serve as a feature")
        check_limit(len(self.columns), MAX_FEATURES, f"features in {source.name}")
        match_names(source, [name for c in self.columns if (name := source.names[c])])  # no twins
        self.tally = Tally(len(self.columns))
        self.kept = list(range(len(self.columns)))

    def _is_no_feature(self, source: Source, column: int) -> str:
        name = fold(source.names[column])
        if not self.roles and (name in LABEL_NAMES or (name == "y" and not source.named)):
            return "the labels"
        return clocks.is_row_title(source, column)

    def _match_first(self, source: Source) -> list[int]:
        columns = self.columns + self.role_columns
        names = [self.first.names[column] for column in columns]
        if not (source.named and self.first.named and all(names)):
            if len(source.names) != len(self.first.names):
                raise InputError(
                    f"{source.name} has {counted(len(source.names), 'column')}, but "
                    f"{self.first.name} has {len(self.first.names)}"
                )
            return columns
        found = match_names(source, names)
        if missing := [name for name, column in zip(names, found, strict=True) if column is None]:
            raise InputError(f"{source.name} lacks {listed(missing)}, which {self.first.name} has")
        known = set(map(fold, self.first.names))
        if extra := [name for name in source.names if name and fold(name) not in known]:
            self.note(f"left out {listed(extra)} of {source.name}, which {self.first.name} lacks")
        return [column for column in found if column is not None]

    def leave_out_clocks(self, by_values: bool) -> None:
        before, reasons = self.columns, {}
        longest = max(self.files, key=lambda file: sum(map(len, file)))  # each has its own start
        for position, column in enumerate(before):
            values = np.concatenate([X[:, position] for X in longest])
            name = self.first.names[column]
            reasons[column] = clocks.named_clock(name, values)
            if by_values and not reasons[column]:
                reasons[column] = clocks.unnamed_clock(name, values)
            if not reasons[column] and clocks.mostly_rises(values):
                self.note(f"{self.first.title(column)} keeps rising: --ignore it if it is a clock")
        self._leave_out(reasons)
        self.kept = [position for position, column in enumerate(before) if not reasons[column]]

    def _leave_out(self, reasons: dict[int, str]) -> None:
        self.columns = [column for column in self.columns if not reasons[column]]
        found = [f"{self.first.title(column)} ({why})" for column, why in reasons.items() if why]
        if found:
            told = f"left out {', '.join(found)}; --features chooses the columns yourself"
            if not self.columns:
                raise InputError(f"{self.first.name} has no feature: {told}")
            self.note(told)

    def matrix(self) -> NDArray[np.float64]:
        X = np.empty((self.tally.rows, len(self.kept)), order="F")  # as the blocks are
        start = 0
        for file in self.files:
            while file:  # each block is freed as it is copied
                block = file.pop(0)
                whole = len(self.kept) == block.shape[1]
                X[start : start + len(block)] = block if whole else block[:, self.kept]
                start += len(block)
        return X

    def feature_names(self) -> tuple[str, ...]:
        if not self.first.named:
            return default_feature_names(len(self.columns))
        return tuple(self.first.names[column] or f"column {column + 1}" for column in self.columns)

    def coded(self, role: str) -> tuple[list[str], NDArray[np.int32]]:
        position = list(self.roles).index(role)
        return self.texts[role].used(np.concatenate([codes[position] for codes in self.codes]))
