"""`wipdeck item`."""

import msgspec

from flows import items
from state.trackers.finding import project_tracker
from state.types.trackers import Backlog, Item
from state.types.workspace import SubtaskRequest
from wipdeck.command import HARNESS, MODEL, Call, Result, arg, command, table

ID = arg("id", help="the item's id")


@command(
    "item list",
    arg("--all", action="store_true", help="closed ones too"),
    arg("--ready", action="store_true", help="only those that can be started"),
    arg("--parent", metavar="ID", help="only those below this one"),
    example="--ready",
    for_agents=True,
)
def list_all(call: Call) -> Result:
    """List the items of the project's tracker, with what each waits for."""
    tracker = project_tracker(call.project)
    backlog, parent = tracker.backlog(), call.parent and tracker.show(call.parent).id
    if call.ready:
        listed = [(0, item) for item in tracker.ready(parent)]
    else:
        listed = [row for row in backlog.outline(parent) if call.all or row[1].state != "closed"]
    cells = [
        ["· " * depth + item.id, backlog.standing(item), item.title, backlog.trouble(item)]
        for depth, item in listed
    ]
    text = table(cells, f"{tracker.label}: no such items. `wipdeck item new TITLE` adds one.")
    return Result([_row(backlog, item) for _, item in listed], f"{text}\n{tracker.caveat}".strip())


@command("item show", ID, example="12", for_agents=True)
def show(call: Call) -> Result:
    """Show an item's text and links."""
    tracker = project_tracker(call.project)
    item = tracker.show(call.id)
    backlog = Backlog([*tracker.items(), item])
    facts = {
        "state": backlog.standing(item),
        "parent": item.parent or "",
        "blockers": ", ".join(item.blockers),
        "children": ", ".join(child.id for child in backlog.children(item.id)),
        "held up": backlog.trouble(item),
        "at": item.location,
    }
    lines = table([[label, value] for label, value in facts.items() if value], "")
    return Result(
        _row(backlog, item), f"{item.title} ({item.id})\n\n{lines}\n\n{item.body}".strip()
    )


@command(
    "item new",
    arg("title"),
    arg("--body", metavar="TEXT", default="", help="or - for standard input"),
    arg("--parent", metavar="ID"),
    arg("--blocked-by", metavar="ID", action="append", default=[], help="can be repeated"),
    example='"Add a --csv flag" --parent 1 --blocked-by 2',
)
def new(call: Call) -> Result:
    """Add an item to the tracker."""
    tracker = project_tracker(call.project)
    title, body = call.text(call.title).strip(), call.text(call.body)
    item = items.add_item(tracker, title, body, call.parent, call.blocked_by)
    return Result(item, f"created {item.id} {item.location}".strip())


@command(
    "item start",
    ID,
    arg("--name", default="", help="the subtask's; default: from the item's title"),
    HARNESS,
    MODEL,
    arg("--worktree", action="store_true", help="work on a branch and in a worktree of its own"),
    arg("--anyway", action="store_true", help="even if it is blocked or already in progress"),
    example="12 --harness codex",
)
def start(call: Call) -> Result:
    """Start a subtask from an item, and mark the item in progress."""
    request = SubtaskRequest(
        name=call.name, prompt="", harness=call.harness, model=call.model, worktree=call.worktree
    )
    member = items.start_item(project_tracker(call.project), call.id, request, anyway=call.anyway)
    return Result({"name": member.name, "id": member.id}, f"started {member.name}")


@command(
    "item close",
    ID,
    arg("--result", metavar="TEXT", default="", help="what was done, or - for standard input"),
    example='12 --result "Added the flag"',
)
def close(call: Call) -> Result:
    """Close an item."""
    item = project_tracker(call.project).close(call.id, call.text(call.result))
    return Result(item, f"closed {item.id}")


def _row(backlog: Backlog, item: Item) -> dict[str, object]:
    ready = backlog.standing(item) == "ready"
    return msgspec.structs.asdict(item) | {"ready": ready, "waits_for": backlog.waits_for(item.id)}
