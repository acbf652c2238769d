"""Rendering source files from Jinja templates, with users' text kept as text."""

import re
from pathlib import Path
from typing import Any

import jinja2

# What could open or close a comment, or form a trigraph or a Verilog directive.
_SYNTAX = re.compile(r"(?<=[*/])/|/(?=\*)|(?<=\?)\?|`")


def comment(text: object) -> str:
    """`text` in quotes, on one line, safe inside any C or Verilog comment."""
    return _SYNTAX.sub(lambda found: f"\\x{ord(found[0]):02x}", repr(str(text)))


def render(template: Path, **context: Any) -> str:
    """Fill in a template, which may include its neighbours and use the filter `comment`."""
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(template.parent),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters["comment"] = comment
    return environment.get_template(template.name).render(context)


def write_template(template: Path, target: Path, **context: Any) -> None:
    target.write_text(render(template, **context), encoding="utf-8", newline="\n")
