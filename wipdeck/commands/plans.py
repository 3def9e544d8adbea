"""The plans folder: `init`, `info`, `context`, `progress`, `handoff`, `doc` and `archive`.

Imports sit in the commands, since `progress append` is mostly its imports.
"""

from argparse import ArgumentTypeError
from pathlib import Path

from state.errors import WipdeckError
from state.plans.location import plans_dir
from state.types.plans import Handoff
from wipdeck.command import Argument, Call, Result, arg, command, table

TYPE = arg("type", help="feature, arch, research, analysis, issue, or a folder of your own")
TEXT = arg("content", nargs="?", default="", metavar="-", help="take the text from standard input")


def whole_number(word: str) -> int:
    if not word.isdecimal():
        raise ArgumentTypeError(f"{word!r} is not a whole number")
    return int(word)


def _how_many(default: int) -> Argument:
    return arg("n", nargs="?", type=whole_number, default=default, help=f"{default} by default")


def _made(path: Path) -> Result:
    return Result({"path": path}, str(path))


@command(
    "init",
    arg("--architecture", action="store_true", help="start a subtask that writes the first notes"),
    arg("--harness", metavar="H", help="for that subtask"),
)
def init(call: Call) -> Result:
    """Make whatever the project's plans folder lacks. Nothing is written into the project."""
    from state.plans.documents import list_documents, set_up

    made, plans = set_up(call.project), plans_dir(call.project)
    lines = [f"{'Set up' if made else 'Already set up:'} {plans}"]
    if call.architecture:
        from flows.plans import architecture_request
        from flows.subtasks import new_subtask

        seat = new_subtask(call.project, architecture_request(call.project, call.harness))
        lines.append(f"Started the subtask {seat.member.name}; `wipdeck` shows it.")
    elif not list_documents(call.project, "arch"):
        lines.append(
            "A subtask can write the first architecture notes: wipdeck init --architecture"
        )
    return Result({"project": call.project.root, "plans": plans, "made": made}, "\n".join(lines))


@command("info", for_agents=True)
def info(call: Call) -> Result:
    """Name the project and its plans folder."""
    from state.plans.vault import vault_dir

    project = call.project
    facts = {"project": project.root, "plans": plans_dir(project), "vault": vault_dir(project)}
    return Result(facts, "\n".join(f"{name:9}{path}" for name, path in facts.items() if path))


@command("context", for_agents=True)
def context(call: Call) -> Result:
    """Print the project's focus, quirks, notes and recent progress."""
    from state.plans.context import NO_CONTEXT, project_context

    text = project_context(call.project)
    return Result({"context": text}, text or NO_CONTEXT)


@command("progress", for_agents=True)
def progress(call: Call) -> Result:
    """Name today's log, and make a form to fill in for `progress append`."""
    from state.plans.entries import blank_form
    from state.plans.progress import todays_log

    log = todays_log(call.project)
    form = blank_form(log)
    return Result({"path": log, "form": form}, f"log   {log}\nform  {form}")


@command(
    "progress append",
    arg("file", nargs="?", default="-", help="JSON with slug, content and perhaps nextSteps"),
    example="entry.json",
    for_agents=True,
)
def append(call: Call) -> Result:
    """Add an entry to today's log. Until 06:00, that is yesterday's."""
    from state.plans.entries import append_file, decode_entry
    from state.plans.progress import append_entry

    if call.file != "-":
        return _made(append_file(call.project, Path(call.file)))
    return _made(append_entry(call.project, decode_entry(call.stdin, "standard input")))


@command("progress list", _how_many(3), example="7", for_agents=True)
def list_progress(call: Call) -> Result:
    """List the newest logs, with their entries."""
    from state.plans.progress import logs_text, recent_logs

    logs = recent_logs(call.project, call.n)
    return Result(logs, logs_text(logs))


@command("handoff create", arg("slug"), TEXT, example="csv-export - < summary.md", for_agents=True)
def create_handoff(call: Call) -> Result:
    """Write a pending handoff; without -, one to fill in."""
    from flows.plans import leave_handoff

    return _made(leave_handoff(call.project, call.slug, call.text(call.content)))


@command(
    "handoff list",
    arg("--completed", action="store_true", help="those that were delivered, newest first"),
    for_agents=True,
)
def list_handoffs(call: Call) -> Result:
    """List the pending handoffs, oldest first."""
    from state.plans.handoffs import completed_handoffs, pending_handoffs

    found = (completed_handoffs if call.completed else pending_handoffs)(call.project)
    return Result(found, table([_row(each) for each in found], "No handoffs."))


def _row(handoff: Handoff) -> list[str]:
    return [handoff.name, handoff.problem or handoff.title]


@command(
    "handoff move",
    arg("file", help="its name or path"),
    example="2027-01-04-csv-export.md",
    for_agents=True,
)
def move_handoff(call: Call) -> Result:
    """File a pending handoff under completed/ without delivering it."""
    from flows.plans import set_handoff_aside

    return _made(set_handoff_aside(call.project, call.file))


@command("handoff consume", for_agents=True)
def consume(call: Call) -> Result:
    """Print the pending handoffs that are meant for the caller, and file them."""
    from flows.plans import consume_handoffs, handoffs_text

    taken = consume_handoffs(call.project)
    return Result(taken, handoffs_text(call.project, taken))


@command("doc create", TYPE, arg("slug"), TEXT, example="feature csv-export", for_agents=True)
def create_doc(call: Call) -> Result:
    """Make a dated document."""
    from state.plans.documents import create_document

    content = call.text(call.content)
    return _made(create_document(call.project, call.type, call.slug, content))


@command("doc list", TYPE, _how_many(10), example="arch", for_agents=True)
def list_docs(call: Call) -> Result:
    """List the newest documents of a type."""
    from state.plans.documents import list_documents

    paths = list_documents(call.project, call.type)[: call.n]
    rows = [{"name": path.name, "path": path} for path in paths]
    return Result(rows, "\n".join(map(str, paths)) or "No documents.")


@command(
    "archive",
    arg("folder", nargs="?", help="a type of document, or progress"),
    arg("--all", action="store_true", help="every folder of documents"),
    arg("--keep-days", type=whole_number, metavar="N", help="30 by default"),
    arg("--dry-run", action="store_true", help="only say what would move"),
    example="--all --keep-days 14",
    for_agents=True,
)
def archive(call: Call) -> Result:
    """Move old dated files to archive/YYYY/MM/DD/ in their folder."""
    from state.plans import documents

    if bool(call.folder) == call.all:
        raise WipdeckError("name one folder, such as `features`, or give --all")
    keep_days = documents.KEEP_DAYS if call.keep_days is None else call.keep_days
    moved = documents.archive(call.project, call.folder, keep_days, dry_run=call.dry_run)
    verb = "would move" if call.dry_run else "moved"
    lines = [f"{verb} {old.name} to {new.parent}" for old, new in moved.items()]
    rows = [{"from": old, "path": new} for old, new in moved.items()]
    return Result(rows, "\n".join(lines) or f"Nothing is over {keep_days} days old.")
