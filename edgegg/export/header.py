"""NAME.h: the C interface that the `c` and `kernel` targets share."""

import re
import unicodedata
from collections import Counter
from pathlib import Path

from edgegg.errors import InputError
from edgegg.export import c_memory
from edgegg.export.templates import write_template
from edgegg.firmware import FIRMWARE
from edgegg.model import InputStage, Model

# Every build of the model includes these, so a NAME.h on the include path must not hide one.
_SYSTEM_HEADERS = {"arduino", "features", "inttypes", "stddef", "stdint"}


def label_bytes(model: Model) -> list[bytes]:
    """What NAME_label returns for each class: UTF-8, with a NUL written as backslash and zero."""
    return [
        str(label).replace("\0", "\\0").encode(errors="backslashreplace")
        for label in model.classes.tolist()
    ]


def label_characters(model: Model) -> list[str]:
    """Each label as C character constants, which unlike a string have no limit on length."""

    def constant(byte: int) -> str:
        plain = 32 <= byte < 127 and chr(byte) not in "'\\"
        return f"'{chr(byte)}'" if plain else f"'\\{byte:o}'"

    return [", ".join(map(constant, label + b"\0")) for label in label_bytes(model)]


def class_identifiers(model: Model) -> list[str]:
    """The end of each class's macro: its label in capitals, numbered where that is ambiguous."""

    def word(label: str) -> str:
        label = re.sub(r"^-(?=[0-9])", "MINUS_", label)
        plain = unicodedata.normalize("NFKD", label).encode("ascii", "ignore").decode()
        return "_".join(re.findall("[A-Z0-9]+", plain.upper()[:48]))

    words = [word(str(label)) for label in model.classes.tolist()]
    uses = Counter(words)
    # The small letter keeps a numbered name apart from every label's own.
    return [
        word if word and uses[word] == 1 else f"{word}_n{index}".lstrip("_")
        for index, word in enumerate(words)
    ]


def first_uncounted(model: Model) -> str | None:
    """The first feature that the input stage can't take as an int16 count, if it can tell."""
    if len(model.stage.scale) != model.features:
        return None
    pairs = zip(model.feature_names, model.stage.offset, model.stage.scale, strict=True)
    stages = ((name, InputStage(offset[None], scale[None])) for name, offset, scale in pairs)
    return next((name for name, stage in stages if stage.counts is None), None)


def write_header(model: Model, directory: Path, name: str) -> None:
    if name.lower() in _SYSTEM_HEADERS:
        raise InputError(f"the name {name!r} would hide the system's {name}.h: choose another")
    write_template(
        FIRMWARE / "model.h.j2",
        directory / f"{name}.h",
        model=model,
        name=name,
        NAME=name.upper(),
        classes=zip(class_identifiers(model), model.classes.tolist(), strict=True),
        labels=label_characters(model),
        uncounted=first_uncounted(model),
        memory=c_memory,
    )
