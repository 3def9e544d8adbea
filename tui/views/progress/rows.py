"""The list on the left: what stays on top, what waits for the user, then each day."""

from collections.abc import Hashable, Sequence
from datetime import date
from itertools import groupby
from operator import attrgetter

from rich.segment import Segment

from state.plans.names import working_day
from state.types.memory import Learning
from state.types.plans import Item
from state.types.text import one_line
from widgets.board import Span, clipped, spread
from widgets.palette import ACCENT, BAD, GOOD, HEADING, MUTED, SPECIAL, STRONG, WARNING

# Text is a heading, and blank text is the gap before one. The cursor rests on neither.
Row = Item | Learning | date | str

LABEL_WIDTH = 8


def top_rows(items: Sequence[Item], learnings: Sequence[Learning]) -> list[Row]:
    rows: list[Row] = [each for each in items if each.kind != "pending"]
    pending = [each for each in items if each.kind == "pending"]
    for title, group in (("Pending handoffs", pending), ("Proposed", learnings)):
        rows += ["", title, *group] if group else []
    return rows


def day_rows(items: Sequence[Item]) -> list[Row]:
    rows: list[Row] = []
    for day, group in groupby(items, attrgetter("day")):
        rows += ["", day, *group]
    return rows


def is_heading(row: Row) -> bool:
    return isinstance(row, (str, date))


def key_of(row: Row) -> Hashable:
    """What stays the same while the files change."""
    if isinstance(row, Item):
        return (row.path, row.label, row.title) if row.kind == "entry" else row.path
    return row.id if isinstance(row, Learning) else row


def drawn(row: Row, width: int) -> list[Segment]:
    left, right = _spans(row)
    spans = spread(left, right, width - 1) if right else clipped(left, width - 1)
    return [Segment(span.text, span.style) for span in spans]


def text_of(row: Row) -> str:
    left, right = _spans(row)
    return "".join(span.text for span in (*left, *right))


def _spans(row: Row) -> tuple[list[Span], list[Span]]:
    if isinstance(row, str):
        return [Span(row, HEADING)], []
    if isinstance(row, date):
        ago = {0: "  today", 1: "  yesterday"}.get((working_day() - row).days, "")
        return [Span(f"{row:%a} {row.day} {row:%b %Y}", HEADING), Span(ago, MUTED)], []
    if isinstance(row, Learning):
        times = [Span(f" ×{len(row.evidence)}", MUTED)] if len(row.evidence) > 1 else []
        kind = "quirk" if row.kind == "quirk" else "vault"
        return [Span(kind.ljust(LABEL_WIDTH), SPECIAL), Span(row.title)], times
    label, title = _label(row), Span(one_line(row.title))
    if row.problem and row.kind != "pending":
        return [Span("    ✗".ljust(LABEL_WIDTH), BAD), Span(one_line(row.path.name))], []
    if row.kind == "quirks" and row.title:
        title = Span(f"{row.title} noted")
    side = {"document": row.label, "completed": "handoff"}.get(row.kind, "")
    side = "not ready" if row.problem else side
    left = [label, title if title.text else Span("none yet", MUTED)]
    return left, [Span(f" {side}", MUTED)] if side else []


def _label(item: Item) -> Span:
    text, style = {
        "focus": ("Focus", STRONG),
        "quirks": ("Quirks", STRONG),
        "pending": ("    ◆", WARNING),
        "entry": (item.label, MUTED),
        "completed": ("    ✓", GOOD),
        "document": ("    ≡", ACCENT),
    }[item.kind]
    return Span(text.ljust(LABEL_WIDTH), style)
