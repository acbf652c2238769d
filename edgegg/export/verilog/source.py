"""A core's files: its ports, its header, and its image."""

from amaranth import ClockDomain, Module, Signal

from edgegg.export.templates import render
from edgegg.export.verilog.netlist import TEMPLATES, convert, hex_lines
from edgegg.export.verilog.stamp import Stamp
from edgegg.hdl import layout
from edgegg.hdl.axi import AxiCore
from edgegg.hdl.core import Core
from edgegg.hdl.design import Design


def _stream_ports(m: Module, domain: ClockDomain, design: Design) -> dict[str, Signal]:
    m.submodules.core = core = Core(design)
    data, class_index, score = Signal(len(core.i.payload)), Signal(16), Signal(32)
    m.d.comb += [core.i.p.eq(data), class_index.eq(core.o.p.class_index), score.eq(core.o.p.score)]
    ports = {"clk": domain.clk, "rst": domain.rst}
    ports |= {"in_valid": core.i.valid, "in_ready": core.i.ready, "in_data": data}
    ports |= {"out_valid": core.o.valid, "out_ready": core.o.ready}
    ports |= {"out_class": class_index, "out_score": score}
    if design.reloadable:
        ports |= {"load_valid": core.load.valid, "load_ready": core.load.ready}
        ports |= {"load_data": core.load.p, "loading": core.loading, "checksum": core.checksum}
    return ports


def _axi_ports(m: Module, domain: ClockDomain, design: Design) -> dict[str, Signal]:
    m.submodules.axi = core = AxiCore(design)
    aresetn = Signal()
    m.d.comb += domain.rst.eq(~aresetn)
    buses = {port: getattr(core, port) for port in core.signature.members}
    return {"aclk": domain.clk, "aresetn": aresetn} | buses


def core_files(design: Design, stamp: Stamp) -> dict[str, str]:
    """NAME.v and the tables that it reads, by file name."""
    m = Module()
    m.domains.sync = domain = ClockDomain()
    ports = {"stream": _stream_ports, "axi": _axi_ports}[stamp.bus](m, domain, design)
    modules, tables = convert(m, stamp.name, ports)
    context = {"name": stamp.name, "bus": stamp.bus, "stamp": stamp, "modules": modules}
    return {f"{stamp.name}.v": render(TEMPLATES / "core.v.j2", design=design, **context)} | tables


def image_files(design: Design, name: str) -> dict[str, str]:
    """The words that load the model, and what a core's header says of its features and classes."""
    return {
        f"{name}_image.hex": hex_lines(layout.image(design), layout.WORD_BITS),
        f"{name}_image.txt": render(TEMPLATES / "legend.j2", design=design),
    }
