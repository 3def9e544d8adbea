"""The tree, with the figures of its current row and that row's task under it."""

import textwrap
from functools import partial
from typing import ClassVar

from textual import events
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.widget import Widget

from state.types.plans import Handoff
from state.types.text import one_line
from state.types.workspace import Advice, Message, Proposal, RoleCall, Seat
from tui.part import Part
from widgets.board import Board, Row, Span, clickable, clipped
from widgets.outline import Branch, outline
from widgets.palette import ACCENT, MUTED, WARNING
from widgets.session_tree import SessionTree, figures
from widgets.tabs import RIGHT

ROWS_KEPT_FOR_TREE = 8
ADVICE_ROWS = 10
# From this height on, sessions get two rows each while that leaves the foot its usual room.
ROWS_FOR_DETAILS, USUAL_FOOT_ROWS = 30, 16


class Foot(Part, Board):
    DEFAULT_CSS = "Foot { height: auto; padding: 0 1 1 1; }"

    branch: Branch | None = None

    def rows(self, width: int) -> list[Row]:
        about = self._advice_rows(width) or (figures(self.branch, width) if self.branch else [])
        parts = [about, self._task_rows(width)]
        room = self.shell.size.height - ROWS_KEPT_FOR_TREE - 3
        parts[0] = parts[0][: max(0, room - len(parts[1]) - 2)]
        rule = [Span("─" * width, MUTED)]
        return [row for part in parts if part and room > len(part) for row in (rule, *part)]

    def _advice_rows(self, width: int) -> list[Row]:
        for advice in self.shell.workspace.advice:
            if advice.pane == self.shell.layout.pane and width > 1:
                text = one_line(f"Advisor: {advice.text}")
                lines = textwrap.wrap(text, width, max_lines=ADVICE_ROWS, placeholder="…")
                read = partial(self.shell.act, "team.read_advice", advice)
                return [clickable(clipped([Span(line, WARNING)], width), read) for line in lines]
        return []

    def _task_rows(self, width: int) -> list[Row]:
        seat = self.shell.seat
        task = self.shell.status.tasks.get(seat.member.task if seat else None)
        if task is None or task.broken:
            return []
        step = f"next: {task.next_step}" if task.next_step else "done"
        rows = [[Span(one_line(task.id))], [Span(task.step_bar, ACCENT), Span(f" {step}", MUTED)]]
        show = partial(self.shell.open_view, "tasks", task.id)
        return [clickable(clipped(row, width), show) for row in rows]

    def update(self, branch: Branch | None) -> None:
        self.branch = branch
        self.display = self.shell.size.height > ROWS_KEPT_FOR_TREE + 3
        self.redraw()


class Sidebar(Part, Widget):
    BLANK = True
    DEFAULT_CSS = """
    Sidebar { height: 1fr; layout: vertical; }
    Sidebar > SessionTree { height: 1fr; }
    """
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("escape", "app.back", "back to the pane", id="tree.back"),
    ]

    def __init__(self) -> None:
        super().__init__()
        self.sessions, self._foot = SessionTree(), Foot()
        self._source: object = None

    def compose(self) -> ComposeResult:
        yield from (self.sessions, self._foot)

    @property
    def _has_keys(self) -> bool:
        return self.screen.focused is self.sessions

    @property
    def chosen(self) -> Branch | None:
        """The row under the cursor, while the tree has the keys."""
        return self.sessions.branch if self._has_keys else None

    def update(self) -> None:
        if not self.display:
            return
        shell, status, tree = self.shell, self.shell.status, self.sessions
        tree.empty = f"No sessions. {shell.keymap.chord('orchestrator')} starts one."
        height = shell.size.height
        tree.room_for_details = (height - USUAL_FOOT_ROWS) * (height >= ROWS_FOR_DETAILS)
        if (source := (shell.workspace, status, height)) != self._source:
            self._source = source
            tree.grow(outline(shell.workspace, status.handoffs, status.families, status.closed))
        if not (self.chosen and self.chosen.pane in (None, shell.layout.pane)):
            tree.point_at(shell.layout.pane)
        self._foot.update(tree.branch)

    def redraw_ages(self) -> None:
        self.sessions.redraw()
        self._foot.redraw()

    def on_lines_highlighted(self) -> None:
        if self.chosen and self.chosen.pane:
            self.shell.select(self.chosen.pane)
        self._foot.update(self.sessions.branch)

    def on_lines_clicked(self) -> None:
        if (branch := self.sessions.branch) and not (branch.session and branch.item is None):
            self._open(branch)

    def on_lines_selected(self) -> None:
        if branch := self.sessions.branch:
            self._open(branch)

    def on_mouse_up(self, event: events.MouseUp) -> None:
        rows, index = self.sessions.rows, self.sessions.top + event.screen_y - self.region.y
        if event.button == RIGHT and index < len(rows) and (pane := rows[index].branch.pane):
            self.shell.select(pane)
            self.shell.call_later(self.shell.perform, "panes.menu")

    def _open(self, branch: Branch) -> None:
        act = partial(self.shell.call_later, self.shell.act)
        match branch.item:
            case Seat(member=member):
                self.shell.go_to_pane(member.id)
            case Handoff() as handoff:
                act("handoffs.read", handoff)
            case Proposal() as proposal:
                act("inbox.answer_proposal", proposal)
            case Message() as message:
                act("inbox.decide_message", message)
            case RoleCall() as call:
                act("team.read_call", call)
            case Advice() as advice:
                act("team.read_advice", advice)
            case None if branch.session:
                act("history.transcript")
            case None:
                self.sessions.action_unfold()
