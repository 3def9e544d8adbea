"""The entry point: find the command, parse its arguments, run it and print what it gives."""

import os
import sys
from argparse import ArgumentParser, RawDescriptionHelpFormatter
from contextlib import suppress
from pathlib import PurePath
from typing import NoReturn

import msgspec

from harness.process import REMOTE_FLAG, calling_agent
from state.errors import NeedsUser, Refused, WipdeckError
from state.types.text import nearest, one_line, printable
from wipdeck.command import Call, Command, Result, table
from wipdeck.commands import MODULES, all_summaries, declared, summaries


class Parser(ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise WipdeckError(f"{message}; see `{self.prog} --help`")


def main() -> NoReturn:
    for name in ("stdin", "stdout", "stderr"):
        if getattr(sys, name) is None:  # closed, as by `>&-`
            setattr(sys, name, open(os.devnull, "r+"))  # noqa: SIM115
    try:
        os._exit(_run(sys.argv[1:]))  # all is flushed, and tearing down costs a tenth of the time
    except WipdeckError as error:
        _fail(str(error), error.exit_code)
    except BrokenPipeError:
        os._exit(0)  # the reader has all it wants, as with `| head`
    except OSError as error:
        _fail(f"{error.filename}: {error.strerror}" if error.filename else str(error), 2)
    except UnicodeEncodeError:
        _fail("an argument is not UTF-8 text", 2)
    except KeyboardInterrupt:
        sys.exit(130)


def _fail(message: str, exit_code: int) -> NoReturn:
    with suppress(OSError):  # the output may be what has failed
        sys.stdout.flush()
    print(f"wipdeck: {one_line(message)}", file=sys.stderr, flush=True)
    os._exit(exit_code)


def _run(words: list[str]) -> int:
    if words and words[0].partition("=")[0] == "--host":
        from wipdeck.remote import run_on_host

        if agent := calling_agent():
            Call(command_line=words).propose(agent)
        return run_on_host(words)
    if len(words) == 2 and words[0] == REMOTE_FLAG:
        from wipdeck.remote import arrive

        words = arrive(words[1])
    if words[:1] == ["help"]:
        words = [*words[1:], "--help"]
    if text := _about(words):
        print(text, flush=True)
        return 0
    leading = words[:1] if words[:1] == ["--json"] else []
    chosen, rest = _choose(words[len(leading) :])
    call = _parse(chosen, leading + rest)
    call.command_line = words
    try:
        if (agent := calling_agent()) and not chosen.for_agents:
            call.propose(agent)
        result = chosen.run(call)
    except (Refused, NeedsUser) as answer:
        _print(Result({"ok": False, "reason": str(answer)}, ""), call.json)
        raise
    _print(result, call.json)
    return result.exit_code


def _about(words: list[str]) -> str:
    """The version, or the list of commands, if that is what was asked for."""
    if words in (["--version"], ["version"]):
        from importlib.metadata import version

        return f"wipdeck {version('wipdeck')}"
    if not words or words[-1] not in ("-h", "--help", "help") or len(words) > 2:
        return ""
    listed = summaries(words[:-1]) if words[:-1] else all_summaries()
    if len(listed) < 2:
        return ""
    return "\n\n".join(
        [
            "usage: wipdeck [--host NAME] [DIR | COMMAND ...] [--json]",
            _wrapped(listed),
            "Each command has its own --help.",
        ]
    )


def _wrapped(listed: list[list[str]]) -> str:
    """On a terminal, a long summary goes on in its own column."""
    text, indent = table(listed, ""), " " * (max(len(words) for words, _ in listed) + 2)
    if not os.isatty(1) or (width := os.get_terminal_size(1).columns) < 2 * len(indent):
        return text
    from textwrap import fill

    return "\n".join(fill(line, width, subsequent_indent=indent) for line in text.split("\n"))


def _choose(words: list[str]) -> tuple[Command, list[str]]:
    if not words or words[0] not in MODULES:
        return declared("open")["open"], words
    group = declared(words[0])
    for length in (2, 1):
        if chosen := group.get(" ".join(words[:length])):
            return chosen, words[length:]
    actions = [name.split()[1] for name in group]
    if words[1:] and not words[1].startswith("-"):
        raise WipdeckError(
            f"`wipdeck {words[0]}` has no {words[1]!r}; {nearest(words[1], actions)}"
        )
    raise WipdeckError(f"`wipdeck {words[0]}` takes one of: {', '.join(actions)}")


def _parse(chosen: Command, words: list[str]) -> Call:
    parser = Parser(
        prog=f"wipdeck {chosen.words}",
        description=chosen.run.__doc__,
        epilog=f"example: wipdeck {chosen.words} {chosen.example}".rstrip(),
        # argparse tries out each argument's help, and imports shutil for that unless given a width.
        formatter_class=lambda prog: RawDescriptionHelpFormatter(prog, width=80),
        allow_abbrev=False,
    )
    chosen.add_arguments(parser)
    parser.formatter_class = RawDescriptionHelpFormatter
    return parser.parse_args(words, Call())


def _print(result: Result, as_json: bool) -> None:
    if as_json:
        sys.stdout.buffer.write(msgspec.json.encode(result.data, enc_hook=_jsonable) + b"\n")
    elif result.text:
        encoding = sys.stdout.encoding  # of a locale that may lack some of the characters
        print(printable(result.text).encode(encoding, "replace").decode(encoding))
    sys.stdout.flush()


def _jsonable(value: object) -> str:
    if isinstance(value, PurePath):
        return str(value)
    raise NotImplementedError(type(value))
