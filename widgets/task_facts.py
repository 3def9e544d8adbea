"""A task in labelled lines, for the Tasks view and `task show`."""

from collections.abc import Iterator

from rich.segment import Segment

from state.types.sessions import Totals
from state.types.tasks import APPROVED, Staleness, Standing, Task
from state.types.text import counted, money, one_line
from widgets.figures import age
from widgets.palette import ACCENT, BAD, GOOD, MUTED, STRONG, WARNING

SHOWN_OVERRIDES = 3

Fact = tuple[str, list[Segment]]

_STALE = Segment("  stale: the code has changed since", WARNING)


def facts(standing: Standing, stale: Staleness, cost: Totals) -> Iterator[Fact]:
    task = standing.task
    yield "next", _next(standing)
    yield "status", [Segment(one_line(task.status) or "not set"), Segment(_times(task), MUTED)]
    if task.research or task.plans or task.reviews:
        counts = [counted(len(task.plans), "plan"), counted(len(task.reviews), "review")]
        yield "iterations", [Segment(f"{len(task.research)} research, {', '.join(counts)}")]
    if task.plans or task.started:
        yield "execution", _execution(standing)
    if task.drafts or task.committed:
        subject = task.drafts[-1].partition("\n")[0] if task.drafts else ""
        made = "committed" if task.committed else counted(len(task.drafts), "draft")
        yield "commit", [Segment(made), Segment(f"  {one_line(subject)}", MUTED)]
    if standing.has_checks:
        yield "checks", _checks(standing, stale)
    if task.reviews:
        yield "review", _review(task, stale)
    for each in task.overrides[-SHOWN_OVERRIDES:]:
        passed = Segment(f"  ({one_line(each.missing)}{_ago(each.created_at, ', ')})", MUTED)
        yield "override", [Segment(one_line(f"{each.step}: {each.reason}"), WARNING), passed]
    if standing.members:
        names = ", ".join(f"{each.name} ({each.harness})" for each in standing.members)
        spent = money(cost.cost, cost.cost_is_estimate)
        yield "sessions", [Segment(f"{spent}  " if spent else ""), Segment(names, MUTED)]


def _next(standing: Standing) -> list[Segment]:
    step = standing.task.next_step
    running = [f"{name} in {pane}" for name, pane in standing.under_way]
    under_way = [Segment(f"  ● {', '.join(running)}", ACCENT)] if running else []
    if step is None:
        return [Segment("none: it is finished", GOOD), *under_way]
    gate = standing.gates[step]
    verdict = Segment(" · gate open", GOOD) if gate.ok else Segment(f" · shut: {gate.reason}", BAD)
    return [Segment(step, STRONG), *(under_way if under_way and gate.ok else [verdict])]


def _times(task: Task) -> str:
    return _ago(task.created_at, " · created ") + _ago(task.updated_at, " · updated ")


def _ago(moment: float | None, lead: str) -> str:
    if not moment:
        return ""
    return lead + ("just now" if age(moment) == "now" else f"{age(moment)} ago")


def _execution(standing: Standing) -> list[Segment]:
    ticked, total = standing.checkboxes.ticked, standing.checkboxes.total
    if not total:
        return [Segment(standing.task.execution)]
    filled = ticked * 10 // total
    return [
        Segment(f"{standing.task.execution}  "),
        Segment("━" * filled, GOOD),
        Segment("─" * (10 - filled), MUTED),
        Segment(f" {ticked}/{total} ticked"),
    ]


def _checks(standing: Standing, stale: Staleness) -> list[Segment]:
    run = standing.checks
    if run is None:
        return [Segment("not run", MUTED)]
    failed = ", ".join(one_line(each.command) for each in run.failed)
    style = MUTED if stale.checks else BAD if failed else GOOD
    verdict = Segment(f"✗ failed: {failed}" if failed else "✓ passed", style)
    return [verdict, _STALE if stale.checks else Segment(_ago(run.finished_at, "  "), MUTED)]


def _review(task: Task, stale: Staleness) -> list[Segment]:
    outcome = task.reviews[-1].outcome
    if outcome != APPROVED:
        earlier = "  after an earlier approval" if task.approval else ""
        words = one_line(outcome.replace("-", " ")) or "its file states no outcome"
        return [Segment(f"✗ {words}", WARNING), Segment(earlier, MUTED)]
    if stale.approval:
        return [Segment("✓ approved", MUTED), _STALE]
    return [Segment("✓ approved", GOOD)]
