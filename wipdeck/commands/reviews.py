"""`wipdeck review`, `lean`, `intent`, `council` and `vet`."""

from flows.runs.requests import make_request, title_of
from wipdeck.command import Call, Result, arg
from wipdeck.commands.runs import flow_command, start_flow

INTENT = (
    arg("--intent", metavar="TEXT", help="what the change is for; - reads stdin"),
    arg("--task", metavar="ID", help="a task to quote as the intent, and record the review in"),
    arg("--base", metavar="BRANCH", help="compare with this, if not with the usual branch"),
)
CHANGE = (*INTENT, arg("--author", metavar="PANE", help="who wrote it, if not the pane found"))


@flow_command(
    "review",
    *CHANGE,
    arg("--rounds", type=int, metavar="N", help="the budget; else 3, or 5 for a grave finding"),
    example='--intent "Export orders as CSV"',
)
def review(call: Call) -> Result:
    """Have the change reviewed in rounds, while its author fixes or disputes each finding."""
    return _start(call, "review", "author", "rounds")


@flow_command(
    "lean",
    *CHANGE,
    arg("--role", help="a reviewer to run instead; see `wipdeck roles`"),
    example="--role paladin",
)
def lean(call: Call) -> Result:
    """Review the change once, for faults and for code that need not exist."""
    return _start(call, "lean", "author", "role")


@flow_command("intent", *CHANGE, example="--task add-csv-export")
def intent(call: Call) -> Result:
    """Check that the change does what was asked, from a blind reading of it."""
    return _start(call, "intent", "author")


@flow_command(
    "council",
    arg("question", nargs="?", help="with none, the change is judged; - reads stdin"),
    arg("--diff", action="store_true", help="show them the change along with the question"),
    *INTENT,
    example='"Should orders move to their own table?"',
)
def council(call: Call) -> Result:
    """Ask several models at once, for a synthesis and their scores."""
    return _start(call, "council", "question", "diff")


@flow_command(
    "vet",
    arg("target", help="a pull request's number or URL, a branch, or a range"),
    *INTENT,
    arg(
        "--spec", metavar="FILE|ITEM", help="a file, or a tracker's item, that says what is wanted"
    ),
    example="128",
)
def vet(call: Call) -> Result:
    """Review someone else's work, and draft questions for its author."""
    return _start(call, "vet", "target", "spec")


def _start(call: Call, flow: str, *own: str) -> Result:
    values = {name: getattr(call, name) for name in ("intent", "task", "base", *own)}
    values |= {name: call.text(values[name]) for name in ("intent", "question") if values.get(name)}
    request = make_request(flow, values)
    return start_flow(call, flow, request, title_of(request))
