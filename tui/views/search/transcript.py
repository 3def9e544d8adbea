"""The pages that a hit opens: a session's transcript, live or old, and a file."""

import threading
from functools import partial
from pathlib import Path
from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType

from flows import sessions
from flows.search.acting import resume_session, root_session, send_excerpt
from state.files import read_text
from state.stores.store import Store
from state.types.search import Hit
from state.types.sessions import Session, SessionNode, Transcript
from state.types.text import counted, money, one_line
from state.types.workspace import Seat
from tui.jobs import keep_watching
from tui.part import Part
from tui.views.base import Page
from widgets import palette
from widgets.board import Board, Row, Span, clipped, spread
from widgets.document import Document
from widgets.figures import short_count
from widgets.transcript import TranscriptLines

MOST_TODOS = 5
_TODO_MARKS = {
    "completed": Span(" ✓ ", palette.GOOD),
    "in_progress": Span(" ● ", palette.ACCENT),
    "pending": Span(" ☐ ", palette.MUTED),
}


def offer_excerpt(part: Part, origin: str, text: str) -> None:
    """Ask which pane gets `text`, and queue it."""

    def send(seat: Seat) -> None:
        queue = partial(send_excerpt, part.project, seat.member, origin, text)
        part.job(queue, lambda _: part.toast(f"Queued for {seat.member.name}."))

    part.shell.choose_pane("Send the excerpt to", send)


def resume(part: Part, session_id: str) -> None:
    part.job(partial(resume_session, part.project, session_id), part.shell.enter)


def session_facts(session: Session) -> str:
    tokens = f"{short_count(session.tokens.total)} tokens" if session.tokens.total else ""
    facts = (session.model, tokens, money(session.cost, session.cost_is_estimate))
    return " · ".join(filter(None, facts))


class Heading(Board):
    DEFAULT_CSS = "Heading { height: auto; }"

    title = ""
    tree_root: SessionNode | None = None
    problem = ""

    def rows(self, width: int) -> list[Row]:
        rows: list[Row] = [clipped([Span(f" {one_line(self.title)}", palette.STRONG)], width)]
        if self.tree_root:
            rows += self._about(self.tree_root, width)
        if self.problem:
            cause = one_line(self.problem)  # a long path comes first, and the cause last
            cause = cause if len(cause) < width - 3 else "…" + cause[5 - width :]
            rows.append([Span(f" ! {cause}", palette.WARNING)])
        return [*rows, [Span("─" * width, palette.MUTED)]]

    def _about(self, node: SessionNode, width: int) -> list[Row]:
        session, totals = node.session, node.totals
        facts = [session_facts(session)]
        if session.context_window:
            facts.append(f"context {session.context_tokens / session.context_window:.0%}")
        elif session.context_tokens:
            facts.append(f"context {short_count(session.context_tokens)}")
        if node.children:
            whole = money(totals.cost, totals.cost_is_estimate) or short_count(totals.tokens.total)
            facts.append(f"{whole} with {counted(len(node.children), 'subagent')}")
        left = [Span(f" {session.harness}", palette.SPECIAL)]
        left += [Span(f" · {one_line(fact)}", palette.MUTED) for fact in facts if fact]
        done = sum(todo.status == "completed" for todo in session.todos)
        right = [Span(f" todos {done}/{len(session.todos)} ", palette.MUTED)] * bool(session.todos)
        left_to_do = [todo for todo in session.todos if todo.status != "completed"][:MOST_TODOS]
        todos = [
            clipped([_TODO_MARKS[t.status], Span(one_line(t.text))], width) for t in left_to_do
        ]
        return [spread(left, right, width), *todos]


class TranscriptPage(Page):
    """At the entry and text of `hit`, else at the end, following the session as it goes on."""

    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("r", "resume", "resume", id="transcript.resume"),
        Binding("R", "pick_up", "resume or fork as…", show=False, id="transcript.pick_up"),
        Binding("s", "send", "send to a pane", id="transcript.send"),
        Binding("o", "subagent", "open a subagent", id="transcript.subagent"),
    ]

    def __init__(self, session_id: str, hit: Hit | None = None, store: Store | None = None) -> None:
        super().__init__()
        self._session_id, self._store = session_id, store
        self._heading, self._lines = Heading(), TranscriptLines()
        self._heading.title = hit.title if hit else ""
        self._stop = threading.Event()
        if hit and hit.kind:
            self._lines.reveal(hit.position, hit.match)

    def compose(self) -> ComposeResult:
        yield self._heading
        yield self._lines

    def on_mount(self) -> None:
        self._lines.focus()
        self.job(self._locate, self._follow, group="read", failed=self._failed)

    def on_unmount(self) -> None:
        self._stop.set()

    def _locate(self) -> Store:
        if not self._store:
            self._store, self._session_id = sessions.locate(self.project, self._session_id)
        return self._store

    def _follow(self, store: Store) -> None:
        def read(_: object = None) -> None:
            self.job(partial(self._read, store), self._show, group="read", failed=self._failed)

        read()
        keep_watching(self.shell, partial(store.folders, [self._session_id]), read, self._stop)

    def _read(self, store: Store) -> tuple[Transcript, SessionNode | None]:
        transcript = sessions.read_transcript(store, self._session_id)
        return transcript, sessions.tree_of(self.project, store, self._session_id)

    def _show(self, found: tuple[Transcript, SessionNode | None]) -> None:
        (transcript, self._heading.tree_root), heading = found, self._heading
        heading.title = transcript.session.title or "Untitled session"
        heading.problem = transcript.session.problem
        heading.redraw()
        self._lines.empty = "Nothing has been said yet."
        if transcript.entries != self._lines.entries or not transcript.entries:
            self._lines.load(transcript.entries, transcript.session.harness)
        self.refresh_bindings()

    def _failed(self, error: Exception) -> None:
        cause = self.shell.explain(error)
        if self._lines.count:
            self._heading.problem = f"{cause}; this may be stale"
        self._lines.empty = cause
        self._heading.redraw()
        self._lines.redraw()

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool | None:
        tree = self._heading.tree_root
        if action == "subagent":
            return bool(tree and tree.children)
        return bool(tree) if action in ("resume", "pick_up", "send") else True

    def action_resume(self) -> None:
        resume(self, self._session_id)

    def action_pick_up(self) -> None:
        self.job(partial(root_session, self.project, self._session_id), self.shell.pick_up)

    def action_send(self) -> None:
        origin = f'session "{self._heading.title}" ({self._session_id})'
        offer_excerpt(self, origin, self._lines.chosen_text)

    def action_subagent(self) -> None:
        """The one that the call under the cursor started, else a choice of them all."""
        from tui.dialogs import Choice, Choose

        def show(child: str) -> None:
            self.ask(TranscriptPage(child, store=self._store))

        if (entry := self._lines.entry) and entry.child:
            show(entry.child)
        elif tree := self._heading.tree_root:
            below = [node.session for node in tree.children]
            choices = [Choice(each.title, each.id, session_facts(each)) for each in below]
            self.ask(Choose("Open a subagent", choices), show)


class FilePage(Page):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("s", "send", "send to a pane", id="file.send"),
        Binding("e", "edit", "edit", id="file.edit"),
    ]

    def __init__(self, hit: Hit) -> None:
        super().__init__()
        self._hit, self._text = hit, ""
        self._heading, self._document = Heading(), Document()
        self._heading.title = f"{hit.source}: {hit.title}"

    def compose(self) -> ComposeResult:
        yield self._heading
        yield self._document

    def on_mount(self) -> None:
        self._document.focus()
        self._read(self._hit.position or 1)

    def _read(self, line: int) -> None:
        self.job(partial(read_text, Path(self._hit.id)), partial(self._show, line), group="read")

    def _show(self, line: int, text: str) -> None:
        self._text = text
        language = "json" if self._hit.id.endswith(".json") else ""
        self._document.load(text, language=language, line=line)
        self.call_after_refresh(self._mark)

    def _mark(self) -> None:
        document, row, line = self._document, self._document.cursor, self._document.source_line
        document.search(self._hit.match)
        if document.source_line != line and not self._hit.id.endswith(".json"):
            document.move_to(row)

    def action_send(self) -> None:
        chosen = self._document.source_lines
        selected = "\n".join(self._text.split("\n")[chosen.start - 1 : chosen.stop - 1])
        text = selected if self._document.selecting else self._hit.excerpt
        offer_excerpt(self, self._hit.id, text)

    def action_edit(self) -> None:
        line = self._document.source_line
        self.edit(Path(self._hit.id), line)
        self._read(line)
