"""The Progress view: the plans folder as a timeline, beside the file under the cursor."""

import threading
from collections.abc import Hashable
from datetime import date
from functools import partial
from pathlib import Path
from queue import SimpleQueue
from typing import TYPE_CHECKING, ClassVar

from textual import events
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Vertical

from state.errors import Refused
from state.plans import documents
from state.plans.location import plans_dir
from state.plans.timeline import Timeline, watched_folders
from state.types.memory import NOTHING_TO_PROPOSE, Learning
from state.types.plans import Item
from state.types.text import counted, one_line
from state.types.workspace import SubtaskRequest
from tui.views.base import View
from tui.views.progress import pages, rows
from tui.views.progress.pages import Shown
from tui.views.progress.rows import Row
from widgets.board import Board, Seam, Span, clipped
from widgets.document import Document
from widgets.lines import Lines
from widgets.palette import BAD, KEY, MUTED, WARNING

if TYPE_CHECKING:
    from flows.memory.evidence import Remark

Read = tuple[Path, list[Item], list[Row]]


class Caption(Board):
    DEFAULT_CSS = "Caption { height: auto; padding-left: 1; }"

    _lines: tuple[list[Span], ...] = ()

    def say(self, *lines: list[Span]) -> None:
        self._lines = tuple(filter(None, lines))
        self.redraw()

    def rows(self, width: int) -> list[list[Span]]:
        return [clipped(line, width) for line in self._lines]


class ProgressView(View):
    DEFAULT_CSS = """
    ProgressView { layout: horizontal; }
    ProgressView > #side { width: 38%; min-width: 36; max-width: 60; }
    ProgressView > #page { width: 1fr; }
    ProgressView > #page > Caption { margin-bottom: 1; }
    ProgressView Lines { height: 1fr; }
    ProgressView.-narrow > #side { width: 1fr; min-width: 0; max-width: 100%; }
    ProgressView.-narrow > Seam, ProgressView.-narrow > #page { display: none; }
    ProgressView.-narrow.-reading > #side { display: none; }
    ProgressView.-narrow.-reading > #page { display: block; }
    """
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("l,right", "read", "read", id="progress.read", show=False),
        Binding("escape,h,left", "back", "back to the list", id="progress.back"),
        Binding("a", "accept", "accept", id="progress.accept"),
        Binding("x", "drop", "drop", id="progress.drop"),
        Binding("e", "edit", "edit", id="progress.edit"),
        Binding("m", "move", "move to completed", id="progress.move"),
        Binding("p", "append", "write an entry", id="progress.append"),
        Binding("d", "document", "new document", id="progress.document"),
        Binding("r", "recall", "recall", id="progress.recall"),
        Binding("f", "learnings", "find learnings", id="progress.learnings"),
        Binding("right_square_bracket", "day(1)", "earlier day", id="progress.earlier", show=False),
        Binding("left_square_bracket", "day(-1)", "later day", id="progress.later", show=False),
        Binding("i", "init", "init, with architecture notes", id="progress.init", show=False),
        Binding("A", "archive", "archive old documents", id="progress.archive", show=False),
    ]

    def __init__(self) -> None:
        super().__init__()
        self._list, self._document = Lines(empty="Reading…"), Document()
        self._caption, self._footer = Caption(), Caption()
        self._timeline = Timeline()
        self._changes: SimpleQueue[set[Path]] = SimpleQueue()
        self._plans: Path | None = None
        self._top: list[Item] = []
        self._days: list[Row] = []
        self._learnings: list[Learning] = []
        self._rows: list[Row] = []
        self._cursor_was = 0
        self._page_key: Hashable = None  # of the row that the page shows
        self._wanted: tuple[Path, int] | None = None
        self._recalling = self._has_painted = False
        self._corrections: list[Remark] = []
        self._search: threading.Event | None = None  # set it to stop the search of sessions

    def compose(self) -> ComposeResult:
        yield Vertical(self._list, self._footer, id="side")
        yield Seam()
        yield Vertical(self._caption, self._document, id="page")

    async def begin(self) -> None:
        project = self.project
        first_screen = partial(self._read, first=True)
        self.job(first_screen, self._show_first, group="read", failed=self._show_first)
        self.follow(lambda: watched_folders(plans_dir(project)), self._changed)

    @property
    def is_settled(self) -> bool:
        return super().is_settled and (self._has_painted or not self.has_begun)

    def reveal(self, item: str) -> None:
        """`item` is a file's path, with `:LINE` after it if there is one to show."""
        path, _, line = item.rpartition(":")
        self._wanted = (Path(path), int(line)) if line.isdecimal() else (Path(item), 0)
        self._go_to_wanted()

    # Reading

    def _changed(self, paths: set[Path]) -> None:
        self._changes.put(paths)
        if self._has_painted:
            self.job(self._read, self._after_change, group="read")

    def _show_first(self, read: Read | Exception) -> None:
        """Reading all the rest takes the interpreter, so it waits until this is on screen."""

        def read_the_rest() -> None:
            self._has_painted = True
            self._changed(set())

        if not isinstance(read, Exception):  # which the whole read reports
            self._show(read)
        self.call_after_refresh(read_the_rest)

    def _read(self, first: bool = False) -> Read:
        plans = plans_dir(self.project)
        if first:
            items = self._timeline.first_screen(plans)
        else:
            bursts = [self._changes.get() for _ in range(self._changes.qsize())]
            items = self._timeline.read(plans, set().union(*bursts) if all(bursts) else None)
        top = [each for each in items if each.day is None]
        return plans, top, rows.day_rows(items[len(top) :])

    def _after_change(self, read: Read) -> None:
        self._show(read)
        self.job(self._find_learnings, self._show_learnings, group="learnings")

    def _show(self, read: Read) -> None:
        self._plans, self._top, self._days = read
        self._fill()
        self._go_to_wanted()
        self._load_page()
        key = Span(self.shell.keymap.chord("log_progress"), KEY)
        log = [Span("No progress is logged yet. ", MUTED), key, Span(" asks an agent to.", MUTED)]
        self._footer.say([] if self._days else log)

    def _fill(self) -> None:
        shown = self._rows = [*rows.top_rows(self._top, self._learnings), *self._days]
        self._list.show(
            len(shown),
            lambda at: rows.drawn(shown[at], self._list.row_width),
            key=lambda at: rows.key_of(shown[at]),
            text=lambda at: rows.text_of(shown[at]),
        )

    def _go_to_wanted(self) -> None:
        path, line = self._wanted or (None, 0)
        listed = enumerate(self._rows) if path else ()
        same = [(at, row) for at, row in listed if isinstance(row, Item) and row.path == path]
        if same:
            self._wanted = None
            self._list.move_to(next((at for at, row in same if row.line <= line), same[0][0]))

    def _find_learnings(self) -> list[Learning]:
        from flows.memory.learnings import find_learnings

        return find_learnings(self.project, self._corrections)

    def _show_learnings(self, found: list[Learning]) -> None:
        if found != self._learnings:
            self._learnings = found
            self._fill()
            self._load_page()

    # The page

    @property
    def _row(self) -> Row | None:
        return self._rows[self._list.cursor] if self._rows else None

    def on_lines_highlighted(self, event: Lines.Highlighted) -> None:
        if event.lines is not self._list:
            return
        at = self._list.cursor
        if rows.is_heading(self._rows[at]):
            # A gap and a heading always lie between two rows.
            step = -1 if at < self._cursor_was else 1
            while rows.is_heading(self._rows[at]):
                at += step
            self._list.move_to(at)
            return
        self._cursor_was = at
        # New rows move the cursor too, and must not take a recall from its reader.
        self._recalling = self._recalling and not self._list.has_focus
        self._load_page()
        self.refresh_bindings()

    def on_lines_selected(self, event: Lines.Selected) -> None:
        self.action_read() if event.lines is self._list else self.action_edit()

    def _load_page(self) -> None:
        row = self._row
        if self._recalling:
            return
        if isinstance(row, Learning):
            self._show_page(row, pages.of_learning(row))
        elif isinstance(row, Item) and self._plans:
            read = partial(pages.of_item, self._plans, row)
            self.job(read, partial(self._show_page, row), group="page")

    def _show_page(self, row: Row, page: Shown) -> None:
        if row == self._row and not self._recalling:
            self._draw_page(rows.key_of(row), page)

    def _draw_page(self, key: Hashable, page: Shown) -> None:
        is_other, self._page_key = key != self._page_key, key
        row, note = self._row, []
        if page.problem:
            note = [Span(one_line(page.problem).replace(f"{self._plans}/", ""), BAD)]
        elif isinstance(row, Item) and row.kind == "pending" and not self._recalling:
            chord = self.shell.keymap.chord("resume")
            note = [Span(chord, KEY), Span(" returns it to its orchestrator", WARNING)]
        self._caption.say([Span(page.title, MUTED)], note)
        self._document.empty = "" if page.problem else "Nothing here yet. Press e to write it."
        self._document.load(page.text, line=page.line if is_other else None)

    # Keys

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool | None:
        row = None if self._recalling else self._row
        if action in ("accept", "drop"):
            return isinstance(row, Learning)
        if action == "edit":
            return isinstance(row, Item)
        if action == "move":
            return isinstance(row, Item) and row.kind == "pending"
        return self.has_class("-reading") if action == "back" else True

    def on_descendant_focus(self, event: events.DescendantFocus) -> None:
        self.set_class(self.screen.focused is self._document, "-reading")
        self.refresh_bindings()

    def action_read(self) -> None:
        self.add_class("-reading")
        self.screen.set_focus(self._document, scroll_visible=False)

    def action_back(self) -> None:
        self.remove_class("-reading")
        self.screen.set_focus(self._list, scroll_visible=False)
        self._recalling = False
        self._load_page()

    def action_day(self, step: int) -> None:
        """To the first row of the day below, or above."""
        start = self._list.cursor + (1 if step > 0 else -2)
        span = range(start, len(self._rows) if step > 0 else -1, step)
        day = next((at for at in span if isinstance(self._rows[at], date)), None)
        if day is not None or step < 0:
            self._list.move_to(0 if day is None else day + 1)

    def action_edit(self) -> None:
        if isinstance(row := self._row, Item) and not self._recalling:
            line = self._document.source_line if self._document.has_focus else row.line
            ready = partial(documents.ready_to_edit, self.project, row.path)
            self.job(ready, lambda path: self._edit(path, line))

    def _edit(self, path: Path, line: int | None = None) -> None:
        self.edit(path, line)
        self._changed({path})  # an archive is not watched

    def action_append(self) -> None:
        from tui.views.progress.dialogs import entry_form

        self.ask(entry_form(self.project), self._reveal_once_read)

    def _reveal_once_read(self, path: Path) -> None:
        self._wanted = (path, 0)
        self._changed({path})

    def action_document(self) -> None:
        from tui.views.progress.dialogs import document_form

        def made(path: Path) -> None:
            self._wanted = (path, 0)
            self._edit(path)

        self.job(
            lambda: documents.document_folders(plans_dir(self.project)),
            lambda folders: self.ask(document_form(self.project, folders), made),
        )

    def action_move(self) -> None:
        from flows.plans import set_handoff_aside
        from tui.dialogs import Confirm

        if isinstance(row := self._row, Item):
            text = "It is filed under completed/, and no orchestrator gets it."
            move = partial(set_handoff_aside, self.project, row.path.name)
            self.ask(Confirm(f"Move {row.title}?", text, danger=True), lambda _: self.job(move))

    def action_learnings(self) -> None:
        if self._search:
            self._search.set()
            return
        stop = self._search = threading.Event()

        def report(done: int) -> None:
            if stop.is_set():
                raise Refused("stopped looking for learnings")
            said = f"Read {counted(done, 'session')}; f stops"
            self.shell.soon(self._footer.say, [Span(said, MUTED)])

        def search() -> list[Learning]:
            from flows.memory.evidence import corrections

            self._corrections = corrections(self.project, report)
            return self._find_learnings()

        self._footer.say([Span("Listing the project's sessions…", MUTED)])
        self.job(search, self._searched, group="search", failed=self._searched)

    def _searched(self, outcome: list[Learning] | Exception) -> None:
        self._search = None
        self._footer.say()
        if isinstance(outcome, Exception):
            self.shell.report(outcome)
        elif outcome:
            self._show_learnings(outcome)
            self._list.move_to(self._rows.index(outcome[0]))
        else:
            self.toast(NOTHING_TO_PROPOSE)

    def action_accept(self) -> None:
        from tui.views.progress.dialogs import accept_form

        if isinstance(row := self._row, Learning):
            self.ask(
                accept_form(self.project, row),
                lambda path: self._answered(row, f"Written to {path.name}"),
            )

    def action_drop(self) -> None:
        from flows.memory.learnings import drop
        from tui.dialogs import Confirm

        if isinstance(row := self._row, Learning):
            work, done = partial(drop, self.project, row), lambda _: self._answered(row, "Dropped")
            question = Confirm("Drop this proposal?", "It is not proposed again.", yes="Drop")
            self.ask(question, lambda _: self.job(work, done))

    def _answered(self, learning: Learning, outcome: str) -> None:
        self.toast(outcome)
        self._show_learnings([each for each in self._learnings if each.id != learning.id])

    def action_recall(self) -> None:
        from tui.views.progress.dialogs import recall_form

        def show(page: Shown) -> None:
            self._recalling = True
            self._draw_page(page.title, page)
            self.action_read()

        self.ask(recall_form(self.project), show)

    def action_init(self) -> None:
        from flows.plans import architecture_request

        def prepare() -> SubtaskRequest:
            documents.set_up(self.project)
            return architecture_request(self.project)

        self.job(prepare, lambda request: self.shell.new_subtask(request.name, request.prompt))

    def action_archive(self) -> None:
        from tui.dialogs import Confirm

        archive = partial(documents.archive, self.project, None)

        def confirm(moves: dict[Path, Path]) -> None:
            if not moves:
                self.toast(f"No document is over {documents.KEEP_DAYS} days old.")
                return
            names = "\n".join(path.name for path in moves)
            question = Confirm(f"Archive {counted(len(moves), 'document')}?", names, yes="Archive")
            self.ask(question, lambda _: self.job(archive))

        self.job(partial(archive, dry_run=True), confirm)
