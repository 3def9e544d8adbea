"""Beads, through `bd`. Without it there is only the exported file, which may be out of date."""

import re
from collections.abc import Sequence
from datetime import UTC, datetime
from typing import Annotated, Any

import msgspec

from state.errors import WipdeckError
from state.files import locked
from state.trackers.rows import read_rows
from state.trackers.tool import Tool
from state.trackers.tracker import Tracker, closing_note, unmarked
from state.types.markdown import paragraphs
from state.types.trackers import Item, ItemState, NewItem

BD = Tool("bd", "run `npm install -g @beads/bd`")

_STATES: dict[str, ItemState] = {
    "open": "open",
    "in_progress": "in_progress",
    "hooked": "in_progress",
    "closed": "closed",
}


class _Edge(msgspec.Struct):
    depends_on_id: str
    type: str


class _Issue(msgspec.Struct):
    id: str
    title: str
    description: str = ""
    design: str = ""
    acceptance_criteria: str = ""
    notes: str = ""
    assignee: str = ""
    defer_until: Annotated[datetime, msgspec.Meta(tz=True)] | None = None
    status: str = "open"
    priority: int = 2
    created_at: str = ""
    dependencies: list[_Edge] | None = None

    def linked(self, *kinds: str) -> tuple[str, ...]:
        return tuple(edge.depends_on_id for edge in self.dependencies or () if edge.type in kinds)

    @property
    def state(self) -> ItemState:
        """One that is deferred to a date, or assigned and so not to be claimed, stays `open`."""
        state = _STATES.get(self.status, "on_hold")
        if state == "open" and self.defer_until and self.defer_until > datetime.now(UTC):
            return "on_hold"
        return "in_progress" if state == "open" and self.assignee else state


class BeadsTracker(Tracker):
    id = "beads"
    label = "Beads"

    @property
    def caveat(self) -> str:
        return "" if BD.installed else "`bd` is not installed: this is the last export, read-only"

    def items(self) -> list[Item]:
        exported = self.project.root / ".beads" / "issues.jsonl"
        if exported.exists() and not BD.installed:
            issues, broken = read_rows(exported, _Issue)
        else:
            issues, broken = self._issues("list", "--all", "--limit", "0"), []
        return [*map(_item, sorted(issues, key=_age)), *broken]

    def _create(self, new: NewItem) -> str:
        links = [f"--parent={new.parent}"] if new.parent else []
        links += [f"--deps={','.join(new.blockers)}"] if new.blockers else []
        text = (f"--title={new.title}", f"--description={new.body}")
        return self._issues("create", *text, *links)[0].id

    def _link(self, item: Item, parent: str | None, blockers: Sequence[str]) -> None:
        if parent:
            self._call("dep", "add", item.id, parent, "--type=parent-child")
        for blocker in blockers:
            self._call("dep", "add", item.id, blocker)

    def _claim(self, item: Item) -> None:
        self._call("update", item.id, "--claim")

    def _close(self, item: Item, result: str, commit: str | None) -> None:
        self._call("close", item.id, f"--reason={closing_note(result, commit)}")

    def _issues(self, *words: str) -> list[_Issue]:
        """Replies are an issue, a list of them, or either inside an envelope."""
        reply = self._call(*words)
        reply = reply["data"] if isinstance(reply, dict) and "data" in reply else reply
        try:
            return msgspec.convert(
                [reply] if isinstance(reply, dict) else reply or [], list[_Issue]
            )
        except msgspec.ValidationError as error:
            raise WipdeckError(f"cannot read the reply of `bd`: {error}") from None

    def _call(self, *words: str) -> Any:
        with locked(self.project.root / ".beads"):  # its embedded database takes one at a time
            return BD.json(object, self.project.root, *words, "--json")


def _age(issue: _Issue) -> tuple[str, list[int]]:
    """Times are in whole seconds, and children are numbered."""
    return issue.created_at, [int(number) for number in re.findall(r"\.(\d{1,9})", issue.id)]


def _item(issue: _Issue) -> Item:
    body, key = unmarked(issue.description)
    more = {
        "Design": issue.design,
        "Acceptance criteria": issue.acceptance_criteria,
        "Notes": issue.notes,
    }
    sections = (f"## {name}\n\n{text.strip()}" for name, text in more.items() if text.strip())
    return Item(
        id=issue.id,
        title=issue.title,
        body=paragraphs(body, *sections),
        state=issue.state,
        parent=next(iter(issue.linked("parent-child")), None),
        blockers=issue.linked("blocks", "conditional-blocks", "waits-for"),
        priority=issue.priority,
        key=key,
    )
