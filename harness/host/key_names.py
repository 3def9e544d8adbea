"""Keys by the names that bindings and the config use, which are Textual's."""

import unicodedata

from state.types.inputs import ALT, CTRL, SHIFT, SUPER, Key

_MODIFIERS = {ALT: "alt", CTRL: "ctrl", SHIFT: "shift", SUPER: "super"}
_SHORT = {
    "/": "slash",
    "\\": "backslash",
    "@": "at",
    "-": "minus",
    "+": "plus",
    "_": "underscore",
}


def key_name(key: Key) -> str:
    name = character_name(key.name) if len(key.name) == 1 else key.name
    return "+".join([*(word for bit, word in _MODIFIERS.items() if key.mods & bit), name])


def character_name(character: str) -> str:
    if character.isalnum():
        return character
    spelled = unicodedata.name(character, character).lower()
    return _SHORT.get(character) or spelled.replace("-", "_").replace(" ", "_")
