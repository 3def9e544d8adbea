"""The host's life: serve until told to end, or until nobody has needed it for a while."""

import asyncio
import gc
import logging
import resource
import signal
import socket
from contextlib import suppress
from pathlib import Path

from harness.host.address import SOCKET
from harness.host.companion import Companion
from harness.host.timer import Timer

IDLE_SECONDS = 60.0
WANTED_FILES = 4096


def serve(listener: socket.socket, folder: Path, companion: list[str]) -> None:
    logging.basicConfig(format="%(asctime)s %(message)s")
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    with suppress(ValueError, OSError):  # macOS allows 256, and a pane takes two
        resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, min(hard, WANTED_FILES)), hard))
    for left_over in folder.glob("*.status*"):
        left_over.unlink()
    asyncio.run(_serve(listener, folder, companion))


async def _serve(listener: socket.socket, folder: Path, command: list[str]) -> None:
    loop, ending = asyncio.get_running_loop(), asyncio.Event()
    loop.add_signal_handler(signal.SIGTERM, ending.set)
    companion = Companion(command)  # it starts up while the emulator's library loads

    from harness.host.connection import Connection
    from harness.host.deck import Deck

    def end_if_unneeded() -> None:
        if not deck.panes and all(each.session == companion.session for each in deck.clients):
            ending.set()

    def postpone_end() -> None:
        idle.cancel()
        if not deck.panes:
            idle.within(IDLE_SECONDS)

    def child_ended() -> None:
        companion.check()
        for pane in list(deck.panes.values()):
            pane.check()

    idle, deck = Timer(end_if_unneeded), Deck(folder, postpone_end)
    loop.add_signal_handler(signal.SIGCHLD, child_ended)
    companion.check()
    postpone_end()
    gc.collect()
    gc.freeze()
    server = await loop.create_unix_server(lambda: Connection(deck), sock=listener)
    await ending.wait()
    (folder / SOCKET).unlink(missing_ok=True)
    server.close()
    await companion.stop()  # first, so that it records no pane as having exited by itself
    panes, deck.panes = deck.panes, {}
    await asyncio.gather(*(pane.close() for pane in panes.values()))
    deck.agent.close()
