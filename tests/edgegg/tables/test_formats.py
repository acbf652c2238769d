"""Workbooks, Parquet and NumPy files."""

import datetime
import zipfile

import numpy as np
import openpyxl
import pandas as pd
import pytest
import xlwt
from samples import FRAME, HEADER, LABELS, NAMES, ROWS, X

from edgegg.errors import InputError

pytestmark = pytest.mark.usefixtures("small_typed_blocks")


@pytest.fixture
def workbook(tmp_path):
    def workbook(**sheets):
        book = openpyxl.Workbook()
        for name, rows in sheets.items():
            sheet = book.create_sheet(name)
            for row in rows:
                sheet.append(row)
        book.save(tmp_path / "log.xlsx")
        return tmp_path / "log.xlsx"

    return workbook


@pytest.fixture
def xls(tmp_path):
    book = xlwt.Workbook()
    sheet = book.add_sheet("log")
    for (row, column), cell in np.ndenumerate(np.array(ROWS, object)):
        sheet.write(row, column, cell)
    book.save(tmp_path / "log.xls")
    return tmp_path / "log.xls"


@pytest.fixture
def npy(tmp_path):
    np.save(tmp_path / "log.npy", np.rec.fromarrays([*X.T, LABELS], names=HEADER))
    return tmp_path / "log.npy"


@pytest.fixture
def parquet(tmp_path):
    def parquet(frame):
        frame.to_parquet(tmp_path / "log.parquet")
        return tmp_path / "log.parquet"

    return parquet


@pytest.fixture
def npz(tmp_path):
    def npz(**arrays):
        np.savez_compressed(tmp_path / "log.npz", **arrays)
        return tmp_path / "log.npz"

    return npz


def assert_clean(rows, names=NAMES):
    assert (rows.feature_names, rows.y.tolist()) == (names, LABELS)
    np.testing.assert_array_equal(rows.X, X)


def test_workbook_with_notes_a_title_a_margin_and_dates(workbook, train, predict):
    dates = ["date", *(datetime.datetime(2024, 5, 3, 10, n) for n in range(60))]
    table = [[None, date, *row] for date, row in zip(dates, ROWS, strict=True)]
    path = workbook(notes=[["Made on", 3]], log=[[], [None, "Kitchen"], [], *table])
    assert_clean(train(path))
    np.testing.assert_array_equal(predict(path), X.astype(np.float32))


@pytest.mark.parametrize("format", ["xls", "npy"])
def test_rarer_formats(format, request, train):
    assert_clean(train(request.getfixturevalue(format)))


def test_open_document_is_named(tmp_path, train):
    with zipfile.ZipFile(tmp_path / "log.ods", "w") as archive:
        archive.writestr("content.xml", "")
    with pytest.raises(InputError, match=r"OpenDocument.*\.xlsx or CSV"):
        train(tmp_path / "log.ods")


def test_npy_of_a_matrix(tmp_path, predict):
    np.save(tmp_path / "rows.npy", X)
    np.testing.assert_array_equal(predict(tmp_path / "rows.npy"), X.astype(np.float32))


@pytest.mark.parametrize("suffix", ["zip", "bz2", "xz"])
def test_other_archives_are_named(suffix, tmp_path, train):
    FRAME.to_csv(tmp_path / f"log.csv.{suffix}")
    with pytest.raises(InputError, match=r"unpack it first"):
        train(tmp_path / f"log.csv.{suffix}")


def test_true_and_false_are_features_in_every_format(workbook, parquet, train):
    frame = FRAME.assign(door=X[:, 0] > 3)
    text = frame.to_csv(index=False)
    book = workbook(log=[list(frame), *frame.to_numpy().tolist()])
    for content in (text, text.replace("True", " TRUE"), book, parquet(frame)):
        np.testing.assert_array_equal(train(content).X, np.c_[X, X[:, 0] > 3])


def test_workbook_labels_stay_as_shown(workbook, train):
    rows = [HEADER, *([*row, ["01", 1.0][n % 2]] for n, row in enumerate(X.tolist()))]
    assert train(workbook(log=rows)).y[:2].tolist() == ["01", "1"]


@pytest.mark.parametrize(
    ("cell", "message"), [("#DIV/0!", "'#DIV/0!' is not a number"), (None, "the cell is empty")]
)
def test_workbook_fault_has_the_sheets_row_number(cell, message, workbook, train):
    with pytest.raises(InputError, match=rf"log.xlsx, row 64, column 'humidity': {message}"):
        train(workbook(log=[[], [], *ROWS, [1, cell, 3, "on"]]))


def test_two_sheets_of_data_need_a_choice(workbook, train):
    path = workbook(monday=ROWS[:30], tuesday=ROWS)
    with pytest.raises(InputError, match=r"'monday', 'tuesday'.*--sheet"):
        train(path)
    with pytest.raises(InputError, match=r"no sheet 'friday'"):
        train(path, sheet="friday")
    assert_clean(train(path, sheet="Tuesday"))


def test_parquet_with_an_index_dates_and_categories(parquet, train):
    frame = FRAME.astype({"label": "category", "light level": "int16", "temp": str})
    frame = frame.assign(when=pd.date_range("2024-05-03", periods=60, freq="ns", tz="UTC"))
    assert_clean(train(parquet(frame.set_axis(np.random.default_rng(0).permutation(99)[:60]))))


@pytest.mark.parametrize(
    ("cells", "labels"),
    [([7, -1], [7, -1]), ([True, False], [True, False]), ([1.0, 2.5], ["1.0", "2.5"])],
)
def test_parquet_labels_are_those_of_its_csv(cells, labels, parquet, train):
    assert train(parquet(FRAME.assign(label=cells * 30))).y[:2].tolist() == labels


def test_parquet_row_of_nulls_is_incomplete(parquet, train):
    path = parquet(FRAME.reindex([*range(50), -1, *range(50, 60)]).reset_index(drop=True))
    with pytest.raises(InputError, match=r"row 51, column 'temp': the cell is empty"):
        train(path)
    assert_clean(train(path, drop_incomplete=True))


def test_npz_of_a_matrix(npz, train, predict):
    path = npz(X=X.astype(">f8"), y=LABELS, feature_names=NAMES)
    assert_clean(train(path, label="y"), ("x0", "x1", "x2"))
    np.testing.assert_array_equal(predict(path), X.astype(np.float32))


def test_npz_of_columns(npz, train):
    assert_clean(train(npz(**dict(zip(NAMES, X.T, strict=True)), label=np.strings.encode(LABELS))))


def test_npz_is_never_unpickled(npz, train):
    with pytest.raises(InputError, match=r"Python objects"):
        train(npz(X=X, label=np.array(LABELS, object)))


def test_formats_mix(workbook, parquet, train):
    rows = train(workbook(log=ROWS[:31]), parquet(FRAME[30:]))
    assert_clean(rows)
