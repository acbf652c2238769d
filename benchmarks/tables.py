"""How long the reader takes beside pandas, on files made here.

python benchmarks/tables.py
"""

import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow
import pyarrow.csv
from measure import best_seconds, print_table

from edgegg.tables import TableOptions, read_labelled

CASES = (
    ("1,000,000 × 8, three decimals", 1_000_000, 8, 3, "log.csv"),
    ("1,000,000 × 8, whole counts", 1_000_000, 8, 0, "log.csv"),
    ("300,000 × 8, 17 digits", 300_000, 8, 17, "log.csv"),
    ("100,000 × 8, gzipped", 100_000, 8, 3, "log.csv.gz"),
    ("2,000 × 2,000, three decimals", 2_000, 2_000, 3, "log.csv"),
)


def measure(folder: Path) -> Iterator[tuple[str, ...]]:
    rng = np.random.default_rng(0)
    for title, rows, features, decimals, name in CASES:
        X = rng.normal(0, 100, (features, rows)).round(decimals)
        columns = {f"f{n}": column for n, column in enumerate(X)}
        table = pyarrow.table(columns | {"label": rng.choice(["walk", "run", "sit"], rows)})
        path = folder / name
        with pyarrow.output_stream(path) as stream:
            pyarrow.csv.write_csv(table, stream)

        read = partial(read_labelled, [path], "label", TableOptions(), print)
        np.testing.assert_array_equal(read().X, X.T)
        ours = best_seconds(read)
        peers = [
            best_seconds(partial(pd.read_csv, path, float_precision=precision), duration=0.2)
            for precision in ("round_trip", None)
        ]
        yield title, f"{ours:.2f} s", *(f"{peer:.2f} s ({peer / ours:.1f}×)" for peer in peers)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        print_table(("file", "edgegg", "pandas, exact", "pandas, default"), measure(Path(folder)))
