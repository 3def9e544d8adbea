"""Keys, pastes and the mouse, as the program in a pane has asked to get them."""

from functools import cache
from typing import Any

from pyghostty import ffi, lib
from pyghostty.core import init_sized

from harness.host.emulator import CELL_PIXELS, Emulator
from harness.host.grid import owned
from harness.host.input_parser import PASTE_END, PASTE_START
from state.types.inputs import ALT, CTRL, SHIFT, SUPER, Focus, Input, Key, Mouse, Paste, Text

FOCUS_REPORTS, WHEEL_AS_ARROWS, BRACKETED_PASTE = 1004, 1007, 2004
_REPORT_ALL_KEYS = 8
WHEEL_LINES = 3

_GHOSTTY_NAMES = {
    **{name: f"ARROW_{name}" for name in ("up", "down", "left", "right")},
    **{str(digit): f"DIGIT_{digit}" for digit in range(10)},
    "pageup": "PAGE_UP",
    "pagedown": "PAGE_DOWN",
    " ": "SPACE",
}
_GHOSTTY_MODS = {SHIFT: 1, CTRL: 2, ALT: 4, SUPER: 8}
_GHOSTTY_BUTTONS = {0: 1, 1: 3, 2: 2, 64: 4, 65: 5, 66: 6, 67: 7, 128: 8, 129: 9}
_PLAIN = {"enter": "\r", "tab": "\t", "escape": "\x1b", "backspace": "\x7f"}
_WITH_CTRL = {
    **{chr(code).lower(): chr(code - 0x40) for code in range(0x40, 0x60)},
    **dict(zip(" 2345678/-?", "\0\0\x1b\x1c\x1d\x1e\x1f\x7f\x1f\x1f\x7f", strict=True)),
    "backspace": "\b",
}


def encode(emulator: Emulator, event: Input) -> bytes:
    match event:
        case Text(text):
            if not emulator.kitty_flags & _REPORT_ALL_KEYS:
                return text.encode()
            return b"".join(_by_ghostty(emulator, _key_for(each)) for each in text)
        case Key():
            return _key(emulator, event)
        case Paste(data):
            return _paste(emulator, data)
        case Mouse():
            return _mouse(emulator, event)
        case Focus(gained):
            return (b"\x1b[I" if gained else b"\x1b[O") * bool(emulator.mode(FOCUS_REPORTS))


def _key_for(character: str) -> Key:
    lower = character.lower()[0]
    return Key(character) if lower == character else Key(lower, SHIFT, character)


def _key(emulator: Emulator, key: Key) -> bytes:
    """Ghostty's encoder sends new-style sequences unasked, which a shell would print as junk."""
    has_plain_form = len(key.name) == 1 or key.name in _PLAIN
    if not has_plain_form or emulator.kitty_flags or _modifies_other_keys(emulator):
        return _by_ghostty(emulator, key)
    if key.mods & SUPER:
        return b""
    if key.name == "tab" and key.mods & SHIFT:
        return b"\x1b[Z"
    text = _PLAIN.get(key.name) or key.shifted or key.name
    if key.mods & CTRL:
        text = _WITH_CTRL.get(key.shifted) or _WITH_CTRL.get(key.name, text)
    return ("\x1b" * bool(key.mods & ALT) + text).encode()


def _modifies_other_keys(emulator: Emulator) -> bool:
    """The library shows this mode only in what it encodes."""
    return _by_ghostty(emulator, Key("a", ALT)).startswith(b"\x1b[27;")


def _by_ghostty(emulator: Emulator, key: Key) -> bytes:
    encoder, event = _shared("KeyEncoder", "key_encoder"), _shared("KeyEvent", "key_event")
    lib.ghostty_key_encoder_setopt_from_terminal(encoder, emulator.handle)
    as_alt = ffi.new("GhosttyOptionAsAlt*", lib.GHOSTTY_OPTION_AS_ALT_TRUE)
    lib.ghostty_key_encoder_setopt(encoder, lib.GHOSTTY_KEY_ENCODER_OPT_MACOS_OPTION_AS_ALT, as_alt)
    is_character = len(key.name) == 1
    text = ffi.new("char[]", (key.shifted or key.name).encode() if is_character else b"")
    lib.ghostty_key_event_set_action(event, lib.GHOSTTY_KEY_ACTION_PRESS)
    lib.ghostty_key_event_set_key(event, _ghostty_key(key.name))
    lib.ghostty_key_event_set_mods(event, _ghostty_mods(key.mods))
    lib.ghostty_key_event_set_utf8(event, text, len(text) - 1)
    lib.ghostty_key_event_set_unshifted_codepoint(event, ord(key.name) if is_character else 0)
    return _encoded(lib.ghostty_key_encoder_encode, encoder, event)


def _ghostty_key(name: str) -> int:
    constant = f"GHOSTTY_KEY_{_GHOSTTY_NAMES.get(name, name).upper()}"
    return int(getattr(lib, constant, 0)) if name.isascii() and name.isprintable() else 0


def _ghostty_mods(mods: int) -> int:
    return sum(theirs for ours, theirs in _GHOSTTY_MODS.items() if mods & ours)


def _paste(emulator: Emulator, data: bytes) -> bytes:
    if not emulator.mode(BRACKETED_PASTE):
        return data.replace(b"\r\n", b"\r").replace(b"\n", b"\r")
    return PASTE_START + data.replace(PASTE_END, b" " + PASTE_END[1:]) + PASTE_END


def _mouse(emulator: Emulator, mouse: Mouse) -> bytes:
    if not emulator.wants_mouse:
        arrow = {64: "up", 65: "down"}.get(mouse.button)
        if arrow and emulator.on_alternate_screen and emulator.mode(WHEEL_AS_ARROWS):
            return _key(emulator, Key(arrow)) * WHEEL_LINES
        return b""
    encoder, event = _shared("MouseEncoder", "mouse_encoder"), _shared("MouseEvent", "mouse_event")
    lib.ghostty_mouse_encoder_setopt_from_terminal(encoder, emulator.handle)
    (cols, rows), (width, height) = emulator.size, CELL_PIXELS
    size = init_sized("GhosttyMouseEncoderSize")
    size.screen_width, size.screen_height = cols * width, rows * height
    size.cell_width, size.cell_height = width, height
    lib.ghostty_mouse_encoder_setopt(encoder, lib.GHOSTTY_MOUSE_ENCODER_OPT_SIZE, size)
    if button := _GHOSTTY_BUTTONS.get(mouse.button):
        lib.ghostty_mouse_event_set_button(event, button)
    else:
        lib.ghostty_mouse_event_clear_button(event)
    x, y = max(0, min(mouse.x, cols - 1)), max(0, min(mouse.y, rows - 1))
    action = "MOTION" if mouse.moved else "RELEASE" if mouse.released else "PRESS"
    lib.ghostty_mouse_event_set_action(event, getattr(lib, f"GHOSTTY_MOUSE_ACTION_{action}"))
    lib.ghostty_mouse_event_set_mods(event, _ghostty_mods(mouse.mods))
    lib.ghostty_mouse_event_set_position(event, ((x + 0.5) * width, (y + 0.5) * height))
    return _encoded(lib.ghostty_mouse_encoder_encode, encoder, event)


_shared = cache(owned)


def _encoded(function: Any, encoder: Any, event: Any) -> bytes:
    buffer, length = ffi.new("char[128]"), ffi.new("size_t*")
    failed = function(encoder, event, buffer, len(buffer), length)
    return b"" if failed else bytes(ffi.buffer(buffer, length[0]))
