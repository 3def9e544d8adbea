"""The conversations in the harnesses' stores."""

import time
from collections.abc import Iterator
from pathlib import Path

from flows import sessions
from harness.process import calling_agent
from state.errors import WipdeckError
from state.stores.export import markdown
from state.types.sessions import Session, SessionNode, Transcript
from state.types.text import money, one_line
from widgets.figures import short_count
from wipdeck.command import Call, Result, arg, command, table
from wipdeck.commands.notices import warn

TITLE_WIDTH = 48
DEEPEST_INDENT = 8


@command(
    "sessions list",
    arg("--all", action="store_true", help="of every project"),
    example="--all",
    for_agents=True,
)
def list_(call: Call) -> Result:
    """List sessions with their subtasks and subagents, tokens and cost."""
    listing = sessions.list_sessions(call.project, call.everywhere)
    if listing.problems and not listing.sessions:
        raise WipdeckError("; ".join(listing.problems[:3]))
    warn(listing.problems)
    rows = [
        [*_row(depth, node), *([node.session.directory] if call.all else [])]
        for tree in ([] if call.json else listing.trees)
        for depth, node in tree.walk()
    ]
    heading = ["TITLE", "HARNESS", "MODEL", "UPDATED", "TOKENS", "COST", "TOTAL", "ID"]
    rows = rows and [[*heading, *["FOLDER"] * call.all], *rows]
    empty = "No sessions yet. Start one with `wipdeck orchestrator`."
    return Result([_facts(each) for each in listing.sessions], table(rows, empty))


@command(
    "sessions show",
    arg("id", help="a session's id, the start of it, or a pane's name"),
    example="orchestrator",
    for_agents=True,
)
def show(call: Call) -> Result:
    """Print a conversation as Markdown, without tool traffic."""
    transcript = _transcript(call, call.id)
    warn([transcript.session.problem] if transcript.session.problem else [])
    return Result(_document(transcript), markdown(transcript).rstrip("\n"))


@command(
    "sessions export",
    arg("ids", nargs="*", metavar="ID", help="default: every session of the project"),
    arg("--all", action="store_true", help="of every project"),
    arg(
        "--to", type=Path, metavar="FOLDER", help="write a file for each there, instead of printing"
    ),
    example="--to ~/transcripts",
    for_agents=True,
)
def export(call: Call) -> Result:
    """Print or save many conversations as Markdown, without tool traffic."""
    if call.to and (agent := calling_agent()):
        call.propose(agent)
    problems: list[str] = []
    found: Iterator[Transcript]
    if call.ids:
        found = (_transcript(call, each) for each in call.ids)
    else:
        found = sessions.all_transcripts(call.project, call.everywhere, problems)
    if call.to:
        paths = [sessions.save_markdown(each, call.to) for each in found]
        result = Result([{"path": each} for each in paths], "\n".join(map(str, paths)))
    else:
        documents = [_document(each) for each in found]
        result = Result(documents, "\n".join(str(each["markdown"]) for each in documents).rstrip())
    warn(problems)
    return result._replace(text=result.text or "No sessions to export.")


def _document(transcript: Transcript) -> dict[str, object]:
    session = transcript.session
    facts = {"id": session.id, "harness": session.harness, "title": session.title}
    return {**facts, "markdown": markdown(transcript)}


def _facts(session: Session) -> dict[str, object]:
    private = ("unpriced", "cost_covers_until")
    return {key: getattr(session, key) for key in Session.__struct_fields__ if key not in private}


def _row(depth: int, node: SessionNode) -> list[str]:
    session, totals = node.session, node.totals
    title = "│" * (min(depth, DEEPEST_INDENT) - 1) + "└ " * bool(depth) + one_line(session.title)
    return [
        title if len(title) <= TITLE_WIDTH else title[: TITLE_WIDTH - 1] + "…",
        session.harness,
        session.model,
        time.strftime("%Y-%m-%d %H:%M", time.localtime(session.updated_at)),
        short_count(session.tokens.total),
        money(session.cost, session.cost_is_estimate),
        money(totals.cost, totals.cost_is_estimate) if node.children else "",
        session.id,
    ]


def _transcript(call: Call, name: str) -> Transcript:
    find = sessions.own_transcript if calling_agent() else sessions.find_transcript
    return find(call.project, name)
