"""Finding what was exported into a folder earlier."""

import re
from collections.abc import Sequence
from pathlib import Path

from edgegg.errors import InputError
from edgegg.export import find_target


def files_of(target: str, directory: Path, name: str) -> list[Path]:
    """The files that `target` can't run without. The first is its own, shared with no other."""
    return [directory / file.format(name=name) for file in find_target(target).FILES]


def find_name(directory: Path, targets: Sequence[str]) -> str:
    """The one name under which `directory` holds exports for any of `targets`."""
    names = sorted({name for target in targets for name in _names(target, directory)})
    if not names:
        raise InputError(f"{directory} holds no export for {', '.join(targets)}")
    if len(names) > 1:
        raise InputError(f"{directory} holds exports named {', '.join(names)}: choose with --name")
    return names[0]


def _names(target: str, directory: Path) -> set[str]:
    own, *others = (_names_by_path(directory, file) for file in find_target(target).FILES)
    # model_tb.v is the testbench of `model`, unless model_tb_tb.v shows it to be a core.
    return {
        name
        for path, name in own.items()
        if not any(path in other and name not in other.values() for other in others)
    }


def _names_by_path(directory: Path, file: str) -> dict[str, str]:
    pattern = re.escape(file).replace(re.escape("{name}"), r"([A-Za-z]\w*)")
    paths = (
        path.relative_to(directory).as_posix() for path in directory.glob(file.format(name="*"))
    )
    return {path: match[1] for path in paths if (match := re.fullmatch(pattern, path, re.ASCII))}
