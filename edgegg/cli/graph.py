"""`edgegg graph`: the edges of a table's Gabriel graph."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from edgegg.cli.common import (
    OUTPUT_FILE,
    check_csv_name,
    data_argument,
    device_option,
    features_option,
    json_option,
    open_csv,
    print_json,
    print_note,
    refuse_overwrite,
    table_options,
)

if TYPE_CHECKING:
    from edgegg.graph import Graph
    from edgegg.tables import TableOptions


@click.command("graph")
@data_argument
@click.option(
    "-o", "--output", type=OUTPUT_FILE, required=True, help="A .csv, .csv.gz, .npy or .npz."
)
@click.option("--label", metavar="COLUMN", help="A column of classes, which is no coordinate.")
@click.option(
    "--ties",
    type=click.Choice(["keep", "drop"]),
    default="keep",
    show_default=True,
    help="What becomes of an edge with a row exactly on its sphere.",
)
@device_option
@features_option
@table_options
@json_option
def command(
    data: tuple[Path, ...],
    output: Path,
    label: str | None,
    ties: str,
    device: str,
    features: tuple[str, ...],
    table: TableOptions,
    as_json: bool,
) -> None:
    """Write the exact Gabriel graph of the rows of DATA.

    A CSV has the columns i and j, row numbers from 0 with i < j, and an .npy is the same as an
    array. An .npz is the symmetric adjacency matrix, for scipy.sparse.load_npz. The columns are
    taken as they are, unscaled.

    \b
    Examples:
      edgegg graph points.csv -o edges.csv
      edgegg graph log.csv --label state --ties drop -o edges.npz
    """
    from dataclasses import replace

    import edgegg
    from edgegg.files import staged_file
    from edgegg.tables import read_points

    refuse_overwrite([output], data)
    if output.suffix.lower() not in (".npy", ".npz"):
        check_csv_name(output)
    if label is not None:
        table = replace(table, ignore=(*table.ignore, label))
    X, names, complete = read_points(data, table, print_note, features=features)
    with staged_file(output) as staged:
        graph = edgegg.gabriel_graph(X, ties=ties, device=device)
        if not complete.all():  # a skipped row keeps its number, and has no edge
            numbers = complete.nonzero()[0].astype(graph.edges.dtype)
            graph = replace(graph, rows=len(complete), edges=numbers[graph.edges])
        _write(graph, staged, output)
    if as_json:
        print_json(
            {"rows": len(X), "columns": list(names), "edges": len(graph.edges), "ties": ties}
        )
    else:
        click.echo(
            f"Wrote {output}: {len(graph.edges):,} edges among {len(X):,} rows of "
            f"{len(names):,} columns"
        )


def _write(graph: Graph, path: Path, output: Path) -> None:
    import numpy as np
    import pyarrow
    import pyarrow.csv

    suffix = output.suffix.lower()
    if suffix == ".npy":
        with path.open("wb") as file:
            np.save(file, graph.edges)
        return
    if suffix == ".npz":
        import scipy.sparse

        with path.open("wb") as file:
            scipy.sparse.save_npz(file, graph.to_scipy(), compressed=False)
        return
    table = pyarrow.table({"i": graph.edges[:, 0], "j": graph.edges[:, 1]})
    with open_csv(path, output) as stream:
        stream.write(b"i,j\n")
        pyarrow.csv.write_csv(
            table, stream, pyarrow.csv.WriteOptions(include_header=False, batch_size=2**16)
        )
