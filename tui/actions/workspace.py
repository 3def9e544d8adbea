"""The palette, the key help, and moving about the workspace."""

from tui.dialogs import Choice, Choose
from tui.help import Help
from tui.keymap import Offer, active_offers
from tui.part import Part
from tui.views import VIEWS


def _offers_here(part: Part) -> list[Offer]:
    return [] if part.shell.keys.go_to_pane else active_offers(part.shell.screen)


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

    choices = [Choice(offer.binding.description, offer, keys(offer)) for offer in offers]
    part.ask(Choose("Palette", choices), lambda to: shell.perform(to.binding.action, to.node))
