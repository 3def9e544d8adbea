"""What the task panel's keys do to the task under the cursor."""

import os
import shlex
from asyncio import to_thread
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from flows.members import adapter_of
from flows.panes import seat_of
from flows.tasks import comments
from flows.tasks.binding import archive_task, switch_task, task_panes
from flows.tasks.recording import finish_execution
from flows.tasks.steps import Destination, load_task, run_step
from state.errors import Refused
from state.types.tasks import Gate
from state.types.workspace import Member, Seat
from state.wip.folders import RECORD, iterations
from tui.actions.agents import installed_harnesses
from tui.dialogs import Area, Choice, Choose, Confirm, Form, Menu, Option
from tui.views.tasks.forms import step_form
from tui.views.tasks.reading import Opened

if TYPE_CHECKING:
    from tui.views.tasks.tasks import TaskPanel


def run_next(panel: "TaskPanel", opened: Opened) -> None:
    """Straight to the task's pane, unless there is something to decide."""
    project, task, step = panel.project, opened.task, opened.task.next_step
    if step is None:
        raise Refused(f"'{task.id}' has no step left")
    gate, again = opened.standing.gates[step], step in dict(opened.standing.under_way)

    def send() -> Seat | None:
        if gate.ok and not again and task_panes(project, task.id):
            return seat_of(run_step(project, task.id, step).member)
        return None

    panel.job(send, lambda seat: panel.shell.enter(seat) if seat else _ask(panel, opened, gate))


def run(panel: "TaskPanel", opened: Opened) -> None:
    gates = list(opened.standing.gates.values())
    options = [
        Option(str(number), gate.step.ljust(8), gate, "" if gate.ok else f"shut: {gate.missing}")
        for number, gate in enumerate(gates, 1)
    ]
    cursor = next((at for at, gate in enumerate(gates) if gate.step == opened.task.next_step), 0)
    panel.ask(Menu("Run a step", "", options, cursor=cursor), partial(_ask, panel, opened))


def _ask(panel: "TaskPanel", opened: Opened, gate: Gate) -> None:
    project, task = panel.project, opened.task

    def ask(found: tuple[list[Member], list[str]]) -> None:
        panel.ask(step_form(project, task, gate, *found), panel.shell.enter)

    panel.job(lambda: (task_panes(project, task.id, gate.step), installed_harnesses(project)), ask)


def finish(panel: "TaskPanel", opened: Opened) -> None:
    panel.job(partial(finish_execution, panel.project, opened.task.id))


def switch(panel: "TaskPanel", opened: Opened) -> None:
    panel.job(partial(switch_task, panel.project, opened.task.id))


def archive(panel: "TaskPanel", opened: Opened) -> None:
    text = f"{opened.task.label} moves to .wip/archive/. Its panes stay open."
    move = partial(archive_task, panel.project, opened.task.id)
    panel.ask(Confirm("Archive", text, yes="Archive it"), lambda _: panel.job(move))


def edit(panel: "TaskPanel", opened: Opened) -> None:
    if opened.file is None:
        raise Refused(f"'{opened.task.id}' has no file that can be opened")
    panel.edit(opened.file, panel.reader.source_line if panel.reader.has_focus else None)


def load(panel: "TaskPanel", opened: Opened) -> None:
    project, task = panel.project, opened.task

    def chosen(seat: Seat) -> None:
        send = partial(load_task, project, task.id, Destination(pane=seat.member.id))
        panel.job(send, lambda _: panel.shell.enter(seat))

    panel.shell.choose_pane(f"Load {task.label} into", chosen)


def sessions(panel: "TaskPanel", opened: Opened) -> None:
    def go(member: Member) -> None:
        if member.closed and member.session_id:
            from tui.views.search.transcript import TranscriptPage

            panel.ask(TranscriptPage(member.session_id))
        else:
            panel.shell.go_to_pane(member.id)

    members = [each for each in opened.standing.members if each.session_id or not each.closed]
    if len(members) == 1:
        go(members[0])
        return
    choices = [
        Choice(each.name, each, f"{each.harness}{', closed' * each.closed}")
        for each in reversed(members)
    ]
    panel.ask(Choose("Sessions of the task", choices, empty="No step has run yet."), go)


async def copy(panel: "TaskPanel", opened: Opened) -> None:
    task, step, seat = opened.task, opened.task.next_step, panel.shell.seat
    names = ({"y": step} if step else {}) | {"l": "load-task", "s": "switch"}
    typed = await to_thread(lambda: [_slash(seat, name) for name in names.values()])
    texts = {key: f"{command} {task.id}" for key, command in zip(names, typed, strict=True)}
    texts |= {"w": shlex.join(["wipdeck", "task", "run", step, task.id])} if step else {}
    options = [Option(key, text, text) for key, text in texts.items()]
    options += [Option("m", "the drafted commit message", text) for text in task.drafts[-1:]]
    panel.ask(Menu("Copy", "", options), panel.app.copy_to_clipboard)


def _slash(seat: Seat | None, name: str) -> str:
    """The command as the current pane's harness spells it."""
    adapter = adapter_of(seat.member) if seat else None
    spelled = adapter and seat and adapter.slash_command(name, seat.member.directory, os.environ)
    return spelled or f"/{name}"


async def compare(panel: "TaskPanel", opened: Opened) -> None:
    from tui.views.tasks.iterations import IterationsPage

    file = opened.file or Path()
    files = await to_thread(iterations, panel.project, opened.task, file)
    if len(files) < 2:
        raise Refused("Open research, a plan or a review that has another iteration to compare.")
    panel.ask(IterationsPage(files, max(1, files.index(file))))


def comment(panel: "TaskPanel", opened: Opened) -> None:
    """A new one on the selected lines, or the one that is there."""
    project, file, lines = panel.project, opened.file, panel.reader.source_lines
    if file is None or file.name == RECORD or not lines:
        raise Refused("There is no line here to comment on.")
    here = (each for each in opened.comments if each.file == file.name)
    old = next((each for each in here if each.line <= lines[-1] <= each.last_line), None)

    def save(values: dict[str, str]) -> None:
        if old:
            comments.edit_comment(project, old, values["text"])
        else:
            comments.add_comment(project, opened.task.id, file, opened.text, lines, values["text"])

    field = Area("text", "Comment", old.text if old else "", required=not old)
    note = "Leave it empty to remove it." if old else ""
    title = f"{file.name}:{old.line if old else lines.start}"
    panel.reader.end_range()
    panel.ask(Form(title, [field], note=note, submit=save), lambda _: panel.chosen())


def send_comments(panel: "TaskPanel", opened: Opened) -> None:
    project = panel.project
    panel.job(
        lambda: seat_of(comments.send_comments(project, opened.task).member), panel.shell.enter
    )
