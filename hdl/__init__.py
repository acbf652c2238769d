"""The classifier in Amaranth. `Core` joins the other components; docs/hdl.md shows their use."""

from importlib import import_module
from typing import Any

# Each name loads its module on first use, so that sizing a design needs no Amaranth.
_HOMES = {
    "AxiCore": "axi",
    "Capacity": "capacity",
    "Chip": "chip",
    "Core": "core",
    "Counts": "counts",
    "Design": "design",
    "Distance": "distance",
    "Hyperplane": "hyperplane",
    "Nearest": "nearest",
    "Projection": "projection",
    "SerialCore": "serial_core",
}

__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
