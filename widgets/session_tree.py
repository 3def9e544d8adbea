"""Drawing the tree of sessions, and the figures of one of them."""

import re
from collections.abc import Iterator, Sequence
from typing import ClassVar

from rich.segment import Segment
from rich.style import Style
from textual.binding import Binding, BindingType

from state.types.sessions import Session, Todo
from state.types.text import money, one_line
from state.types.workspace import Seat
from widgets.board import Row, Span, clipped, shortened, spread, width_of
from widgets.figures import age, short_count
from widgets.lines import Lines
from widgets.outline import Branch, Line, lines, more_key
from widgets.palette import ACCENT, BAD, GOOD, MUTED, PLAIN, STATE_MARKS, STRONG, WARNING

# The least width of a row at which each further column shows.
WITH_COST, WITH_AGE = 31, 40
NOTE_WIDTH = 8
SHORTEST_NAME = 12
CONTEXT_CELLS = 8
TODOS_SHOWN = 4


class SessionTree(Lines):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("h,left", "fold", "fold", show=False, id="tree.fold"),
        Binding("l,right", "unfold", "unfold", show=False, id="tree.unfold"),
    ]

    def __init__(self) -> None:
        super().__init__()
        self.rows: list[Line] = []
        self.room_for_details = 0  # the rows that the tree may fill with two to a session
        self._roots: Sequence[Branch] = ()
        self._folded: set[str] = set()
        self._opened: set[str] = set()

    @property
    def branch(self) -> Branch | None:
        return self.rows[self.cursor].branch if self.rows else None

    def grow(self, roots: Sequence[Branch], at: str | None = None) -> None:
        """Show these branches, with the cursor on the key `at` if that is among them."""
        self._roots, before = roots, self.rows
        rows = list(lines(roots, self._folded, self._opened))
        if len(rows) < self.room_for_details:
            detailed = list(_with_details(rows))
            rows = detailed if len(detailed) <= self.room_for_details else rows
        self.rows = rows
        if rows != before:
            self.show(
                len(rows), self._draw_line, key=lambda i: (rows[i].branch.key, rows[i].is_detail)
            )
        self.point_at(at)

    def point_at(self, key: str | None) -> None:
        index = next((i for i, row in enumerate(self.rows) if row.branch.key == key), None)
        if index is not None:
            self.move_to(index)

    def _draw_line(self, index: int) -> list[Segment]:
        return [Segment(text, style) for text, style, _ in draw(self.rows[index], self.row_width)]

    def action_move(self, rows: int) -> None:
        ahead = range(self.cursor + rows, self.count if rows > 0 else -1, rows)
        self.move_to(next((i for i in ahead if not self.rows[i].is_detail), self.cursor))

    def action_fold(self) -> None:
        """Hide the older children again, then all of them, then go up."""
        if (branch := self.branch) is None:
            return
        if more_key(branch.key) in self._opened:
            self._opened.remove(more_key(branch.key))
        elif branch.children and branch.key not in self._folded:
            self._folded.add(branch.key)
        else:
            heads = [i for i in range(self.cursor, -1, -1) if not self.rows[i].is_detail]
            above = (i for i in heads if len(self.rows[i].guide) < len(self.rows[heads[0]].guide))
            self.move_to(next(above, self.cursor))
        self.grow(self._roots)

    def action_unfold(self) -> None:
        if branch := self.branch:
            self._folded.discard(branch.key)
            self._opened.add(branch.key)
            self.grow(self._roots)


def _with_details(rows: Sequence[Line]) -> Iterator[Line]:
    """A second row under each session that is open or at work."""
    for line in rows:
        yield line
        if (branch := line.branch).session and branch.session.model and not branch.is_past:
            guide = line.guide.replace("├", "│").replace("└", " ")
            stem = "│ " if branch.children and not line.folded else "  "
            yield Line(branch, guide + stem, is_detail=True)


def _details(session: Session, guide: str, width: int) -> Row:
    """The model, then as much as fits of context, todos and tokens."""
    model = re.sub(r"^(.*/)?(claude-)?|-\d{8}$", "", one_line(session.model or ""))
    row = [Span(guide[-width // 2 :], MUTED), Span(model, MUTED)]
    facts = []
    if (used := session.context_tokens) and (window := session.context_window):
        ink = _fullness(used / window, MUTED)
        facts.append(Span(f"  context {used / window:.0%}", ink))
    elif used:
        facts.append(Span(f"  context {short_count(used)}", MUTED))
    if session.todos:
        done = sum(todo.status == "completed" for todo in session.todos)
        facts.append(Span(f"  todos {done}/{len(session.todos)}", MUTED))
    if session.tokens.total:
        facts.append(Span(f"  {short_count(session.tokens.total)} tokens", MUTED))
    for fact in facts:
        row += [fact] * (width_of([*row, fact]) <= width)
    return clipped(row, width)


def _fullness(share: float, otherwise: Style) -> Style:
    return BAD if share >= 0.9 else WARNING if share >= 0.75 else otherwise


def draw(line: Line, width: int) -> Row:
    if line.is_detail and line.branch.session:
        return _details(line.branch.session, line.guide, width)
    branch = line.branch
    lead = [Span(line.guide[-width // 2 :], MUTED), Span(f"{branch.mark[0]} ", branch.mark[1])]
    after = [Span(" ▸", MUTED)] if line.folded else []
    if branch.below and branch.below != branch.state:
        mark, style = STATE_MARKS[branch.below]
        after.append(Span(f" {mark}", style))
    right = [branch.note._replace(text=f" {shortened(branch.note.text, NOTE_WIDTH)}".rstrip())]
    if width >= WITH_AGE:
        right.append(Span(f"{age(branch.session.updated_at) if branch.session else '':>4}", MUTED))
    if width >= WITH_COST:
        right.append(
            Span(f" {money(branch.totals.cost, branch.totals.cost_is_estimate):>7}", MUTED)
        )
    name = one_line(branch.name)
    room = width - width_of([*lead, *after, *right])
    if room < min(len(name), SHORTEST_NAME) and branch.note.style == MUTED:
        room += width_of([right.pop(0)])
    style = MUTED if branch.is_past else STRONG if _leads(branch) else PLAIN
    return spread([*lead, Span(shortened(name, room), style), *after], right, width)


def _leads(branch: Branch) -> bool:
    return isinstance(branch.item, Seat) and branch.item.member.kind == "orchestrator"


def figures(branch: Branch, width: int) -> list[Row]:
    """The state, model, age, context, tokens, cost and todos of a pane or a subagent."""
    seat = branch.item if isinstance(branch.item, Seat) else None
    session = branch.session
    if not session and not (seat and seat.member.harness):
        return []
    detail = seat.pane.detail if seat and seat.pane else ""
    state = Span(one_line(detail) or branch.state, STATE_MARKS[branch.state][1])
    when = age(session.updated_at) if session else ""
    rows: list[Row] = [spread([state], [Span(f" {when}", MUTED)], width)]
    harness = session.harness if session else seat.member.harness if seat else ""
    model = (session and session.model) or (seat and seat.member.model) or ""
    rows.append([Span(f"{harness:<7} ", MUTED), Span(one_line(model.rpartition("/")[2]))])
    if session:
        rows += _usage(branch, session, width)
        rows += [[Span(one_line(session.problem), BAD)]] if session.problem else []
        rows += _todos(session.todos)
    return [clipped(row, width) for row in rows]


def _usage(branch: Branch, session: Session, width: int) -> list[Row]:
    def row(label: str, value: Row, right: str) -> Row:
        return spread([Span(f"{label:<8}", MUTED), *value], [Span(right)], width)

    rows, totals = [], branch.totals
    if used := session.context_tokens:
        if window := session.context_window:
            rows.append(row("context", _gauge(used / window), f"{used / window:.0%}"))
        else:
            rows.append(row("context", [Span(short_count(used))], ""))
    if own := session.tokens.total:
        cost = money(session.cost, session.cost_is_estimate)
        rows.append(row("tokens", [Span(short_count(own))], cost))
    if totals.tokens.total != own:
        cost = money(totals.cost, totals.cost_is_estimate)
        rows.append(row("in all", [Span(short_count(totals.tokens.total))], cost))
    return rows


def _gauge(share: float) -> Row:
    filled = min(CONTEXT_CELLS, max(1, round(share * CONTEXT_CELLS)))
    style = _fullness(share, ACCENT)
    return [Span("━" * filled, style), Span("─" * (CONTEXT_CELLS - filled), MUTED)]


def _todos(todos: Sequence[Todo]) -> list[Row]:
    if not todos:
        return []
    left = [todo for todo in todos if todo.status != "completed"]
    count = Span(f"{len(todos) - len(left)}/{len(todos)}", PLAIN if left else GOOD)
    rows: list[Row] = [[Span("todos   ", MUTED), count]]
    for todo in left[:TODOS_SHOWN]:
        begun = todo.status == "in_progress"
        mark = Span("▸ ", ACCENT) if begun else Span("□ ", MUTED)
        rows.append([mark, Span(one_line(todo.text), PLAIN if begun else MUTED)])
    return rows
