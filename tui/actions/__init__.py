"""What the keys behind the prefix do. A module is imported when one of its keys is first used.

An action takes the desk. One that is a coroutine holds later keys back until it returns, so that
what is typed ahead lands in the dialog or pane that it opens.
"""

from state.errors import Refused
from state.types.workspace import Seat
from tui.part import Part


def current_seat(part: Part) -> Seat:
    if seat := part.shell.seat:
        return seat
    raise Refused(f"No pane is open. {part.shell.keymap.chord('orchestrator')} starts one.")


def current_agent(part: Part) -> Seat:
    seat = current_seat(part)
    if not seat.member.harness:
        raise Refused(f"{seat.member.name} is not an agent's pane.")
    return seat


def current_orchestrator(part: Part) -> Seat | None:
    """The current pane if it is one, else the one that it works for."""
    seat = part.shell.seat
    if seat is None or seat.member.kind == "orchestrator":
        return seat
    return part.shell.seat_of(seat.member.parent)
