"""The steps that run LLVM. Each runs in a process of its own, which LLVM ends on any error.

The request arrives as JSON on standard input; what LLVM says goes to standard output.
"""

import json
import os
import sys
from pathlib import Path
from typing import Any

import llvmlite.binding as llvm

# Its assembly shows how wide the processor's vectors of int16 are.
_PROBE = "define <32 x i16> @f(<32 x i16> %a) { %b = mul <32 x i16> %a, %a  ret <32 x i16> %b }"


def _machine(triple: str, cpu: str, features: str, abi_name: str, shared: bool) -> Any:
    llvm.initialize_all_targets()
    llvm.initialize_all_asmprinters()
    if cpu == "native":
        cpu, features = llvm.get_host_cpu_name(), llvm.get_host_cpu_features().flatten()
    return llvm.Target.from_triple(triple or llvm.get_process_triple()).create_target_machine(
        cpu, features, 2, "pic" if shared else "static", "small", abiname=abi_name
    )


def _adopt(module: Any, machine: Any) -> Any:
    module.triple, module.data_layout = machine.triple, str(machine.target_data)
    return module


def probe(machine: Any) -> None:
    print(machine.triple, machine.emit_assembly(_adopt(llvm.parse_assembly(_PROBE), machine)))


def _numba_modules(layout: dict[str, Any], lanes: int) -> list[Any]:
    """The entries as Numba writes them, unoptimised, so with nothing of this machine in them."""
    os.environ.update(NUMBA_OPT="0", NUMBA_DISABLE_JIT="0", NUMBA_DEBUGINFO="0")
    from edgegg.export.kernel.entries import library_entries
    from edgegg.export.kernel.layout import Layout

    modules = []
    for name, compiled in library_entries(Layout(**layout), lanes).items():
        module = llvm.parse_bitcode(compiled.library._get_module_for_linking().as_bitcode())
        module.get_function(compiled.fndesc.mangled_name).name = name
        modules.append(module)
    return modules


def emit(machine: Any, source: str, output: str, layout: dict[str, Any], lanes: int) -> None:
    """Join `source`, with its table and C functions, to the kernel, and write an object file."""
    entries = _numba_modules(layout, lanes)
    module = _adopt(llvm.parse_assembly(Path(source).read_text()), machine)
    exported = {function.name for function in module.functions if not function.is_declaration}
    for entry in entries:
        module.link_in(_adopt(entry, machine))
    for value in (*module.functions, *module.global_variables):
        if not value.is_declaration and value.name not in exported:
            value.linkage = "internal"
    module.verify()
    tuning = llvm.create_pipeline_tuning_options(speed_level=2)
    tuning.loop_vectorization = tuning.slp_vectorization = False
    passes = llvm.create_pass_builder(machine, tuning)
    passes.getModulePassManager().run(module, passes)
    Path(output).write_bytes(machine.emit_object(module))


def main() -> None:
    os.dup2(sys.stdout.fileno(), sys.stderr.fileno())
    request = json.load(sys.stdin)
    step: Any = {"probe": probe, "emit": emit}[request.pop("step")]
    step(_machine(**request.pop("machine")), **request)
