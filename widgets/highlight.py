"""Syntax colours for lines of code, from the terminal's own palette, worked out when shown."""

from collections.abc import Iterator, Sequence
from functools import cache, lru_cache
from pathlib import PurePosixPath
from typing import TYPE_CHECKING

from rich.segment import Segment
from rich.style import Style

if TYPE_CHECKING:
    from pygments.lexer import Lexer

# Longer lines stay plain: some lexers take quadratic time on them.
LONGEST_LINE = 400
# One run of the lexer covers this many lines at most. It is carried on to reach a line that is
# within CATCH_UP of where it stopped, and otherwise starts again near that line.
RUN_LINES = 1000
CATCH_UP = 80

_STYLES = {
    "Token.Comment": "dim italic",
    "Token.Comment.Preproc": "magenta",
    "Token.Keyword": "magenta",
    "Token.Keyword.Constant": "cyan",
    "Token.Keyword.Type": "cyan",
    "Token.Operator.Word": "magenta",
    "Token.Name.Attribute": "cyan",
    "Token.Name.Builtin": "cyan",
    "Token.Name.Class": "bold blue",
    "Token.Name.Decorator": "blue",
    "Token.Name.Function": "blue",
    "Token.Name.Tag": "blue",
    "Token.Literal.Number": "cyan",
    "Token.Literal.String": "yellow",
    "Token.Generic.Deleted": "red",
    "Token.Generic.Inserted": "green",
    "Token.Generic.Emph": "italic",
    "Token.Generic.Strong": "bold",
    "Token.Generic.Heading": "bold",
    "Token.Generic.Subheading": "bold blue",
}
# Suffixes that several languages claim, or that name another language than their own.
_USUAL = {"h": "c", "m": "objective-c", "pl": "perl", "txt": "", "v": "verilog"}


class Highlighter:
    """`highlighter[i]` is line `i` in colour. `language` is a file's path or a language's name."""

    def __init__(self, lines: Sequence[str], language: str) -> None:
        self._lines = lines
        self._language = language
        self._coloured: dict[int, list[Segment]] = {}
        self._run: Iterator[list[Segment]] = iter(())
        self._next = self._end = 0

    def __getitem__(self, index: int) -> list[Segment]:
        line = self._lines[index]
        if len(line) > LONGEST_LINE or (lexer := lexer_for(self._language)) is None:
            return [Segment(line)]
        if index not in self._coloured:
            if not self._next <= index < min(self._end, self._next + CATCH_UP):
                self._start_run(lexer, self._fresh_start(index))
            while self._next <= index:
                self._coloured.setdefault(self._next, next(self._run, []))
                self._next += 1
        coloured = self._coloured[index]
        # A few lexers drop or add text.
        return coloured if "".join(each.text for each in coloured) == line else [Segment(line)]

    def _start_run(self, lexer: "Lexer", start: int) -> None:
        if len(self._coloured) > 10 * RUN_LINES:
            self._coloured.clear()
        lines = self._lines[start : start + RUN_LINES]
        code = "".join(f"{line}\n" if len(line) <= LONGEST_LINE else "\n" for line in lines)
        self._run, self._next, self._end = _lex(lexer, code), start, start + len(lines)

    def _fresh_start(self, index: int) -> int:
        """A line at or before `index` that is unlikely to be inside a string or comment."""
        if index < CATCH_UP:
            return 0
        for start in range(index, index - CATCH_UP // 2, -1):
            if not self._lines[start - 1] and self._lines[start][:1].strip():
                return start
        return index


def _lex(lexer: "Lexer", code: str) -> Iterator[list[Segment]]:
    line: list[Segment] = []
    for _, token, value in lexer.get_tokens_unprocessed(code):
        style = _style(token)
        for index, piece in enumerate(value.split("\n")):
            if index:
                yield line
                line = []
            if line and line[-1].style is style:
                # Every later step costs by the segment.
                line[-1] = Segment(line[-1].text + piece, style)
            elif piece:
                line.append(Segment(piece, style))


@cache
def _style(token: object) -> Style | None:
    name = str(token)
    while name and name not in _STYLES:
        name = name.rpartition(".")[0]
    return Style.parse(_STYLES[name]) if name else None


@lru_cache(maxsize=4096)
def lexer_for(language: str) -> "Lexer | None":
    """A language's first use takes tens of milliseconds, so a worker may call this ahead."""
    name = PurePosixPath(language.lower()).name
    suffix = name.rpartition(".")[2]
    aliases = _aliases()
    alias = aliases.get(name) or _USUAL.get(
        suffix, aliases.get(suffix) or aliases.get(f"*.{suffix}")
    )
    return _lexer(alias) if alias else None


@cache
def _lexer(alias: str) -> "Lexer":
    from pygments.lexers import get_lexer_by_name

    return get_lexer_by_name(alias)


@cache
def _aliases() -> dict[str, str]:
    """Names and file patterns. Pygments' own search by file name compiles a thousand of them."""
    from pygments.lexers import get_all_lexers

    lexers = [(names, patterns) for _, names, patterns, _ in get_all_lexers(plugins=False) if names]
    by_pattern = {each.lower(): names[0] for names, patterns in lexers[::-1] for each in patterns}
    return by_pattern | {name: names[0] for names, _ in lexers for name in names}
