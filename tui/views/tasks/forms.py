"""The forms of the Tasks view."""

from typing import Any

from flows.items import add_item, start_item
from flows.panes import seat_of
from flows.tasks.binding import new_task
from flows.tasks.steps import Destination, run_step
from state.trackers.tracker import Tracker
from state.types.project import Project
from state.types.tasks import TASK_TYPES, Gate, NewTask, Task
from state.types.trackers import Item
from state.types.workspace import Member, Seat, SubtaskRequest
from tui.actions.agents import harness_fields
from tui.dialogs import Area, Form, Line, Pick, Tick
from tui.dialogs.fields import Field

NEW_SUBTASK = "a new subtask"


def new_task_form(project: Project) -> Form:
    fields = [
        Line("title", "Title", required=True),
        Pick("type", "Type", TASK_TYPES),
        Area("description", "Description"),
        Area("requirements", "Requirements", hint="one to a line (Ctrl+J)"),
        Area("criteria", "Success criteria", hint="one to a line"),
    ]
    return Form("New task", fields, submit=lambda values: new_task(project, NewTask(**values)))


def step_form(
    project: Project, task: Task, gate: Gate, panes: list[Member], harnesses: list[str]
) -> Form:
    """Where the step goes, and the reason to pass its gate if that is shut."""
    fields: list[Field] = []
    if not gate.ok:
        fields.append(Line("override", "Override", hint="why it may run anyway", required=True))
    if panes:
        fields.append(Pick("to", "Send to", [*(pane.name for pane in panes), NEW_SUBTASK]))
    fields += _subtask_fields(project, harnesses)
    fields.append(Area("note", "Note", hint="anything to add to the step's prompt"))

    def submit(values: dict[str, Any]) -> Seat:
        new = Destination(new=True, **_subtask_values(values))
        pane = values.get("to", NEW_SUBTASK)
        to = new if pane == NEW_SUBTASK else Destination(pane=pane)
        override, note = values.get("override"), values["note"]
        return seat_of(
            run_step(project, task.id, gate.step, to, override=override, note=note).member
        )

    notes = [] if gate.ok else [f"The gate is shut: {gate.missing}. Your reason is recorded."]
    notes += ["Harness, model and worktree are for a new subtask."] if panes else []
    return Form(f"Run {gate.step}: {task.label}", fields, note=" ".join(notes), submit=submit)


def new_item_form(tracker: Tracker, beside: Item | None) -> Form:
    fields = [
        Line("title", "Title", required=True),
        Area("body", "Text"),
        Line("parent", "Part of", (beside and beside.parent) or "", hint="an item's id"),
        Line("blockers", "Blocked by", hint="ids, with commas between"),
    ]

    def submit(values: dict[str, str]) -> Item:
        blockers = [each.strip() for each in values["blockers"].split(",") if each.strip()]
        return add_item(tracker, values["title"], values["body"], values["parent"], blockers)

    return Form(f"New item in {tracker.label}", fields, submit=submit)


def start_item_form(
    tracker: Tracker, item: Item, objection: str, draft: SubtaskRequest, harnesses: list[str]
) -> Form:
    fields = [
        Line("name", "Name", draft.name, required=True),
        *_subtask_fields(tracker.project, harnesses),
        Area("prompt", "Brief", draft.prompt, required=True),
    ]

    def submit(values: dict[str, Any]) -> Seat:
        chosen = _subtask_values(values)
        request = SubtaskRequest(name=values["name"], prompt=values["prompt"], **chosen)
        return seat_of(start_item(tracker, item.id, request, anyway=bool(objection)))

    note = f"Note that {objection}." if objection else "It will be marked in progress."
    return Form(f"Start a subtask: {item.title}", fields, note=note, submit=submit)


def _subtask_fields(project: Project, harnesses: list[str]) -> list[Field]:
    worktree = Tick("worktree", "a branch and a worktree of its own", label="Worktree")
    return [*harness_fields(harnesses), *([worktree] if project.git_dir else [])]


def _subtask_values(values: dict[str, Any]) -> dict[str, Any]:
    chosen = {name: values[name] or None for name in ("harness", "model")}
    return chosen | {"worktree": values.get("worktree", False)}
