"""What is known of a word once the shell has expanded it, and of what a command prints."""

from collections.abc import Callable
from typing import NamedTuple


class Word(NamedTuple):
    values: tuple[str, ...] | None  # all that it may be; None if that is not known
    single: bool = True  # exactly one argument, rather than any number of them
    pattern: str = ""  # the glob that gave it

    @property
    def text(self) -> str | None:
        """The argument, if it is certain."""
        return self.values[0] if self.single and self.values and len(self.values) == 1 else None


UNKNOWN = Word(None, single=False)


def literal(text: str) -> Word:
    return Word((text,))


class Stream(NamedTuple):
    """What flows through a pipe. Where nothing is known, None stands in for a Stream."""

    lines: Callable[[], list[str]]  # all that a line may be; may walk the project
    text: str | None = None  # the whole of it, if that is certain
    separator: str = "\n"


def printed(text: str) -> Stream:
    return Stream(lambda: text.removesuffix("\n").split("\n") if text else [], text)


NO_INPUT = printed("")
