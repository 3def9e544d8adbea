"""A run as Markdown, for `run show` and the Runs view."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from state.errors import WipdeckError
from state.files import read_text
from state.types.runs import Query, RunRecord, Step
from state.types.text import money, one_line
from state.types.workspace import RoleCall


def run_report(run: RunRecord, steps: Sequence[Step], calls: Sequence[RoleCall]) -> str:
    """What needs the user comes first."""
    parts = [f"# {run.title}", _facts(run, calls)]
    if query := run.query:
        parts += [f"## {one_line(query.title)}", _asked(query)]
    elif outcome := run.outcome:
        parts += [f"## {outcome.name.capitalize()}", outcome.summary]
    elif run.note:
        parts += [f"## {run.status.capitalize()}", run.note]
    elif run.status == "running":  # on a small screen, the end of the steps is out of sight
        under_way = [_step(run, each) for each in steps if not (each.is_done or each.error)]
        parts.append("\n".join(under_way))
    for heading, text in run.sections.items():
        if not (run.outcome and text in run.outcome.summary):
            parts += [f"## {heading}", text]
    if steps:
        parts += ["## Steps", "\n".join(_step(run, each) for each in steps)]
    if calls:
        parts += ["## Calls", "\n".join(map(_call, calls))]
    return "\n\n".join(part.strip() for part in parts if part.strip())


def _asked(query: Query) -> str:
    """A file that is up for approval is shown as the user has left it."""
    if query.file and query.body_is_file:
        with suppress(OSError, WipdeckError):
            return read_text(Path(query.file))
    return query.body


def _facts(run: RunRecord, calls: Sequence[RoleCall]) -> str:
    costs = [each.cost for each in calls if each.cost is not None]
    dollars, minutes = run.limits.dollars, run.limits.minutes
    status = run.status + f", to be {run.wanted}" * (run.status == "running" and bool(run.wanted))
    spent = _duration(run.spent) + (f" of {minutes:g} min" if minutes is not None else "")
    cost = money(sum(costs)) if costs else ""
    cost += f" (limit ${dollars:g})" if dollars is not None else ""
    return " · ".join(filter(None, [f"{run.flow} {run.id}", status, spent, cost.strip()]))


def _step(run: RunRecord, step: Step) -> str:
    title = one_line(step.title)
    if step.error:
        return f"- ✗ {title}: {one_line(step.error)}"
    if step.is_done:
        seconds = step.ended_at - step.began_at
        return f"- ✓ {title}" + f" · {_duration(seconds)}" * (seconds >= 1)
    return f"- { {'running': '●', 'waiting': '!'}.get(run.status, '○') } {title}"


def _call(call: RoleCall) -> str:
    cost = f" · {money(call.cost)}" if call.cost is not None else ""
    mark = {"working": "●", "done": "✓", "failed": "✗"}[call.state]
    return f"- {mark} {call.role} on {call.model}{cost}" + f": {call.error}" * bool(call.error)


def _duration(seconds: float) -> str:
    return f"{seconds:.0f} s" if seconds < 120 else f"{seconds / 60:.0f} min"
