"""`wipdeck run`, and what the commands that start a flow share."""

import sys
import time
from collections.abc import Callable
from contextlib import suppress
from functools import wraps

from msgspec import Struct

from flows.runs import MODULES, control, journal
from flows.runs.journal import find_run
from flows.runs.report import run_report
from harness.process import calling_agent
from state.errors import WipdeckError
from state.types.runs import Decision, Limits, RunRecord
from state.types.text import money, printable
from wipdeck import asking
from wipdeck.command import Argument, Call, Handler, Result, arg, command, table

RUN = arg("id", help="a run's id")
LIMITS = (
    arg("--max-cost", type=float, metavar="DOLLARS", help="pause once it has cost this much"),
    arg("--max-minutes", type=float, metavar="N", help="pause once it has run this long"),
    arg("--detach", action="store_true", help="run in a pane, and return at once"),
)


def flow_command(words: str, *arguments: Argument, example: str) -> Callable[[Handler], Handler]:
    """Declare a command that drives a run. An agent's proposal of it will run in a pane."""

    def declare(handler: Handler) -> Handler:
        @wraps(handler)
        def run(call: Call) -> Result:
            if agent := calling_agent():
                line = call.command_line
                end = line.index("--") if "--" in line else len(line)
                line[end:end] = ["--detach"] * (not call.detach)
                call.propose(agent)
            return handler(call)

        return command(words, *arguments, *LIMITS, example=example, for_agents=True)(run)

    return declare


def start_flow(call: Call, flow: str, request: Struct, title: str) -> Result:
    """For a `flow_command`."""
    from flows.runs.lineup import introduction

    first = introduction(call.project)
    record = control.create_run(call.project, flow, request, title, _limits(call))
    if first:
        asking.introduce(call.project, first, may_ask=_is_attended(call))
    return _drive(call, record)


@flow_command(
    "run start",
    arg("flow", help=", ".join(MODULES)),
    arg("fields", nargs="*", metavar="FIELD=VALUE"),
    example="loop epic=4 auto=true",
)
def start(call: Call) -> Result:
    """Start any flow from the fields of its request."""
    from flows.runs.requests import make_request, named_values, title_of

    request = make_request(call.flow, named_values(call.fields))
    return start_flow(call, call.flow, request, title_of(request))


@command("run list", for_agents=True)
def list_runs(call: Call) -> Result:
    """List the project's runs, newest first."""
    runs, costs = journal.runs_of(call.project.key)[::-1], journal.costs_by_run(call.project.key)
    rows = [
        [
            *(run.id, run.flow, run.status),
            time.strftime("%b %d %H:%M", time.localtime(run.created_at)),
            money(costs.get(run.id)),
            *(run.title, run.standing),
        ]
        for run in runs
    ]
    data = [_facts(run) | {"cost": costs.get(run.id)} for run in runs]
    return Result(data, table(rows, "No runs. `wipdeck loop --plan IDEA` starts one."))


@command(
    "run show",
    RUN,
    arg("--output", action="store_true", help="the end of its output instead"),
    example="r3fa9c1",
    for_agents=True,
)
def show(call: Call) -> Result:
    """Show a run's question or outcome, its steps, ledger, calls and cost."""
    record = find_run(call.project.key, call.id)
    if call.output:
        return Result({"output": (output := journal.output_end(record))}, output.rstrip())
    if not calling_agent():
        journal.mark_run_seen(record)
    steps, calls = journal.shown_steps(record), journal.calls_in(record)
    data = _facts(record) | {
        "cost": journal.cost_of(record),
        "limits": record.limits,
        "sections": record.sections,
        "steps": [{"title": s.title, "done": s.is_done, "error": s.error} for s in steps],
        "calls": calls,
    }
    return Result(data, "\n\n".join([run_report(record, steps, calls), _how_on(record)]).strip())


@flow_command(
    "run answer",
    RUN,
    arg("answer", choices=["approve", "changes"]),
    arg("content", nargs="?", default="", metavar="text"),
    example='r3fa9c1 changes "Quote the header too"',
)
def answer(call: Call) -> Result:
    """Answer a run's question, and carry it on."""
    limits, decision = _limits(call), Decision(call.answer == "approve", call.text(call.content))
    record = control.answer(find_run(call.project.key, call.id), decision)
    return _drive(call, control.set_limits(record, limits))


@flow_command("run resume", RUN, example="r3fa9c1 --max-cost 10")
def resume(call: Call) -> Result:
    """Carry on a run that was paused, was cut off or has failed."""
    return _drive(call, control.set_limits(find_run(call.project.key, call.id), _limits(call)))


@command("run pause", RUN, example="r3fa9c1")
def pause(call: Call) -> Result:
    """Stop a run after the step under way."""
    record = control.halt(find_run(call.project.key, call.id), "paused")
    said = "pauses after its step" if record.status == "running" else f"is {record.status}"
    return Result(_facts(record), f"run {record.id} {said}")


@command("run cancel", RUN, example="r3fa9c1")
def cancel(call: Call) -> Result:
    """End a run for good. Its edits and commits stay."""
    from flows.runs.hosted import cancel_run

    record = cancel_run(find_run(call.project.key, call.id))
    return Result(_facts(record), f"run {record.id} is {record.status}")


def _limits(call: Call) -> Limits:
    return Limits(call.max_cost, call.max_minutes)


def _is_attended(call: Call) -> bool:
    return not call.json and not call.detach and asking.has_terminal()


def _drive(call: Call, record: RunRecord) -> Result:
    if call.detach:
        from flows.runs.hosted import drive_in_pane

        name = drive_in_pane(record).member.name
        data = _facts(record) | {"status": "running", "outcome": "running"}
        return Result(data, f"run {record.id} goes on in the pane {name}")
    attended = _is_attended(call)
    try:
        record = control.drive(record, _echo)
        while attended and record.query and (answered := asking.answer_inline(record)):
            record = control.drive(answered, _echo)
    except WipdeckError as error:
        error.args = (f"{error} (run {record.id})",)
        raise
    finally:
        if attended:
            journal.mark_run_seen(record)
    if outcome := record.outcome:
        return Result(_facts(record), outcome.summary or outcome.name, 0 if outcome.ok else 1)
    if record.query:
        question = "" if attended or call.json else asking.question_text(record.query)
        return Result(_facts(record), f"{question}\n\n{_how_on(record)}".strip(), 3)
    said = ": ".join(filter(None, [f"run {record.id} is {record.status}", record.note]))
    return Result(_facts(record), f"{said}\n{_how_on(record)}".strip(), 1)


def _echo(line: str) -> None:
    with suppress(OSError):  # a terminal that has gone pauses the run, and does not fail it
        print(printable(line), file=sys.stderr)


def _facts(run: RunRecord) -> dict[str, object]:
    return {
        "run": run.id,
        "id": run.id,
        "flow": run.flow,
        "title": run.title,
        "status": run.status,
        "outcome": run.outcome.name if run.outcome else run.status,
        "summary": run.outcome.summary if run.outcome else run.note,
        "question": run.query,
        "created_at": run.created_at,
    }


def _how_on(run: RunRecord) -> str:
    if query := run.query:
        answers = {"approve": query.approve, "changes TEXT": query.changes}
        answers |= {f"changes {text}": label for text, label in query.shortcuts.items()}
        return "\n".join(
            f"To {answers[each]}: wipdeck run answer {run.id} {each}" for each in answers
        )
    if run.is_over or run.status == "running":
        return ""
    raised = " --max-cost DOLLARS --max-minutes N" * bool(run.status == "paused" and run.note)
    return f"To carry on: wipdeck run resume {run.id}{raised}"
