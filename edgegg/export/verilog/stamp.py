"""The line in a core's header that says how it was exported."""

import json
import re
from dataclasses import asdict, dataclass
from pathlib import Path

from edgegg.errors import InputError
from edgegg.export import check_name
from edgegg.hdl.capacity import Capacity
from edgegg.hdl.design import Design
from edgegg.model import Model

BUSES = ("stream", "axi")
_PREFIX = "// edgegg: "


@dataclass(frozen=True, kw_only=True)
class Stamp:
    name: str
    checksum: int
    lanes: int
    input: str
    bus: str
    capacity: Capacity | None
    dsps: int | None = None

    def __post_init__(self) -> None:
        check_name(self.name)
        if self.bus not in BUSES:
            raise InputError(f"the bus must be {' or '.join(BUSES)}, not {self.bus!r}")

    def __str__(self) -> str:
        return _PREFIX + json.dumps(asdict(self))

    @classmethod
    def read(cls, core: Path) -> Stamp:
        found = re.search(f"^{_PREFIX}(.*)", core.read_text("utf-8", "replace"), re.M)
        try:
            fields = json.loads(found[1] if found else "")
            capacity = fields["capacity"] and Capacity(**fields["capacity"])
            return cls(**fields | {"capacity": capacity})
        except ValueError, TypeError, KeyError:
            raise InputError(f"{core} lacks the header that edgegg gives a core") from None

    def design(self, model: Model) -> Design:
        """This core with `model` in it. A model that doesn't fit is refused."""
        return Design(
            model, lanes=self.lanes, input=self.input, capacity=self.capacity, dsps=self.dsps
        )
