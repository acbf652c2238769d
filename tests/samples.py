"""A small logger's table, in pieces that the tests of the reader and the commands rearrange."""

import numpy as np
import pandas as pd

NAMES = ("temp", "humidity", "light level")
_rng = np.random.default_rng(7)
LABELS = _rng.choice(["off", "on", "café"], 60).tolist()
_shift = np.array([["off", "on", "café"].index(label) for label in LABELS])[:, None]
X = (_rng.normal(_shift * [6, -9, 0], 1) * [1, 1, 900] + [0, 40, 2000]).round(2)
X[:, 2] = X[:, 2].round()

HEADER = [*NAMES, "label"]
BODY = [[f"{value:g}" for value in row] + [label] for row, label in zip(X, LABELS, strict=True)]
TABLE = [HEADER, *BODY]
FRAME = pd.DataFrame(X, columns=NAMES).assign(label=LABELS)
ROWS = [HEADER, *FRAME.to_numpy().tolist()]


def joined(rows=TABLE, separator=",", end="\n"):
    return "".join(separator.join(row) + end for row in rows)


def with_column(name, cells, rows=TABLE):
    """`rows` with one more column in front."""
    return [[str(cell), *row] for cell, row in zip([name, *cells], rows, strict=True)]


def with_cell(line, column, cell, rows=TABLE):
    """`rows` with one cell changed; lines count from 1."""
    changed = [list(row) for row in rows]
    changed[line - 1][column] = cell
    return changed


def write(path, content=TABLE):
    """Write rows, text or bytes, and return the path."""
    if isinstance(content, list):
        content = joined(content)
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path
