"""The project's memory: `recall` and `learnings`."""

from typing import get_args

from flows.memory import learnings
from flows.memory.recall import DEFAULT_BUDGET, recall, recalled_text
from state.types.memory import NOTHING_TO_PROPOSE, Learning, Level
from state.types.text import capped, one_line
from wipdeck.command import Call, Result, arg, command

ID = arg("id", help="as `wipdeck learnings` gives it")
MOST_EVIDENCE = 3


@command(
    "recall",
    arg("question", nargs="+"),
    arg(
        "--budget",
        type=int,
        default=DEFAULT_BUDGET,
        metavar="TOKENS",
        help="%(default)s by default",
    ),
    example="'why do we quote every CSV field?'",
    for_agents=True,
)
def recall_passages(call: Call) -> Result:
    """Print the passages of sessions, plans, tasks and notes that best answer a question."""
    recalled = recall(call.project, call.text(" ".join(call.question)), call.budget)
    return Result(recalled.passages, recalled_text(recalled))


@command("learnings", for_agents=True)
def list_learnings(call: Call) -> Result:
    """Propose QUIRKS.md entries and decisions for the vault, each with its evidence."""
    found = learnings.find_learnings(call.project)
    if not found:
        return Result(found, NOTHING_TO_PROPOSE)
    answer = "Answer with `wipdeck learnings accept ID` or `wipdeck learnings drop ID`."
    return Result(found, "\n\n".join([*map(_described, found), answer]))


def _described(learning: Learning) -> str:
    label = learning.level if learning.kind == "quirk" else "decisions"
    title = f"{learning.id}  {label} ({learning.date}): {learning.title}"
    evidence = [f"{each.citation}: {one_line(each.text)}" for each in learning.evidence]
    return "\n    ".join([title, *capped(evidence, MOST_EVIDENCE)])


@command(
    "learnings accept",
    ID,
    arg("--text", dest="wording", metavar="TEXT", help="your own wording; - for standard input"),
    arg("--level", choices=get_args(Level), help="of a quirk"),
    example="3fa2c1d9 --level critical",
)
def accept(call: Call) -> Result:
    """Write a proposal into QUIRKS.md, or into the vault."""
    learning = learnings.find_learning(call.project, call.id)
    text = None if call.wording is None else call.text(call.wording)
    path = learnings.accept(call.project, learning, text, call.level)
    return Result({"path": path}, str(path))


@command("learnings drop", ID, example="3fa2c1d9")
def drop(call: Call) -> Result:
    """Drop a proposal for good."""
    learnings.drop(call.project, learnings.find_learning(call.project, call.id))
    return Result({"id": call.id}, f"Dropped {call.id}.")
