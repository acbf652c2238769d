"""Text files as people save them give the clean file's numbers, or a message."""

import gzip
import unicodedata

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from samples import BODY, HEADER, LABELS, NAMES, TABLE, X, joined, with_cell, with_column, write

from edgegg.errors import InputError
from edgegg.tables import TableOptions, formats, read_labelled, read_points, text

CLEAN = joined()
UNITS = ["°C", "%", "lx", ""]
SAME = {
    "clean": CLEAN,
    "tabs": joined(separator="\t"),
    "bars": joined(separator="|"),
    "semicolons": joined(separator=";"),
    "decimal commas": joined(separator=";").replace(".", ","),
    "decimal commas and tabs": joined(separator="\t").replace(".", ","),
    "quoted decimal commas": joined([[f'"{c}"'.replace(".", ",") for c in row] for row in TABLE]),
    "aligned with spaces": joined([[f'"{c}"'.rjust(14) for c in row] for row in TABLE], " "),
    "byte-order mark": CLEAN.encode("utf-8-sig"),
    "utf-16": joined(separator="\t", end="\r\n").encode("utf-16"),
    "gzip": gzip.compress(CLEAN.encode()),
    "crlf": joined(end="\r\n"),
    "cr": joined(end="\r"),
    "cr cr lf": joined(end="\r\r\n"),
    "no last line end": CLEAN[:-1],
    "blank rows": "\n\n" + joined(TABLE[:9]) + "  \n,,,\n\n" + joined(TABLE[9:]) + ",,,\n,,,\n",
    "title": "Kitchen log, 3 May\n\n" + CLEAN,
    "title as wide as the table": "Kitchen log,,,\n,,,\n" + CLEAN,
    "settings": "# rate,100\n# gain,2\nlabel,by hand\n\n" + CLEAN,
    "separator line": "sep=;\n" + joined(separator=";"),
    "units": [HEADER, UNITS, *BODY],
    "two rows of units": [HEADER, UNITS, ["Avg", "Avg", "Max", "-"], *BODY],
    "groups above the names": [["air", "", "sun", ""], *TABLE],
    "commented header": "# " + CLEAN,
    "trailing separator": joined(end=",\n"),
    "trailing separator below the header": joined([HEADER]) + joined(BODY, end=",\n"),
    "trailing separator on some rows": joined(TABLE[:40], end=",\n") + joined(TABLE[40:]),
    "empty first column": with_column("", [""] * 60),
    "spaces": joined(separator=" , ", end=" \n"),
    "comma and tab": joined(separator=",\t"),
    "spaces before quotes": joined([[f'"{c}"' for c in row] for row in TABLE], ", "),
    "row names as R writes them": [HEADER, *([f'"{n + 1}"', *row] for n, row in enumerate(BODY))],
    "row names that are words": [HEADER, *([f"r{n}", *row] for n, row in enumerate(BODY))],
    "pandas index": with_column("", np.random.default_rng(0).permutation(500)[:60]),
    "index of joined data frames": with_column("", np.arange(60) % 20),
    "numpy.savetxt": "# " + joined([[f'"{c}"' for c in HEADER], *BODY], " "),
    "comment under the header": [HEADER, ["# gain 2"], *BODY],
    "minus signs": CLEAN.replace("-", "−"),
    "decomposed accents": unicodedata.normalize("NFD", CLEAN),
}


@pytest.fixture(params=[None, 700], ids=["one block", "many blocks"])
def block_size(request, monkeypatch):
    if request.param:
        monkeypatch.setattr(text, "_BLOCK", request.param)
        monkeypatch.setattr(formats, "_LARGE", 0)


@pytest.mark.parametrize("variant", SAME)
def test_variant_reads_as_the_clean_file(variant, block_size, train, predict, paths, notes):
    rows = train(SAME[variant])
    assert (rows.feature_names, rows.y.tolist()) == (NAMES, LABELS)
    np.testing.assert_array_equal(rows.X, X)
    np.testing.assert_array_equal(predict(SAME[variant]), X.astype(np.float32))
    points = read_points(paths(SAME[variant]), TableOptions(), notes.append)
    np.testing.assert_array_equal(points.X, X)


def test_clean_file_needs_no_note(train, predict, notes):
    train(CLEAN), predict(CLEAN + "\n\n")
    assert notes == []


@pytest.mark.parametrize(
    ("variant", "note"),
    [
        ("title", "1 line above the header"),
        ("units", "1 line of units"),
        ("blank rows", "blank rows among the data, as on line 14"),
        ("row names as R writes them", "one field short"),
        ("pandas index", "left out column 1"),
    ],
)
def test_what_is_skipped_is_said(variant, note, train, notes):
    train(SAME[variant])
    assert note in "\n".join(notes)


@pytest.mark.parametrize("above", [0, 3])
@pytest.mark.parametrize("below", [1, 2, 3, 4, 5 * 2**20])
def test_line_numbers_count_every_empty_line(above, below, train):
    with pytest.raises(InputError, match=f"line {above + len(TABLE) + below + 1},"):
        train("\n" * above + CLEAN + "\n" * below + "1,x,3,on\n")


@pytest.mark.parametrize("label", ["4", "-1"])
@pytest.mark.parametrize("above", ["", "Kitchen log\n", "\ufeff"])
def test_no_header(label, above, train, notes):
    rows = train(above + joined(BODY), label=label)
    assert (rows.feature_names, rows.y.tolist()) == (("x0", "x1", "x2"), LABELS)
    np.testing.assert_array_equal(rows.X, X)
    assert "no header" in notes[-1]


def test_no_header_and_a_named_label(train):
    with pytest.raises(InputError, match=r"no header.*--label the column's number"):
        train(BODY)


@pytest.mark.parametrize("names", [("0", "1", "2"), ("400.5", "410", "420")])
def test_numbers_as_names(names, train, predict):
    table = [[*names, "label"], *BODY]
    assert train(table).feature_names == names
    assert len(predict([row[:3] for row in table], names=names)) == 60


def test_label_that_is_also_a_columns_name(predict):
    names = ("on", "b", "c")
    for table in (BODY, with_column("", range(60), [[*names, "label"], *BODY])):
        np.testing.assert_array_equal(predict(table, names=names), X.astype(np.float32))


def test_row_of_column_numbers_is_ambiguous(train):
    table = [["0", "1", "2", "3"], *([*row[:3], str(n % 2)] for n, row in enumerate(BODY))]
    with pytest.raises(InputError, match=r"--header or --no-header"):
        train(table, label="-1")
    assert len(train(table, label="3", header=True).X) == 60
    assert len(train(table, label="4", header=False).X) == 61


@pytest.mark.parametrize(
    "first", [["", "", "", "new"], ["oops", "oops", "oops", "on"], ["nan", "NaN", "n/a", "new"]]
)
@pytest.mark.parametrize("header", [[HEADER], []])
def test_damaged_first_row_is_not_taken_for_units_or_names(first, header, train):
    with pytest.raises(InputError, match=rf"line {len(header) + 1}, column"):
        train([*header, first, *BODY], label="4")


@pytest.mark.parametrize("first", ["21.5", "sensor timeout", "--,--,--", "21.5,4"])
def test_damaged_first_reading_is_not_taken_for_units(first, predict):
    with pytest.raises(InputError, match=r"line 2\b"):
        predict([HEADER[:3], [first], *(row[:3] for row in BODY)])


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "a.csv has no rows"),
        ([HEADER], "a.csv has no rows"),
        ([HEADER, ["nan", "nan", "nan", "on"]], "line 2, column 'temp'"),
        (with_cell(31, 1, ""), "a.csv, line 31, column 'humidity': the cell is empty"),
        (with_cell(2, 0, "NaN"), "line 2, column 'temp': 'NaN' is not a number"),
        (with_cell(61, 2, "12 lx"), "line 61, column 'light level': '12 lx' is not a number"),
        (with_cell(9, 2, "1e999"), "line 9, .*not a finite number"),
        (with_cell(9, 3, " "), "line 9, column 'label': the cell is empty"),
        ("Log\n\n" + joined(with_cell(50, 0, "x"), end="\r\n\r\n"), "line 101, column 'temp'"),
        (with_cell(50, 0, "x", with_cell(4, 3, '"o\nn"')), "line 51, column 'temp'"),
        (with_cell(40, 3, "on,7"), "line 40: has 5 fields, but the header has 4"),
        ([*TABLE, ["1.5", "2"]], "line 62: has 2 fields, but the header has 4"),
        (CLEAN.replace(".", ","), "line 2: has 6 fields, but the header has 4"),
        ([HEADER, *([f"{n % 9},5", *row[1:]] for n, row in enumerate(BODY))], "has 5 fields"),
        (with_cell(5, 3, '"on'), "line 5: a quote opens here"),
        (with_cell(5, 3, '"on', with_cell(6, 3, 'on"')), "line 5: a quote opens here"),
        (CLEAN + CLEAN, "line 62, column 'temp': the header is repeated"),
        (joined(BODY[:5]) + CLEAN, "line 1 holds data above the header on line 6"),
        ([*TABLE, ["1", "2", "3", "Total"]], "line 62: is a row of 'Total'"),
        (with_column("room", ["hall"] * 60), "column 'room': 'hall' is not a number .--ignore"),
        (with_cell(1, 1, "temp"), "2 columns called 'temp'"),
        (with_cell(1, 3, "state"), "no column 'label' for --label; it has 'temp', .*'state'"),
        (CLEAN.encode("cp1252"), "not utf-8 text.*--encoding"),
        (
            gzip.compress(CLEAN.encode())[:-20],
            "a.csv can't be read, and may be truncated or damaged",
        ),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 70 else "",
)
def test_fault_is_named(content, message, block_size, train):
    with pytest.raises(InputError, match=message) as raised:
        train(content)
    assert "\n" not in str(raised.value)


def test_encoding_option(train):
    assert train(CLEAN.encode("cp1252"), encoding="cp1252").y.tolist() == LABELS
    with pytest.raises(InputError, match=r"no encoding called 'martian'"):
        train(CLEAN, encoding="martian")


def test_incomplete_rows_are_counted(block_size, train, notes):
    table = with_cell(3, 0, "", with_cell(30, 3, "", with_cell(61, 3, "rare,1")))
    rows = train(table, drop_incomplete=True)
    np.testing.assert_array_equal(rows.X, np.delete(X, [1, 28, 59], axis=0))
    assert rows.y.tolist() == np.delete(LABELS, [1, 28, 59]).tolist()
    assert "skipped 3 incomplete rows" in notes[0] and "line 3, column 'temp'" in notes[0]


def test_dropping_every_row_names_the_cause(train):
    with pytest.raises(InputError, match=r"no row is complete.*column 'room'"):
        train(with_column("room", ["hall"] * 60), drop_incomplete=True)


@given(
    st.lists(
        st.tuples(st.integers(0, len(CLEAN)), st.sampled_from('",;\t\n\r \0.-#')),
        min_size=1,
        max_size=4,
    )
)
def test_stray_characters_never_lose_a_row_silently(tmp_path_factory, strays):
    damaged = CLEAN
    for position, character in strays:
        damaged = damaged[:position] + character + damaged[position:]
    path, notes = write(tmp_path_factory.getbasetemp() / "stray.csv", damaged), []
    try:
        rows = read_labelled([path], "label", TableOptions(), notes.append)
    except InputError:
        return
    assert len(rows.X) == 60 or notes
