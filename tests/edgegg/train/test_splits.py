from dataclasses import replace

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from edgegg.train.examples import Examples
from edgegg.train.splits import ALWAYS_TRAINED, split

ROWS = st.lists(st.tuples(st.integers(0, 30), st.integers(0, 4)), min_size=2, max_size=80)


def examples(values, labels, groups=None):
    y = np.unique(labels, return_inverse=True)[1]
    rows = np.array(values, float)[:, None]
    return replace(Examples.checked(rows, y, np.ones(len(y)), ("x",)), groups=groups)


def test_each_class_is_cut_into_runs():
    y = np.arange(30) % 3
    assert split(examples(range(30), y), 5).tolist() == np.repeat(range(5), 6).tolist()


def test_groups_are_dealt_so_that_each_part_has_each_class():
    groups = np.repeat(np.arange(10), 4)
    part = split(examples(range(40), groups % 2, groups), 5)
    assert len(set(zip(part, groups % 2, strict=True))) == 10


@given(ROWS, st.booleans())
def test_groups_and_equal_rows_stay_together_and_every_class_trains(rows, grouped):
    keys, labels = np.array(rows).T
    part = split(examples(range(len(keys)), labels, keys) if grouped else examples(keys, labels), 5)
    assert all(len(set(part[keys == key])) == 1 for key in keys)
    for left_out in set(part) - {ALWAYS_TRAINED}:
        assert set(labels[part != left_out]) == set(labels)
