"""The short form of the report, which `train` and `info` print."""

import textwrap
from collections.abc import Iterator, Sequence

from edgegg.report.figures import Figures, class_rows

_MOST_NAMES, _MOST_CLASSES = 40, 60


def printable(label: object) -> str:
    """A label on one line, with nothing in it that a terminal would act on."""
    return "".join(
        repr(character)[1:-1] if _is_control(character) else character for character in str(label)
    )


def _is_control(character: str) -> bool:
    return character != "\t" and (
        character < " " or "\x7f" <= character < "\xa0" or character in "\u2028\u2029"
    )


def percent(share: float | None) -> str:
    """Rounded, but never to 0% or 100% from a share that is neither."""
    if share is None:
        return "-"
    return f"{min(max(share, 0.001), 0.999) if 0 < share < 1 else share:.1%}"


def shape(figures: Figures) -> str:
    """The rule and what it stores."""
    words = f"rule {figures['rule']}, {figures['vertices']:,} vertices"
    if figures["edges"]:
        words += f", {figures['edges']:,} support edges"
    if figures["projected"]:
        words += f", features projected to {figures['dimensions']}-D"
    return words


def choices(record: Figures) -> str:
    """How the model was trained."""
    words = [f"{record['rows']:,} rows", f"seed {record['seed']}"]
    words.append("noise filter " + ("on" if record["chosen"]["noise_filter"] else "off"))
    words.append("refinement " + ("on" if record["refined"] else "off"))
    if record["tried"]:
        split = "groups" if record["validation"]["split"] == "groups" else "contiguous runs"
        words.append(f"the choice among {len(record['tried'])} candidates validated on {split}")
    return ", ".join(words)


def holdout_origin(record: Figures) -> str:
    """Which rows the record's scores come from, and which model."""
    if not record["holdout"]:
        return "There were too few rows or groups to hold any out, so there is no score."
    rows = record["holdout"]["rows"]
    origin = f"The integer model was scored on {rows:,} held-out rows that chose nothing."
    if record["refitted"]:
        return f"{origin} The saved model was then refitted on all rows."
    return f"{origin} It was saved as scored, not refitted."


def score_line(scores: Figures) -> str:
    balanced = percent(scores["balanced_accuracy"])
    return f"Accuracy {percent(scores['accuracy'])}, balanced accuracy {balanced}"


def summary(figures: Figures) -> str:
    return "\n".join(_lines(figures))


def _lines(figures: Figures) -> Iterator[str]:
    record = figures["training"]
    budget = f" (budget {record['budget']:,})" if record.get("budget") else ""
    yield _field("Model", shape(figures))
    yield _field("Size", f"{figures['nbytes']:,} bytes{budget}")
    yield _field("Features", _names(figures["feature_names"]))
    yield _field("Classes", _names(figures["classes"]))
    fitting = [board["name"] for board in figures["boards"] if not board["misfit"]]
    yield _field("Fits", ", ".join(fitting) or "none of the boards")
    if "chosen" not in record:
        return
    yield _field("Training", choices(record))
    yield "\n" + textwrap.fill(holdout_origin(record), 100)
    if scores := record["holdout"]:
        yield score_line(scores)
        yield from _recall_table(figures["classes"], scores)


def _field(name: str, value: str) -> str:
    return textwrap.fill(
        value, 100, initial_indent=f"{name:10}", subsequent_indent=" " * 10, break_on_hyphens=False
    )


def _names(names: Sequence[object]) -> str:
    more = ", ..." if len(names) > _MOST_NAMES else ""
    return f"{len(names):,}: " + ", ".join(map(printable, names[:_MOST_NAMES])) + more


def _recall_table(classes: Sequence[object], scores: Figures) -> Iterator[str]:
    table = list(zip(map(printable, classes), class_rows(scores), scores["recall"], strict=True))
    if len(table) > _MOST_CLASSES:
        yield f"The {_MOST_CLASSES} classes with the lowest recall:"
        table = sorted(table, key=lambda row: 2 if row[2] is None else row[2])[:_MOST_CLASSES]
    width = max(len("class"), *(len(label) for label, _, _ in table))
    yield f"\n  {'class':{width}}  {'rows':>7}  {'recall':>7}"
    for label, rows, recall in table:
        yield f"  {label:{width}}  {rows:7,}  {percent(recall):>7}"
