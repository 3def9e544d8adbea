"""What waits for the user's word: held messages, proposals, and a project's own config."""

import shlex
from asyncio import to_thread
from collections.abc import Callable
from functools import partial

from msgspec.structs import replace

from flows import delivery
from flows import proposals as proposing
from state.errors import Refused, WipdeckError
from state.files import read_text
from state.trust import needs_trust, project_files
from state.trust import trust as record_trust
from state.types.project import Project
from state.types.workspace import Message, Proposal
from tui.dialogs import Choice, Choose, Form, Line, Menu, Option, TextEditor
from tui.part import Part
from widgets.outline import PROPOSED, QUEUED, STUCK

LONGEST_EXCERPT = 20_000

Decision = Option[Callable[[Message], Message]]


def _name(part: Part, pane: str) -> str:
    seat = part.shell.seat_of(pane)
    return seat.member.name if seat else "a closed pane"


def _excerpt(text: str) -> str:
    cut = len(text) - LONGEST_EXCERPT
    return text if cut <= 0 else f"{text[:-cut]}\n… and {cut:,} more characters"


def messages(part: Part) -> None:
    shell = part.shell
    waiting = [each for each in shell.workspace.messages if _decisions(each)]
    if not waiting:
        raise Refused("No message is waiting.")
    waiting.sort(key=lambda each: each.pane != shell.layout.pane)
    if len(waiting) == 1:
        decide_message(part, waiting[0])
        return
    choices = [
        Choice(each.text[:200], each, _name(part, each.pane), STUCK if each.needs_user else QUEUED)
        for each in waiting
    ]
    part.ask(Choose("Waiting messages", choices), partial(decide_message, part))


def _decisions(message: Message) -> list[Decision]:
    cancel: Decision = Option("x", "Cancel it", delivery.cancel)
    send: Decision = Option("s", "Send now", delivery.send_now, "whatever the pane shows")
    if message.status == "unconfirmed" and message.typed_at:
        arrived: Decision = Option("c", "Confirm that it arrived", delivery.confirm)
        return [arrived, send._replace(detail="it may arrive twice"), cancel]
    if message.status in ("held", "unconfirmed"):
        return [send, cancel]
    return [cancel] if message.status == "delivered" else []


def decide_message(part: Part, message: Message) -> None:
    def edit() -> None:
        save = partial(delivery.edit, message)
        part.ask(TextEditor(f"Message for {name}", message.text, submit=save))

    name = _name(part, message.pane)
    options: list[Option[Callable[[], object]]] = [Option("w", "Let it wait", lambda: None)]
    if message.status != "delivered":
        options.append(Option("e", "Edit", edit))
    for key, label, decide, detail in _decisions(message):
        options.append(Option(key, label, partial(part.job, partial(decide, message)), detail))
    menu = Menu(f"Message for {name}", _excerpt(message.text), options, warning=standing(message))
    part.ask(menu, lambda chosen: chosen())


def standing(message: Message) -> str:
    if message.status == "unconfirmed":
        return f"It {message.note}."
    return f"Held: {message.note}." if message.status == "held" and message.note else ""


def tell_outcome(part: Part, message: Message) -> None:
    from tui.actions.handoffs import tell_logged, tell_written

    if message.status == "dropped":
        if message.note != "cancelled":
            part.toast(message.note, "warning")
    elif message.purpose == "complete":
        tell_written(part, _name(part, message.pane))
    elif message.purpose == "progress":
        tell_logged(part)
    elif message.purpose != "prompt" and message.note:
        part.toast(message.note[0].upper() + message.note[1:])


def proposals(part: Part) -> object:
    waiting = part.shell.workspace.proposals
    if not waiting:
        raise Refused("No proposal is waiting.")
    if len(waiting) == 1:
        return answer_proposal(part, waiting[0])
    choices = [Choice(each.summary, each, _name(part, each.asked_by), PROPOSED) for each in waiting]
    part.ask(Choose("Proposals", choices), partial(answer_proposal, part))
    return None


async def answer_proposal(part: Part, proposal: Proposal) -> None:
    if proposal.subtask:
        from tui.subtask_form import ask_for_subtask

        await ask_for_subtask(part, proposal=proposal)
        return
    project = part.project

    def accept(words: tuple[str, ...]) -> None:
        edited = replace(proposal, arguments=words, summary=f"wipdeck {shlex.join(words)}")
        part.job(partial(proposing.accept, project, edited), part.toast)

    def edit() -> None:
        line = Line("words", "wipdeck", shlex.join(proposal.arguments), required=True)
        part.ask(Form("Edit and accept", [line], submit=_words), accept)

    text = f"{proposal.summary}\n\nin {proposal.directory}"
    text += f"\n\nwith this input:\n{_excerpt(proposal.stdin)}" if proposal.stdin else ""
    options: list[Option[Callable[[], object]]] = [
        Option("w", "Let it wait", lambda: None),
        Option("y", "Accept", partial(accept, proposal.arguments)),
        Option("e", "Edit and accept", edit),
        Option("d", "Decline", partial(part.job, partial(proposing.decline, proposal))),
    ]
    menu = Menu(f"{_name(part, proposal.asked_by)} proposes", text, options)
    part.ask(menu, lambda chosen: chosen())


def _words(values: dict[str, str]) -> tuple[str, ...]:
    try:
        return tuple(shlex.split(values["words"]))
    except ValueError as error:
        raise WipdeckError(f"cannot read that command: {str(error).lower()}") from None


async def trust(part: Part) -> None:
    project = part.project
    if not await to_thread(needs_trust, project):
        raise Refused("This project has nothing new to trust.")
    shown = await to_thread(_contents, project)

    def record() -> None:
        if _contents(project) != shown:
            raise Refused("Those files have just changed, so they are not trusted. Look again.")
        record_trust(project)

    warning = "These files can change what wipdeck runs and says. They count once you trust them."
    # A capital letter, which nobody types ahead by accident.
    options: list[Option[bool | None]] = [
        Option("n", "Not now", None),
        Option("T", "Trust them", True, "until they change"),
    ]
    menu = Menu(f"Trust the config of {project.name}?", shown, options, warning=warning)
    part.ask(menu, lambda _: part.job(record, lambda _: part.shell.depart(project.checkout)))


def _contents(project: Project) -> str:
    parts = []
    for path in project_files(project):
        try:
            text = read_text(path).strip()
        except WipdeckError as error:
            text = str(error)
        parts.append(f"── {path.relative_to(project.root)}\n{_excerpt(text)}")
    return "\n\n".join(parts) or "They are gone. Their guard rules hold until you trust that too."
