"""Complete, reading and editing a handoff, Resume, and logging progress."""

from asyncio import to_thread
from collections.abc import Callable
from functools import partial

from flows import handoff as handoffs
from flows import progress
from flows.members import default_orchestrator
from state.errors import Refused
from state.plans.handoffs import pending_handoffs
from state.types.plans import Handoff
from state.types.workspace import Member, Seat
from tui.actions import current_orchestrator, current_seat
from tui.actions.panes import choose_among
from tui.dialogs import Choice, Choose, Menu, Option, TextEditor
from tui.part import Part


def _with_child(part: Part, title: str, then: Callable[[Seat], object]) -> object:
    """The current pane, if it can hand something back; else the user picks a subtask."""
    shell = part.shell
    if shell.seat and shell.seat.member.harness and shell.seat.member.kind != "orchestrator":
        return then(shell.seat)
    subtasks = [seat for seat in shell.workspace.seats if seat.member.kind == "subtask"]
    if not subtasks:
        raise Refused(f"No subtask is open. {shell.keymap.chord('new_subtask')} starts one.")
    choose_among(part, title, subtasks, then)
    return None


def complete(part: Part) -> object:
    return _with_child(part, "Complete", partial(_complete, part))


async def _complete(part: Part, seat: Seat) -> None:
    member = seat.member
    source = await to_thread(handoffs.summary_source, seat)
    if source == "model":
        await _ask_model(part, member)
    elif source == "user":
        _write_summary(part, member)
    else:
        options: list[Option[Callable[[Part, Member], object]]] = [
            Option("t", "Draw the handoff from its transcript", _from_transcript),
            Option("w", "Write the summary yourself", _write_summary),
        ]
        if seat.state == "failed":
            options.append(Option("a", "Ask it all the same", _ask_model))
        why = "Its last turn failed" if seat.state == "failed" else "It is not running"
        menu = Menu(f"Complete {member.name}", f"{why}, so it may not be able to sum up.", options)
        part.ask(menu, lambda way: way(part, member))


async def _ask_model(part: Part, member: Member) -> None:
    part.shell.live.adopt(await to_thread(handoffs.complete, part.project, member))


def from_transcript(part: Part) -> object:
    return _with_child(part, "Complete", lambda seat: _from_transcript(part, seat.member))


async def _from_transcript(part: Part, member: Member) -> None:
    await to_thread(handoffs.complete_from_transcript, member)
    tell_written(part, member.name)


def _write_summary(part: Part, member: Member) -> None:
    note = "What was done, and what is left. wipdeck adds the files, commits and cost."
    write = partial(handoffs.write_handoff, member)
    editor = TextEditor(f"Summary of {member.name}", note=note, submit=write)
    part.ask(editor, lambda _: tell_written(part, member.name))


def tell_written(part: Part, name: str) -> None:
    chord = part.shell.keymap.chord
    keys = f"{chord('edit_handoff')} reads it, {chord('resume')} returns it"
    part.toast(f"The handoff of {name} is ready.\n{keys}.")


async def edit_handoff(part: Part) -> None:
    shell = part.shell
    pending = await to_thread(pending_handoffs, part.project)
    if not pending and any(each.purpose == "complete" for each in shell.workspace.messages):
        raise Refused("The handoff is not written yet: its subtask has still to answer.")
    if not pending:
        raise Refused(f"No handoff is pending. {shell.keymap.chord('complete')} makes one.")
    own = [each for each in pending if shell.seat and each.name == shell.seat.member.handoff]
    if own or len(pending) == 1:
        read(part, (own or pending)[0])
    else:
        choices = [Choice(each.title, each, each.name) for each in pending]
        part.ask(Choose("Pending handoffs", choices), partial(read, part))


def read(part: Part, handoff: Handoff) -> None:
    from tui.handoff_page import HandoffPage

    orchestrator = handoff.facts.get("orchestrator")
    part.ask(HandoffPage(handoff), lambda _: resume(part, orchestrator))


async def resume(part: Part, wanted: str | None = None) -> None:
    """To the current pane's orchestrator, unless another is wanted."""
    shell = part.shell
    seat = shell.seat_of(wanted) or current_orchestrator(part)
    member = seat.member if seat else await to_thread(default_orchestrator, part.project)
    if member is None:
        raise Refused(f"No orchestrator is open. {shell.keymap.chord('orchestrator')} starts one.")
    shell.live.adopt(await to_thread(handoffs.resume, part.project, member))
    await shell.show_pane(member.id)


async def log_progress(part: Part) -> None:
    seat = current_seat(part)
    member = seat.member
    if await to_thread(handoffs.summary_source, seat) == "model":
        part.shell.live.adopt(await to_thread(progress.log_progress, part.project, member))
    else:
        note = f"{member.name} cannot write it. The first line is the title."
        editor = TextEditor(
            "Log progress", note=note, submit=partial(progress.write_progress, member)
        )
        part.ask(editor, lambda _: tell_logged(part))


def tell_logged(part: Part) -> None:
    part.toast(f"Progress is logged. {part.shell.keymap.chord('progress')} shows it.")
