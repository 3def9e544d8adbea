"""The host's wire protocol: length-prefixed msgpack, one tagged Struct per message."""

from msgspec import Struct

from state.types.panes import Pane, StateRules


class Request(Struct, frozen=True, tag=True):
    """Sent by a client. The host answers each with the value that its docstring names."""


class Spawn(Request, kw_only=True):
    """-> Pane. Refused if the id, or the name within the project, belongs to a pane."""

    id: str
    project: str
    name: str
    harness: str | None
    command: list[str]
    directory: str
    env: dict[str, str]
    rules: StateRules = StateRules()


class ListPanes(Request):
    """-> list[Pane], of every project, oldest first."""


class ReadScreen(Request):
    """-> Screen"""

    pane: str
    scrollback: bool = False


class WriteRaw(Request):
    """-> None. Bytes for the program, counted as the user's typing."""

    pane: str
    data: bytes


class TypePrompt(Request):
    """-> bool. Paste `text`, if there is any, then press Enter.

    With `if_inputs`, nothing is typed unless the pane is idle or failed and `Screen.inputs` still
    has that value.
    """

    pane: str
    text: str
    if_inputs: int | None = None


class Rename(Request):
    """-> Pane"""

    pane: str
    name: str


class Close(Request):
    """-> None, once the program and whatever it started are gone."""

    pane: str


class Announce(Request):
    """-> None. Passes `RecordsChanged` to every follower."""

    project: str


class NotifyOnDraw(Request):
    """-> None. Followers get one `PaneDrew` when the pane's revision passes this one."""

    pane: str
    revision: int


class Event(Struct, frozen=True, tag=True):
    """Sent by the host to clients that follow it."""


class PaneChanged(Event):
    pane: Pane


class PaneClosed(Event):
    pane: str


class PaneDrew(Event):
    pane: str


class RecordsChanged(Event):
    project: str
