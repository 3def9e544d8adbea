"""One simple command, with all that is known where it runs."""

from collections.abc import Callable
from typing import NamedTuple

from harness.guard.options import Arguments, possible, sort_arguments
from harness.guard.places import STREAMS, Places
from harness.guard.policy import Policy, Program
from harness.guard.values import Stream, Word


class Call(NamedTuple):
    name: str  # the program, with its subcommands once they are known
    words: list[Word]  # its arguments
    cwd: str | None
    stdin: Stream | None
    places: Places
    policy: Policy
    # These judge what the program starts in turn: a command, or a shell script.
    run: Callable[[list[Word], str | None, Stream | None], Stream | None]
    run_script: Callable[[str, "Call"], None]
    piped: bool = False  # whether its input is certainly a pipe

    @property
    def program(self) -> Program:
        return self.policy.programs[self.name]

    def arguments(self) -> Arguments:
        return sort_arguments(self.name, self.program, self.words)

    def reads(self, words: list[Word]) -> None:
        for word in words:
            for path in possible(word):
                self.places.check_read(path, self.cwd)

    def looks_at(self, words: list[Word]) -> None:
        """For a program that sees names and sizes, but no content."""
        for word in words:
            for path in possible(word):
                if path not in STREAMS:
                    self.places.resolve(path, self.cwd)
