"""Bytes from a terminal, as keys, text, pastes and mouse reports, however the reads are cut."""

import re
import time

from state.types.inputs import ALT, CTRL, SHIFT, Focus, Input, Key, Mouse, Paste, Report, Text

PASTE_START, PASTE_END = b"\x1b[200~", b"\x1b[201~"
MAX_SEQUENCE = 4096

_TOKEN = re.compile(
    rb"(?P<text>[^\x00-\x1f\x7f]+)"
    rb"|\x1b\[M(?P<old_mouse>[\x20-\xff]{3})"
    rb"|(?P<meta>\x1b(?=\x1b\[[\d;]*[A-D~]))?\x1b\[(?!M)(?P<csi>[ -?]*[@-~])"
    rb"|\x1bO(?P<ss3>[A-DFHMP-S])"
    rb"|(?P<string>\x1b\]\d[^\x00-\x1f]*(?:\x07|\x1b\\))"
    rb"|(?P<unfinished>\x1b(?:\[M[\x20-\xff]{0,2}|\[[ -?]*|O|\](?:\d[^\x00-\x1f]*\x1b?)?)?\Z)"
    rb"|(?P<broken>\x1b\[[ -?]+)"
    rb"|\x1b(?P<alt>[\xc2-\xf4][\x80-\xbf]{1,3}|[^\x1b])"
    rb"|(?P<control>.)",
    re.DOTALL,
)
_CUT_CHARACTER = re.compile(
    rb"\x1b?(?:[\xc2-\xdf]|[\xe0-\xef][\x80-\xbf]?|[\xf0-\xf4][\x80-\xbf]{0,2})\Z"
)
_MOUSE = re.compile(r"<(\d{1,3});-?(\d{1,5});-?(\d{1,5})([Mm])")
_MOUSE_TAIL = re.compile(rb"\[<[\d;]*(?:[Mm]|\Z)")
_KEY = re.compile(r"((?:\d{0,7}[:;])*\d{0,7})([A-Z~u])")

_LETTERS = {
    **dict(zip("ABCDHF", ("up", "down", "right", "left", "home", "end"), strict=True)),
    **dict(zip("PQRS", ("f1", "f2", "f3", "f4"), strict=True)),
}
_TILDES = {
    **dict(enumerate(("home", "insert", "delete", "end", "pageup", "pagedown", "home", "end"), 1)),
    **{
        code: f"f{number}"
        for number, code in enumerate((11, 12, 13, 14, 15, 17, 18, 19, 20, 21, 23, 24), 1)
    },
}
_NAMED = {9: "tab", 13: "enter", 27: "escape", 127: "backspace"}
# The kitty protocol's private codes, with keypad keys as their main-keyboard twins.
_KEYPAD = "0 1 2 3 4 5 6 7 8 9 . / * - + enter = , left right up down pageup pagedown home end"
_FUNCTIONAL = {
    **dict(enumerate([*_KEYPAD.split(), "insert", "delete"], 57399)),
    **{57363 + number: f"f{number}" for number in range(13, 26)},
}


class InputParser:
    def __init__(self) -> None:
        self._held = b""
        self._paste: bytearray | None = None
        self._escape_expired = False
        self._mouse_seen = float("-inf")

    @property
    def patience(self) -> float | None:
        """Seconds to wait for the rest of what is held before calling `expire`, if anything is."""
        if self._paste is not None:
            return 30.0
        if self._held == b"\x1b":
            # While the mouse moves, this is more likely half a report than the Esc key.
            return 0.2 if time.monotonic() - self._mouse_seen < 0.5 else 0.004
        if len(self._held) == 2 and self._held[0] == 0x1B:
            return 0.2
        return 3.0 if self._held else None

    def feed(self, data: bytes) -> list[Input | Report]:
        if not (self._held or self._escape_expired) and self._paste is None:
            text = data.decode(errors="surrogateescape")
            if text and text.isprintable():  # ordinary typing, whose echo is waited for
                return [Text(text)]
        if self._escape_expired and _MOUSE_TAIL.match(data):
            data = b"\x1b" + data
        self._escape_expired = False
        found: list[Input | Report] = []
        data, self._held = self._held + data, b""
        while data:
            data = self._keys(data, found) if self._paste is None else self._pasted(data, found)
        return found

    def expire(self) -> list[Input | Report]:
        """Give up waiting: a lone ESC is the Esc key, and half a sequence is dropped."""
        held, self._held = self._held, b""
        paste, self._paste = self._paste, None
        if paste is not None:
            return [Paste(bytes(paste))]
        if held == b"\x1b":
            self._escape_expired = True
            return [Key("escape")]
        return [_legacy(chr(held[1]), ALT)] if len(held) == 2 and held.isascii() else []

    def _pasted(self, data: bytes, found: list[Input | Report]) -> bytes:
        assert self._paste is not None
        searched = max(0, len(self._paste) - len(PASTE_END))
        self._paste += data
        if (end := self._paste.find(PASTE_END, searched)) < 0:
            return b""
        paste, self._paste = self._paste, None
        found.append(Paste(bytes(paste[:end])))
        return bytes(paste[end + len(PASTE_END) :])

    def _keys(self, data: bytes, found: list[Input | Report]) -> bytes:
        """Parse up to the start of a paste, and return what follows it."""
        cut = _CUT_CHARACTER.search(data, max(0, len(data) - 4))
        end = cut.start() if cut else len(data)
        for token in _TOKEN.finditer(data, 0, end):
            if token[0] == PASTE_START:
                self._paste = bytearray()
                return data[token.end() :]
            if token.lastgroup == "unfinished":
                end = token.start()
                break
            found.append(each := _decode(token))
            if isinstance(each, Mouse):
                self._mouse_seen = time.monotonic()
        self._held = data[end:] if len(data) - end < MAX_SEQUENCE else b""
        return b""


def _decode(token: re.Match[bytes]) -> Input | Report:
    kind = token.lastgroup or ""
    body = token[kind].decode(errors="replace")
    found: Input | None = None
    if kind == "text":
        found = Text(body)
    elif kind in ("control", "alt"):
        found = _legacy(body[0], ALT if kind == "alt" else 0)
    elif kind == "csi":
        found = _csi(body, ALT if token["meta"] else 0)
    elif kind == "ss3":
        found = Key(_LETTERS.get(body, "enter"))
    elif kind == "old_mouse":
        code, x, y = token[kind]
        released = code - 32 & 0b1100011 == 3
        found = Mouse(code - 32 - 3 * released, x - 33, y - 33, released)
    return found or Report(token[0])


def _legacy(character: str, mods: int) -> Input:
    code = ord(character)
    if code < 0x20 and code not in _NAMED:
        return Key(chr(code + 0x40).lower() if code else " ", mods | CTRL)
    return _character(_NAMED.get(code, character), mods)


def _character(name: str, mods: int, shifted: str = "") -> Input:
    if len(name) > 1:
        return Key(name, mods)
    if name != name.lower() and len(name.lower()) == 1:
        name, mods, shifted = name.lower(), mods | SHIFT, name
    if mods & SHIFT:
        shifted = shifted or name.upper()[0]
    if not mods or (mods == SHIFT and name != " "):
        return Text(shifted or name)
    return Key(name, mods, shifted)


def _csi(body: str, meta: int) -> Input | None:
    if body in ("I", "O"):
        return Focus(body == "I")
    if mouse := _MOUSE.fullmatch(body):
        return Mouse(int(mouse[1]), int(mouse[2]) - 1, int(mouse[3]) - 1, mouse[4] == "m")
    if not (key := _KEY.fullmatch(body)) or key[2] == "R":  # R ends a cursor position report
        return None
    codes, modifiers, text, *_ = (
        [int(number or 0) for number in field.split(":")] for field in f"{key[1]};;".split(";")
    )
    if modifiers[1:2] == [3]:  # a release
        return None
    mods = (max(modifiers[0] - 1, 0) & 0b1111) | meta
    if key[2] == "u":
        return _coded(codes, mods, text)
    if key[2] == "~" and codes[0] == 27:
        return _coded(text, mods, [])
    if key[2] == "Z":
        return Key("tab", mods | SHIFT)
    name = _TILDES.get(codes[0]) if key[2] == "~" else _LETTERS.get(key[2])
    return Key(name, mods) if name else None


def _coded(codes: list[int], mods: int, text: list[int]) -> Input | None:
    """A key given by code point: its own, its shifted one, and its place on a US keyboard."""
    if (typed := "".join(map(_printable, text))) and not mods & ~SHIFT:
        return Text(typed)
    code, shifted, base = [*codes, 0, 0][:3]
    if code > 0x7F and base:  # so that Ctrl+C is Ctrl+C on a Cyrillic layout too
        code, shifted = base, 0
    name = _NAMED.get(code) or _FUNCTIONAL.get(code) or _printable(code)
    return _character(name, mods, _printable(shifted)) if name else None


def _printable(code: int) -> str:
    usable = 0x20 <= code < 0x7F or 0xA0 <= code < 0xD800 or 0xF900 <= code < 0x110000
    return chr(code) if usable else ""
