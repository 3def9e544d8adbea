"""The Runs view: each run's question, steps, ledger, cost and live output."""

from functools import partial
from typing import ClassVar

from rich.segment import Segment
from rich.style import Style
from textual import events
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Vertical
from textual.timer import Timer

from flows.runs.journal import mark_run_seen
from flows.runs.run import SPEAKS
from state.types.runs import RunRecord
from state.types.text import money, one_line
from state.types.workspace import Workspace
from tui.keymap import active_offers
from tui.views.base import View
from tui.views.runs.reading import Reading, read_runs, watched_folders
from widgets.board import Board, Row, Seam, Span, clickable, clipped, spread, tinted, width_of
from widgets.document import Document
from widgets.figures import age
from widgets.lines import Lines
from widgets.palette import BAD, GOOD, KEY, MUTED, PLAIN, STATE_MARKS, STRONG, SURFACE, WARNING

# A killed process says nothing, so a running run is also looked at this often.
GLANCE_SECONDS = 2.0

_MARKS = {
    "running": STATE_MARKS["working"],
    "waiting": STATE_MARKS["waiting"],
    "paused": ("‖", WARNING),
    "interrupted": ("‖", BAD),
    "failed": STATE_MARKS["failed"],
    "cancelled": STATE_MARKS["exited"],
    "done": ("✓", GOOD),
}


def _key(keys: str, action: str, description: str, show: bool = True) -> Binding:
    return Binding(keys, action, description, show, id=f"runs.{action}")


class Answers(Board):
    """What each answer means for the question on show."""

    DEFAULT_CSS = "Answers { height: auto; }"

    def __init__(self, view: "RunsView") -> None:
        super().__init__()
        self._view = view

    def rows(self, width: int) -> list[Row]:
        view = self._view
        query = view.chosen and view.chosen.query
        if not query:
            return []
        offers = [("approve", "", query.approve), ("changes", "", query.changes)]
        offers += [("answer", f"{n} ", to) for n, to in enumerate(query.shortcuts.values(), 1)]
        rows: list[list[Span]] = [[]]
        for action, then, label in offers:
            keys = f" {view.key_for(action)} {then}"
            offer = [Span(keys, KEY + STRONG), Span(f"{one_line(label)}  ")]
            if rows[-1] and width_of(rows[-1] + offer) > width:
                rows.append([])
            rows[-1] += clickable(offer, partial(view.run_action, action))
        return [tinted(clipped(row, width), SURFACE, width) for row in rows]


class Rule(Board):
    DEFAULT_CSS = "Rule { height: 1; }"

    def __init__(self, title: str, id: str) -> None:
        super().__init__(id=id)
        self._title = title

    def rows(self, width: int) -> list[Row]:
        return [[Span(f"─{self._title}".ljust(width, "─"), MUTED)]]


class RunsView(View):
    DEFAULT_CSS = """
    RunsView { layout: horizontal; }
    RunsView > #runs { width: 32%; min-width: 32; max-width: 48; }
    RunsView > #under-runs { display: none; }
    RunsView > Vertical { width: 1fr; height: 1fr; }
    RunsView Document { height: 3fr; padding-left: 1; }
    RunsView #output { height: 2fr; padding-left: 1; }
    RunsView.-narrow { layout: vertical; }
    RunsView.-narrow > #runs { width: 1fr; max-width: 100%; max-height: 3; }
    RunsView.-narrow > #under-runs { display: block; }
    RunsView.-narrow > Seam { display: none; }
    RunsView.-empty > #runs { width: 1fr; max-width: 100%; max-height: 100%; }
    RunsView.-empty > Seam, RunsView.-empty > Vertical { display: none; }
    RunsView.-empty > #under-runs { display: none; }
    """
    BINDINGS: ClassVar[list[BindingType]] = [
        _key("a", "approve", "approve", show=False),
        _key("c", "changes", "ask for changes", show=False),
        _key("A", "answer", "all answers", show=False),
        _key("d", "diff", "diff"),
        _key("e", "edit", "edit"),
        _key("r", "resume", "resume"),
        _key("p", "pause", "pause"),
        _key("x", "cancel", "cancel"),
        _key("J", "read_on", "read on"),
        _key("n", "start", "start a flow"),
        _key("o", "output", "output"),
        _key("s", "sessions", "open a session"),
        _key("K", "read_back", "read back", show=False),
    ]

    def __init__(self) -> None:
        super().__init__()
        self._list, self._report = Lines(empty="Reading…", id="runs"), Document(cursor=False)
        self._output = Lines(empty="No output yet.", cursor=False, follow=True, id="output")
        self._answers, self._above_output = Answers(self), Rule(" output ", "above-output")
        self._reading = Reading([], {}, [])
        self._wanted: str | None = None
        self._under_cursor: str | None = None
        self._output_wanted: bool | None = None
        self._glance: Timer | None = None
        self._read_at = 0

    def compose(self) -> ComposeResult:
        yield from (self._list, Seam(), Rule("", "under-runs"))
        yield Vertical(self._report, self._answers, self._above_output, self._output)

    def on_mount(self) -> None:
        self.add_class("-empty")
        self.follow(partial(watched_folders, self.project), self.read)

    def reveal(self, item: str) -> None:
        """A run's id."""
        self._wanted = item
        self.read()

    def workspace_changed(self, workspace: Workspace) -> None:
        self.read()

    def key_for(self, action: str) -> str:
        offers = (o for o in active_offers(self.screen) if o.binding.id == f"runs.{action}")
        return next((offer.label for offer in offers), "")

    @property
    def chosen(self) -> RunRecord | None:
        """The run on show, unless the cursor has already left it."""
        run = self._reading.chosen
        return run if run and run.id == self._wanted else None

    # Showing

    def read(self, _: object = None) -> None:
        if self.display:
            self._read_at = self._report.size.width  # the output's too, but that may be hidden
            work = partial(read_runs, self.project, self._wanted, self._read_at - 1)
            self.job(work, partial(self._show, self._wanted), group="read")

    def _show(self, wanted: str | None, reading: Reading) -> None:
        if wanted != self._wanted:
            return  # a newer read follows
        before, self._reading, run = self._reading.chosen, reading, reading.chosen
        self._wanted = self._under_cursor = run.id if run else None
        self.set_class(run is None, "-empty")
        self._list.empty = (
            f"No flow has run here yet. {self.key_for('start')} starts one.\n\n"
            "A flow is a script that calls models and stops for your approval: it works through "
            "tickets, reviews a change or prepares a pull request."
        )
        runs = reading.runs
        self._list.styles.height = len(runs) if runs and self.has_class("-narrow") else None
        cursor = runs.index(run) if run else 0
        has_grown = len(runs) > self._list.count
        self._list.show(len(runs), lambda at: self._row(runs[at]), cursor=cursor)
        if has_grown:  # new runs come at the top
            self._list.move_to(0, top=True)
            self._list.move_to(cursor)
        is_news = not (before and run) or (before.id, before.since) != (run.id, run.since)
        if is_news:
            self._output_wanted = None
        self._report.load(reading.report, line=1 if is_news else None)
        lines = reading.output
        end = len(lines) - 1 if is_news else None
        self._output.show(len(lines), lambda at: _output_row(lines[at]), cursor=end)
        self._arrange()
        self.call_after_refresh(self._rewrap)
        if run and run.id in reading.calling and run.status != "waiting" and self.shell.app_focus:
            self.job(partial(mark_run_seen, run), group="seen")
        if self._glance:
            self._glance.stop()
        if any(each.status == "running" for each in runs):
            self._glance = self.set_timer(GLANCE_SECONDS, self.read)

    def _rewrap(self) -> None:
        if self._report.size.width != self._read_at:
            self.read()

    def on_resize(self, event: events.Resize) -> None:
        self.read()

    def _arrange(self) -> None:
        shows = self._output_wanted
        if shows is None:
            shows = bool(self.chosen and self.chosen.status in ("running", "failed", "interrupted"))
        if self._output.has_focus and not shows:
            self._list.focus()
        self._output.display = self._above_output.display = shows
        self._answers.redraw()
        self.refresh_bindings()

    def _row(self, run: RunRecord) -> list[Segment]:
        mark, ink = _mark(run)
        title = STRONG if run.id in self._reading.calling else PLAIN
        left = [Span(f"{mark} ", ink), Span(f"{run.flow} ", MUTED), Span(run.title, title)]
        facts = [money(self._reading.costs.get(run.id)), f"{age(run.since):>3}"]
        row = spread(left, [Span(" " + " ".join(filter(None, facts)), MUTED)], self._list.row_width)
        return [Segment(span.text, span.style) for span in row]

    def on_lines_highlighted(self, event: Lines.Highlighted) -> None:
        """A row that only moved down for a new run must not take the place of that run."""
        runs = self._reading.runs
        if event.lines is self._list and runs and runs[self._list.cursor].id != self._under_cursor:
            self._under_cursor = runs[self._list.cursor].id
            self.reveal(self._under_cursor)

    def on_lines_selected(self) -> None:
        self.action_answer() if self.chosen and self.chosen.query else self._report.focus()

    # Keys

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        run = self.chosen
        if run is None:
            return action == "start"
        query = run.query
        return {
            **dict.fromkeys(("approve", "changes", "answer"), bool(query)),
            "diff": bool(query and query.diff_in),
            "edit": bool(query and query.file),
            "resume": run.status in ("paused", "interrupted", "failed"),
            "pause": run.status == "running",
            "cancel": not run.is_over,
        }.get(action, True)

    def _act(self, action: str) -> None:
        if run := self.chosen:
            self.shell.act(f"runs.{action}", run)

    def action_start(self) -> object:
        return self.shell.act("runs.start_flow")

    def action_approve(self) -> None:
        self._act("approve")

    def action_changes(self) -> None:
        self._act("ask_for_changes")

    def action_answer(self) -> None:
        self._act("offer_answers")

    def action_diff(self) -> None:
        self._act("show_diff")

    def action_edit(self) -> None:
        self._act("edit_file")

    def action_resume(self) -> None:
        self._act("resume")

    def action_pause(self) -> None:
        self._act("pause")

    def action_cancel(self) -> None:
        self._act("cancel")

    def action_sessions(self) -> None:
        self._act("offer_sessions")

    def action_output(self) -> None:
        self._output_wanted = not self._output.display
        self._arrange()

    def action_read_on(self) -> None:
        self._report.action_page(0.5)

    def action_read_back(self) -> None:
        self._report.action_page(-0.5)


def _mark(run: RunRecord) -> tuple[str, Style]:
    return ("✗", WARNING) if run.outcome and not run.outcome.ok else _MARKS[run.status]


def _output_row(line: str) -> list[Segment]:
    speaker, mark, words = line.partition(SPEAKS)
    return [
        Segment(speaker + mark, MUTED if line.startswith(" ") else PLAIN),
        Segment(words, PLAIN),
    ]
