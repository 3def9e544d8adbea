"""Moving among panes, and opening, arranging and closing them."""

from asyncio import to_thread
from collections.abc import Callable
from functools import partial

from flows.panes import close_pane, open_command, rename_pane
from state.errors import Refused
from state.types.workspace import Member, Seat
from tui.actions import current_seat
from tui.layout import Split
from tui.part import Part
from tui.terminal.view import PaneView

GROWTH = 0.05


async def _step(part: Part, step: int) -> None:
    order = part.shell.layout.order
    await part.shell.show_pane(
        order[(order.index(current_seat(part).member.id) + step) % len(order)]
    )


async def previous(part: Part) -> None:
    await _step(part, -1)


async def following(part: Part) -> None:
    await _step(part, 1)


async def last(part: Part) -> None:
    if seat := part.shell.seat_of(part.shell.last_pane):
        await part.shell.show_pane(seat.member.id)


async def tree(part: Part) -> None:
    sessions = part.shell.sessions
    leaving = sessions.in_tree and part.shell.stage.is_current(sessions)
    await part.shell.action_back()
    if not leaving:
        sessions.go_to_tree()


def sidebar(part: Part) -> None:
    part.shell.change_layout(sidebar=not part.shell.layout.sidebar)


async def shell(part: Part) -> None:
    await part.shell.enter(await to_thread(open_command, part.project))


async def _split(part: Part, across: bool) -> None:
    target = current_seat(part).member
    seat = await to_thread(open_command, part.project, folder=target.directory)
    part.shell.live.adopt(seat)
    await _place(part, target.id, across, seat.member.id)


async def _place(part: Part, target: str, across: bool, pane: str) -> None:
    part.shell.change_layout(part.shell.layout.split(target, pane, across))
    await part.shell.show_pane(pane)


async def split_right(part: Part) -> None:
    await _split(part, across=True)


async def split_down(part: Part) -> None:
    await _split(part, across=False)


def join(part: Part) -> None:
    here = current_seat(part)
    others = [seat for seat in part.shell.workspace.seats if seat is not here]
    choose_among(
        part,
        f"Put beside {here.member.name}",
        others,
        lambda seat: _place(part, here.member.id, True, seat.member.id),
    )


def unsplit(part: Part) -> None:
    part.shell.change_layout(part.shell.layout.unsplit())


def _grow(part: Part, amount: float) -> None:
    if not isinstance(part.shell.layout.tab, Split):
        raise Refused(f"This tab has no split. {part.shell.keymap.chord('split_right')} makes one.")
    part.shell.change_layout(part.shell.layout.grown(amount))


def grow(part: Part) -> None:
    _grow(part, GROWTH)


def shrink(part: Part) -> None:
    _grow(part, -GROWTH)


def move_left(part: Part) -> None:
    part.shell.change_layout(part.shell.layout.moved(-1))


def move_right(part: Part) -> None:
    part.shell.change_layout(part.shell.layout.moved(1))


async def copy_mode(part: Part) -> None:
    _running(part)
    await part.shell.action_back()
    if isinstance(view := part.shell.sessions.tiles.current, PaneView):
        view.copy_mode()


def attach(part: Part) -> None:
    from harness.host.attach import attach as pass_through

    pane, prefixes = _running(part).member.id, part.shell.keymap.prefixes
    if farewell := part.shell.step_aside(partial(pass_through, pane, prefixes)):
        part.toast(farewell)


def _running(part: Part) -> Seat:
    seat = current_seat(part)
    if seat.pane is None:
        restore = part.shell.keymap.chord("restore")
        raise Refused(f"{seat.member.name} is not running. {restore} restores it.")
    return seat


def rename(part: Part) -> None:
    from tui.dialogs import Form, Line

    member = current_seat(part).member

    def submit(values: dict[str, str]) -> None:
        if values["name"] != member.name:
            rename_pane(member, values["name"])

    name = Line("name", "Name", member.name, required=True, selected=True)
    part.ask(Form("Rename pane", [name], submit=submit))


async def close(part: Part) -> None:
    from flows.subtasks import close_subtask
    from flows.worktrees import worktree_of
    from tui.dialogs import Menu, Option

    seat = current_seat(part)
    member = seat.member
    worktree = await to_thread(worktree_of, member) if member.kind == "subtask" else None
    if seat.state == "exited" and not member.session_id and not worktree:
        close_now(part, member)
        return
    text = "Its program ends." if seat.state != "exited" else ""
    if member.session_id:
        text += f" Its conversation stays, under {part.shell.keymap.chord('past_sessions')}."
    options: list[Option[Callable[[], object] | None]] = [
        Option(
            "y", "Close it", partial(close_now, part, member), "keeps its worktree" * bool(worktree)
        ),
        Option("n", "No", None),
    ]
    if worktree:
        remove = partial(part.job, partial(close_subtask, member, remove_worktree=True), part.toast)
        options.insert(1, Option("w", "Close it and remove its worktree", remove))
    question = Menu(f"Close {member.name}?", text.strip(), options, cursor=len(options) - 1)
    part.ask(question, lambda chosen: chosen and chosen())


def worktree(part: Part) -> None:
    from tui.views.diff.worktrees import worktree_menu

    worktree_menu(part, part.shell.seat.member if part.shell.seat else None)


def close_now(part: Part, member: Member) -> None:
    part.job(partial(close_pane, member))


def go_to(part: Part) -> None:
    seats = list(part.shell.workspace.seats)
    choose_among(part, "Go to pane", seats, lambda seat: part.shell.show_pane(seat.member.id))


def choose_agent(
    part: Part, title: str, then: Callable[[Seat], object], prefer: str | None = None
) -> None:
    shell = part.shell
    agents = [s for s in shell.workspace.seats if s.member.harness and s.state != "exited"]
    if not agents:
        raise Refused(f"No agent is running. {shell.keymap.chord('new_subtask')} starts one.")
    agents.sort(key=lambda seat: seat.member.id != (prefer or shell.layout.pane))
    choose_among(part, title, agents, then)


def choose_among(part: Part, title: str, seats: list[Seat], then: Callable[[Seat], object]) -> None:
    from tui.dialogs import Choice, Choose
    from widgets.outline import seat_mark

    workspace, handoffs = part.shell.workspace, part.shell.status.handoffs
    choices = [
        Choice(s.member.name, s, s.member.harness or "", seat_mark(s, workspace, handoffs))
        for s in seats
    ]
    part.ask(Choose(title, choices, empty=" There is no other pane."), then)


def menu(part: Part) -> None:
    """What a right click on a pane's tab offers."""
    member = current_seat(part).member
    names = ["rename", "split_right", "split_down", "join", "zoom", "attach", "close"]
    if member.harness:
        own = ["complete"] if member.kind != "orchestrator" else ["new_subtask", "resume"]
        names = [*own, "log_progress", "transcript", "copy_reply", "fork", *names]
    _offer(part, member.name, names)


def new_menu(part: Part) -> None:
    _offer(part, "New", ["new_subtask", "shell", "new_orchestrator", "new_agent", "past_sessions"])


def _offer(part: Part, title: str, names: list[str]) -> None:
    from tui.dialogs import Menu, Option
    from tui.keymap import command

    offers = part.shell.keymap.offers(map(command, names))
    options = [Option(each.label or " ", each.binding.description, each.binding) for each in offers]
    part.ask(Menu(title, "", options), lambda binding: part.shell.perform(binding.action))
