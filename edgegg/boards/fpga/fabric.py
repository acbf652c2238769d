"""What an FPGA board offers, as its TOML file and its family say."""

from dataclasses import dataclass
from typing import NamedTuple

from edgegg.boards import Board
from edgegg.boards.settings import Program, read_settings
from edgegg.errors import InputError


class Family(NamedTuple):
    synthesis: str  # Yosys's command
    router: str
    pll: tuple[str, ...]  # the tool that writes the PLL's module
    pll_ports: tuple[str, str]  # clock in, clock out
    pll_achieved: str  # finds the frequency in what that tool prints
    pins: tuple[str, str]  # nextpnr's option, and the file
    routed: str  # nextpnr's option for its output
    packer: tuple[str, ...]
    image: str
    cells: dict[str, str]  # nextpnr's names for luts, dsps and brams
    bram_shapes: tuple[tuple[int, int], ...]  # width, depth
    # Yosys builds a memory from logic unless it has more bits than this for each block.
    least_ram_bits: int
    least_rom_bits: int


FAMILIES = {
    "ice40": Family(
        synthesis="synth_ice40 -dsp",
        router="nextpnr-ice40",
        pll=("icepll", "-p", "-m"),
        pll_ports=("clock_in", "clock_out"),
        pll_achieved=r"([\d.]+) MHz \(achieved",
        pins=("--pcf", "pins.pcf"),
        routed="--asc",
        packer=("icepack",),
        image="bitstream.bin",
        cells={"luts": "ICESTORM_LC", "dsps": "ICESTORM_DSP", "brams": "ICESTORM_RAM"},
        bram_shapes=((16, 256), (8, 512), (4, 1024), (2, 2048)),
        least_ram_bits=64,
        least_rom_bits=1024,
    ),
    "ecp5": Family(
        synthesis="synth_ecp5",
        router="nextpnr-ecp5",
        pll=("ecppll",),
        pll_ports=("clkin", "clkout0"),
        pll_achieved=r"clkout0 frequency: ([\d.]+)",
        pins=("--lpf", "pins.lpf"),
        routed="--textcfg",
        packer=("ecppack", "--compress"),
        image="bitstream.bit",
        cells={"luts": "TRELLIS_COMB", "dsps": "MULT18X18D", "brams": "DP16KD"},
        bram_shapes=((36, 512), (18, 1024), (9, 2048), (4, 4096), (2, 8192), (1, 16384)),
        least_ram_bits=1024,
        least_rom_bits=2048,
    ),
}


@dataclass(frozen=True)
class Pins:
    oscillator: str
    rx: str
    tx: str


@dataclass(frozen=True)
class Fabric:
    chip_family: str
    device: list[str]  # nextpnr's options
    luts: int
    dsps: int
    brams: int
    oscillator_mhz: float
    clock_mhz: float
    lanes: int  # at most, unless the user asks for more
    budget: int
    pins: Pins
    loader: Program

    @classmethod
    def of(cls, board: Board) -> Fabric:
        fabric = read_settings(board, cls)
        if fabric.chip_family not in FAMILIES or not fabric.lanes:
            raise InputError(
                f"{board.path}: `chip_family` must be {' or '.join(FAMILIES)}, "
                "and `lanes` at least 1"
            )
        return fabric

    @property
    def family(self) -> Family:
        return FAMILIES[self.chip_family]
