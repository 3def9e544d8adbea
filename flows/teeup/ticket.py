"""What is to be built: a tracker's item, a task, or plain words."""

import re
from contextlib import suppress

from msgspec import Struct

from flows.reviews.subject import stated_intent
from state.errors import Refused, WipdeckError
from state.trackers.finding import project_tracker
from state.trackers.github import GH, GitHubTracker
from state.trackers.tracker import MAX_BODY_BYTES, Tracker
from state.types.project import Project
from state.types.text import one_line
from state.wip.reading import read_task, task_ids

_ISSUE = re.compile(r"#\d+|https?://\S+/issues/\d+")


class Ticket(Struct, frozen=True, kw_only=True):
    name: str  # as a sentence would name it
    text: str  # word for word
    title: str = ""  # plain words have none
    url: str = ""
    task: str = ""


def read_ticket(project: Project, given: str, *, anyway: bool) -> Ticket:
    """One word is always an id, so that a mistyped one is never built as if it were a request."""
    given = given.strip()
    if not given or len(given.encode()) > MAX_BODY_BYTES:
        raise WipdeckError(f"give a ticket's id, or a request of up to {MAX_BODY_BYTES:,} bytes")
    if (name := given.removeprefix(".wip/tasks/").partition("/")[0]) in task_ids(project):
        task = read_task(project, name)
        text = "\n\n".join(each.text for each in stated_intent(project, "", task.id))
        return Ticket(name=f"task {task.id}", text=text, title=task.label, task=task.id)
    tracker = project_tracker(project)
    if _is_listed(tracker, given):
        return _of_item(tracker, given, anyway)
    if len(given.split()) > 1 or not given.isascii():
        return Ticket(name="the user's request", text=given)
    is_issue = _ISSUE.fullmatch(given) or (given.isdigit() and GH.installed)
    return _of_item(GitHubTracker(project) if is_issue else tracker, given, anyway)


def _is_listed(tracker: Tracker, item_id: str) -> bool:
    """A file's name may be several words. Plain words need no tracker's tool, least of all `gh`."""
    with suppress(WipdeckError):
        return not isinstance(tracker, GitHubTracker) and item_id in tracker.backlog().items
    return False


def _of_item(tracker: Tracker, item_id: str, anyway: bool) -> Ticket:
    item = tracker.show(item_id)
    if item.state == "broken":
        raise WipdeckError(f"{item.id} is broken: {item.body}")
    waits = [each for each in item.blockers if not anyway and tracker.show(each).state != "closed"]
    if waits or (item.state == "closed" and not anyway):
        why = f"waits for {', '.join(waits)}" if waits else "is closed"
        raise Refused(f"{item.id} {why}; add --anyway to build it all the same")
    return Ticket(
        name=f"{item.id} in {tracker.label}",
        text=f"# {item.title}\n\n{item.body}".strip(),
        title=one_line(item.title),
        url=item.location if _ISSUE.fullmatch(item.location) else "",
    )
