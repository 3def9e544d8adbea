"""Keys by the names that bindings and the config use, which are Textual's."""

import unicodedata
from string import punctuation

from state.types.inputs import ALT, CTRL, SHIFT, SUPER, Key

PREFIX_ID = "prefix"
DEFAULT_PREFIX = "ctrl+backslash,f12"

_MODIFIERS = {ALT: "alt", CTRL: "ctrl", SHIFT: "shift", SUPER: "super"}
_SHORT = {"/": "slash", "\\": "backslash", "@": "at", "-": "minus", "+": "plus", "_": "underscore"}


def key_name(key: Key) -> str:
    name = character_name(key.name) if len(key.name) == 1 else key.name
    return "+".join([*(word for bit, word in _MODIFIERS.items() if key.mods & bit), name])


def character_name(character: str) -> str:
    if character.isalnum():
        return character
    spelled = unicodedata.name(character, character).lower()
    return _SHORT.get(character) or spelled.replace("-", "_").replace(" ", "_")


_NAMES = {mark: character_name(mark) for mark in punctuation} | {"esc": "escape"}
LABELS = {name: mark for mark, name in _NAMES.items()} | {
    "left": "←",
    "right": "→",
    "up": "↑",
    "down": "↓",
    "pageup": "pgup",
    "pagedown": "pgdn",
}


def key_label(key: str) -> str:
    *modifiers, name = key.split("+")
    label = LABELS.get(name, name)
    return f"^{label}" if modifiers == ["ctrl"] else "+".join([*modifiers, label])


def key_names(keys: str) -> list[str]:
    """Keys as users write them (`Ctrl+\\`, `?`, `F2,x`) in the names that key events have."""
    names = []
    for key in [","] if keys.strip() == "," else filter(None, map(str.strip, keys.split(","))):
        chord, plus, last = key[:-1].rpartition("+")
        last += key[-1]
        if chord or len(last) > 1:
            last = last.lower()
        names.append(chord.lower() + plus + _NAMES.get(last, last))
    return names
