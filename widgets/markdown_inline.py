"""The marks within a line of Markdown, and wrapping what is left to a width."""

import re
from collections.abc import Iterator, Sequence

from rich.cells import cell_len
from rich.segment import Segment
from rich.style import Style

from widgets.palette import KEY, MUTED, PLAIN, STRONG

# Marks are not looked for in longer lines, which are data rather than prose.
LONGEST_PROSE = 10_000

_MARK = re.compile(
    r"(?=[\\`*_~\[!<])(?:"
    r"\\(?P<escaped>[\\`*_~\[\]|#<>])"
    r"|(?<!`)(?P<ticks>`{1,3})(?!`)(?P<code>.{1,400}?)(?<!`)(?P=ticks)(?!`)"
    r"|\*\*(?P<strong>[^\s].{0,400}?)(?<!\s)\*\*(?!\*)"
    r"|(?<![\w*])\*(?P<star>[^\s*][^*]{0,400})(?<!\s)\*(?![\w*])"
    r"|(?<!\w)_(?P<score>[^\s_][^_]{0,400})(?<!\s)_(?!\w)"
    r"|~~(?P<struck>[^~]{1,400})~~"
    r"|!?\[(?P<label>[^\[\]]{1,400})\]\((?P<target>[^\s()]{1,1000})\)"
    r"|(?P<comment><!--.{0,400}?-->))",
    re.DOTALL,
)
_EMPHASIS = {
    "strong": STRONG,
    "star": Style(italic=True),
    "score": Style(italic=True),
    "struck": Style(strike=True),
}
_LINK = Style(underline=True)


def styled(text: str, style: Style = PLAIN) -> list[Segment]:
    """`text` with its marks turned into styles. A link keeps its address in view."""
    made, position = [], 0
    for mark in _MARK.finditer(text) if len(text) <= LONGEST_PROSE else ():
        made += [Segment(text[position : mark.start()], style), *_marked(mark, style)]
        position = mark.end()
    return [*made, Segment(text[position:], style)]


def _marked(mark: re.Match[str], style: Style) -> list[Segment]:
    kind = mark.lastgroup or ""
    if kind in _EMPHASIS:
        return styled(mark[kind], style + _EMPHASIS[kind])
    if kind == "target":
        address = "" if mark["label"] == mark[kind] else f" ({mark[kind]})"
        return [*styled(mark["label"], style + _LINK), Segment(address, MUTED)]
    return [Segment(mark[kind], style + {"code": KEY, "comment": MUTED}.get(kind, PLAIN))]


def plain(segments: Sequence[Segment]) -> str:
    return "".join([segment.text for segment in segments])


def breaks(text: str, width: int) -> Iterator[tuple[int, int]]:
    """Where each row of `text` starts and ends. There is always at least one."""
    start, narrow = 0, text.isascii()
    while True:
        end = start + max(1, width)
        while not narrow and end > start + 1 and (over := cell_len(text[start:end]) - width) > 0:
            end -= (over + 1) // 2
        if end >= len(text):
            yield start, len(text)
            return
        # A space early in the row would leave it nearly empty before a long word or unspaced text.
        space = text.rfind(" ", start + (end - start) // 3 + 1, end + 1)
        yield start, end if space < 0 else space
        start = end if space < 0 else space + 1


def cut(segments: Sequence[Segment], start: int, end: int) -> list[Segment]:
    """The characters from `start` to `end`."""
    made = []
    for text, style, _ in segments:
        if start < len(text):
            made.append(Segment(text[max(0, start) : end].replace("\n", " "), style))
        start, end = start - len(text), end - len(text)
        if end <= 0:
            break
    return made
