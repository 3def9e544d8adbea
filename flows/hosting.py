"""Reaching the pane host, which is started on demand with the keeper beside it."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress

from harness.host.client import Host, HostDown
from harness.host.protocol import Announce, ListPanes
from harness.process import python_module
from state.types.panes import Pane


def connect() -> Host:
    return Host.connect(python_module("flows.keeper"))


def live_panes() -> list[Pane]:
    """The panes of every project. Starts no host."""
    try:
        with Host.connect(None) as host:
            return host.call(ListPanes())
    except HostDown:
        return []


def announce(project_key: str) -> None:
    """Tell the keeper and every open workspace that the project's records have changed."""
    with suppress(HostDown), Host.connect(None) as host:
        host.call(Announce(project_key))


@contextmanager
def announcing(project_key: str) -> Iterator[None]:
    """As `announce` once the block ends. The host does it, so a kill cannot come between."""
    with ExitStack() as afterwards:
        try:
            host = afterwards.enter_context(Host.connect(None))
            host.call(Announce(project_key, on_leaving=True))
        except HostDown:
            afterwards.callback(announce, project_key)  # one may start meanwhile
        yield
