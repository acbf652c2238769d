import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from samples import joined, write

from edgegg.errors import InputError
from edgegg.tables import TableOptions, read_points, text


@pytest.fixture
def column(paths):
    def column(cells, separator=";", **options):
        table = [["a", "b"], *([cell, "7"] for cell in cells)]
        points = read_points(paths(joined(table, separator)), TableOptions(**options), print)
        return points.X[:, 0].tolist()

    return column


@given(
    st.lists(st.floats(allow_nan=False, allow_infinity=False), min_size=1, max_size=20),
    st.sampled_from(["{!r}", "{:.25e}", "{:+.17G}"]),
    st.sampled_from(["point", "comma"]),
)
def test_numbers_are_parsed_exactly(tmp_path_factory, values, form, decimal):
    table = joined([["a", "b"], *([form.format(value), "0.5"] for value in values)], ";")
    table = table.replace(".", "," if decimal == "comma" else ".")
    path = write(tmp_path_factory.getbasetemp() / "exact.csv", table)
    points = read_points([path], TableOptions(), print)
    assert points.X[:, 0].tobytes() == np.array(values).tobytes()


@pytest.mark.parametrize(
    ("cells", "separator", "options", "values"),
    [
        (["1,234", "2,5"], ";", {}, [1.234, 2.5]),
        (["1,234", "2,500"], ";", {}, [1.234, 2.5]),
        (["1.234", "2.500"], ";", {}, [1.234, 2.5]),
        (["1.234", "987"], ",", {}, [1.234, 987]),
        (["1.234", "987"], ";", {"decimal": "point"}, [1.234, 987]),
        (["1.234", "987"], ";", {"decimal": "comma"}, [1234, 987]),
        (['"1,234"', "987"], ",", {"decimal": "point"}, [1234, 987]),
        (["1.234,5", "-1\xa0234,5"], ";", {"decimal": "comma"}, [1234.5, -1234.5]),
        (["+1", ".5", "5.", " 1E2 "], ",", {}, [1, 0.5, 5, 100]),
    ],
)
def test_marks(cells, separator, options, values, column):
    assert column(cells, separator, **options) == values


@pytest.mark.parametrize(
    ("cells", "separator"),
    [
        (["987", "1.234"], ";"),
        (["987", "1,234"], "\t"),
        (["987", '"1,234"'], ","),
        (["0.5", '"1,234"'], ","),
        (["0,5", "1.234,5"], ";"),
        (["0,5", "1.5", "2,5"], ";"),
    ],
)
def test_doubtful_marks_ask(cells, separator, column):
    with pytest.raises(InputError, match=r"line 3, column 'a'.*--decimal"):
        column(cells, separator)


def test_mark_may_first_show_in_a_late_block(column, monkeypatch):
    monkeypatch.setattr(text, "_BLOCK", 100)
    assert column(["1"] * 200 + ["2,5"]) == [1] * 200 + [2.5]


@pytest.mark.parametrize("cell", ["(3)", "3-", "5%", "0x10", "1_000", "１２", "1 2", "true", "-"])
def test_other_spellings_are_no_numbers(cell, column):
    with pytest.raises(InputError, match=r"line 2, column 'a'.*is not a number"):
        column([cell, "1", "2"])
