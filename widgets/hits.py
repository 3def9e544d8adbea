"""Search hits, two rows each: what was found, and the words around the match."""

import os
import re
from collections.abc import Sequence

from rich.segment import Segment

from state.types.search import Hit
from state.types.text import one_line
from widgets import palette
from widgets.board import Span, clipped, spread
from widgets.figures import age
from widgets.lines import Lines, Row

MARKED = palette.WARNING + palette.STRONG
_SAID_BY = {"user": "you: ", "tool": "tool: ", "error": "error: "}


class HitLines(Lines):
    hits: Sequence[Hit] = ()
    _words: Sequence[str] = ()
    _with_project = False

    def show_hits(
        self, hits: Sequence[Hit], words: Sequence[str], *, with_project: bool, from_top: bool
    ) -> None:
        self.hits, self._words, self._with_project = hits, words, with_project
        self.show(
            2 * len(hits),
            self._hit_row,
            key=lambda row: (hits[row // 2].id, row % 2),
            cursor=0 if from_top else None,
        )
        if from_top:
            self.move_to(0, top=True)

    @property
    def hit(self) -> Hit | None:
        return self.hits[self.cursor // 2] if self.count else None

    @property
    def selection(self) -> range:
        first = self.cursor - self.cursor % 2
        return range(first, min(first + 2, self.count))

    def action_move(self, rows: int) -> None:
        if 0 <= (row := self.selection.start + 2 * rows) < self.count:
            self.move_to(row)

    def on_lines_highlighted(self) -> None:
        self.refresh()

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool | None:
        return action not in ("search", "range", "copy") and super().check_action(
            action, parameters
        )

    def _hit_row(self, row: int) -> Row:
        hit = self.hits[row // 2]
        spans = self._snippet(hit) if row % 2 else self._title(hit)
        return [Segment(span.text, span.style) for span in spans]

    def _title(self, hit: Hit) -> list[Span]:
        project = os.path.basename(hit.directory) if self._with_project else ""
        right = [
            Span(f" {project}", palette.MUTED),
            Span(f" {hit.harness or hit.source}", palette.SPECIAL if hit.harness else palette.KEY),
            Span(f" {age(hit.updated_at):>3} ", palette.MUTED),
        ]
        title = self._marked(
            one_line(hit.title) or "Untitled session", hit, Span("", palette.STRONG)
        )
        return spread(title, right, self.row_width)

    def _snippet(self, hit: Hit) -> list[Span]:
        text, room = one_line(hit.snippet), self.row_width - 3
        if (at := text.find(hit.match[:20])) > room // 2:  # keep the match in view
            text = "…" + text[at - room // 4 :]
        spans = self._marked(text, hit, Span("", palette.MUTED))
        return clipped([Span(f"  {_SAID_BY.get(hit.kind, '')}", palette.MUTED), *spans], room + 2)

    def _marked(self, text: str, hit: Hit, plain: Span) -> list[Span]:
        if not (words := [re.escape(word) for word in (one_line(hit.match), *self._words) if word]):
            return [plain._replace(text=text)]
        parts = re.split(f"({'|'.join(words)})", text, flags=re.IGNORECASE)
        return [Span(part, MARKED if at % 2 else plain.style) for at, part in enumerate(parts)]
