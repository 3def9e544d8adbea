"""The host's wire protocol: length-prefixed msgpack, one tagged Struct per message."""

from typing import Generic, TypeVar

from msgspec import Raw, Struct

from state.types.panes import Pane, Screen, StateRules

# Raise it with any change that an older host or client could not read.
VERSION = 1

Result = TypeVar("Result")


class Hello(Struct, frozen=True):
    """The first message each way. Every version must keep these fields."""

    version: int
    session: int  # the sender's session id, by which the host knows its companion
    pid: int


class Request(Struct, Generic[Result], frozen=True, tag=True):
    """Sent by a client. The host answers with a `Result`."""


class Spawn(Request[Pane], frozen=True, kw_only=True):
    """Refused if the id, or the name within the project, belongs to a pane."""

    id: str
    project: str
    name: str
    harness: str | None
    command: list[str]
    directory: str
    env: dict[str, str]
    rules: StateRules = StateRules()


class ListPanes(Request[list[Pane]], frozen=True):
    """The panes of every project, oldest first."""


class Follow(Request[list[Pane]], frozen=True):
    """Like `ListPanes`, and every change from then on comes as an event."""


class ReadScreen(Request[Screen], frozen=True):
    pane: str
    scrollback: bool = False


class WriteRaw(Request[None], frozen=True):
    """Bytes for the program, counted as the user's typing."""

    pane: str
    data: bytes


class TypePrompt(Request[bool], frozen=True):
    """Paste `text`, if there is any, then press Enter. The answer is whether that was done.

    With `if_inputs`, nothing is typed unless the pane is idle or failed and `Screen.inputs` still
    has that value.
    """

    pane: str
    text: str
    if_inputs: int | None = None


class Rename(Request[Pane], frozen=True):
    pane: str
    name: str


class Close(Request[None], frozen=True):
    """Answered once the program and whatever it started are gone."""

    pane: str


class Announce(Request[None], frozen=True):
    """Passes `RecordsChanged` to every follower."""

    project: str


class NotifyOnDraw(Request[None], frozen=True):
    """Followers get one `PaneDrew` when the pane's revision passes this one."""

    pane: str
    revision: int


class Event(Struct, frozen=True, tag=True):
    """Sent by the host to clients that follow it."""


class PaneChanged(Event, frozen=True):
    pane: Pane


class PaneClosed(Event, frozen=True):
    pane: str


class PaneDrew(Event, frozen=True):
    pane: str


class RecordsChanged(Event, frozen=True):
    project: str


class Call(Struct, frozen=True, array_like=True):
    """A request on the wire. One numbered 0 gets no reply."""

    number: int
    request: Raw


class Reply(Struct, frozen=True, tag=True):
    number: int
    value: Raw = Raw(b"\xc0")  # None
    error: str = ""
