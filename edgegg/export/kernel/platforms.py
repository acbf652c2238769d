"""The platforms that the kernel compiles for, and the tools that link and run it there."""

from dataclasses import dataclass

from edgegg.errors import InputError
from edgegg.tools import find_tool


@dataclass(frozen=True)
class Toolchain:
    prefix: str
    package: str  # Debian's

    def find(self, program: str) -> str:
        return find_tool(self.prefix + program, self.package)

    def compiler(self) -> str:
        return self.find("gcc" if self.prefix else "cc")


@dataclass(frozen=True)
class Platform:
    """One instruction set and calling convention."""

    name: str
    triple: str  # LLVM's; empty for this machine's own
    toolchain: Toolchain
    cpu: str = "generic"  # what every processor of the platform can do...
    baseline: str = ""  # ...with these LLVM features
    float_abi: str = ""  # named only where a program has the choice
    abi_features: str = ""  # kept for any processor
    abi_name: str = ""
    flags: tuple[str, ...] = ()  # for gcc
    emulator: str = ""  # QEMU's command
    memory: tuple[int, int] = (0, 0x2000_0000)  # where a bare-metal emulator has flash and RAM

    @property
    def bare_metal(self) -> bool:
        return "-none-" in self.triple


_ARM = Toolchain("arm-none-eabi-", "gcc-arm-none-eabi")
_RISCV = Toolchain("riscv64-unknown-elf-", "gcc-riscv64-unknown-elf")
_M0_WITH_MORE_MEMORY = (
    "qemu-system-arm -machine microbit"
    " -global nrf51-soc.sram-size=4194304 -global nrf51-soc.flash-size=16777216"
)

# Of two with one name, the first is the default: it needs no floating-point unit.
PLATFORMS = (
    Platform("host", "", Toolchain("", "gcc")),
    Platform(
        "aarch64-linux",
        "aarch64-unknown-linux-gnu",
        Toolchain("aarch64-linux-gnu-", "gcc-aarch64-linux-gnu"),
        emulator="qemu-aarch64 -cpu max",
    ),
    Platform(
        "armv7-linux",
        "armv7-unknown-linux-gnueabihf",
        Toolchain("arm-linux-gnueabihf-", "gcc-arm-linux-gnueabihf"),
        baseline="-neon,-d32,+vfp3d16",
        emulator="qemu-arm -cpu max",
    ),
    Platform(
        "cortex-m0",
        "thumbv6m-unknown-none-eabi",
        _ARM,
        cpu="cortex-m0",
        flags=("-mthumb", "-mcpu=cortex-m0"),
        emulator=_M0_WITH_MORE_MEMORY,
    ),
    Platform(
        "cortex-m4",
        "thumbv7em-unknown-none-eabi",
        _ARM,
        cpu="cortex-m4",
        float_abi="soft",
        abi_features="+soft-float,-fpregs",
        flags=("-mthumb", "-mcpu=cortex-m4", "-mfloat-abi=soft"),
        emulator="qemu-system-arm -machine mps2-an386 -global armv7m.vfp=off",
    ),
    Platform(
        "cortex-m4",
        "thumbv7em-unknown-none-eabihf",
        _ARM,
        cpu="cortex-m4",
        float_abi="hard",
        flags=("-mthumb", "-mcpu=cortex-m4", "-mfloat-abi=hard", "-mfpu=fpv4-sp-d16"),
        emulator="qemu-system-arm -machine mps2-an386",
    ),
    Platform(
        "riscv32",
        "riscv32-unknown-none-elf",
        _RISCV,
        cpu="generic-rv32",
        baseline="+m,+c",
        float_abi="soft",
        abi_name="ilp32",
        flags=("-march=rv32imac", "-mabi=ilp32"),
        emulator="qemu-system-riscv32 -machine virt -bios none -cpu sifive-e31",
        memory=(0x8000_0000, 0x8700_0000),
    ),
    Platform(
        "riscv32",
        "riscv32-unknown-none-elf",
        _RISCV,
        cpu="generic-rv32",
        baseline="+m,+c",
        float_abi="hard",
        abi_features="+f",
        abi_name="ilp32f",
        flags=("-march=rv32imafc", "-mabi=ilp32f"),
        emulator="qemu-system-riscv32 -machine virt -bios none -cpu sifive-e34",
        memory=(0x8000_0000, 0x8700_0000),
    ),
)
PLATFORM_NAMES = tuple(dict.fromkeys(platform.name for platform in PLATFORMS))
FLOAT_ABIS = ("soft", "hard")


def find_platform(name: str, float_abi: str | None = None) -> Platform:
    named = [platform for platform in PLATFORMS if platform.name == name]
    if not named:
        raise InputError(f"the platform must be one of {', '.join(PLATFORM_NAMES)}, not {name!r}")
    for platform in named:
        if float_abi in (None, platform.float_abi or ("soft" if platform.bare_metal else "hard")):
            return platform
    raise InputError(f"{name} has no {float_abi} float ABI: leave out --float-abi")
