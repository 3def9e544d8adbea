"""`wipdeck completion`."""

from argparse import ArgumentParser

import shtab

from harness.adapters import BUILT_IN
from state.types.tasks import STEPS
from wipdeck.command import Call, Command, Result, arg, command
from wipdeck.commands import MODULES, declared

# Values to offer for arguments that take others too, and so declare no choices.
OFFERED = {"--harness": [each.id for each in BUILT_IN], "step": list(STEPS)}


@command(
    "completion",
    arg("shell", choices=shtab.SUPPORTED_SHELLS),
    example="bash > ~/.local/share/bash-completion/completions/wipdeck",
    for_agents=True,
)
def completion(call: Call) -> Result:
    """Print the script that completes commands and options in your shell."""
    root = ArgumentParser(prog="wipdeck")
    root.add_argument("--host")
    root.add_argument("--version", action="store_true")
    first_words = root.add_subparsers()
    for name in MODULES:
        group = declared(name)
        alone = group.pop(name, None)
        parser = first_words.add_parser(name, help=alone.summary if alone else name)
        if alone and not group:
            _add_arguments(alone, parser)
            continue
        second_words = parser.add_subparsers()
        for words, each in group.items():
            _add_arguments(each, second_words.add_parser(words.split()[1], help=each.summary))
    script = shtab.complete(root, call.shell)
    return Result({"script": script}, script)


def _add_arguments(each: Command, parser: ArgumentParser) -> None:
    arguments = (
        arg(*names, **options | {"choices": OFFERED[names[0]]} if names[0] in OFFERED else options)
        for names, options in each.arguments
    )
    each._replace(arguments=tuple(arguments)).add_arguments(parser)
