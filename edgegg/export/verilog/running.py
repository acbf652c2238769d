"""Answering rows from an exported core, in the best simulator that is installed."""

import shutil
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from edgegg.errors import ToolError, ToolMissingError
from edgegg.export import Run
from edgegg.export.verilog import simulators, source
from edgegg.export.verilog.bench import Bench, as_counts, inputs, spread
from edgegg.export.verilog.netlist import hex_lines
from edgegg.export.verilog.stamp import Stamp
from edgegg.files import PathLike, staged_file
from edgegg.hdl.simulate import simulate
from edgegg.model import Model, reference
from edgegg.tools import run_tool

Results = NDArray[np.int64]  # rounds × rows × (class, score, cycles since the round began)
_GET_VERILATOR = "Debian: apt install verilator g++ make"


class Simulator(NamedTuple):
    name: str
    most_cycles: int  # ten or twenty seconds' worth
    run: Callable[[Bench, Path, bool], Results]


def _in_verilog(compile_it: Callable[..., list[str]], *trace_flags: str) -> Callable[..., Results]:
    def run(bench: Bench, folder: Path, trace: bool) -> Results:
        name = bench.stamp.name
        (folder / f"{name}_tb.v").write_text(bench.text(name, None, trace))
        features = hex_lines(bench.unsigned_rows.ravel().tolist(), bench.feature_bits)
        (folder / "features.hex").write_text(features)
        command = compile_it(
            folder, [f"{name}.v", f"{name}_tb.v"], f"{name}_tb", *trace_flags * trace
        )
        lines = run_tool(command, cwd=folder).decode().splitlines()
        results = [line.split()[1:] for line in lines if line.startswith("result ")]
        if len(results) != bench.rounds * len(bench.rows):
            raise ToolError(f"the simulation of {name}.v ended after {len(results)} results")
        return np.array(results, np.int64).reshape(bench.rounds, -1, 3)

    return run


def _in_amaranth(bench: Bench, folder: Path, trace: bool) -> Results:
    """This can't read Verilog, so it vouches only for files that the design gives exactly."""
    design, stamp = bench.design, bench.stamp
    if not bench.built_in or stamp.bus != "stream" or design.cycles > 10**6:
        raise ToolMissingError(f"this core needs a Verilog simulator ({_GET_VERILATOR})")
    files = source.core_files(design, stamp)
    if bench.image_words:
        image = f"{stamp.name}_image.hex"
        files[image] = source.image_files(design, stamp.name)[image]
    for name, text in files.items():
        if not (folder / name).is_file() or (folder / name).read_text("utf-8", "replace") != text:
            raise ToolError(
                f"{name} is not what this model exports, and only a Verilog simulator "
                f"can tell what it does ({_GET_VERILATOR})"
            )
    vcd = folder / "trace.vcd" if trace else None
    return np.array([simulate(design, bench.rows.tolist(), vcd=vcd)], np.int64)


def best_simulator() -> Simulator:
    if version := simulators.verilator_version():
        return Simulator(f"Verilator {version}", 10**8, _in_verilog(simulators.verilate, "--trace"))
    if shutil.which("iverilog"):
        return Simulator("Icarus Verilog (no Verilator)", 300_000, _in_verilog(simulators.icarus))
    name = "Amaranth's simulator, on the design that gives this very Verilog (no Verilator)"
    return Simulator(name, 50_000, _in_amaranth)


class Export:
    """A core in a folder, which holds `model` itself, or can load it from an image, or both."""

    def __init__(self, model: Model, directory: Path, name: str) -> None:
        self.directory, self.stamp = directory, Stamp.read(directory / f"{name}.v")
        if self.stamp.name != name:
            raise ToolError(
                f"{name}.v holds the module {self.stamp.name}: keep the two names alike"
            )
        self.built_in, self.image_words = self.stamp.checksum == model.checksum, 0
        image = directory / f"{name}_image.hex"
        if self.stamp.capacity and image.is_file():
            words = image.read_bytes().split()
            self.image_words = len(words) * (words[-1:] == [b"%08x" % model.checksum])
        if not self.built_in and not self.image_words:
            raise ToolError(f"{name}.v was exported from another model")
        self.design = self.stamp.design(model)

    def results(
        self, simulator: Simulator, X: NDArray[np.float32], vcd: PathLike | None = None
    ) -> Results:
        rows, name = inputs(self.design, X), self.stamp.name
        bench = Bench(self.design, self.stamp, rows, self.built_in, self.image_words)
        with tempfile.TemporaryDirectory(prefix="edgegg-") as scratch:
            for file in [self.directory / f"{name}.v", *self.directory.glob(f"{name}_*.hex")]:
                shutil.copyfile(file, Path(scratch, file.name))
            results = simulator.run(bench, Path(scratch), vcd is not None)
            if vcd is not None:
                with staged_file(vcd) as staging:
                    shutil.copyfile(Path(scratch, "trace.vcd"), staging)
        return results


def run(model: Model, directory: Path, name: str, X: NDArray[np.float32]) -> Run:
    export, simulator = Export(model, directory, name), best_simulator()
    design, runner = export.design, simulator.name
    takes = as_counts(X) == X if design.input == "int16" else ~np.isnan(X)
    rows = np.flatnonzero(takes.all(axis=1))
    most = max(1, simulator.most_cycles // design.cycles)
    if len(rows) > most:
        runner += f", {most:,} of {len(rows):,} rows, as each takes {design.cycles:,} cycles"
        rows = rows[spread(len(rows), most)]
    found = np.empty((0, 2), np.int64)
    if len(rows):
        rounds = export.results(simulator, X[rows])[..., :2]
        # Where the built-in model and its image differ, one is wrong, and that is the one to show.
        right = (rounds[0] == np.transpose(reference.answers(model, X[rows]))).all(axis=1)
        found = np.where(right[:, None], rounds[-1], rounds[0])
    return Run(rows, reference.Answers(*found.T.astype(np.int32)), runner)


def write_vcd(
    model: Model, directory: Path, name: str, row: NDArray[np.float32], path: PathLike
) -> None:
    """Record every signal while the core answers one row."""
    Export(model, directory, name).results(best_simulator(), row.reshape(1, -1), path)
