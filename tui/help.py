"""The key help, and the choices that show after a pause behind the prefix."""

from collections.abc import Sequence
from itertools import zip_longest
from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import VerticalScroll

from tui.bars import Accept
from tui.dialogs.base import Dialog
from tui.keymap import COMMANDS, Offer
from tui.part import Part
from widgets.board import Board, Row, Span, clickable, clipped, width_of
from widgets.palette import HEADING, KEY, MUTED

COLUMN_WIDTH = 32

Section = tuple[str, Sequence[Offer]]


def columns(part: Part, sections: Sequence[Section], width: int, *, live: bool) -> list[Row]:
    """The sections, flowing down as many columns as fit. A live entry can be clicked."""
    entries: list[Row] = []
    for title, offers in sections:
        labels = [" ".join(offer.labels[: 1 if live else 2]) for offer in offers]
        key_width = max(map(len, labels), default=0)
        if title:
            entries += [[], [Span(title, HEADING)]] if entries else [[Span(title, HEADING)]]
        for offer, label in zip(offers, labels, strict=True):
            row = [Span(f"{label:<{key_width}}  ", KEY), Span(offer.binding.description)]
            if label:
                entries.append(clickable(row, Accept(part, offer)) if live else row)
    count = max(1, (width + 2) // (COLUMN_WIDTH - (6 if live else 0)))
    each = (width + 2) // count
    return [
        [span for cell in cells for span in _padded(cell or [], each)]
        for cells in zip_longest(*_flow(entries, count))
    ]


def _flow(entries: list[Row], count: int) -> list[list[Row]]:
    """Columns of about one height, none starting with a gap or ending with a heading."""
    flowed = []
    for remaining in range(count, 0, -1):
        height = -(-len(entries) // remaining)
        if remaining > 1 and 1 < height < len(entries) and len(entries[height - 1]) == 1:
            height -= 1
        flowed.append(entries[:height])
        entries = entries[height:]
        entries = entries[1:] if entries and not entries[0] else entries
    return flowed


def _padded(row: Row, width: int) -> list[Span]:
    row = clipped(row, width - 2)
    return [*row, Span(" " * (width - width_of(row)))]


def prefixed_sections(part: Part) -> list[Section]:
    return [(title, part.shell.keymap.offers(group)) for title, group in COMMANDS.items()]


class PrefixChoices(Part, Board):
    DEFAULT_CSS = """
    PrefixChoices {
        layer: choices; dock: bottom; margin-bottom: 1; height: auto; max-height: 100%;
        padding: 0 1; border: round ansi_blue; background: ansi_default;
    }
    """

    def rows(self, width: int) -> list[Row]:
        room, sections = self.shell.size.height - 3, prefixed_sections(self)
        rows = columns(self, sections, width, live=True)
        *others, (_, essential) = sections  # the views, the palette, the help and the way out
        offers = [offer for _, group in others for offer in group]
        while len(rows) > room and offers:  # without the headings, and then with fewer
            rows = columns(self, [("", [*offers, *essential])], width, live=True)
            offers.pop()
        return rows[:room]


class KeyTable(Part, Board):
    DEFAULT_CSS = "KeyTable { height: auto; }"

    def __init__(self, here: Sequence[Section]) -> None:
        super().__init__()
        self._here = here

    def rows(self, width: int) -> list[Row]:
        prefix = self.shell.keymap.prefix_label
        lead = [
            Span("After ", MUTED),
            Span(prefix, KEY),
            Span(", which twice sends itself:", MUTED),
        ]
        rows = [*columns(self, self._here, width, live=False), []] if self._here else []
        return [*rows, lead, *columns(self, prefixed_sections(self), width, live=False)]


class Pages(VerticalScroll):
    DEFAULT_CSS = "Pages { height: auto; max-height: 100%; }"
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("j,down", "scroll_down", "down", id="help.down"),
        Binding("k,up", "scroll_up", "up", id="help.up"),
    ]


class Help(Dialog[None]):
    DEFAULT_CSS = "Help > #box { width: 108; } Help Pages { max-height: 80vh; }"
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("escape,q,question_mark,enter", "cancel", "close", id="help.close")
    ]

    def __init__(self, title: str, offers: Sequence[Offer]) -> None:
        super().__init__("Keys")
        moving = [offer for offer in offers if (offer.binding.id or "").startswith("lines.")]
        own = [offer for offer in offers if offer not in moving]
        self._here = [section for section in ((title, own), ("Moving", moving)) if section[1]]

    def body(self) -> ComposeResult:
        yield Pages(KeyTable(self._here))
