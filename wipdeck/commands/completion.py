"""`wipdeck completion`."""

from argparse import ArgumentParser

import shtab

from wipdeck.command import Call, Result, arg, command
from wipdeck.commands import MODULES, declared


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
    first_words = root.add_subparsers()
    for name in MODULES:
        group = declared(name)
        alone = group.pop(name, None)
        parser = first_words.add_parser(name, help=alone.summary if alone else name)
        if alone and not group:
            alone.add_arguments(parser)
            continue
        second_words = parser.add_subparsers()
        for words, each in group.items():
            each.add_arguments(second_words.add_parser(words.split()[1], help=each.summary))
    script = shtab.complete(root, call.shell)
    return Result({"script": script}, script)
