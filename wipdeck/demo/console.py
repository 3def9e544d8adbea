"""The stand-in agent's side of its terminal: an input line, a question, and state reports."""

import re
import shutil
import sys
import textwrap
import tty

from harness.adapters.standin import PROMPT_SIGN
from state.types.text import one_line, printable

PASTE_START, PASTE_END = "\x1b[200~", "\x1b[201~"
KEY_SEQUENCE = re.compile(r"\x1b(\[[^@-~]*[@-~]|O.|[^\[O])")
BOLD, FAINT, GREEN, YELLOW, CYAN = "1", "2", "32", "33", "36"


class Console:
    def __init__(self) -> None:
        tty.setcbreak(sys.stdin)
        self._write("\x1b[?2004h")

    def report(self, state: str) -> None:
        self._write(f"\x1b]7501;state={state}:app=standin\x1b\\")

    def show(self, text: str, style: str = "", sign: str = " ") -> None:
        width = max(20, shutil.get_terminal_size().columns - 3)
        paragraphs = printable(text).split("\n")
        lines = [line for each in paragraphs for line in textwrap.wrap(each, width) or [""]]
        self._write(f"\r\x1b[K\x1b[{style}m{sign} " + "\n  ".join(lines) + "\x1b[m\n\n")

    def read_prompt(self) -> str:
        text = ""
        while True:
            room = max(1, shutil.get_terminal_size().columns // 2 - 2)
            self._write(f"\r\x1b[K\x1b[{CYAN}m{PROMPT_SIGN}\x1b[m {one_line(text + '|')[-room:-1]}")
            key = self._read_key()
            if key == "\n" and text.strip():
                return text
            if key in ("\x7f", "\x15"):
                text = text[:-1] if key == "\x7f" else ""
            elif key.isprintable() or key.startswith(PASTE_START):
                text += key.removeprefix(PASTE_START).removesuffix(PASTE_END)

    def allowed(self, question: str) -> bool:
        self.show(f"{question}   y allow   n deny", YELLOW, "!")
        self.report("blocked:kind=permission")
        while (key := self._read_key()) not in ("y", "n"):
            pass
        self.report("working")
        return key == "y"

    def _read_key(self) -> str:
        """One character, escape sequence or whole paste."""
        key = self._read_character()
        while key[0] == "\x1b" and not KEY_SEQUENCE.fullmatch(key):
            key += self._read_character()
        while key.startswith(PASTE_START) and not key.endswith(PASTE_END):
            key += self._read_character()
        return key

    def _read_character(self) -> str:
        return sys.stdin.read(1) or sys.exit()

    def _write(self, text: str) -> None:
        print(text, end="", flush=True)
