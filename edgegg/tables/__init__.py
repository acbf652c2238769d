"""The one reader of users' tables.

`formats` opens a file as a `Source` of blocks (`text`, `workbook` and `typed`, the first two by
way of `layout`); `rows` turns blocks into numbers and labels; `whole` and `fitted` choose the
columns, for a new model and for a trained one.
"""

from edgegg.tables.fitted import Batch, read_rows, read_trial, stream_rows
from edgegg.tables.source import TableOptions
from edgegg.tables.whole import read_labelled, read_points

__all__ = [
    "Batch",
    "TableOptions",
    "read_labelled",
    "read_points",
    "read_rows",
    "read_trial",
    "stream_rows",
]
