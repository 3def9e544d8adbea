"""Presets, the advisor, delegated calls, and carrying on with the next model."""

from asyncio import to_thread
from functools import partial

from flows.team.advisor import dismiss_advice, switch_advisor
from flows.team.models import Model
from flows.team.presets import lineup, switch_preset
from flows.team.seating import next_model
from state.errors import Refused
from state.types.workspace import Advice, RoleCall
from tui.actions import current_agent
from tui.dialogs import Confirm, Menu, Option
from tui.part import Part

SHOWN_ROLES = ("orchestrator", "fixer", "reviewer")


async def preset(part: Part) -> None:
    name = await to_thread(switch_preset, part.project)
    models = await to_thread(lineup, part.project)
    firsts = [f"{role}: {models[role][0].name}" for role in SHOWN_ROLES if role in models]
    part.toast("\n".join([f"The preset is now {name}.", *firsts]))


async def advisor(part: Part) -> None:
    member = current_agent(part).member
    await to_thread(switch_advisor, member, not member.advisor)
    part.toast(f"The advisor is {'off' if member.advisor else 'on'} for {member.name}.")


def read_advice(part: Part, advice: Advice) -> None:
    from flows.delivery import enqueue

    if (seat := part.shell.seat_of(advice.pane)) is None:
        return

    def settle(send: bool) -> None:
        if send:
            enqueue(seat.member, advice.text)
        dismiss_advice(seat.member)

    options = [Option("s", f"Send it to {seat.member.name}", True), Option("d", "Dismiss", False)]
    menu = Menu("The advisor's note", advice.text, options)
    part.ask(menu, lambda send: part.job(partial(settle, send)))


def read_call(part: Part, call: RoleCall) -> None:
    from tui.views.search.transcript import TranscriptPage

    if call.session_id is None:
        raise Refused(call.error or f"The {call.role} has no stored conversation yet.")
    part.ask(TranscriptPage(call.session_id))


async def carry_on(part: Part) -> None:
    from flows.team import failover

    seat = current_agent(part)
    model = await to_thread(failover.successor, part.project, seat.member)
    switch = partial(failover.carry_on, part.project, seat.member)
    text = f"{seat.member.name} is restarted on {model.name}, and told to go on where it stopped."
    question = Confirm("Carry on with the next model?", text, danger=seat.state == "working")
    part.ask(question, lambda _: part.job(switch, part.shell.enter))


def offer_next_model(part: Part, pane: str) -> None:
    if seat := part.shell.seat_of(pane):
        name, key = seat.member.name, part.shell.keymap.chord("carry_on")

        def offer(model: Model | None) -> None:
            if model:
                part.toast(f"{name} has failed. {key} carries on with {model.name}.", "warning")

        part.job(partial(next_model, part.project, seat.member), offer)
