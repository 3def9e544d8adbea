"""A program's output, less whatever could make the user's terminal answer or do more than draw.

Only known sequences pass, and only whole. Queries are the host's to answer, and keyboard modes
are the host's to apply.
"""

import codecs
import re

MAX_SEQUENCE = 4096
MOUSE_MODES = ("1000", "1002", "1003")
DRAWING_MODES = ("5", "6", "7", "12", "25", "45", "69", "2026", "2027")
_SCREEN_MODES = {"3", "47", "1047", "1049"}

_STRING_BODY = r"[^\x1b\x18\x1a\x07]*"
_DRAWING = (
    r"\x1b(?:\[(?:[0-9;:]{0,200}[@A-MPSTXZ`abd-gmrsu]|\d? q|\?\d?[JK]|4[hl]|!p)"
    r"|[78DEHM]|[()][0AB]|#8)"
)
_TOKEN = re.compile(
    rf"(?P<kept>(?:[^\x00-\x06\x10-\x1f\x7f-\x9f]+|{_DRAWING})++)"
    r"|\x1b\[\?(?P<modes>[0-9;]{1,200}[hl])"
    r"|(?P<osc>\x1b\](?:[012]|8);[^\x00-\x1f\x7f-\x9f]{0,2100}(?:\x07|\x1b\\))"
    rf"|(?P<cut>\x1b(?:\[[ -?]*|\]{_STRING_BODY}\x1b?|[PX^_][^\x1b\x18\x1a]*\x1b?|[ -/]*)\Z)"
    r"|(?P<reset>\x1bc)"
    rf"|\x1b(?:\[[ -?]*[@-~]?|\]{_STRING_BODY}\x07?|[PX^_][^\x1b\x18\x1a]*|[ -/]*[0-~]?)"
    r"|.",
    re.DOTALL,
)


class OutputFilter:
    def __init__(self) -> None:
        self._decode = codecs.getincrementaldecoder("utf-8")("replace").decode
        self._cut = ""

    def feed(self, data: bytes) -> bytes | None:
        """What may be passed on; None if it resets or switches the screen, and needs a repaint."""
        text, self._cut = self._cut + self._decode(data), ""
        passed = []
        for token in _TOKEN.finditer(text):
            kind, found = token.lastgroup, token[0]
            if kind in ("kept", "osc"):
                passed.append(found)
            elif kind == "modes":
                modes = [mode.lstrip("0") for mode in token[kind][:-1].split(";")]
                if _SCREEN_MODES.intersection(modes):
                    return None
                allowed = (mode for mode in modes if mode in DRAWING_MODES + MOUSE_MODES)
                passed += [f"\x1b[?{mode}{found[-1]}" for mode in allowed]
            elif kind == "reset":
                return None
            elif kind == "cut":
                # Of a long one, keep a stub that will never pass.
                self._cut = found if len(found) < MAX_SEQUENCE else f"{found[:2]}!!{found[-1]}"
        return "".join(passed).encode()
