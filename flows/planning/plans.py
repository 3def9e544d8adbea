"""Agreeing on tickets with the user, and writing them to the tracker."""

from contextlib import suppress
from functools import partial
from itertools import count
from pathlib import Path

from msgspec import Struct

from flows.planning.interview import Planner
from flows.planning.text import Plan, Ticket, plan_text, read_plan
from flows.prompts import render_prompt
from flows.runs.run import Run
from flows.team.routing import Unreadable
from flows.unslop.fixing import unslopped
from state.errors import Refused, WipdeckError
from state.files import read_text, write_atomic
from state.trackers.tracker import Tracker
from state.types.runs import Query
from state.types.trackers import Item, NewItem

__all__ = ["Plan", "Ticket", "agree_plan", "publish"]


class Edited(Struct, frozen=True):
    text: str
    plan: Plan | None = None
    fault: str = ""


def agree_plan(run: Run, planner: Planner, spec: str = "", *, approve: str) -> Plan:
    """The plan as the user approved it."""
    file, project = run.folder / "plan.md", run.project
    form = render_prompt(project, "plan-form")
    prompt = render_prompt(project, "plan-cut" if spec else "plan-draft", spec=spec, form=form)
    fault = ""
    for number in count(1):
        key = f"plan/{number}"
        if not fault:
            read = partial(read_plan, spec=spec if number == 1 else "")
            title = "The planner drafts the tickets"
            plan = planner.ask(key, title, prompt, lambda answer: read(answer.reply))  # noqa: B023
            text = plan_text(_unslopped(run, f"{key}/unslop", plan))
            run.step(f"{key}/write", "", partial(write_atomic, file, text), None)
        title = f"Mend the plan: {fault}" if fault else "Approve the plan?"
        query = Query(title=title, body=text, approve=approve, file=str(file), body_is_file=True)
        decision = run.decision(f"{key}/answer", query)
        edited = run.step(f"{key}/read", "", partial(_read, file, text), Edited)
        if decision.approved and edited.plan:
            run.show("Plan", plan_text(edited.plan))
            return edited.plan
        text, fault = edited.text, edited.fault if decision.approved else ""
        prompt = render_prompt(project, "plan-change", plan=text, wishes=decision.text, form=form)
    raise AssertionError


def _unslopped(run: Run, key: str, plan: Plan) -> Plan:
    """Before the user sees it, so that what they approve is what is published."""
    with suppress(Unreadable):
        new = read_plan(unslopped(run, key, plan_text(plan)))
        if [each.blockers for each in new.tickets] == [each.blockers for each in plan.tickets]:
            return new
    return plan


def _read(file: Path, shown: str) -> Edited:
    text = shown
    try:
        text = read_text(file) if file.exists() else shown
        return Edited(text, read_plan(text))
    except WipdeckError as error:
        return Edited(text, fault=str(error))


def publish(run: Run, tracker: Tracker, plan: Plan) -> list[Item]:
    """The epic, then its tickets."""
    epic = NewItem(key=f"{run.id}/epic", title=plan.title, body=plan.body)
    tickets = [
        NewItem(
            key=f"{run.id}/{number}",
            title=ticket.title,
            body=ticket.body,
            parent=epic.key,
            blockers=tuple(f"{run.id}/{each}" for each in ticket.blockers),
        )
        for number, ticket in enumerate(plan.tickets, 1)
    ]
    wanted = [epic, *tickets]

    def create() -> list[Item]:
        made = tracker.create(*wanted)
        if differences := tracker.read_back(wanted, made):
            raise Refused(f"{'; '.join(differences)}; mend that, then resume the run")
        for item in made:
            run.say(f"  {item.id}  {item.title}")
        return made

    return run.step("publish", f"Publish to {tracker.label}", create, list[Item])
