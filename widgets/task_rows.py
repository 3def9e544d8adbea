"""Tasks and tracker items as rows: in their lists, and above their text."""

from collections.abc import Callable, Iterable, Sequence
from functools import partial
from pathlib import Path

from rich.segment import Segment
from rich.style import Style

from state.types.tasks import LIFECYCLE, Standing, Task
from state.types.text import one_line
from state.types.trackers import Backlog, Item
from widgets.board import Row, Span, clipped, spread, tinted, width_of
from widgets.figures import age
from widgets.palette import ACCENT, BAD, CURSOR, GOOD, HEADING, MUTED, PLAIN, STRONG, WARNING
from widgets.task_facts import Fact

LABEL_WIDTH = 13
ROOM_FOR_STATUS = 60
DEEPEST_INDENT = 6

ITEM_MARKS: dict[str, tuple[str, Style]] = {
    "ready": ("○", GOOD),
    "open": ("◇", PLAIN),
    "in progress": ("●", ACCENT),
    "blocked": ("⊘", MUTED),
    "on hold": ("–", MUTED),
    "closed": ("✓", MUTED),
    "in a cycle": ("!", BAD),
    "broken": ("✗", BAD),
}


def task_row(task: Task, width: int) -> list[Segment]:
    finished = task.next_step is None and not task.broken
    style = STRONG if task.active else MUTED if finished else PLAIN
    left = [Span("* " if task.active else "  ", HEADING), Span(one_line(task.label), style)]
    done = task.steps_done
    bar = [Span("■" * done, GOOD if finished else ACCENT), Span(task.step_bar[done:], MUTED)]
    right = [Span(" "), *([Span("broken ", BAD)] if task.broken else bar)]
    if width >= ROOM_FOR_STATUS:
        about = f" {one_line(task.type)[:8]:<8} {one_line(task.status)[:11]:<11}"
        right.insert(0, Span(about, MUTED))
    return _segments(spread(left, [*right, Span(f" {age(task.updated_at):>3}", MUTED)], width))


def item_row(backlog: Backlog, item: Item, depth: int, width: int) -> list[Segment]:
    standing = backlog.standing(item)
    mark, style = ITEM_MARKS[standing]
    title = Span(one_line(item.title or item.id), MUTED if standing == "closed" else PLAIN)
    left = [Span(f"{'  ' * min(depth, DEEPEST_INDENT)}{mark} ", style), title]
    children = backlog.children(item.id)
    closed = sum(each.state == "closed" for each in children)
    note = f"{closed}/{len(children)}" if children and standing == "open" else standing
    return _segments(spread(left, [Span(f" {note}", style)], width))


def title_row(title: str, about: Iterable[str], width: int) -> Row:
    aside = Span(f"  {one_line(' · '.join(filter(None, about)))}", MUTED)
    return clipped([Span(f" {one_line(title)}", STRONG), aside], width)


def steps_row(standing: Standing, width: int) -> Row:
    """Each step as done (■), next (▸), open (□) or behind a shut gate (⊘)."""
    task = standing.task
    shut: set[str] = {step for step, gate in standing.gates.items() if not gate.ok}
    marks = []
    for index, step in enumerate(LIFECYCLE):
        if index < task.steps_done:
            marks.append(("■", step, GOOD))
        elif index == task.steps_done:
            marks.append(("▸", step, WARNING + STRONG if step in shut else HEADING))
        else:
            marks.append(("⊘", step, MUTED) if step in shut else ("□", step, PLAIN))
    for spelling in (" {} {} ", " {}{}"):
        row = [Span(spelling.format(mark, step), style) for mark, step, style in marks]
        if width_of(row) <= width:
            break
    return clipped(row, width)


def fact_rows(facts: Iterable[Fact], width: int) -> list[Row]:
    return [
        clipped(
            [
                Span(f" {label}".ljust(LABEL_WIDTH), MUTED),
                *(Span(text, style or PLAIN) for text, style, _ in value),
            ],
            width,
        )
        for label, value in facts
    ]


def tabs_row(names: Sequence[str], current: int, go: Callable[[int], object], width: int) -> Row:
    """The tab at `current` is always among those shown."""
    tabs = [Span(f" {name} ", MUTED, partial(go, index)) for index, name in enumerate(names)]
    tabs[current : current + 1] = tinted([Span(f" {names[current]} ", STRONG)], CURSOR)[:1]
    first = next((i for i in range(current) if width_of(tabs[i : current + 2]) < width), current)
    return clipped([Span("…", MUTED), *tabs[first:]] if first else tabs, width)


def short_name(file: Path) -> str:
    """`research 0` for `research_2026-04-22_0.md`."""
    words = file.stem.split("_")
    if len(words) > 1 and words[-1].isdigit() and words[0] in LIFECYCLE:
        return f"{words[0]} {words[-1]}"
    return one_line(file.name)


def _segments(row: Row) -> list[Segment]:
    return [Segment(span.text, span.style) for span in row]
