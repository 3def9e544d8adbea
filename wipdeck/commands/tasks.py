"""`wipdeck task`. Gates are asked for often, so whatever they do not need is imported late."""

import sys
from contextlib import suppress
from functools import partial
from typing import TYPE_CHECKING

from flows.tasks.binding import archive_task, new_task, switch_task, task_in_hand
from flows.tasks.gates import check_gate, gates_of
from flows.tasks.recording import settled_task, settled_tasks
from state.types.project import Project
from state.types.tasks import STEPS, TASK_TYPES, NewTask, Task
from state.wip.gates import parse_step
from wipdeck.command import HARNESS, MODEL, Call, Result, arg, command, seconds, table
from wipdeck.commands.notices import with_progress

if TYPE_CHECKING:
    from flows.tasks.steps import Destination

ID = arg("id", help="the task's id")
ANY_ID = arg("id", nargs="?", help="a task's id; default: the calling pane's, else the active one")
STEP = arg("step", help=", ".join(STEPS))
DESTINATION = (
    arg("--pane", help="send it to this pane instead of the task's"),
    arg("--new", action="store_true", help="start a new subtask for it"),
    HARNESS,
    MODEL,
    arg("--worktree", action="store_true", help="start a new subtask in a worktree of its own"),
    arg("--timeout", type=seconds, metavar="S", help="give up waiting after this many seconds"),
)


@command(
    "task new",
    arg("title"),
    arg("--type", metavar="T", default="", help=", ".join(TASK_TYPES)),
    arg("--id", default="", help="default: made from the title"),
    arg("--description", metavar="TEXT", default="", help="or - for standard input"),
    arg("--requirement", metavar="TEXT", action="append", default=[], help="can be repeated"),
    arg("--criterion", metavar="TEXT", action="append", default=[], help="of success; likewise"),
    example='"Add CSV export" --type feat --requirement "Quote commas"',
    for_agents=True,
)
def new(call: Call) -> Result:
    """Create a task, and make it the active one."""
    wanted = NewTask(
        title=call.text(call.title).strip(),
        id=call.id,
        type=call.type.lower(),
        description=call.text(call.description),
        requirements="\n".join(map(call.text, call.requirement)),
        criteria="\n".join(map(call.text, call.criterion)),
    )
    task = new_task(call.project, wanted)
    return Result(_rows(call.project, [task])[0], f"created {task.id} in {task.folder}")


@command("task list", for_agents=True)
def list_all(call: Call) -> Result:
    """List the tasks: the active one, then the most recently updated."""
    tasks = settled_tasks(call.project)
    cells = [
        ["*" * task.active, task.id, task.step_bar, task.status, task.title]
        if not task.broken
        else ["*" * task.active, task.id, "", "broken", task.broken]
        for task in tasks
    ]
    empty = "No tasks. `wipdeck task new TITLE` creates one."
    return Result(_rows(call.project, tasks) if call.json else None, table(cells, empty))


@command("task show", ANY_ID, example="add-csv-export", for_agents=True)
def show(call: Call) -> Result:
    """Show where a task stands: its gates, checks, overrides, sessions and files."""
    from flows.tasks.standing import cost_of, staleness_of, standing_of
    from widgets.task_facts import facts

    standing = standing_of(call.project, _task(call))
    task, stale, cost = standing.task, staleness_of(standing), cost_of(standing)
    checks = standing.checks
    data = _rows(call.project, [task])[0] | {
        "reasons": {step: gate.reason for step, gate in standing.gates.items() if not gate.ok},
        "checkboxes": standing.checkboxes,
        "checks": checks and {"ok": not checks.failed, "stale": stale.checks},
        "approval": task.approval and {"file": task.approval.pointer, "stale": stale.approval},
        "draft": task.drafts[-1] if task.drafts else None,
        "sessions": [each.session_id for each in standing.members if each.session_id],
        "cost": cost.cost,
        "files": standing.files,
    }
    lines = [
        [label, "".join(span.text for span in row).replace("  ", " · ")]
        for label, row in facts(standing, stale, cost)
    ]
    lines += [[f"{step} gate", gate.reason or "open"] for step, gate in standing.gates.items()]
    lines += [["file", str(path)] for path in standing.files]
    return Result(data, f"{task.label} ({task.id})  {task.step_bar}\n\n{table(lines, '')}")


@command("task switch", ID, example="add-csv-export", for_agents=True)
def switch(call: Call) -> Result:
    """Make a task the active one. Panes that are bound to a task keep theirs."""
    task = switch_task(call.project, call.id)
    return Result(_rows(call.project, [task])[0], f"{task.id} is now the active task")


@command("task archive", ID, example="add-csv-export", for_agents=True)
def archive(call: Call) -> Result:
    """Move a task to .wip/archive/."""
    from state.wip.reading import existing_task

    row = _rows(call.project, [existing_task(call.project, call.id)])[0]
    path = archive_task(call.project, call.id)
    return Result(row | {"active": False, "path": path}, f"moved {call.id} to {path}")


@command("task gate", STEP, ANY_ID, example="execute", for_agents=True)
def gate(call: Call) -> Result:
    """Say whether a step may run, and exit 1 if it may not."""
    step = parse_step(call.step)
    found = check_gate(call.project, _task(call), step)
    text = f"the {step} gate is " + ("open" if found.ok else f"shut: {found.reason}")
    return Result({"ok": found.ok, "reason": found.reason}, text, int(not found.ok))


@command(
    "task run",
    STEP,
    ANY_ID,
    arg("--override", metavar="REASON", help="pass a shut gate; the reason is recorded"),
    arg("--note", metavar="TEXT", default="", help="added to the prompt; - for standard input"),
    *DESTINATION,
    example="review --harness codex",
)
def run(call: Call) -> Result:
    """Check a step's gate, and send its prompt to the task's pane."""
    from flows.delivery import wait_sent
    from flows.tasks.steps import GateShut, run_step

    step, task, note = parse_step(call.step), _task(call), call.text(call.note)
    send = partial(run_step, call.project, task.id, step, _to(call))
    try:
        sent = with_progress(lambda: send(override=call.override, note=note))
    except GateShut as shut:
        return Result({"ok": False, "reason": shut.gate.reason}, str(shut), shut.exit_code)
    outcome = wait_sent(sent.message, call.timeout).note
    return Result({"ok": True, "reason": "", "pane": sent.member.name}, outcome)


@command("task load", ANY_ID, *DESTINATION, example="add-csv-export --pane orchestrator")
def load(call: Call) -> Result:
    """Bind a pane to a task, and tell its agent where the task stands."""
    from flows.delivery import wait_sent
    from flows.tasks.steps import load_task

    sent = with_progress(lambda: load_task(call.project, _task(call).id, _to(call)))
    return Result({"pane": sent.member.name}, wait_sent(sent.message, call.timeout).note)


@command("task finish", ANY_ID, example="add-csv-export", for_agents=True)
def finish(call: Call) -> Result:
    """End the execute step, as Complete does but without a handoff."""
    from flows.tasks.binding import task_to_change
    from flows.tasks.recording import finish_execution

    task = finish_execution(call.project, task_to_change(call.project, call.id).id)
    return Result(_rows(call.project, [task])[0], f"the execution of {task.id} is completed")


@command("task check", ANY_ID, example="add-csv-export")
def check(call: Call) -> Result:
    """Run the project's checks on a task's code, and exit 1 if one fails."""
    from flows.tasks.binding import task_directory
    from flows.tasks.checks import run_checks

    def show_lines(lines: list[str]) -> None:
        with suppress(BrokenPipeError):  # the result is recorded whether or not anyone reads on
            print(*lines, sep="\n", file=sys.stderr if call.json else sys.stdout, flush=True)

    done = run_checks(call.project, task_directory(call.project, _task(call).id), show_lines)
    return Result({"ok": not done.failed, "results": done.results}, "", int(bool(done.failed)))


def _task(call: Call) -> Task:
    return settled_task(call.project, task_in_hand(call.project, call.id).id)


def _to(call: Call) -> "Destination":
    from flows.tasks.steps import Destination

    names = Destination.__struct_fields__
    return Destination(**{name: getattr(call, name) for name in names})


def _rows(project: Project, tasks: list[Task]) -> list[dict[str, object]]:
    return [
        {
            "id": task.id,
            "title": task.title,
            "type": task.type,
            "status": "broken" if task.broken else task.status,
            "broken": task.broken or None,
            "active": task.active,
            "next": task.next_step,
            "gates": {step: each.ok for step, each in gates.items()},
            "overrides": task.overrides,
        }
        for task, gates in zip(tasks, gates_of(project, tasks), strict=True)
    ]
