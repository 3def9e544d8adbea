"""What can be done with a conversation: read, copy from, fork, carry on, reload, restore."""

from asyncio import to_thread
from functools import partial

from msgspec.structs import replace

from flows.members import MEMBERS, transcript_of
from flows.replies import last_code_blocks, last_replies
from flows.restore import ConversationLost, Restored, restart_pane, restore_panes
from flows.subtasks import pick_up
from state.errors import Refused
from state.types.sessions import Listing, Session
from state.types.text import counted
from state.types.workspace import Kind, Seat
from tui.actions import current_agent, current_seat
from tui.dialogs import Choice, Choose, Confirm, Menu, Option
from tui.part import Part
from widgets.figures import age


def _session_id(part: Part) -> str:
    """Of the subagent under the tree's cursor, else of the current pane."""
    branch = part.shell.sessions.sidebar.chosen
    if branch and branch.session:
        return branch.session.id
    member = current_agent(part).member
    if member.session_id is None:
        raise Refused(f"{member.name} has no stored conversation yet.")
    return member.session_id


def transcript(part: Part) -> None:
    from tui.views.search.transcript import TranscriptPage

    part.ask(TranscriptPage(_session_id(part)))


def copy_reply(part: Part) -> None:
    read = partial(last_replies, current_agent(part).member)
    part.job(read, lambda said: part.shell.copy_to_clipboard(said[-1]))


async def copy_code(part: Part) -> None:
    blocks = await to_thread(last_code_blocks, current_agent(part).member)
    if len(blocks) == 1:
        part.shell.copy_to_clipboard(blocks[0][1])
        return
    choices = [
        Choice(code[:200], code, f"{language} {counted(len(code.splitlines()), 'line')}")
        for language, code in blocks
    ]
    part.ask(Choose("Copy a code block", choices), part.shell.copy_to_clipboard)


def past_sessions(part: Part) -> None:
    from flows.sessions import list_sessions

    project = part.project
    dialog: Choose[Session] = Choose("Past sessions", [], empty=" Reading the stores…")
    names = {seat.member.session_id: seat.member.name for seat in part.shell.workspace.seats}

    def read() -> Listing:
        """Subtasks, but not subagents, which no harness can carry on."""
        listing = list_sessions(project)
        ours = {member.session_id for member in MEMBERS.all(project.key)}
        sessions = [each for each in listing.sessions if not each.parent_id or each.id in ours]
        return replace(listing, sessions=sessions)

    def listed(listing: Listing) -> None:
        dialog.empty = " This project has no stored session."
        choices = []
        for each in listing.sessions:
            holder = f"open in {names[each.id]}" if each.id in names else ""
            detail = " · ".join(filter(None, (holder, each.harness, age(each.updated_at))))
            choices.append(Choice(each.title or each.id, each, detail))
        dialog.offer(choices)
        for problem in listing.problems[:3]:
            part.toast(problem, "warning")

    part.ask(dialog, partial(offer_session, part))
    part.job(read, listed, group="past")


def offer_session(part: Part, session: Session) -> None:
    from tui.views.search.transcript import TranscriptPage

    def carry_on(kind: Kind, fork: bool = False) -> None:
        part.job(partial(pick_up, part.project, session, kind, fork=fork), part.shell.enter)

    seats = part.shell.workspace.seats
    if holder := next((s.member for s in seats if s.member.session_id == session.id), None):
        options = [Option("g", f"Go to {holder.name}", partial(carry_on, holder.kind))]
    else:
        options = [
            Option("s", "Resume it as a subtask", partial(carry_on, "subtask")),
            Option("o", "Resume it as an orchestrator", partial(carry_on, "orchestrator")),
        ]
    options += [
        Option("f", "Fork it as a subtask", partial(carry_on, "subtask", True)),
        Option("F", "Fork it as an orchestrator", partial(carry_on, "orchestrator", True)),
        Option("t", "Read its transcript", partial(part.ask, TranscriptPage(session.id))),
    ]
    text = f"{session.harness}, in {session.directory}"
    part.ask(Menu(session.title or session.id, text, options), lambda chosen: chosen())


async def fork(part: Part) -> None:
    member = current_agent(part).member

    def start() -> Seat:
        if (stored := transcript_of(member)) is None:
            raise Refused(f"{member.name} has no stored conversation to fork yet.")
        parent = member.parent if part.shell.seat_of(member.parent) else None
        return pick_up(part.project, stored.session, member.kind, fork=True, parent=parent)

    await part.shell.enter(await to_thread(start))


async def reload(part: Part) -> None:
    from flows.reload import reload_session

    part.shell.live.adopt(await to_thread(reload_session, current_agent(part).member))


def restore_all(part: Part, cause: str = "") -> None:
    """Every pane that the host has lost, save those that would run a command again."""

    def show(restored: Restored) -> None:
        for seat in restored.seats:
            part.shell.live.adopt(seat)
        part.shell.change_status(problems=restored.problems)
        if cause and restored.seats:
            back = counted(len(restored.seats), "pane")
            part.toast(f"{cause}Restored {back}; work under way was cut short.", "warning")
        if lost := restored.problems:
            part.toast(f"{counted(len(lost), 'pane')} could not be restored.", "warning")

    part.job(partial(restore_panes, part.project), show)


async def restore(part: Part) -> None:
    """The current pane, and with it any others that the host has lost."""
    shell, seat = part.shell, current_seat(part)
    if seat.state == "exited":
        try:
            await shell.enter(await to_thread(restart_pane, part.project, seat.member))
        except ConversationLost as error:
            again = partial(restart_pane, part.project, seat.member, fresh=True)
            question = Confirm(
                "Start afresh?", str(error), yes="Start a new conversation", danger=True
            )
            part.ask(question, lambda _: part.job(again, shell.enter))
            return
    lost = [s for s in shell.workspace.seats if s.pane is None]
    if any(each.member.id not in shell.status.problems for each in lost):
        restore_all(part)
    elif seat.state != "exited":
        raise Refused(f"{seat.member.name} is still running.")
