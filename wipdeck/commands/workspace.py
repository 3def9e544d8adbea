"""Opening the workspace."""

import os
from argparse import SUPPRESS
from pathlib import Path

from harness.process import PANE_VARIABLE, calling_agent
from state.errors import Refused, WipdeckError
from state.project import find_project
from state.types.project import Project
from wipdeck.command import Call, Result, arg, command
from wipdeck.commands import MODULES

MOST_CONFIG_WARNINGS = 3


@command(
    "open",
    arg("directory", nargs="?", metavar="DIR", help="default: the working directory"),
    arg("rest", nargs="*", help=SUPPRESS),
    example="~/code/shop",
    for_agents=True,
)
def open_workspace(call: Call) -> Result:
    """Open the project's workspace. `wipdeck` and `wipdeck DIR` do the same."""
    if call.directory and not os.path.exists(call.directory) and os.sep not in call.directory:
        raise WipdeckError(_mistyped(call.directory))
    if call.rest:
        raise WipdeckError(f"only one folder can be opened, not also {call.rest[0]!r}")
    project = find_project(Path(call.directory) if call.directory else None)
    check_terminal()
    from tui.launch import run

    run(project, audit=_config_mistakes)
    return Result(None, "")


def _config_mistakes(project: Project) -> list[str]:
    from flows.settings import Config
    from wipdeck.settings import SHAPES

    return Config(project, SHAPES).problems[:MOST_CONFIG_WARNINGS]


def check_terminal() -> None:
    if os.environ.get(PANE_VARIABLE):
        raise WipdeckError(
            "this is a pane of wipdeck already; press Ctrl+\\ then p to open another project"
        )
    if calling_agent():
        raise Refused("only the user opens the workspace; see `wipdeck --help` for the commands")
    if not (os.isatty(0) and os.isatty(1)):
        raise WipdeckError("the workspace needs a terminal; see `wipdeck --help` for the commands")


def _mistyped(word: str) -> str:
    from difflib import get_close_matches

    close = get_close_matches(word.lower(), MODULES, n=1)
    advice = f"did you mean `wipdeck {close[0]}`?" if close else "see `wipdeck --help`"
    return f"{word!r} is neither a command nor a folder; {advice}"
