"""Where Textual holds on to widgets that are gone, with all that they drew."""

from functools import lru_cache, partial
from typing import Any

from textual._styles_cache import StylesCache
from textual.app import App
from textual.widget import Widget
from textual.widgets._toast import ToastHolder

_COLOURS_OF = StylesCache.get_inner_outer.__wrapped__


def unpin_drawings() -> None:
    """A cached method keeps its last 1,024 instances alive. This one never uses its instance."""
    unbound = lru_cache(1024)(partial(_COLOURS_OF, None))
    StylesCache.get_inner_outer = staticmethod(unbound)  # type: ignore[assignment]


def stop_watching_app(widget: Widget) -> None:
    """Textual drops a dead watcher only when the value changes, as a theme may never do."""
    for watchers in getattr(widget.app, "__watchers", {}).values():
        watchers[:] = [each for each in watchers if each[0] is not widget]


def sweep_toast_holders(app: App[Any]) -> None:
    """A toast that is cleared before it expires leaves its holder behind."""
    for screen in app.screen_stack:
        for holder in screen.query(ToastHolder):
            if holder.is_mounted and not holder.children:
                holder.remove()
