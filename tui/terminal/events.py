"""The user's input as Textual events. Keys and pastes keep their exact form, for panes."""

from collections.abc import Iterator

from textual import events

from harness.host.key_names import character_name, key_name
from state.types.inputs import ALT, CTRL, SHIFT, Focus, Input, Key, Mouse, Paste, Text

_CHARACTERS = {Key("enter"): "\r", Key("tab"): "\t", Key("escape"): "\x1b", Key(" ", SHIFT): " "}
_MODIFIERS = {"shift": SHIFT, "alt": ALT, "ctrl": CTRL}
_WHEEL = (
    events.MouseScrollUp,
    events.MouseScrollDown,
    events.MouseScrollLeft,
    events.MouseScrollRight,
)


class ExactKey(events.Key):
    def __init__(self, key: str, character: str | None, exact: Input) -> None:
        super().__init__(key, character)
        self.exact = exact


class ExactPaste(events.Paste):
    def __init__(self, exact: Paste) -> None:
        text = exact.data.decode(errors="replace")
        super().__init__(text.replace("\r\n", "\n").replace("\r", "\n"))
        self.exact = exact


# Handlers are looked up by these names.
ExactKey.handler_name, ExactPaste.handler_name = "on_key", "on_paste"


def events_of(given: Input, pointer: tuple[int, int]) -> Iterator[events.Event]:
    """`pointer` is where the mouse was last seen."""
    match given:
        case Text(text):
            yield from (ExactKey(character_name(each), each, Text(each)) for each in text)
        case Key():
            yield ExactKey(key_name(given), _CHARACTERS.get(given), given)
        case Paste():
            yield ExactPaste(given)
        case Focus(gained):
            yield events.AppFocus() if gained else events.AppBlur()
        case Mouse() if given.x >= 0 and given.y >= 0 and given.button < 128:
            yield _mouse_event(given, pointer)


def input_of(event: events.Key | events.Paste) -> Input:
    if isinstance(event, ExactKey | ExactPaste):
        return event.exact
    if isinstance(event, events.Paste):
        return Paste(event.text.encode())
    if event.character and event.is_printable:
        return Text(event.character)
    *modifiers, name = event.key.split("+")
    return Key(name, sum(_MODIFIERS.get(each, 0) for each in modifiers))


def mouse_of(event: events.MouseEvent) -> Mouse:
    """With the event's own coordinates, which are its widget's."""
    wheel = next((64 + n for n, kind in enumerate(_WHEEL) if isinstance(event, kind)), 0)
    code = wheel or (event.button - 1) % 4 + 32 * isinstance(event, events.MouseMove)
    mods = SHIFT * event.shift | ALT * event.meta | CTRL * event.ctrl
    return Mouse(code | mods << 2, event.x, event.y, isinstance(event, events.MouseUp))


def _mouse_event(mouse: Mouse, pointer: tuple[int, int]) -> events.MouseEvent:
    kind: type[events.MouseEvent] = events.MouseUp if mouse.released else events.MouseDown
    button = (mouse.button + 1) % 4
    if mouse.button >= 64:
        kind, button = _WHEEL[mouse.button % 4], 0
    elif mouse.moved or not button:
        kind = events.MouseMove
    shift, alt, ctrl = (bool(mouse.mods & bit) for bit in (SHIFT, ALT, CTRL))
    x, y = mouse.x, mouse.y
    return kind(None, x, y, x - pointer[0], y - pointer[1], button, shift, alt, ctrl, x, y)
