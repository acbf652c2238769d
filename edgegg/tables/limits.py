"""Limits on files, beside those on rows, features and classes in `edgegg.limits`."""

import zipfile
from typing import Any, BinaryIO

from numpy.typing import NDArray

from edgegg.errors import InputError
from edgegg.limits import MAX_FEATURES, MAX_ROWS, check_limit

MAX_COLUMNS = 2 * MAX_FEATURES
MAX_LINE = 2**21
MAX_LABEL = 256
MAX_NUMBERS = 10**9
MAX_WORKBOOK_BYTES = 2**30
MAX_SHEET_CELLS = 30_000_000
# Logs pack by 3 to 30 times, and one row repeated by 300 to 1,000.
MAX_PACKING, PACKING_FROM = 250, 2**23


def check_packing(name: str, packed: int, unpacked: int) -> None:
    if unpacked > max(PACKING_FROM, MAX_PACKING * packed):
        raise InputError(
            f"{name} unpacks to more than the limit of {MAX_PACKING} times its size: if it "
            "really is a table, give it as a plain CSV"
        )


def check_archive(name: str, file: BinaryIO, limit: int) -> None:
    """Refuse a zip archive by the sizes that it declares, before anything is unpacked."""
    with zipfile.ZipFile(file) as archive:
        members = archive.infolist()
    unpacked = sum(member.file_size for member in members)
    check_packing(name, sum(member.compress_size for member in members), unpacked)
    check_limit(unpacked, limit, f"unpacked bytes in {name}")
    file.seek(0)


class Tally:
    """Counts the rows that a command keeps in memory, and stops it at the limits."""

    def __init__(self, features: int) -> None:
        import psutil

        self.features, self.rows = features, 0
        self.free = psutil.virtual_memory().available

    def expect(self, more: int) -> None:
        rows = self.rows + more
        check_limit(rows, MAX_ROWS, "rows")
        check_limit(rows * self.features, MAX_NUMBERS, "numbers")
        if 16 * rows * self.features > self.free:  # the float64 rows and one copy
            raise InputError(
                f"{rows:,} rows of {self.features:,} features don't fit in the "
                f"{self.free / 2**30:.1f} GB of free memory: use fewer"
            )

    def add(self, X: NDArray[Any]) -> NDArray[Any]:
        self.expect(len(X))
        self.rows += len(X)
        return X
