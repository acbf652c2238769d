"""Labels and groups: kept as typed, and checked for what a user would not mean."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Hashable, Sequence
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from edgegg.errors import InputError
from edgegg.tables.layout import LOOKS_NUMERIC
from edgegg.tables.names import fold
from edgegg.tables.numbers import to_numpy
from edgegg.tables.source import Note, cell_text, listed

_TYPES: dict[str, Callable[[str], Any]] = {
    "0|-?[1-9][0-9]{0,17}": int,
    r"(0|-?[1-9][0-9]{0,14})\.0": float,
    "True|False": "True".__eq__,
}
_FEW_CLASSES, _FEW_FRACTIONS = 20, 6


def label_text(cell: Any) -> str:
    return unicodedata.normalize("NFC", cell_text(cell))


class Texts:
    """Numbers the distinct texts of a column, across blocks and files."""

    def __init__(self) -> None:
        self._codes = {"": -1}
        self._cells: set[str] = set()

    def encode(self, cells: pa.Array) -> NDArray[np.int32]:
        """Each cell's number; -1 where it is empty."""
        if pa.types.is_dictionary(cells.type):
            cells = cells.dictionary_decode()
        encoded = cells.dictionary_encode(null_encoding="encode")
        distinct = encoded.dictionary.to_pylist()
        self._cells.update(cell for cell in distinct if isinstance(cell, str))
        texts = map(label_text, distinct)
        codes = [self._codes.setdefault(text, len(self._codes) - 1) for text in texts]
        return np.array(codes, np.int32)[to_numpy(encoded.indices, 0)]

    def merged(self) -> list[str]:
        """Some cells that count as one text, though their padding differs."""
        return _alike(sorted(filter(cell_text, self._cells)), cell_text)

    def __len__(self) -> int:
        return len(self._codes) - 1

    def used(self, codes: NDArray[np.int32]) -> tuple[list[str], NDArray[np.int32]]:
        """The texts that `codes` stand for, and `codes` as positions among them."""
        present = np.bincount(codes, minlength=len(self)) > 0
        texts = [text for text, code in self._codes.items() if code >= 0 and present[code]]
        return texts, (np.cumsum(present, dtype=np.int32) - 1)[codes]


def as_classes(texts: Sequence[str]) -> NDArray[Any]:
    """Whole numbers or booleans where each would be printed just as it was typed, else text."""
    for pattern, convert in _TYPES.items():
        if all(re.fullmatch(pattern, text) for text in texts):
            return np.array([convert(text) for text in texts])
    return np.array(texts)


def check_labels(texts: list[str], counts: NDArray[np.int64], title: str, note: Note) -> None:
    """Refuse what is more likely a measurement or a typing slip than a set of classes."""
    numbers = [loose_number(text) for text in texts]
    numeric = 2 * sum(number is not None for number in numbers) > len(texts)
    fractions = sum(number is not None and not number.is_integer() for number in numbers)
    mostly_distinct = 2 * len(texts) > counts.sum()
    many_rare = numeric and 5 * (counts <= 2).sum() > len(texts)
    if fractions > (2 if mostly_distinct else _FEW_FRACTIONS) or (
        len(texts) > _FEW_CLASSES and (mostly_distinct or many_rare)
    ):
        raise InputError(
            f"{title} has {len(texts):,} different values in {counts.sum():,} rows, such as "
            f"{listed(texts[:3])}, and looks like a measurement, not like classes: choose another "
            "--label, or pass --trust-labels"
        )
    if alike := _alike(texts, fold):
        raise InputError(
            f"{title} has the labels {listed(alike)}, which differ only in case or spaces: write "
            "them alike, or pass --trust-labels to keep them as separate classes"
        )
    if alike := _alike(
        texts, lambda text: text if loose_number(text) is None else loose_number(text)
    ):
        note(f"the labels {listed(alike)} are equal as numbers, but stay separate classes")
    if single := [text for text, count in zip(texts, counts, strict=True) if count == 1]:
        note(f"classes with a single row: {listed(single)}")


def loose_number(text: str) -> float | None:
    try:
        return float(text.replace(",", ".")) if LOOKS_NUMERIC.fullmatch(text) else None
    except ValueError:
        return None


def _alike(texts: list[str], key: Callable[[str], Hashable]) -> list[str]:
    spellings = defaultdict(list)
    for text in texts:
        spellings[key(text)].append(text)
    return next((same for same in spellings.values() if len(same) > 1), [])
