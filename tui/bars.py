"""The top bar and the hint line."""

import os
from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

from msgspec import Struct
from rich.style import Style

from state.types.text import counted, money, one_line
from tui.keymap import Offer, active_offers, command
from tui.part import Part
from tui.terminal.view import PaneView
from tui.views import VIEWS
from widgets.board import Board, Row, Span, clickable, clipped, spread, tinted, width_of
from widgets.palette import (
    BAD,
    CURSOR,
    GOOD,
    HEADING,
    KEY,
    MUTED,
    PLAIN,
    SPECIAL,
    STRONG,
    SURFACE,
    WARNING,
)

if TYPE_CHECKING:
    from tui.app import Shell

LEAST_COLUMNS_FOR_MACHINE = 100


class Press(Struct, frozen=True):
    """A click that runs an action. Unlike a closure, it is equal to its like."""

    part: Part
    action: str

    def __call__(self) -> object:
        return self.part.shell.perform(self.action)


class Accept(Struct, frozen=True):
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
        for detail, wordy in ((3, True), (2, True), (2, False), (1, False), (0, False)):
            where, views = self._where(detail), self._views(detail)
            right = self._right(detail, wordy)
            room = width - width_of(views) - width_of(right)
            if room - 2 >= min(width_of(where), 36 if detail == 3 else 20):
                break
        left = [*clipped(where, room - 2), Span("  "), *views]
        return [[span._replace(style=SURFACE + span.style) for span in spread(left, right, width)]]

    def _where(self, detail: int) -> list[Span]:
        status = self.shell.status
        row = [Span(f" {one_line(self.project.name)}", STRONG, Press(self, "projects.projects"))]
        if status.branch and detail:
            row.append(Span(f"  {status.branch}", SPECIAL))
        if status.changes and detail:
            row.append(Span(f" +{status.changes}", WARNING, Press(self, "app.view('diff')")))
        if self.size.width >= LEAST_COLUMNS_FOR_MACHINE and "SSH_CONNECTION" in os.environ:
            row.append(Span(f"  on {one_line(os.uname().nodename).partition('.')[0]}", MUTED))
        return row

    def _views(self, detail: int) -> list[Span]:
        stage, row = self.shell.stage, []
        for name, view in VIEWS.items():
            if not view.key and name not in stage.showing:
                continue
            key = self.shell.keymap.chord(name).split()[-1]
            current = name == stage.current
            style = STRONG if current else HEADING if name in stage.showing else PLAIN
            tab = []
            if detail == 3:
                tab = [Span(f" {key}", MUTED), Span(f" {view.title} ", style)]
            elif detail == 2 or current:
                tab = [Span(f" {key}", MUTED), Span(view.title + " " * current, style)]
            elif detail:
                tab = [Span(f" {key} ", style)]
            tab = tinted(tab, CURSOR) if current else tab
            row += clickable(tab, Press(self, f"app.view('{name}')"))
        return row

    def _right(self, detail: int, wordy: bool) -> list[Span]:
        row = []
        shell = self.shell
        if shell.status.untrusted and detail:
            words = " config not trusted " if wordy else " untrusted "
            row.append(Span(words, WARNING, Press(self, "inbox.trust")))
        if count := len(shell.calls):
            words = f" {'needs' if count == 1 else 'need'} you" if wordy else ""
            row.append(
                Span(f" ! {count}{words} ", WARNING + STRONG, Press(self, "workspace.next_alert"))
            )
        totals = shell.status.totals
        if detail and (cost := money(totals.cost, totals.cost_is_estimate)):
            row.append(Span(f" {cost} ", MUTED))
        return row


class HintLine(Part, Board):
    DEFAULT_CSS = "HintLine { dock: bottom; height: 1; }"

    def on_mount(self) -> None:
        self.screen.bindings_updated_signal.subscribe(self, lambda _: self.redraw())

    def rows(self, width: int) -> list[Row]:
        shell = self.shell
        if not self.screen.is_active:
            return []  # a dialog shows its own keys
        keys, prefix = shell.keys, shell.keymap.prefix_label
        if isinstance(pane := self.screen.focused, PaneView) and pane.copying and not keys.armed:
            return [_copy_hints(width)]
        if self.screen is shell.desk and (guidance := shell.guidance) and not keys.armed:
            return [clipped([Span(" ▸ ", HEADING), Span(one_line(guidance), STRONG)], width)]
        if keys.armed:
            lead, offers = [Span(f" {prefix}", WARNING + STRONG + CURSOR)], shell.keymap.commands()
        elif keys.go_to_pane:
            if notice := pane_notice(shell):
                return [self._notice(notice, width)]
            lead, offers = [Span(f" {prefix}", KEY, keys.arm)], shell.keymap.commands()
        else:
            offers = active_offers(self.screen)
            offers.sort(key=lambda offer: offer.binding.id == "view.help")
            lead = []
        lead.append(Span(" then   " if lead else " ", MUTED))
        shown = [each for each in offers if each.binding.show and _is_of_use(shell, each)]
        if shell.calls:  # or a narrow line would have no room for it
            shown.sort(key=lambda offer: offer.binding.id != "workspace.next_alert")
        return [[*lead, *fitting_hints(self, shown, width - width_of(lead))]]

    def _notice(self, notice: "Notice", width: int) -> Row:
        keymap = self.shell.keymap
        lead = [Span(f"   {keymap.prefix_label} ", KEY), Span("then   ", MUTED)]
        text = clipped(
            [Span(f" {one_line(notice.text)}", notice.style)], max(width - 32, width // 2)
        )
        offers = keymap.offers(map(command, notice.commands))
        return [*text, *lead, *fitting_hints(self, offers, width - width_of([*text, *lead]))]


def _is_of_use(shell: "Shell", offer: Offer) -> bool:
    """A key that would only say that there is nothing to do gets no hint."""
    members = [seat.member for seat in shell.workspace.seats]
    match offer.binding.id:
        case "workspace.orchestrator":
            return all(each.kind != "orchestrator" for each in members)
        case "workspace.complete":
            return any(each.harness and each.kind != "orchestrator" for each in members)
        case "workspace.resume":
            return bool(members and shell.status.handoffs)
        case "workspace.next_alert":
            return bool(shell.calls)
    return True


def _copy_hints(width: int) -> Row:
    from tui.terminal.copy_mode import HINTS

    row: list[Span] = []
    for key, to in HINTS:
        pair = [Span(f" {key}", KEY), Span(f" {to}  ", MUTED)]
        row += pair * (width_of([*row, *pair]) <= width + 2)
    return row


class Notice(NamedTuple):
    text: str
    style: Style
    commands: tuple[str, ...]


def pane_notice(shell: "Shell") -> Notice | None:
    """What the user should know about the current pane, with the commands that deal with it."""
    if (seat := shell.seat) is None or seat.pane is None:
        return None
    member = seat.member
    if seat.state == "exited":
        handoff = ("complete",) if member.kind == "subtask" else ()
        text = f"{member.name} exited with code {seat.pane.exit_code}"
        return Notice(text, BAD if seat.pane.exit_code else PLAIN, ("restore", *handoff, "close"))
    for message in shell.workspace.messages:
        if message.pane == member.id and message.status in ("held", "unconfirmed") and message.note:
            verb = "is held: " if message.status == "held" else ""
            style = WARNING if message.needs_user else MUTED
            return Notice(f"» A message {verb}{message.note}", style, ("messages",))
    for proposal in shell.workspace.proposals:
        if proposal.asked_by == member.id:
            return Notice(f"+ It proposes: {proposal.summary}", SPECIAL, ("proposals",))
    mine = [
        each
        for each in shell.status.handoffs
        if each.name == member.handoff or each.facts.get("orchestrator") == member.id
    ]
    if mine and not any(each.purpose == "resume" for each in shell.workspace.messages):
        text = f"✓ {counted(len(mine), 'handoff')} pending"
        return Notice(text, GOOD, ("edit_handoff", "resume"))
    return None
