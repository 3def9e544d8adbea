"""`wipdeck run`, and what the commands that start a flow share."""

import sys

from msgspec import Struct

from flows.runs import control
from flows.runs.journal import find_run
from state.types.runs import Decision, Limits, RunRecord
from state.types.text import printable
from wipdeck.command import Call, Result, arg, command

RUN = arg("id", help="a run's id")
LIMITS = (
    arg("--max-cost", type=float, metavar="DOLLARS", help="pause once it has cost this much"),
    arg("--max-minutes", type=float, metavar="N", help="pause once it has run this long"),
)


def start_flow(call: Call, flow: str, request: Struct, title: str) -> Result:
    """For a command that takes `LIMITS`: run the flow in the foreground."""
    limits = Limits(call.max_cost, call.max_minutes)
    return _drive(control.create_run(call.project, flow, request, title, limits))


@command(
    "run answer",
    RUN,
    arg("answer", choices=["approve", "changes"]),
    arg("content", nargs="?", default="", metavar="text"),
    example='r3fa9c1 changes "Quote the header too"',
)
def answer(call: Call) -> Result:
    """Answer a run's question, and carry it on."""
    decision = Decision(call.answer == "approve", call.text(call.content))
    return _drive(control.answer(find_run(call.project.key, call.id), decision))


@command("run resume", RUN, example="r3fa9c1")
def resume(call: Call) -> Result:
    """Carry on a run that was paused, was cut off or has failed."""
    return _drive(find_run(call.project.key, call.id))


def _drive(record: RunRecord) -> Result:
    record = control.drive(record, lambda line: print(printable(line), file=sys.stderr))
    data = {"run": record.id, "outcome": record.status, "question": record.query}
    if outcome := record.outcome:
        data |= {"outcome": outcome.name, "summary": outcome.summary}
        return Result(data, outcome.summary or outcome.name, 0 if outcome.ok else 1)
    if query := record.query:
        how = f"wipdeck run answer {record.id}"
        hint = f"To {query.approve}: {how} approve\nTo {query.changes}: {how} changes TEXT"
        return Result(data, "\n\n".join(filter(None, [query.title, query.body, hint])), 3)
    return Result(
        data, ": ".join(filter(None, [f"run {record.id} is {record.status}", record.note])), 1
    )
