"""The host's wire protocol: length-prefixed msgpack, one tagged Struct per message."""

from typing import Generic, TypeVar

from msgspec import Raw, Struct

from state.types.frames import Colours, Frame, Page
from state.types.inputs import Input
from state.types.panes import Pane, Screen, StateRules

# Raise it with any change that an older host or client could not read.
VERSION = 2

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


class ReleasePrompt(Request[bool], frozen=True):
    """Let the pane's prompt hook end. The answer is whether it was still waiting."""

    pane: str


class Rename(Request[Pane], frozen=True):
    pane: str
    name: str


class Close(Request[None], frozen=True):
    """Answered once the program and whatever it started are gone."""

    pane: str


class Announce(Request[None], frozen=True):
    """Passes `RecordsChanged` to every follower, now or when this connection ends."""

    project: str
    on_leaving: bool = False


class NotifyOnDraw(Request[None], frozen=True):
    """Followers get one `PaneDrew` when the pane's revision passes this one."""

    pane: str
    revision: int


class Introduce(Request[None], frozen=True):
    """What a client with a user at it knows of their terminal and login."""

    colours: Colours | None = None
    ssh_agent: str | None = None


class Watch(Request[None], frozen=True):
    """Ask for `Drawn` events, starting with the whole screen, and offer the pane this size."""

    pane: str
    cols: int
    rows: int


class Unwatch(Request[None], frozen=True):
    pane: str


class NextFrame(Request[None], frozen=True):
    """The last frame has been taken. Until then the host sends no other."""

    pane: str


class Type(Request[None], frozen=True):
    """The user's own input, which the host encodes as the program has asked."""

    pane: str
    event: Input


class Touch(Request[None], frozen=True):
    """The user is at this client, though not typing into a pane."""


class ReadHistory(Request[Page], frozen=True):
    """The screen's rows; or with `older`, rows from above the last page. Empty at the top."""

    pane: str
    older: bool = False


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


class Drawn(Event, frozen=True):
    pane: str
    frame: Frame


class Rang(Event, frozen=True):
    pane: str


class Copied(Event, frozen=True):
    """The program wrote to the clipboard. Sent to the one client that the user is at."""

    pane: str
    text: str


class Call(Struct, frozen=True, array_like=True):
    """A request on the wire. One numbered 0 gets no reply."""

    number: int
    request: Raw


class Reply(Struct, frozen=True, tag=True):
    number: int
    value: Raw = Raw(b"\xc0")  # None
    error: str = ""
