"""How a command is declared: its words, its arguments, and whether an agent may run it."""

import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Callable
from functools import cached_property
from typing import Any, NamedTuple, NoReturn

from harness.process import calling_agent
from state.errors import Refused, WipdeckError
from state.files import MAX_TEXT_BYTES
from state.project import find_project
from state.types.project import Project


class Call(Namespace):
    """One invocation: the parsed arguments as attributes, and what surrounds them."""

    command_line: list[str]

    @cached_property
    def project(self) -> Project:
        return find_project()

    @cached_property
    def stdin(self) -> str:
        raw = sys.stdin.buffer.read(MAX_TEXT_BYTES + 1)
        if len(raw) > MAX_TEXT_BYTES:
            raise WipdeckError(f"standard input is over the limit of {MAX_TEXT_BYTES >> 20} MB")
        try:
            return raw.decode("utf-8-sig").replace("\r\n", "\n")
        except UnicodeDecodeError:
            raise WipdeckError("standard input is not UTF-8 text; save it as UTF-8") from None

    @property
    def everywhere(self) -> bool:
        """`--all`, where it means every project."""
        if self.all and calling_agent():
            raise Refused("an agent sees only its own project; leave out --all")
        return bool(self.all)

    def text(self, argument: str) -> str:
        """The argument itself, or standard input for `-`."""
        return self.stdin if argument == "-" else argument

    def propose(self, agent: str) -> NoReturn:
        """Leave this very command for the user to accept, and exit 3."""
        from flows.proposals import propose_command

        reads_input = "-" in (*self.command_line, *vars(self).values())
        stdin = self.stdin if reads_input else ""
        propose_command(self.project, agent, self.command_line, stdin)


class Result(NamedTuple):
    data: object  # printed by --json; Structs and paths are fine
    text: str  # printed otherwise, with control characters made harmless
    exit_code: int = 0


class Argument(NamedTuple):
    names: tuple[str, ...]
    options: dict[str, Any]


Handler = Callable[[Call], Result]


class Command(NamedTuple):
    words: str
    run: Handler
    arguments: tuple[Argument, ...]
    example: str
    for_agents: bool

    @property
    def summary(self) -> str:
        return (self.run.__doc__ or "").partition("\n")[0]

    def add_arguments(self, parser: ArgumentParser) -> None:
        for argument in self.arguments:
            parser.add_argument(*argument.names, **argument.options)
        parser.add_argument("--json", action="store_true", help="print the result as JSON")


COMMANDS: dict[str, Command] = {}


def arg(*names: str, **options: Any) -> Argument:
    """As `ArgumentParser.add_argument` takes them."""
    return Argument(names, options)


HARNESS = arg("--harness", metavar="H", help="claude, codex, opencode, omp, or one from config")
MODEL = arg("--model", metavar="M", help="a name from [models] in config, or the harness's own id")


def seconds(text: str) -> float:
    """An argument's type. A socket cannot wait for much longer than the longest."""
    if not (value := float(text)) >= 0:
        raise ValueError(text)
    return min(value, 1e9)


def command(
    words: str, *arguments: Argument, example: str = "", for_agents: bool = False
) -> Callable[[Handler], Handler]:
    """Declare `wipdeck WORDS`, with the handler's docstring as its help.

    From an agent, a command becomes a proposal for the user unless it is `for_agents`.
    """

    def declare(run: Handler) -> Handler:
        COMMANDS[words] = Command(words, run, arguments, example, for_agents)
        return run

    return declare


def table(rows: list[list[str]], empty: str) -> str:
    """Rows as aligned columns, or `empty` when there are none."""
    if not rows:
        return empty
    cells = [[" ".join(cell.split()) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    return "\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in cells)
