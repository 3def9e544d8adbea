import logging
import os
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from logging.handlers import RotatingFileHandler

from flows.delivery import MESSAGES, open_messages
from flows.keeper.courier import RETRY_AFTER_S, Courier
from flows.keeper.observer import observe
from flows.keeper.turn_duties import prompt_waits
from flows.members import MEMBERS
from harness.host.client import Host, HostDown
from harness.host.protocol import Announce, Close, ListPanes
from state.errors import WipdeckError
from state.files import locked
from state.paths import state_dir
from state.records import RecordsError
from state.types.panes import Pane

KEEP_SETTLED_MESSAGES_S = 24 * 60 * 60
MAX_LOG_BYTES = 1 << 20
STARTED = time.time()

log = logging.getLogger("keeper")


def main() -> None:
    logging.raiseExceptions = False  # on a full disk, the log cannot be written either
    log_file = RotatingFileHandler(state_dir() / "keeper.log", "a", MAX_LOG_BYTES, 1)
    logging.basicConfig(handlers=[log_file], format="%(asctime)s %(message)s")
    with suppress(HostDown), locked(state_dir() / "keeper"), Host.connect(None) as host:
        host.follow()
        with suppress(RecordsError):
            _forget_settled_messages()
            # The last keeper may have been killed before it told of its changes.
            for project in {each.project for each in MEMBERS.all() if not each.closed}:
                host.post(Announce(project))
        while True:
            host.next_event(Round(host).run())
            while host.next_event(0):
                pass  # one round serves a whole burst


class Round:
    """Brings the records up to date with the panes."""

    def __init__(self, host: Host) -> None:
        self._host = host
        self._panes = {pane.id: pane for pane in host.call(ListPanes())}
        self._courier = Courier(host, self._panes)
        self._failed = False

    def run(self) -> float | None:
        """Returns how soon to look again unprompted."""
        for pane in self._panes.values():
            with self._guarded():
                self._attend(pane)
            if pane.prompt_waits:
                with self._guarded():
                    prompt_waits(self._host, pane)
        with self._guarded():
            for message in open_messages(None):
                with self._guarded():
                    self._courier.advance(message)
        for project in self._courier.changed:
            self._host.call(Announce(project))
        return self._courier.look_again_in or (RETRY_AFTER_S if self._failed else None)

    def _attend(self, pane: Pane) -> None:
        member = MEMBERS.get(pane.project, pane.id)
        if member and member.closed:
            self._host.post(Close(pane.id))  # whoever closed it may have died halfway
        elif observe(pane):
            self._courier.changed.add(pane.project)

    @contextmanager
    def _guarded(self) -> Iterator[None]:
        """One pane's trouble must not hold up the others."""
        try:
            yield
        except HostDown:
            raise
        except (WipdeckError, OSError) as error:
            self._failed = True
            log.error("%s", error)
        except Exception:
            log.exception("a duty failed")
            if _was_upgraded():  # the host starts another, which takes the duty up
                sys.exit()


def _was_upgraded() -> bool:
    """If so, the modules that it loads late may not fit those that it has."""
    files = filter(None, (getattr(each, "__file__", None) for each in list(sys.modules.values())))
    return any(not os.path.exists(file) or os.stat(file).st_ctime > STARTED for file in files)


def _forget_settled_messages() -> None:
    for message in MESSAGES.all():
        if not message.is_open and message.created_at < time.time() - KEEP_SETTLED_MESSAGES_S:
            MESSAGES.delete(message.project, message.id)


main()
