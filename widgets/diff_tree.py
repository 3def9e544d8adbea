"""The changed files as a tree, with their counts and marks."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from itertools import groupby
from posixpath import commonpath, dirname
from typing import NamedTuple

from rich.segment import Segment

from state.types.diff import FileDiff
from widgets import palette
from widgets.board import Span, spread
from widgets.diff_rows import STATUS_MARKS, file_label, line_counts
from widgets.lines import Lines

DEEPEST_INDENT = 4


class Node(NamedTuple):
    path: str  # a folder's ends in a slash
    name: str
    depth: int
    files: Sequence[FileDiff]


class DiffTree(Lines):
    """`staged` says of each path with staged changes whether it has no others."""

    def __init__(self, *, id: str | None = None) -> None:
        super().__init__(id=id)
        self._files: Sequence[FileDiff] = ()
        self._reviewed: Collection[str] = ()
        self._commented: Collection[str] = ()
        self._staged: Mapping[str, bool] = {}
        self._collapsed: set[str] = set()
        self._listed: list[Node] = []
        self._rows: dict[str, int] = {}

    def show_files(
        self,
        files: Sequence[FileDiff],
        reviewed: Collection[str],
        commented: Collection[str],
        staged: Mapping[str, bool],
    ) -> None:
        self._files, self._reviewed = files, reviewed
        self._commented, self._staged = commented, staged
        self._lay_out()

    def _lay_out(self) -> None:
        self._listed = nodes = list(self._walk(self._files, "", 0))
        self._rows = {node.path: row for row, node in enumerate(nodes)}
        paths = list(self._rows).__getitem__
        self.show(len(nodes), self._draw_row, key=paths, text=paths)

    def _walk(self, files: Sequence[FileDiff], inside: str, depth: int) -> Iterator[Node]:
        """Folders that hold only one folder share a row."""
        for _, group in groupby(files, lambda file: file.path[len(inside) :].partition("/")[:2]):
            below = list(group)
            if "/" not in below[0].path[len(inside) :]:
                yield Node(below[0].path, below[0].path[len(inside) :], depth, below)
                continue
            folder = commonpath([dirname(file.path) for file in below]) + "/"
            yield Node(folder, folder[len(inside) :], depth, below)
            if folder not in self._collapsed:
                yield from self._walk(below, folder, depth + 1)

    @property
    def node(self) -> Node | None:
        return self._listed[self.cursor] if self.count else None

    @property
    def chosen(self) -> list[FileDiff]:
        """The files at and below the selected rows."""
        files = {file.path: file for row in self.selection for file in self._listed[row].files}
        return list(files.values())

    def go_to_file(self, path: str) -> None:
        closed = (self._rows.get(each) for each in self._collapsed if path.startswith(each))
        row = self._rows.get(path, next((each for each in closed if each is not None), None))
        if row is not None:
            self.move_to(row)

    def toggle_folder(self, path: str) -> None:
        self._collapsed ^= {path}
        self._lay_out()

    def _draw_row(self, row: int) -> list[Segment]:
        node = self._listed[row]
        first, reviewed = node.files[0], all(file.path in self._reviewed for file in node.files)
        left, right = [Span("  " * min(node.depth, DEEPEST_INDENT))], []
        if is_folder := node.path.endswith("/"):
            left.append(Span("▸" if node.path in self._collapsed else "▾", palette.MUTED))
        else:
            left.append(Span("✓", palette.GOOD) if reviewed else STATUS_MARKS[first.status])
            right = self._marks(first)
        ink = palette.MUTED if reviewed else palette.ACCENT if is_folder else palette.PLAIN
        left.append(Span(f" {file_label(node.name)}", ink))
        if not is_folder or node.path in self._collapsed:
            counts = sum(f.added for f in node.files), sum(f.removed for f in node.files)
            right += line_counts(*counts)
        return [
            Segment(span.text, span.style) for span in spread(left, right, self.frame.row_width)
        ]

    def _marks(self, file: FileDiff) -> list[Span]:
        marks = [Span(" ⇄", palette.SPECIAL)] * file.change.shared
        marks += [Span(" ✎", palette.WARNING)] * (file.path in self._commented)
        if file.path in self._staged:
            marks.append(Span(" ●" if self._staged[file.path] else " ◐", palette.GOOD))
        return marks
