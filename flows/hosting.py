"""Reaching the pane host, which is started on demand with the keeper beside it."""

from contextlib import suppress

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
