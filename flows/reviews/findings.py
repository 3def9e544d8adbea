"""A finding, and reading its place from what a model wrote."""

import re
from collections.abc import Iterator
from typing import Annotated, Literal

from msgspec import Meta, Struct

from state.types.text import one_line

Severity = Literal["blocker", "must", "should", "nit", "nice"]

# Marks a field that code fills in, and no model is asked for.
OURS = Meta(extra={"ours": True})

_PLACE = re.compile(
    r"`(?P<quoted>[^`\n]+?)(?:(?::L?|#L)(?P<a>\d{1,9})(?:[-–]L?(?P<b>\d{1,9}))?[\d,:L-]*)?`"
    r"(?::L?(?P<e>\d{1,9}))?"
    r"|(?P<bare>[^\s:`]+)(?::L?|(?<=#)L)(?P<c>\d{1,9})(?:[-–]L?(?P<d>\d{1,9}))?(?:[,:]\d+)*"
    r"|(?P<file>[\w./-]*[./]\w+)(?=:?\s|$)"
)
_BOLD = re.compile(r"(`[^`]*`)|(?<!\s)\*\*|\*\*(?!\s)")
_DECORATION = re.compile(r"^(?:[-*+•]\s+|#+\s+)+")


class Finding(Struct, frozen=True, kw_only=True):
    id: str
    severity: Severity
    claim: str
    file: str = ""
    line: int = 0  # counted from 1; 0 is the whole file
    last_line: int = 0
    case: str = ""  # an input or a situation that goes wrong
    fix: str = ""
    is_lost: Annotated[bool, OURS] = False  # the file that it names does not exist

    @property
    def is_minor(self) -> bool:
        return self.severity in ("nit", "nice")

    @property
    def place(self) -> str:
        span = f"{self.line}-{self.last_line}" if self.last_line > self.line else f"{self.line}"
        return f"{self.file}:{span}" if self.file and self.line else self.file

    @property
    def text(self) -> str:
        parts = [self.claim, self.case, self.fix and f"Fix: {self.fix}"]
        return " ".join(sentence(each) for each in parts if each)

    @property
    def markdown(self) -> str:
        place = self.place and f" `{one_line(self.place)}`"
        place += " (no such file)" * self.is_lost
        return f"**{self.id}** [{self.severity}]{place} {self.text}"


class Place(Struct, frozen=True):
    file: str = ""
    line: int = 0
    last_line: int = 0


def leading_place(text: str) -> tuple[Place, str]:
    """The place that `text` starts with, such as `cart.py:L4-9`, and the rest."""
    found = _PLACE.match(text)
    if found is None:
        return Place(), text
    file = found["quoted"] or found["file"] or found["bare"].removesuffix("#")
    first, last = found["a"] or found["c"] or found["e"] or 0, found["b"] or found["d"] or 0
    return Place(file, int(first), int(last)), text[found.end() :].lstrip(" :,—–-")


def plain_lines(reply: str) -> Iterator[str]:
    """Less the bullets, headings and bold that models put around a format."""
    for line in reply.removeprefix("\ufeff").splitlines():
        yield _BOLD.sub(r"\1", _DECORATION.sub("", line.strip())).strip()


def sentence(text: str) -> str:
    text = one_line(text)
    return text if text.endswith((".", "?", "!")) else f"{text}."
