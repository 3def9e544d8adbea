"""The entry point. `attach` is meant to be instant, so it starts before the command line loads."""

import gc
import sys
from collections.abc import Iterator

from state.errors import WipdeckError
from wipdeck.preload import preload_msgspec


def main() -> None:
    gc.set_threshold(50_000)  # a short command ends before it has that much garbage
    words = sys.argv[1:]
    if len(words) == 2 and words[0] == "attach" and _attached(words[1]):
        return
    preload_msgspec()
    from wipdeck import cli

    cli.main()


def _attached(pane: str) -> bool:
    """Whatever is amiss, the ordinary command finds it again and explains."""
    from harness.host.attach import attach
    from harness.process import calling_agent

    if calling_agent():
        return False
    try:
        ending = attach(pane, configured_prefixes())
    except (WipdeckError, OSError):
        return False
    if ending and sys.stdout.isatty():
        print(ending)
    return True


def configured_prefixes() -> Iterator[str]:
    """A generator, so that the config is read only when the pane is already on screen."""
    from harness.host.key_names import PREFIX_ID, key_names
    from state.config import load
    from state.project import find_project
    from tui.settings import Settings

    if isinstance(keys := load(find_project(), Settings).keys.get(PREFIX_ID), str):
        yield from key_names(keys)
