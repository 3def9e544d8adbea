"""What stands in for a pane: before there is any, and after the host has lost one."""

import textwrap
from collections.abc import Sequence
from typing import ClassVar

from textual.binding import Binding, BindingType

from state.types.text import counted, one_line
from tui.bars import Accept
from tui.keymap import command
from tui.part import Part
from widgets.board import Board, Row, Span, clickable, clipped, width_of
from widgets.palette import GOOD, KEY, MUTED, SPECIAL, STRONG, WARNING

WIDEST_TEXT = 64


class Notice(Part, Board, can_focus=True):
    def keys(self, meanings: Sequence[tuple[str, str]]) -> list[Row]:
        """A row for each command, by name, with what it is for."""
        rows: list[Row] = []
        for name, meaning in meanings:
            (offer,) = self.shell.keymap.offers([command(name)])
            key = Span(f"{self.shell.keymap.chord(name):<7}", KEY)
            row = [key, Span(f"{offer.binding.description:<20}"), Span(meaning, MUTED)]
            rows.append(clickable(row, Accept(self, offer)))
        return rows

    def centred(self, rows: Sequence[Row], width: int) -> list[Row]:
        if len(rows) > self.size.height:
            rows = [row for row in rows if row]
        margin = max(0, (width - max(map(width_of, rows))) // 2)
        above: list[Row] = [[]] * ((self.size.height - len(rows)) * 2 // 5)
        return [*above, *(clipped([Span(" " * margin), *row], width) for row in rows)]


class Welcome(Notice):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("enter", "app.perform('agents.orchestrator')", "orchestrator", id="sessions.start")
    ]

    def rows(self, width: int) -> list[Row]:
        shell = self.shell
        rows: list[Row] = [[Span(f"Nothing is open in {one_line(self.project.name)}.", STRONG)], []]
        rows += self.keys(
            [
                ("orchestrator", "plans with you, takes handoffs"),
                ("new_subtask", "one job, in its own session"),
                ("past_sessions", "carry on a conversation"),
                ("shell", ""),
                ("help", ""),
                ("leave", ""),
            ]
        )
        for things, noun, name, style in (
            (shell.status.handoffs, "pending handoff", "edit_handoff", GOOD),
            (shell.workspace.proposals, "proposal", "proposals", SPECIAL),
        ):
            if things:
                key = Span(f"{shell.keymap.chord(name):<7}", KEY)
                rows += [[], [key, Span(counted(len(things), noun), style)]]
        prefix = shell.keymap.prefix_label.replace("^", "Ctrl+")
        rows += [[], [Span(f"In a pane, every key but {prefix} is the program's.", MUTED)]]
        return self.centred(rows, width)


class LostPane(Notice):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("enter", "app.perform('history.restore')", "restore", id="sessions.restore")
    ]

    def __init__(self, pane: str) -> None:
        super().__init__()
        self._pane = pane

    def show(self, pane: str) -> None:
        self._pane = pane

    def rows(self, width: int) -> list[Row]:
        if (seat := self.shell.seat_of(self._pane)) is None:
            return []
        rows: list[Row] = [[Span(f"{one_line(seat.member.name)} is not running.", STRONG)]]
        problem = one_line(self.shell.status.problems.get(self._pane, ""))
        lines = textwrap.wrap(problem, max(1, min(WIDEST_TEXT, width - 2)))
        rows += [*([Span(line, WARNING)] for line in lines), []]
        meanings = [("restore", "as it was"), ("close", "")]
        if seat.member.session_id:
            meanings[1:1] = [("transcript", ""), ("complete", "from its transcript")]
        return self.centred([*rows, *self.keys(meanings)], width)
