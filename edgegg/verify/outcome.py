"""Comparing what an artefact answered with the reference, and saying how it went."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from edgegg.export import Run
from edgegg.model import Model, reference
from edgegg.verify.rows import Rows, made_rows

USER_KIND = "data"
_VALUES_SHOWN = 16


@dataclass(frozen=True)
class Mismatch:
    """A row on which an artefact and the reference differ. Answers are (class index, score)."""

    kind: str
    row: int  # among the rows of its kind, from 1
    values: NDArray[np.float32]
    expected: tuple[int, int]
    found: tuple[int, int]

    def __str__(self) -> str:
        values = ", ".join(map(str, self.values[:_VALUES_SHOWN]))
        more = ", ..." if len(self.values) > _VALUES_SHOWN else ""
        return (
            f"first mismatch: {self.kind} row {self.row} [{values}{more}]\n"
            f"  expected class index {self.expected[0]}, score {self.expected[1]}\n"
            f"  found    class index {self.found[0]}, score {self.found[1]}"
        )


@dataclass(frozen=True)
class Outcome:
    """How one target fared."""

    target: str
    status: Literal["passed", "failed", "not run"]
    detail: str  # what ran the artefact, or why nothing did
    user_rows: int = 0  # compared
    made_rows: int = 0
    mismatches: int = 0
    first_mismatch: Mismatch | None = None

    @property
    def rows(self) -> int:
        return self.user_rows + self.made_rows

    def __str__(self) -> str:
        head = f"{self.target:<8} {'FAILED' if self.status == 'failed' else self.status:<8}"
        if not self.rows:
            return f"{head} {self.detail}"
        rows = f"{self.rows} rows ({self.user_rows} given, {self.made_rows} made)"
        if not self.mismatches:
            return f"{head} {rows} bit-exact in {self.detail}"
        return f"{head} {self.mismatches} of {rows} differ in {self.detail}\n{self.first_mismatch}"


class Trial:
    """The user's rows followed by the made ones, as `X`, with the reference's answers."""

    def __init__(
        self, model: Model, user_rows: Rows | None = None, made: dict[str, Rows] | None = None
    ) -> None:
        none = np.empty((0, model.features), np.float32)
        self._kinds = {USER_KIND: none if user_rows is None else user_rows}
        self._kinds |= made_rows(model) if made is None else made
        self.X = np.concatenate(list(self._kinds.values()))
        self.expected = reference.answers(model, self.X)

    def compare(self, target: str, run: Run) -> Outcome:
        """Hold the class and score of every row that ran to the reference."""
        if not len(run.rows):
            return Outcome(target, "failed", f"{run.runner} answered no rows")
        if any(answer.shape != run.rows.shape for answer in run.answers):
            return Outcome(target, "failed", f"{run.runner} did not give one answer for each row")
        expected = np.column_stack(self.expected)[run.rows]
        found = np.column_stack(run.answers)
        wrong = np.flatnonzero((expected != found).any(axis=1))
        first = None
        if len(wrong):
            row = int(run.rows[wrong[0]])
            answers = (tuple(side[wrong[0]].tolist()) for side in (expected, found))
            first = Mismatch(*self._origin(row), self.X[row], *answers)
        given = int((run.rows < len(self._kinds[USER_KIND])).sum())
        return Outcome(
            target,
            "failed" if first else "passed",
            run.runner,
            user_rows=given,
            made_rows=len(run.rows) - given,
            mismatches=len(wrong),
            first_mismatch=first,
        )

    def _origin(self, row: int) -> tuple[str, int]:
        for kind, rows in self._kinds.items():
            if row < len(rows):
                return kind, row + 1
            row -= len(rows)
        raise IndexError(row)
