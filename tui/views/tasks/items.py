"""The panel of the tracker's items."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import ClassVar, NamedTuple

from rich.segment import Segment
from textual.binding import Binding, BindingType

from flows import items
from state.trackers.finding import project_tracker
from state.trackers.tracker import Tracker
from state.types.project import Project
from state.types.text import one_line
from state.types.trackers import Backlog, Item
from state.types.workspace import Member, Seat
from tui.actions.agents import installed_harnesses
from tui.dialogs import Area, Choice, Choose, Form
from tui.views.base import View
from tui.views.tasks.forms import new_item_form, start_item_form
from tui.views.tasks.panel import Panel
from widgets.board import Row, Span
from widgets.palette import BAD, MUTED, WARNING
from widgets.task_facts import Fact
from widgets.task_rows import ITEM_MARKS, fact_rows, item_row, title_row

SHOWN_LINKS = 3


class Listing(NamedTuple):
    tracker: Tracker
    backlog: Backlog
    folders: list[Path]
    caveat: str
    ready: int


class ItemPanel(Panel):
    OTHER_LIST = "tasks"
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("s", "start", "start a subtask", id="items.start"),
        Binding("F", "flow", "start a flow", id="items.flow"),
        Binding("o", "pane", "go to its subtask", id="items.pane"),
        Binding("n", "new", "new item", id="items.new"),
        Binding("c", "close", "close", id="items.close"),
        Binding("b", "linked", "go to a linked item", id="items.linked"),
        Binding("e", "edit", "edit", id="items.edit"),
        Binding("a", "all", "show or hide closed", id="items.all"),
        Binding("r", "reload", "reload", id="items.reload"),
    ]

    def __init__(self, view: View) -> None:
        super().__init__(view)
        self._listing: Listing | None = None
        self._rows: list[tuple[int, Item]] = []
        self._panes: dict[str, Member] = {}
        self._with_closed = False
        self._loading = False
        self._watched: set[Path] = set()
        self._shown_id = ""

    @property
    def current(self) -> Item | None:
        return self._rows[self.list.cursor][1] if self._rows else None

    def shown(self) -> None:
        self.action_reload()

    def workspace_changed(self) -> None:
        if self._listing:
            self.job(partial(items.item_panes, self._listing.tracker), self._know, group="panes")

    def _know(self, panes: dict[str, Member]) -> None:
        self._panes = panes
        self.chosen()

    def action_reload(self, wanted: str | None = None) -> None:
        self._loading = True
        self.redraw()
        then = partial(self._listed, wanted)
        self.job(partial(_read, self.project), then, group="list", failed=self._failed)

    def _listed(self, wanted: str | None, listing: Listing) -> None:
        self._listing, self._loading = listing, False
        self.list.empty = f"No open items. {self.key_for('items.new', 'n')} adds one."
        self._lay_out(wanted)
        self.workspace_changed()
        if fresh := set(listing.folders) - self._watched:
            self._watched |= fresh
            self.view.follow(fresh.copy, lambda _: self.action_reload())

    def _failed(self, error: Exception) -> None:
        self._loading = False
        if self._listing:
            self.shell.report(error)
        else:
            retry = f"{self.key_for('items.reload', 'r')} tries again."
            self.list.empty = f"{self.shell.explain(error)}\n\n{retry}"
            self.list.redraw()
        self.redraw()

    def _lay_out(self, wanted: str | None = None) -> None:
        backlog = self._backlog
        rows = self._rows = [
            (depth, item)
            for depth, item in backlog.outline()
            if self._with_closed or item.id == wanted or _is_live(backlog, item)
        ]
        ids = [item.id for _, item in rows]
        self.list.show(
            len(rows),
            lambda at: item_row(backlog, rows[at][1], rows[at][0], self.list.row_width),
            key=ids.__getitem__,
            text=lambda at: f"{rows[at][1].title} ({ids[at]})",
            cursor=ids.index(wanted) if wanted in ids else None,
        )
        self.chosen()

    @property
    def _backlog(self) -> Backlog:
        return self._listing.backlog if self._listing else Backlog()

    def chosen(self) -> None:
        item = self.current or Item(id="", title="")
        self.reader.load(item.body, line=None if item.id == self._shown_id else 1)
        self._shown_id = item.id
        self.redraw()
        self.refresh_bindings()

    def heading(self) -> tuple[str, str]:
        if self._listing is None:
            return "Tracker", "reading…" if self._loading else ""
        remark = "reading…" if self._loading else f"{self._listing.ready} ready"
        return self._listing.tracker.label, remark

    def summary(self, width: int, brief: bool) -> list[Row]:
        if not (item := self.current):
            return []
        facts = [] if brief else fact_rows(self._facts(item), width)
        title = title_row(item.title or item.id, [item.id], width)
        return [title, *facts, [Span("─" * width, MUTED)]]

    def _facts(self, item: Item) -> Iterator[Fact]:
        backlog = self._backlog
        standing = backlog.standing(item)
        cycle = f"  {one_line(backlog.trouble(item))}" if item.id in backlog.cycles else ""
        yield "state", [Segment(standing, ITEM_MARKS[standing][1]), Segment(cycle, BAD)]
        for label, ids in self._links(item).items():
            for at, linked in enumerate(ids[:SHOWN_LINKS]):
                more = len(ids) - SHOWN_LINKS if at == SHOWN_LINKS - 1 else 0
                rest = Segment(f"  and {more} more" if more > 0 else "", MUTED)
                yield "" if at else label, [*self._named(linked), rest]
        if pane := self._panes.get(item.id):
            yield "subtask", [Segment(pane.name), Segment(f"  {pane.harness}", MUTED)]
        if self._listing and self._listing.caveat:
            yield "note", [Segment(self._listing.caveat, WARNING)]

    def _links(self, item: Item) -> dict[str, list[str]]:
        backlog = self._backlog
        return {
            "part of": [item.parent] if item.parent else [],
            "blocked by": list(dict.fromkeys([*backlog.blocked_by(item.id), *item.blockers])),
            "blocks": [each.id for each in backlog.items.values() if item.id in each.blockers],
        }

    def _named(self, item_id: str) -> list[Segment]:
        if not (item := self._backlog.items.get(item_id)):
            return [Segment(f"? {one_line(item_id)}  no such item", BAD)]
        mark, style = ITEM_MARKS[self._backlog.standing(item)]
        return [Segment(f"{mark} ", style), Segment(one_line(item.title or item.id))]

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool | None:
        item = self.current
        workable = item and item.state not in ("closed", "broken")
        conditions = {
            "start": workable,
            "flow": workable,
            "close": workable,
            "new": self._listing,
            "pane": item and item.id in self._panes,
            "linked": item and any(self._links(item).values()),
            "edit": item and item.location.startswith("/"),
        }
        if action in conditions:
            return bool(conditions[action])
        return super().check_action(action, parameters)

    def action_all(self) -> None:
        self._with_closed = not self._with_closed
        self._lay_out()

    def action_edit(self) -> None:
        if item := self.current:
            self.edit(Path(item.location))

    def action_pane(self) -> None:
        if item := self.current:
            self.shell.go_to_pane(self._panes[item.id].id)

    def action_linked(self) -> None:
        known = self._backlog.items
        links = self._links(self.current) if self.current else {}
        choices = [
            Choice(known[id].title, id, label, ITEM_MARKS[self._backlog.standing(known[id])])
            for label, ids in links.items()
            for id in ids
            if id in known
        ]
        self.ask(Choose("Linked items", choices), self._lay_out)

    def action_start(self) -> None:
        def started(seat: Seat) -> object:
            self.action_reload()
            return self.shell.enter(seat)

        if self._listing and (item := self.current):
            tracker, objection = self._listing.tracker, items.objection(self._backlog, item)
            self.job(
                lambda: (items.item_request(tracker, item), installed_harnesses(tracker.project)),
                lambda found: self.ask(start_item_form(tracker, item, objection, *found), started),
            )

    def action_flow(self) -> None:
        if item := self.current:
            is_epic = any(each.parent == item.id for _, each in self._rows)
            about = {"epic" if is_epic else "ticket": item.id}
            self.shell.call_later(self.shell.act, "runs.start_flow", about)

    def action_new(self) -> None:
        if self._listing:
            form = new_item_form(self._listing.tracker, self.current)
            self.ask(form, lambda item: self.action_reload(item.id))

    def action_close(self) -> None:
        if self._listing and (item := self.current):
            close = partial(self._listing.tracker.close, item.id)
            field = Area("result", "Result", hint="what was done")
            form = Form(
                f"Close {item.title}", [field], submit=lambda values: close(values["result"])
            )
            self.ask(form, lambda _: self.action_reload())


def _read(project: Project) -> Listing:
    tracker = project_tracker(project)
    backlog = tracker.backlog()
    return Listing(tracker, backlog, tracker.folders(), tracker.caveat, len(backlog.ready()))


def _is_live(backlog: Backlog, item: Item) -> bool:
    """A closed item stays in sight while its parent is open, to show how far that has come."""
    parent = backlog.items.get(item.parent or "")
    return item.state != "closed" or (parent is not None and parent.state != "closed")
