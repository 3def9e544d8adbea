"""Other machines that run wipdeck."""

from msgspec import Struct

from state.types.workspace import Alert


class MachineStatus(Struct, frozen=True, kw_only=True):
    problem: str = ""  # why it is offline; empty while it answers
    projects: tuple[str, ...] = ()  # the folders of those with panes
    alerts: tuple[Alert, ...] = ()
