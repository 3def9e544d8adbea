"""Every pane and every client, and whose size, colours and SSH agent the panes have."""

import asyncio
from collections.abc import Callable
from pathlib import Path

from msgspec.structs import replace

from harness.host.pane import LivePane, Size
from harness.host.protocol import Copied, Event, PaneChanged, PaneClosed, Rang, Spawn
from harness.host.ssh_agent import AgentLink
from state.errors import WipdeckError
from state.types.frames import Colours

DEFAULT_SIZE = (120, 40)
MAX_SIZE = (1000, 500)


class Client:
    """One connection, as far as the panes are concerned."""

    def __init__(self, tell: Callable[[Event], None]) -> None:
        self.tell = tell
        self.session = 0
        self.follows = False
        self.sizes: dict[str, Size] = {}  # kept for panes that it has stopped showing, too
        self.rooms: dict[str, Size] = {}  # by project, its size for a pane that it has yet to show
        self.colours: Colours | None = None
        self.ssh_agent: str | None = None


class Deck:
    def __init__(self, folder: Path, on_change: Callable[[], None]) -> None:
        self.panes: dict[str, LivePane] = {}
        self.clients: list[Client] = []
        self.agent = AgentLink(folder)
        self._present: list[Client] = []  # those with a user; the one last typed in comes first
        self._closing: dict[str, asyncio.Task[None]] = {}
        self._colours = Colours()
        self._folder = folder
        self._on_change = on_change

    def pane(self, id: str) -> LivePane:
        if id not in self.panes:
            raise WipdeckError(f"no pane {id} is running; `wipdeck pane list` shows them")
        return self.panes[id]

    def spawn(self, spawn: Spawn) -> LivePane:
        if spawn.id in self.panes:
            raise WipdeckError(f"pane {spawn.id} is already running")
        self.check_name(spawn.project, spawn.name)
        size = self._size_for(spawn.id, spawn.project) or DEFAULT_SIZE
        spawn = replace(spawn, env=self.agent.for_pane(spawn.env))
        pane = self.panes[spawn.id] = LivePane(spawn, size, self._colours, self._folder, self.tell)
        self.tell(PaneChanged(pane.info))
        self._on_change()
        return pane

    def check_name(self, project: str, name: str) -> None:
        if any((each.project, each.info.name) == (project, name) for each in self.panes.values()):
            raise WipdeckError(f"a pane named {name!r} is already open; pick another name")

    async def close(self, id: str) -> None:
        """Returns once the program has ended, whoever asked first."""
        if pane := self.panes.pop(id, None):
            self.tell(PaneClosed(id))
            self._closing[id] = asyncio.create_task(pane.close())
        if closing := self._closing.get(id):
            await closing
            self._closing.pop(id, None)
            self._on_change()

    def tell(self, event: Event) -> None:
        if isinstance(event, Copied | Rang):
            hearers = [client for client in self._present if event.pane in client.sizes][:1]
        else:
            hearers = [client for client in self.clients if client.follows]
        for client in hearers:
            client.tell(event)

    def join(self, client: Client) -> None:
        self.clients.append(client)
        self._on_change()

    def leave(self, client: Client) -> None:
        self.clients.remove(client)
        if client in self._present:
            self._present.remove(client)
            self.agent.demote(client.ssh_agent)
            self._fit(client)
            if self._present:
                self.adopt(self._present[0])
        self._on_change()

    def touch(self, client: Client) -> None:
        """The user is at this client."""
        if not self._present or self._present[0] is not client:
            self._present = [client, *(each for each in self._present if each is not client)]
            self.adopt(client)

    def adopt(self, client: Client) -> None:
        self._fit(client)
        self.agent.prefer(client.ssh_agent)
        self._colours = client.colours or self._colours
        for pane in self.panes.values():
            pane.set_colours(self._colours)

    def offer_size(self, client: Client, pane: LivePane, cols: int, rows: int) -> None:
        size = (max(2, min(cols, MAX_SIZE[0])), max(1, min(rows, MAX_SIZE[1])))
        client.sizes[pane.id] = client.rooms[pane.project] = size
        if client not in self._present:
            self.touch(client)
        pane.resize(self._size_for(pane.id, pane.project) or size)

    def _fit(self, client: Client) -> None:
        for id in client.sizes.keys() & self.panes.keys():
            pane = self.panes[id]
            pane.resize(self._size_for(id, pane.project) or pane.size)

    def _size_for(self, pane: str, project: str) -> Size | None:
        offers = [client.sizes.get(pane) for client in self._present]
        offers += [client.rooms.get(project) for client in self._present]
        return next(filter(None, offers), None)
