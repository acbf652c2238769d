"""The `arduino` target: the `c` target as a library, which PlatformIO takes too."""

from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from edgegg.export import Run, c
from edgegg.export.templates import write_template
from edgegg.firmware import FIRMWARE
from edgegg.model import Model

FILES = ("{name}/library.properties", *(f"{{name}}/src/{file}" for file in c.FILES))


def write(model: Model, directory: Path, name: str) -> None:
    library = directory / name
    (library / "src").mkdir(parents=True)
    c.write(model, library / "src", name)
    for file in (library / "library.properties", library / "examples/Classify/Classify.ino"):
        file.parent.mkdir(parents=True, exist_ok=True)
        template = FIRMWARE / "arduino" / f"{file.name}.j2"
        write_template(template, file, model=model, name=name, NAME=name.upper())


def run(model: Model, directory: Path, name: str, X: NDArray[np.float32]) -> Run:
    return c.run(model, directory / name / "src", name, X)
