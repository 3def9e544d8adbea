"""The Search view: sessions, plans and tasks as you type, and the recent sessions before that."""

from functools import partial
from pathlib import Path
from typing import ClassVar

from msgspec.structs import replace
from textual import events
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Horizontal
from textual.widgets import Input, Static

from flows import search, sessions
from flows.search.children import cancel_searches, progress_path, read_progress
from state.search.finding import terms_of
from state.types.search import Found, Hit, Progress, Query, as_entry
from state.types.sessions import Session
from state.types.text import counted, one_line
from tui.dialogs.fields import TextLine
from tui.views.base import View
from tui.views.search.filters import Filters
from tui.views.search.transcript import (
    FilePage,
    TranscriptPage,
    offer_excerpt,
    resume,
    session_facts,
)
from widgets import palette
from widgets.board import Board, Row, Seam, Span
from widgets.hits import HitLines
from widgets.lines import Lines
from widgets.transcript import TranscriptLines

PAGE_OF_HITS = 30
BAR_CELLS = 20
PREVIEW_COLUMNS = 110


class IndexState(Board):
    """A rule, with the progress of indexing or the first problem on it."""

    DEFAULT_CSS = "IndexState { height: 1; }"

    progress = Progress()
    problems: tuple[str, ...] = ()

    def rows(self, width: int) -> list[Row]:
        spans, progress = [], self.progress
        if progress.running:
            full = BAR_CELLS * progress.done // progress.total
            spans = [Span(" Indexing "), Span("━" * full, palette.ACCENT)]
            spans.append(Span("┄" * (BAR_CELLS - full), palette.MUTED))
            spans.append(Span(f" {progress.done:,} of {progress.total:,} "))
        elif self.problems:
            more = f" (+{len(self.problems) - 1})" * (len(self.problems) > 1)
            cause = one_line(self.problems[0]) + more  # a long path comes first, the cause last
            cause = cause if len(cause) < width - 5 else "…" + cause[7 - width :]
            spans = [Span(f" ! {cause} ", palette.WARNING)]
        return [[Span("─", palette.MUTED), *spans, Span("─" * width, palette.MUTED)]]


class Preview(TranscriptLines, can_focus=False):
    """The match among its neighbours, from the index alone."""

    _hit: Hit | None = None

    def show_hit(self, hit: Hit) -> None:
        if hit != self._hit:
            self._hit = hit
            self.load((), "")
            entry = as_entry(hit.kind or "file", hit.excerpt)
            self.load((*hit.before, entry, *hit.after), hit.harness or hit.title)
            self.reveal(len(hit.before), hit.match)


class SearchView(View):
    DEFAULT_CSS = """
    SearchView #query { height: 1; }
    SearchView #query Static { width: 2; padding-left: 1; color: ansi_blue; text-style: bold; }
    SearchView #results { height: 1fr; }
    SearchView HitLines { width: 3fr; }
    SearchView Preview { width: 2fr; padding-left: 1; }
    SearchView Preview, SearchView Seam { display: none; }
    SearchView.-previewing Preview, SearchView.-previewing Seam { display: block; }
    """
    # A letter works in the list, and its twin while typing too.
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("enter", "open", "open", id="search.open", priority=True),
        Binding("r", "resume", "resume", id="search.resume"),
        Binding("s", "send", "send to a pane", id="search.send"),
        Binding("slash", "type", "type", id="search.type"),
        Binding("escape", "leave_query", "to the list", id="search.list"),
        Binding("a,ctrl+o", "step('project')", "projects", id="search.project"),
        Binding("i,ctrl+s", "step('source')", "sources", id="search.source"),
        Binding("h,ctrl+g", "step('harness')", "harness", id="search.harness"),
        Binding("d,ctrl+t", "step('date')", "date", id="search.date"),
        Binding("x,ctrl+r", "step('regex')", "regex", id="search.regex"),
        Binding("exclamation_mark", "problems", "problems", id="search.problems"),
        Binding("down,ctrl+n", "move(1)", "down", show=False, id="search.down"),
        Binding("up,ctrl+p", "move(-1)", "up", show=False, id="search.up"),
    ]

    def __init__(self) -> None:
        super().__init__()
        self._input = TextLine(placeholder="search sessions, plans and tasks")
        self._filters, self._state = Filters(self.action_step), IndexState()
        self._list, self._preview = HitLines(), Preview(cursor=False)
        self._limit = PAGE_OF_HITS
        self._asked: Query | None = None
        self._answered: Query | None = None
        self._found = Found()
        self._from_top = self._open_when_answered = False

    def compose(self) -> ComposeResult:
        with Horizontal(id="query"):
            yield Static("/")
            yield self._input
        yield self._filters
        yield self._state
        with Horizontal(id="results"):
            yield self._list
            yield Seam()
            yield self._preview

    def on_mount(self) -> None:
        self.follow(lambda: [progress_path().parent], self._index_changed)

    def hidden(self) -> None:
        cancel_searches()

    def reveal(self, item: str) -> None:
        """An item is a query."""
        self._input.value = item

    @property
    def is_settled(self) -> bool:
        return super().is_settled and self._asked is self._answered

    # Reading

    def _index_changed(self, paths: set[Path]) -> None:
        if not paths:
            search.index_in_background(self.project)
        if not paths or any(path.name == progress_path().name for path in paths):
            self.job(read_progress, self._show_progress, group="progress")

    def _show_progress(self, progress: Progress) -> None:
        self._state.progress = progress
        self._state.redraw()
        if not (progress.running and self._asked and self._asked.regex):
            self._search()

    def _search(self, *, anew: bool = False) -> None:
        if anew:
            self._limit, self._from_top = PAGE_OF_HITS, True
            cancel_searches()
        query = self._asked = self._filters.ask_for(self._input.value, self._limit)
        show, failed = partial(self._show, query), partial(self._failed, query)
        if query.text.strip():
            read = partial(search.find_indexed, self.project, query)
            self.job(read, show, group="read", failed=failed)
        else:
            self.run_worker(self._list_recent(query), group="recent")
        if query.regex and query.text:
            self._filters.note = "searching…"
            self._filters.redraw()

    async def _list_recent(self, query: Query) -> None:
        try:
            recent = await sessions.recent_sessions(
                self.project, replace(query, limit=query.limit + 1)
            )
        except Exception as error:
            self._failed(query, error)
        else:
            hits = [_as_hit(each) for each in recent[: query.limit]]
            self._show(query, Found(hits, more=len(recent) > query.limit))

    def _failed(self, query: Query, error: Exception) -> None:
        self._show(query, Found(), self.shell.explain(error))

    def _show(self, query: Query, found: Found, cause: str = "") -> None:
        if query is not self._asked:
            return
        self._answered, self._found = query, found
        self._list.empty = cause or self._nothing(query)
        words = [] if query.regex or cause else terms_of(query.text)
        from_top, self._from_top = self._from_top, False
        self._list.show_hits(found.hits, words, with_project=query.everywhere, from_top=from_top)
        noun = "hit" if query.text.strip() else "recent session"
        self._filters.note = counted(len(found.hits), noun).replace(
            " ", "+ " if found.more else " ", 1
        )
        self._state.problems = tuple(
            dict.fromkeys([*found.problems, *self._state.progress.problems])
        )
        self._filters.redraw()
        self._state.redraw()
        self._show_preview()
        if self._open_when_answered:
            self._open_when_answered = False
            self.action_open()

    def _nothing(self, query: Query) -> str:
        if self._state.progress.running:
            return "Nothing yet; the index is still being built."
        if not query.text.strip():
            return f"No sessions here. {self.shell.keymap.chord('orchestrator')} starts one."
        hint = "" if query.regex else " Words match from their start, and a regex anywhere."
        return f"Nothing found.{hint}"

    def _show_preview(self) -> None:
        hit = self._list.hit
        self.set_class(
            bool(hit and hit.excerpt) and self.size.width >= PREVIEW_COLUMNS, "-previewing"
        )
        if hit and self.has_class("-previewing"):
            self._preview.show_hit(hit)
        self.refresh_bindings()

    # Events and keys

    def on_resize(self, event: events.Resize) -> None:
        self._show_preview()

    def on_input_changed(self, event: Input.Changed) -> None:
        self._search(anew=True)

    def on_lines_highlighted(self, event: Lines.Highlighted) -> None:
        if event.lines is self._list:
            self._show_preview()
            near_end = self._list.count - event.index < self._list.size.height // 2
            if near_end and self._found.more and self._asked is self._answered:
                self._limit *= 2
                self._search()

    def on_lines_selected(self) -> None:
        self.action_open()

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool | None:
        hit = self._list.hit
        allowed = {
            "resume": hit and hit.source == "sessions",
            "send": hit and hit.excerpt,
            "type": not self._input.has_focus,
            "leave_query": self._input.has_focus,
            "problems": self._state.problems,
        }
        return bool(allowed.get(action, True))

    def action_step(self, name: str) -> None:
        self._filters.advance(name)
        self._search(anew=True)

    def action_move(self, step: int) -> None:
        self._list.action_move(step)

    def action_type(self) -> None:
        self._input.focus()

    def action_leave_query(self) -> None:
        self._list.focus()

    def action_open(self) -> None:
        if self._from_top:  # the list is still that of an earlier query
            self._open_when_answered = True
        elif hit := self._list.hit:
            self.ask(TranscriptPage(hit.id, hit) if hit.source == "sessions" else FilePage(hit))

    def action_resume(self) -> None:
        if hit := self._list.hit:
            resume(self, hit.id)

    def action_send(self) -> None:
        if hit := self._list.hit:
            origin = f'session "{hit.title}" ({hit.id})' if hit.harness else hit.id
            offer_excerpt(self, origin, hit.excerpt)

    def action_problems(self) -> None:
        from tui.dialogs import Confirm

        text = "\n\n".join(self._state.problems[:20])
        self.ask(Confirm("Try these again?", text), lambda _: self._index_changed(set()))


def _as_hit(session: Session) -> Hit:
    facts = (session.title, session.harness, session.directory, session.updated_at)
    return Hit("sessions", session.id, *facts, snippet=session_facts(session))
