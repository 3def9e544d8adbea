"""What is done as a pane's turn begins and ends. No failure here may hold up a delivery."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager

from flows.members import MEMBERS, project_of
from flows.tasks import recording
from flows.turns import close_turn, open_turn
from harness.host.client import Host
from harness.host.protocol import ReleasePrompt
from state.errors import WipdeckError
from state.types.panes import Pane
from state.types.workspace import Member

log = logging.getLogger("keeper")


def turn_begins(member: Member, *, late: bool = False) -> None:
    with _logged("the opening snapshot"):
        open_turn(member, late=late)


def prompt_waits(host: Host, pane: Pane) -> None:
    """The snapshot counts as late until the prompt is known to have waited for all of it."""
    member = None
    with _logged("finding the pane's record"):
        member = MEMBERS.get(pane.project, pane.id)
    if member:
        turn_begins(member, late=True)
    if host.call(ReleasePrompt(pane.id)) and member:
        turn_begins(member)


def no_turn_runs(member: Member) -> None:
    with _logged("the closing snapshot"):
        close_turn(member)


def turn_ended(member: Member) -> None:
    no_turn_runs(member)
    with _logged("recording a task's step"):
        recording.turn_ended(project_of(member), member)
    with _logged("indexing"):
        from flows.search import index_in_background

        index_in_background(project_of(member))
    if member.advisor:
        with _logged("starting the advisor"):
            from flows.team.advisor import advise_in_background

            advise_in_background(member)


@contextmanager
def _logged(duty: str) -> Iterator[None]:
    try:
        yield
    except (WipdeckError, OSError) as error:
        log.error("%s failed: %s", duty, error)
    except Exception:
        log.exception("%s failed", duty)
