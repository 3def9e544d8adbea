import logging
import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial

from flows.delivery import MESSAGES, open_messages
from flows.keeper.courier import Courier
from flows.keeper.observer import observe
from harness.host.client import Host, HostDown
from harness.host.protocol import Announce, ListPanes
from state.files import locked
from state.paths import state_dir

KEEP_SETTLED_MESSAGES_S = 24 * 60 * 60

log = logging.getLogger("keeper")


def main() -> None:
    logging.basicConfig(filename=state_dir() / "keeper.log", format="%(asctime)s %(message)s")
    with suppress(HostDown), locked(state_dir() / "keeper"), Host.connect(None) as host:
        host.follow()
        _forget_settled_messages()
        while True:
            host.next_event(_round(host))
            while host.next_event(0):
                pass  # one round serves a whole burst


def _round(host: Host) -> float | None:
    """Bring the records up to date with the panes. Returns how soon to look again unprompted."""
    panes = {pane.id: pane for pane in host.call(ListPanes())}
    changed = {pane.project for pane in panes.values() if _guarded(partial(observe, pane))}
    courier = Courier(host, panes)
    for message in open_messages(None):
        _guarded(partial(courier.advance, message))
    for project in changed | courier.changed:
        host.call(Announce(project))
    return courier.look_again_in


def _guarded(duty: Callable[[], object]) -> object:
    """One pane's trouble must not hold up the others."""
    try:
        return duty()
    except HostDown:
        raise
    except Exception:
        log.exception("a duty failed")
        return None


def _forget_settled_messages() -> None:
    for message in MESSAGES.all():
        if not message.is_open and message.created_at < time.time() - KEEP_SETTLED_MESSAGES_S:
            MESSAGES.delete(message.project, message.id)


main()
