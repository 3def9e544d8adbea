"""One file's diff as rows. Nothing is parsed or coloured until a row is asked for."""

from bisect import bisect_right
from collections.abc import Sequence
from functools import cached_property, partial
from itertools import accumulate, groupby, starmap, zip_longest
from typing import NamedTuple

from rich.cells import cell_len, chop_cells
from rich.segment import Segment
from rich.style import Style

from state.types.diff import (
    FILE_MODE,
    LINK_MODE,
    PROGRAM_MODE,
    SUBMODULE_MODE,
    DiffLine,
    FileDiff,
    PlacedComment,
)
from state.types.text import counted, printable
from widgets import palette
from widgets.board import Span, spread, tinted
from widgets.diff_words import changed_words, tint_words
from widgets.highlight import Highlighter

TAB_SIZE = 4
MOST_ROWS_OF_A_LINE = 40
MOST_DIGITS = 9  # of a line's number
NO_NEWLINE = "  ∅ no newline at the end"
STATUS_MARKS = {
    "added": Span("A", palette.GOOD),
    "modified": Span("M", palette.WARNING),
    "deleted": Span("D", palette.BAD),
    "renamed": Span("R", palette.ACCENT),
    "conflicted": Span("U", palette.BAD + palette.STRONG),
}
_KINDS = {
    FILE_MODE: "file",
    PROGRAM_MODE: "executable",
    LINK_MODE: "symlink",
    SUBMODULE_MODE: "submodule",
}
# The ink of the sign, the tint of the line, and that of its changed words.
_LOOKS = {
    "+": (palette.GOOD, palette.ADDED, palette.ADDED_WORD),
    "-": (palette.BAD, palette.REMOVED, palette.REMOVED_WORD),
}
_UNCHANGED = (palette.PLAIN,) * 3


class Look(NamedTuple):
    """How a file is laid out."""

    beside: bool = False
    folded: bool = False
    reviewed: bool = False
    comments: tuple[PlacedComment, ...] = ()
    comment_width: int = 0
    wrap_width: int = 0  # of a row; 0 leaves long lines cut


class Code(NamedTuple):
    """A row of code, by places in the file's lines. Unified, both are the same line."""

    left: int | None
    right: int | None
    piece: int = 0  # which row of a wrapped line

    @property
    def places(self) -> list[int]:
        return sorted({at for at in (self.left, self.right) if at is not None})


class Remark(NamedTuple):
    placed: PlacedComment
    text: str
    is_title: bool = False


class FileRows:
    """Row 0, which holds no `Code` or `Remark`, is the file's title."""

    def __init__(self, file: FileDiff, look: Look | None = None) -> None:
        self.file, self.look = file, look or Look()
        self._highlighters: dict[tuple[int, bool], tuple[Highlighter, dict[int, int]]] = {}
        self._remarks = [] if self.look.folded else list(map(self._wrapped, self.look.comments))
        # With one side empty, half of the width would be wasted.
        self.beside = self.look.beside and bool(file.change.old and file.change.new)

    def __len__(self) -> int:
        if self._may_wrap:
            return len(self.rows)
        code = 0 if self.look.folded else self.file.length - self.file.paired * self.beside
        return 1 + code + sum(map(len, self._remarks))

    @cached_property
    def lines(self) -> list[DiffLine]:
        return self.file.lines()

    @cached_property
    def hunk_starts(self) -> list[int]:
        return [at for at, line in enumerate(self.lines) if line.sign == "@"]

    @cached_property
    def rows(self) -> Sequence[Code | Remark | None]:
        if self.look.folded:
            return [None]
        code = self._pairs if self.beside else [Code(at, at) for at in range(len(self.lines))]
        if self._may_wrap:
            code = [Code(row.left, row.right, n) for row in code for n in range(self._height(row))]
        rows: list[Code | Remark | None] = [None, *code]
        places = [(self._row_of(each[0].placed, code), each) for each in self._remarks]
        for row, remark in sorted(places, key=lambda place: place[0])[::-1]:
            rows[row + 1 : row + 1] = remark
        return rows

    def places(self, row: int) -> list[int]:
        """Where in `lines` the row's lines are."""
        held = self.rows[row] if row else None
        return held.places if isinstance(held, Code) else []

    def first_row(self, row: int) -> int:
        """Where the line begins that this row is a piece of."""
        held = self.rows[row] if row else None
        return row - held.piece if isinstance(held, Code) else row

    def hunk_around(self, place: int) -> range:
        after = bisect_right(self.hunk_starts, place)
        starts = [0, *self.hunk_starts, len(self.lines)]
        return range(starts[after], starts[after + 1])

    def text(self, row: int) -> str:
        if not row:
            return self.file.path
        if isinstance(held := self.rows[row], Remark):
            return held.text
        return "\n".join(dict.fromkeys(self.lines[at].text for at in self.places(row)))

    def draw(self, row: int, width: int, shift: int = 0, colour: bool = True) -> list[Segment]:
        held = self.rows[row] if row else None
        if held is None:
            return self._title(width)
        if isinstance(held, Remark):
            return self._remark(held)
        first = self.places(row)[0]
        if self.lines[first].sign == "@":
            return self._hunk_head(first, width)
        if not self.beside:
            return self._side(first, None, width, shift, colour, held.piece)
        half = (width - 1) // 2
        left = self._side(held.left, False, half, shift, colour, held.piece)
        right = self._side(held.right, True, width - half - 1, shift, colour, held.piece)
        return [*left, Segment("│", palette.MUTED), *right]

    @cached_property
    def _pairs(self) -> list[Code]:
        """The rows side by side: each run of removed lines faces the added ones that follow it."""
        pairs: list[Code] = []
        removed: list[int] = []
        for sign, run in groupby(range(len(self.lines)), lambda at: self.lines[at].sign):
            places = list(run)
            pairs += starmap(Code, zip_longest(removed, places if sign == "+" else ()))
            removed = places if sign == "-" else []
            pairs += [] if sign in "+-" else [Code(at, at) for at in places]
        return pairs + [Code(at, None) for at in removed]

    @cached_property
    def _partners(self) -> dict[int, int]:
        both = [(a, b) for a, b, _ in self._pairs if a is not None and b is not None and a != b]
        return dict(both) | {right: left for left, right in both}

    @cached_property
    def _digits(self) -> int:
        last = self.lines[-1]
        return max(3, len(str(max(last.old, last.new) + 1)))

    @cached_property
    def _may_wrap(self) -> bool:
        """Told without parsing: no character but a tab takes more cells than it has bytes."""
        if self.look.folded or not self.look.wrap_width:
            return False
        lines = self.file.hunks.replace(b"\t", b" " * TAB_SIZE).split(b"\n")
        longest = max((len(line) for line in lines if not line.startswith(b"@")), default=0)
        bare_end = len(NO_NEWLINE) * (b"\n\\" in self.file.hunks)
        return longest + bare_end > self._room_beside(MOST_DIGITS)

    @cached_property
    def _wrap_room(self) -> int:
        return self._room_beside(self._digits)

    def _room_beside(self, digits: int) -> int:
        """The cells for code in a row, or in the narrower of its halves."""
        width = self.look.wrap_width
        return max(2, ((width - 1) // 2 - digits if self.beside else width - 2 * digits - 1) - 3)

    def _cuts(self, place: int) -> list[int]:
        """The columns at which the rows of a wrapped line begin, and the one where it ends."""
        line, room = self.lines[place], self._wrap_room
        text = line.text[: 2 * room * MOST_ROWS_OF_A_LINE]
        text = text.removesuffix("\r") if "\r" in text and self._hides_return(place) else text
        text = _expanded(printable(text), 0) + NO_NEWLINE * line.ends_file_bare
        if line.sign == "@" or cell_len(text) <= room:
            return [0, room]
        return [0, *accumulate(map(cell_len, chop_cells(text, room)[:MOST_ROWS_OF_A_LINE]))]

    def _height(self, row: Code) -> int:
        return max(len(self._cuts(place)) - 1 for place in row.places)

    def _title(self, width: int) -> list[Segment]:
        file = self.file
        name = f"{file.old_path} → {file.path}" if file.old_path else file.path
        left = [Span("▸ " if self.look.folded else "▾ ", palette.MUTED), STATUS_MARKS[file.status]]
        left.append(Span(f" {file_label(name)}", palette.STRONG))
        left += [Span(f"  {fact}", palette.MUTED) for fact in file_facts(file)]
        right = [Span(" shared", palette.SPECIAL)] if file.change.shared else []
        if self.look.folded and self.look.comments:
            right.append(Span(f" {counted(len(self.look.comments), 'comment')}", palette.WARNING))
        if self.look.reviewed:
            right.append(Span(" ✓ reviewed", palette.GOOD))
        row = spread(left, [*right, *line_counts(file.added, file.removed), Span(" ")], width)
        return [Segment(span.text, span.style) for span in tinted(row, palette.SURFACE)]

    def _hunk_head(self, place: int, width: int) -> list[Segment]:
        heading = printable(self.lines[place].text[:width].expandtabs(TAB_SIZE))
        label = f"{'┄' * (self._digits + 1)} {heading} " if heading else ""
        return [Segment(label + "┄" * (width - cell_len(label)), palette.MUTED)]

    def _side(
        self,
        place: int | None,
        is_new: bool | None,
        width: int,
        shift: int,
        colour: bool,
        piece: int,
    ) -> list[Segment]:
        """A line with its number on one side, or with `is_new` None on both."""
        if place is None:
            return [Segment(" " * width, palette.PLAIN)]
        line = self.lines[place]
        ink, tint, strong = _LOOKS.get(line.sign, _UNCHANGED)
        old = "" if piece or line.sign == "+" else str(line.old + 1)
        new = "" if piece or line.sign == "-" else str(line.new + 1)
        numbers = [old, new] if is_new is None else [new if is_new else old]
        gutter = " ".join(number.rjust(self._digits) for number in numbers)
        mark = "▎" if self._is_commented(line) else " "
        head = [
            Segment(gutter, palette.MUTED + tint),
            Segment(mark, palette.WARNING + tint),
            Segment("  " if piece else f"{line.sign} ", ink + tint),
        ]
        code = self._coloured(place) if colour else [Segment(line.text)]
        code = tint_words(code, self._changed_words(place), tint, strong)
        if line.ends_file_bare:
            code.append(Segment(NO_NEWLINE, palette.MUTED + tint))
        room = max(0, width - len(gutter) - 3)
        window = partial(_window, code, tint=tint, hide_return=self._hides_return(place))
        if not self.look.wrap_width or (shift and len(self._cuts(place)) > MOST_ROWS_OF_A_LINE):
            return head + window(shift + piece * room, room)
        cuts, is_last = self._cuts(place)[piece : piece + 2], piece + 1 == MOST_ROWS_OF_A_LINE
        shown = window(cuts[0], cuts[1] - cuts[0], marks=is_last) if len(cuts) == 2 else []
        return head + Segment.adjust_line_length(shown, room, tint)

    def _hides_return(self, place: int) -> bool:
        """A CRLF ending is shown only where the line that it replaces has none."""
        partner = self._partners.get(place)
        return partner is None or self.lines[partner].text.endswith("\r")

    def _changed_words(self, place: int) -> list[range]:
        if (partner := self._partners.get(place)) is None:
            return []
        old, new = sorted((place, partner))
        return changed_words(self.lines[old].text, self.lines[new].text)[place == new]

    def _coloured(self, place: int) -> list[Segment]:
        """Each side of a hunk is coloured as a text of its own."""
        hunk, is_old = self.hunk_around(place), self.lines[place].sign == "-"
        if (hunk.start, is_old) not in self._highlighters:
            skipped = "@+" if is_old else "@-"
            side = [at for at in hunk if self.lines[at].sign not in skipped]
            highlighter = Highlighter([self.lines[at].text for at in side], self.file.path)
            order = {at: index for index, at in enumerate(side)}
            self._highlighters[hunk.start, is_old] = highlighter, order
        highlighter, order = self._highlighters[hunk.start, is_old]
        return highlighter[order[place]]

    def _is_commented(self, line: DiffLine) -> bool:
        return any(_number(line, each) in each.lines for each in self.look.comments)

    def _row_of(self, placed: PlacedComment, code: Sequence[Code]) -> int:
        """The row that a comment goes under: its last line's, else the nearest before that."""
        last = max(placed.lines.stop - 1, placed.lines.start) if placed.comment.count else -1
        for row in range(len(code), 0, -1):
            numbers = (_number(self.lines[at], placed) for at in code[row - 1].places)
            if any(0 <= number <= last for number in numbers):
                return row
        return 0

    def _wrapped(self, placed: PlacedComment) -> list[Remark]:
        comment, width = placed.comment, max(20, self.look.comment_width - 8)
        facts = [comment.author or "you", comment.severity, line_span(placed.lines)]
        facts += ["code changed since" * placed.outdated]
        facts += [f"sent to {comment.sent_to}" if comment.sent_to else "not sent"]
        body = [piece for line in comment.text.split("\n") for piece in _wrap(line, width)]
        title = Remark(placed, " · ".join(filter(None, facts)), is_title=True)
        return [title, *(Remark(placed, piece) for piece in body)]

    def _remark(self, remark: Remark) -> list[Segment]:
        ink = palette.MUTED if remark.placed.comment.sent_to else palette.WARNING
        text = Segment(file_label(remark.text), ink if remark.is_title else palette.PLAIN)
        return [Segment("    ┃ ", ink), text]


def file_label(name: str) -> str:
    return printable(name).replace("\n", "␊").replace("\t", "␉")


def line_counts(added: int, removed: int) -> list[Span]:
    counts = ((added, "+", palette.GOOD), (removed, "-", palette.BAD))
    return [Span(f" {sign}{count}", ink) for count, sign, ink in counts if count]


def line_span(lines: range) -> str:
    if len(lines) > 1:
        return f"lines {lines.start + 1}-{lines.stop}"
    return f"line {lines.stop}" if lines else ""


def file_facts(file: FileDiff) -> list[str]:
    """What its lines do not show."""
    change = file.change
    sides = [each for each in (change.old, change.new) if each]
    kinds = " → ".join(dict.fromkeys(_KINDS.get(each.mode, each.mode) for each in sides))
    facts = ["conflict" * change.conflicted, "" if kinds == "file" else kinds, change.note]
    if file.binary:
        facts.append("too large to show, or unreadable" if file.unread else "binary")
    elif not file.hunks and len(sides) == 1:
        facts.append("empty")
    elif not file.hunks and len({each.id for each in sides}) == 2:
        facts.append("only whitespace changed")
    return list(filter(None, facts))


def _number(line: DiffLine, placed: PlacedComment) -> int:
    """The line's number on the comment's side, or -1 if it is not there."""
    if placed.comment.on_removed:
        return -1 if line.sign in "@+" else line.old
    return -1 if line.sign in "@-" else line.new


def _wrap(text: str, width: int) -> list[str]:
    from textwrap import wrap

    return [piece for line in wrap(text, width) for piece in chop_cells(line, width)] or [""]


def _expanded(text: str, column: int) -> str:
    """Unlike `str.expandtabs`, by cells: the same however a line is split into tokens."""
    *before_tabs, last = text.split("\t")
    pieces = []
    for piece in before_tabs:
        column += cell_len(piece)
        pieces.append(piece + " " * (TAB_SIZE - column % TAB_SIZE))
        column = 0
    return "".join([*pieces, last])


def _window(
    code: list[Segment], shift: int, width: int, tint: Style, hide_return: bool, marks: bool = True
) -> list[Segment]:
    """Exactly `width` cells of a line from `shift` on, made harmless, with a mark if it is cut."""
    made, column, end = [], 0, shift + width
    for text, style, _ in code:
        text = text[: 2 * end + 2]
        text = printable(text.removesuffix("\r") if hide_return else text)
        text = _expanded(text, column) if "\t" in text else text
        made.append(Segment(text, style))
        if (column := column + cell_len(text)) > end:
            break
    if shift:
        made = list(Segment.divide([*made, Segment(" " * (end + 1), tint)], [shift, end]))[-1]
    if column > end and width and marks:
        return [*Segment.adjust_line_length(made, width - 1), Segment("›", palette.MUTED + tint)]
    return Segment.adjust_line_length(made, width, tint)
