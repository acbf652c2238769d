"""The C that runs on a device: the runtime, the board program, its drivers and the boards."""

from pathlib import Path

FIRMWARE = Path(__file__).parent
