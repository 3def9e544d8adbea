"""The views, each imported when it is first shown."""

from importlib import import_module
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from tui.views.base import View


class ViewEntry(NamedTuple):
    name: str
    key: str  # without one, the view is reached from the palette

    @property
    def title(self) -> str:
        return self.name.capitalize()

    def load(self) -> type["View"]:
        view: type[View] = getattr(import_module(f"tui.views.{self.name}"), f"{self.title}View")
        return view


SESSIONS = "sessions"
VIEWS = {
    name: ViewEntry(name, key)
    for name, key in (
        (SESSIONS, "1"),
        ("tasks", "2"),
        ("diff", "3"),
        ("progress", "4"),
        ("runs", "5"),
        ("search", "6"),
        ("guard", ""),
    )
}
