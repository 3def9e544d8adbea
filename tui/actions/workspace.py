"""The palette, the key help, and moving about the workspace."""

from pathlib import Path

from flows.runs import MODULES
from state.errors import Refused
from state.types.workspace import Alert, Message, Proposal
from tui.actions.inbox import answer_proposal, decide_message
from tui.dialogs import Choice, Choose, Menu, Option
from tui.help import Help
from tui.keymap import Offer, active_offers
from tui.layout import panes_of
from tui.part import Part
from tui.stage import LEAST_COLUMNS_FOR_TWO
from tui.themes import load_theme, theme_names
from tui.views import SESSIONS, VIEWS

_ALSO_KNOWN_AS = {
    "leave": "quit exit detach",
    "close": "kill",
    "restore": "restart",
    "past_sessions": "resume pick-up history",
    "proposals": "accept decline",
    "start_flow": " ".join(MODULES),
    "diff": "git changes review stage commit",
    "tasks": "tickets items tracker gates",
    "progress": "focus quirks recall learnings",
    "guard": "permissions rules",
}


def _offers_here(part: Part) -> list[Offer]:
    """The keys of what has the focus, less those that only repeat one behind the prefix."""
    offers = [] if part.shell.keys.go_to_pane else active_offers(part.shell.screen)
    return [offer for offer in offers if not offer.binding.action.startswith("app.perform")]


def help(part: Part) -> None:
    shell = part.shell
    if not shell.screen.is_modal:
        title = VIEWS[shell.layout.view].title if shell.screen is shell.desk else "Here"
        part.ask(Help(title, _offers_here(part)))


def palette(part: Part) -> None:
    shell = part.shell
    if shell.screen.is_modal:
        return
    here = [offer for offer in _offers_here(part) if offer.node is not shell.desk]
    moving = [offer for offer in here if (offer.binding.id or "").startswith("lines.")]
    offers = [*(each for each in here if each not in moving), *shell.keymap.commands(), *moving]

    def keys(offer: Offer) -> str:
        behind_prefix = offer.label and offer.node is None
        return f"{shell.keymap.prefix_label} {offer.label}" if behind_prefix else offer.label

    choices = [
        Choice(each.binding.description, each, keys(each), aliases=_aliases(each))
        for each in offers
    ]
    part.ask(Choose("Palette", choices), lambda to: shell.perform(to.binding.action, to.node))


def _aliases(offer: Offer) -> str:
    """Its name in config and on the command line, and the other words that users try."""
    name = (offer.binding.id or "").rpartition(".")[2]
    is_command = (offer.binding.id or "").startswith("workspace.")
    return f"{name} {_ALSO_KNOWN_AS.get(name, '')}" if is_command else name


async def next_alert(part: Part) -> None:
    """Go to what has waited longest. Pressed again, it goes on to the next, and then round."""
    shell = part.shell
    if not (waiting := shell.calls):
        raise Refused("Nothing needs you.")
    elsewhere = [
        call
        for call in waiting
        if not (isinstance(call.cause, Alert) and call.pane in shell.panes_on_screen)
    ]
    candidates = elsewhere or waiting
    if all(call.key in shell.visited for call in candidates):
        shell.visited.clear()
    call = next(call for call in candidates if call.key not in shell.visited)
    shell.visited.add(call.key)
    if call.project != part.project.key:
        shell.depart(Path(call.project), call.pane)
        return
    if isinstance(call.cause, Alert) and call.cause.is_run:
        await shell.action_view("runs", call.pane)
        return
    await shell.show_pane(call.pane)
    if isinstance(call.cause, Proposal):
        await answer_proposal(part, call.cause)
    elif isinstance(call.cause, Message):
        decide_message(part, call.cause)


async def zoom(part: Part) -> None:
    """Give the current pane, or the view beside it, the whole screen; or take that back."""
    part.shell.change_layout(zoomed=not part.shell.layout.zoomed)
    await part.shell.stage.arrange_views()


def beside(part: Part) -> None:
    shell = part.shell

    async def put(name: str) -> None:
        shell.change_layout(beside=None if name == SESSIONS else name, zoomed=False)
        await shell.action_view(SESSIONS)
        if name not in shell.stage.showing:
            part.toast(f"Two views need {LEAST_COLUMNS_FOR_TWO} columns; it will show then.")

    options = [
        Option(view.key or " ", "Nothing" if name == SESSIONS else view.title, name)
        for name, view in VIEWS.items()
    ]
    start = SESSIONS if shell.layout.beside else shell.layout.view
    part.ask(Menu("Beside the panes", "", options, cursor=list(VIEWS).index(start)), put)


async def other_side(part: Part) -> None:
    """Between the panes and the view beside them; without one, round the panes of a split."""
    shell, layout = part.shell, part.shell.layout
    if layout.beside:
        await shell.action_view(layout.beside if layout.view == SESSIONS else SESSIONS)
    elif layout.pane:
        panes = panes_of(layout.tab)
        await shell.show_pane(panes[(panes.index(layout.pane) + 1) % len(panes)])


def choose_theme(part: Part) -> None:
    settings = part.shell.settings

    def use(name: str) -> None:
        part.shell.use_theme(load_theme(name, settings))
        part.toast(f'To keep it, set theme = "{name}" in config.toml.')

    part.ask(Choose("Theme", [Choice(name, name) for name in theme_names(settings)]), use)
