"""The top bar and the hint line."""

from collections.abc import Sequence
from typing import NamedTuple

from state.types.text import one_line
from tui.keymap import Offer, active_offers
from tui.part import Part
from tui.views import VIEWS
from widgets.board import Board, Row, Span, clickable, clipped, spread, tinted, width_of
from widgets.palette import CURSOR, HEADING, KEY, MUTED, PLAIN, SPECIAL, STRONG, SURFACE, WARNING


class Press(NamedTuple):
    """A click that runs an action. Unlike a closure, it is equal to its like."""

    part: Part
    action: str

    def __call__(self) -> object:
        return self.part.shell.perform(self.action)


class Accept(NamedTuple):
    part: Part
    offer: Offer

    def __call__(self) -> object:
        return self.part.shell.perform(self.offer.binding.action, self.offer.node)


def hint(part: Part, offer: Offer) -> list[Span]:
    row = [Span(offer.label, KEY), Span(f" {offer.binding.description}", MUTED)]
    return [*clickable(row, Accept(part, offer)), Span("   ")]


def fitting_hints(part: Part, offers: Sequence[Offer], width: int) -> list[Span]:
    """As many as fit. The last one, which leads to all the others, is never left out."""
    hints = [hint(part, offer) for offer in offers if offer.label]
    while len(hints) > 1 and sum(map(width_of, hints)) > width + 2:
        del hints[-2]
    return [span for each in hints for span in each]


class TopBar(Part, Board):
    DEFAULT_CSS = "TopBar { dock: top; height: 1; }"

    def rows(self, width: int) -> list[Row]:
        # From the fullest to the barest, until one fits.
        for detail in (3, 2, 1, 0):
            where, views, right = self._where(detail), self._views(detail), self._right(detail)
            room = width - width_of(views) - width_of(right)
            if room >= min(width_of(where), 36 if detail == 3 else 20):
                break
        left = [*clipped(where, room - 2), Span("  "), *views]
        return [[span._replace(style=SURFACE + span.style) for span in spread(left, right, width)]]

    def _where(self, detail: int) -> list[Span]:
        status = self.shell.status
        row = [Span(f" {one_line(self.project.name)}", STRONG, Press(self, "workspace.projects"))]
        if status.branch and detail:
            row.append(Span(f"  {status.branch}", SPECIAL))
        if status.changes and detail:
            row.append(Span(f" +{status.changes}", WARNING, Press(self, "app.view('diff')")))
        return row

    def _views(self, detail: int) -> list[Span]:
        stage, row = self.shell.stage, []
        for name, view in VIEWS.items():
            if not view.key and name not in stage.showing:
                continue
            key = self.shell.keymap.chord(name).split()[-1]
            current = name == stage.current
            style = STRONG if current else HEADING if name in stage.showing else PLAIN
            tab = [Span(f" {key}", MUTED)] if detail == 3 else []
            if detail or current:
                tab.append(Span(f" {view.title if detail > 1 or current else key} ", style))
            tab = tinted(tab, CURSOR) if current else tab
            row += clickable(tab, Press(self, f"app.view('{name}')"))
        return row

    def _right(self, detail: int) -> list[Span]:
        row = []
        if count := self.shell.needing_user:
            words = f" {'needs' if count == 1 else 'need'} you" if detail > 1 else ""
            row.append(
                Span(f" ! {count}{words} ", WARNING + STRONG, Press(self, "workspace.next_alert"))
            )
        if self.shell.status.cost and detail > 1:
            row.append(Span(f" {self.shell.status.cost} ", MUTED))
        return row


class HintLine(Part, Board):
    DEFAULT_CSS = "HintLine { dock: bottom; height: 1; }"

    def on_mount(self) -> None:
        self.screen.bindings_updated_signal.subscribe(self, lambda _: self.redraw())

    def rows(self, width: int) -> list[Row]:
        shell = self.shell
        if guidance := shell.guidance:
            return [clipped([Span(" ▸ ", HEADING), Span(one_line(guidance))], width)]
        if shell.keys.armed or shell.keys.go_to_pane:
            armed = Span(f" {shell.keymap.prefix_label} ", WARNING + STRONG + CURSOR)
            quiet = Span(f" {shell.keymap.prefix_label} ", KEY, shell.keys.arm)
            lead = [armed if shell.keys.armed else quiet, Span("then   ", MUTED)]
            offers = shell.keymap.commands()
        else:
            lead, offers = [Span(" ")], active_offers(self.screen)
            offers.sort(key=lambda offer: offer.binding.id == "view.help")
        shown = [offer for offer in offers if offer.binding.show]
        return [[*lead, *fitting_hints(self, shown, width - width_of(lead))]]
