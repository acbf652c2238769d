"""Finding columns by what a user or a model calls them."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Sequence
from fnmatch import fnmatchcase

from edgegg.errors import InputError
from edgegg.tables.source import Source, listed, shown

POSITION = re.compile(r"-?[1-9][0-9]{0,8}")
LABEL_NAMES = ("label", "class", "target")


def fold(text: str) -> str:
    """The same for texts that differ only in letter case or spaces."""
    return "".join(unicodedata.normalize("NFKC", text).casefold().split())


def match_names(source: Source, names: Sequence[str]) -> list[int | None]:
    """The column of each name: that spelt the same, or else that which folds to the same."""
    exact, folded = defaultdict(list), defaultdict(list)
    taken = set(names)
    for column, name in enumerate(source.names):
        exact[name].append(column)
        if name not in taken:
            folded[fold(name)].append(column)
    found: list[int | None] = []
    for name in names:
        columns = exact.get(name) or folded.pop(fold(name), [])
        if len(columns) > 1:
            raise InputError(f"{source.name} has {len(columns)} columns called {shown(name)}")
        found.append(columns[0] if columns else None)
    return found


def _by_name_or_position(source: Source, given: str) -> int | None:
    column = match_names(source, [given])[0] if given.strip() else None
    if column is None and POSITION.fullmatch(given) and abs(int(given)) <= len(source.names):
        return (int(given) - (int(given) > 0)) % len(source.names)
    return column


def find_column(source: Source, given: str, option: str) -> int:
    """The column that an option names, or numbers from 1 (from the end, -1)."""
    column = _by_name_or_position(source, given)
    if column is None:
        raise _no_such_column(source, given, option)
    return column


def find_columns(source: Source, lists: Sequence[str], option: str, strict: bool) -> list[int]:
    """The columns in comma-separated lists of names, numbers and patterns such as `acc*`."""
    found = []
    for whole in lists:
        for given in [whole] if whole in source.names else map(str.strip, whole.split(",")):
            column = _by_name_or_position(source, given)
            columns = [column] if column is not None else _by_pattern(source, given)
            if strict and given and not columns:
                raise _no_such_column(source, given, option)
            found += columns
    return list(dict.fromkeys(found))


def _by_pattern(source: Source, pattern: str) -> list[int]:
    pattern = fold(pattern).replace("[", "[[]")  # brackets hold units, not sets of letters
    return [
        c for c, name in enumerate(source.names) if pattern and fnmatchcase(fold(name), pattern)
    ]


def _no_such_column(source: Source, given: str, option: str) -> InputError:
    if not any(source.names):
        return InputError(
            f"{source.name} has no header, and so no column {shown(given)}: give {option} the "
            f"column's number, from 1 to {len(source.names)}"
        )
    return InputError(
        f"{source.name} has no column {shown(given)} for {option}; it has {listed(source.names)}"
    )
