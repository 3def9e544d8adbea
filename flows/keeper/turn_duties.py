"""What is done as a pane's turn begins and ends. No failure here may hold up a delivery."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager

from flows.members import opened_mark, project_of
from flows.tasks import recording
from flows.turns import close_turn, open_turn
from state.errors import WipdeckError
from state.types.workspace import Member

log = logging.getLogger("keeper")


def turn_begins(member: Member, *, late: bool = False) -> None:
    with _logged("the opening snapshot"):
        open_turn(member, late=late)
        if not late:
            opened_mark(member).touch()


def no_turn_runs(member: Member) -> None:
    with _logged("the closing snapshot"):
        opened_mark(member).unlink(missing_ok=True)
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
