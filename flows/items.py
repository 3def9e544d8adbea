"""What the user does with a tracker's items outside a flow."""

import os
from contextlib import suppress

from msgspec import Struct
from msgspec.structs import replace

from flows.delivery import enqueue
from flows.members import open_members
from flows.panes import free_name
from flows.prompts import render_prompt
from flows.subtasks import close_subtask, empty_subtask
from state.errors import Refused, WipdeckError
from state.records import Table
from state.trackers.tracker import Tracker
from state.types.trackers import Backlog, Item, NewItem
from state.types.workspace import Member, SubtaskRequest
from state.wip.ids import id_for_title

NAME_WORDS = 4


class Assignment(Struct, frozen=True):
    tracker: str
    item: str
    pane: str


_ASSIGNMENTS = Table("item-pane", Assignment)


def add_item(
    tracker: Tracker, title: str, body: str, parent: str | None, blockers: list[str]
) -> Item:
    key = os.urandom(6).hex()
    new = NewItem(key=key, title=title, body=body, parent=parent or None, blockers=tuple(blockers))
    return tracker.create(new)[0]


def item_brief(tracker: Tracker, item: Item) -> str:
    """The item in its own words, as the intent of the work."""
    fields = {"tracker": tracker.label, "id": item.id, "title": item.title, "text": item.body}
    return render_prompt(tracker.project, "item", **fields)


def item_request(tracker: Tracker, item: Item) -> SubtaskRequest:
    stem = "-".join(id_for_title(item.title).split("-")[:NAME_WORDS]) or "item"
    return SubtaskRequest(name=free_name(tracker.project, stem), prompt=item_brief(tracker, item))


def objection(backlog: Backlog, item: Item) -> str:
    """Why it is not the one to start, or nothing."""
    if item.state != "open":
        return f"{item.id} is {item.state.replace('_', ' ')}"
    waits = backlog.waits_for(item.id) if item.id in backlog.items else []
    return f"{item.id} waits for {', '.join(waits)}" if waits else ""


def start_item(
    tracker: Tracker, item_id: str, request: SubtaskRequest, *, anyway: bool = False
) -> Member:
    """Start a subtask on the item and mark it in progress: both, or neither.

    A blank name or prompt in `request` is drawn from the item.
    """
    project, item = tracker.project, tracker.show(item_id)
    if not anyway and (why := objection(tracker.backlog(), item)):
        raise Refused(f"{why}; add --anyway to start it all the same")
    usual = item_request(tracker, item)
    request = replace(
        request, name=request.name or usual.name, prompt=request.prompt or usual.prompt
    )
    member = empty_subtask(project, request).member
    try:
        tracker.claim(item.id)
    except WipdeckError:
        with suppress(WipdeckError):
            close_subtask(member, remove_worktree=request.worktree)
        raise
    _ASSIGNMENTS.put(project.key, member.id, Assignment(tracker.id, item.id, member.id))
    enqueue(member, request.prompt)
    return member


def item_panes(tracker: Tracker) -> dict[str, Member]:
    """For each item, the newest open subtask that was started from it."""
    members = {member.id: member for member in open_members(tracker.project)}
    own = (each for each in _ASSIGNMENTS.all(tracker.project.key) if each.tracker == tracker.id)
    return {each.item: members[each.pane] for each in own if each.pane in members}
