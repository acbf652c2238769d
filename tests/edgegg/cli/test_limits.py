"""Input past a limit is refused quickly, under caps on memory and processor time."""

import gzip
import io
import zipfile
from pathlib import Path

import numpy as np
import openpyxl
import pyarrow as pa
import pyarrow.parquet
import pytest
from commands import refused, spawn
from samples import BODY, HEADER, joined, write

from edgegg import limits
from edgegg.tables import limits as file_limits

pytestmark = pytest.mark.usefixtures("workspace")

# Processor time, unlike the clock's, does not depend on how busy the machine is.
CAPS = """
import atexit, resource
resource.setrlimit(resource.RLIMIT_AS, (3 * 2**30, 3 * 2**30))
resource.setrlimit(resource.RLIMIT_CPU, (20, 20))
atexit.register(lambda: open("status", "w").write(open("/proc/self/status").read()))
"""
TRAIN = ("train", "big", "--label", "label", "-o", "new.edgegg")
PREDICT = ("predict", "model.edgegg", "big", "-o", "labels.csv")


def capped(*arguments):
    """The exit status, standard error and peak resident megabytes of a command."""
    process = spawn(*arguments, before=CAPS)
    errors = process.communicate()[1]
    peak = Path("status").read_text().split("VmHWM:")[1].split()[0]
    return process.returncode, errors, int(peak) / 1024


def bomb(start, filling):
    """A gzip of about 10 MB at most that unpacks to 4 GB."""
    member = gzip.compress(filling * (2**24 // len(filling)))
    return gzip.compress(start) + member * 256


def zipped(name, start):
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w", zipfile.ZIP_DEFLATED) as file:
        file.writestr(name, start + bytes(2**26))
    return archive.getvalue()


def long_parquet():
    file, rows = io.BytesIO(), 2**20
    part = pa.table({"a": np.zeros(rows, np.int8), "label": np.zeros(rows, np.int8)})
    with pyarrow.parquet.ParquetWriter(file, part.schema) as writer:
        for _ in range(limits.MAX_ROWS // rows + 1):
            writer.write_table(part)
    return file.getvalue()


def far_cell():
    book, file = openpyxl.Workbook(), io.BytesIO()
    book.active["A1"] = book.active["CL1048576"] = 1
    book.save(file)
    return file.getvalue()


def wide(features):
    return [[*(f"f{n}" for n in range(features)), "label"], *(["1"] * features + [y] for y in "ab")]


def many_classes(classes):
    return [HEADER, *([*BODY[n % 60][:3], f"c{n % classes}"] for n in range(3 * classes))]


START = joined([HEADER, *BODY]).encode()
CASES = {
    "one row repeated": (lambda: bomb(START, b"1,2,3,on\n"), "limit of 250 times"),
    "blank lines": (lambda: bomb(START, b"\n"), "limit of 250 times"),
    "one endless line": (lambda: bomb(START, b"0"), "line past the limit"),
    "zero bytes": (lambda: bomb(b"a,b\n", b"\0"), "line past the limit"),
    "open quote": (lambda: bomb(START + b'1,2,3,"', b"on\n"), "never closed"),
    "workbook": (lambda: zipped("xl/worksheets/sheet1.xml", b"<"), "limit of 250 times"),
    "far cell": (far_cell, "cells up to CL1048576"),
    "columns": (lambda: wide(200_000), "past the limit"),
}
TRAINING_CASES = {
    "rows": (long_parquet, "rows is past the limit of 50,000,000"),
    "features": (lambda: wide(limits.MAX_FEATURES + 1), "past the limit of 8,192"),
    "classes": (lambda: many_classes(limits.MAX_CLASSES + 1), "past the limit of 4,096"),
    "label": (lambda: [HEADER, *BODY, ["1", "2", "3", "x" * 9999]], "past the limit of 256"),
}


@pytest.mark.parametrize(
    ("command", "case"),
    [(TRAIN, case) for case in CASES | TRAINING_CASES] + [(PREDICT, case) for case in CASES],
    ids=lambda value: value if isinstance(value, str) else value[0],
)
def test_refused_under_caps(command, case):
    make, message = (CASES | TRAINING_CASES)[case]
    write(Path("big"), make())
    status, errors, megabytes = capped(*command)
    assert (status, errors.count("\n")) == (1, 1) and message in errors, errors
    assert megabytes < 600 and not Path(command[-1]).exists()


def test_blank_lines_cost_nothing_in_a_wide_file():
    write(Path("big"), joined(wide(4000)) + "\n" * 10**6 + "oops")
    status, errors, megabytes = capped(*TRAIN)
    assert status == 1 and "line 1000004" in errors and megabytes < 600


def test_npz_bomb():
    write(Path("big.npz"), zipped("X.npy", b"\x93NUMPY"))
    assert "limit of 250 times" in refused("graph", "big.npz", "-o", "edges.csv")


def test_huge_model_file():
    with Path("model.edgegg").open("r+b") as file:
        file.truncate(2**36)
    status, errors, megabytes = capped("info", "model.edgegg")
    assert status == 1 and "past the limit" in errors and megabytes < 300


def test_text_is_counted_as_it_comes(monkeypatch):
    monkeypatch.setattr(file_limits, "MAX_ROWS", 100)
    assert "120 rows is past the limit" in refused("graph", "log.csv", "log.csv", "-o", "e.csv")


def test_predict_memory_does_not_grow_with_the_file():
    peaks = []
    for megabytes in (150, 450):
        block = joined([[*row[:3], "x" * 40] for row in BODY]).encode() * 300
        with Path("big").open("wb") as file:
            file.write(joined([HEADER]).encode())
            file.writelines([block] * megabytes)
        status, _, peak = capped(*PREDICT)
        assert status == 0
        assert Path("labels.csv").read_bytes().count(b"\n") == 1 + 18_000 * megabytes
        peaks.append(peak)
    Path("big").unlink()
    assert peaks[1] < peaks[0] + 30
