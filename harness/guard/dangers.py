"""What is denied for the paths that it names, which a rule's words cannot express."""

import os
import re

from harness.guard.call import Call
from harness.guard.values import Word
from harness.guard.verdict import Forbidden

_DISK = r"/dev/(sd|hd|vd|xvd|nvme|mmcblk|r?disk|mapper/)"


def check_dangers(call: Call) -> None:
    texts = [word.text or "" for word in call.words]
    if call.name in ("rm", "chmod", "chown", "chgrp") and any(map(_is_recursive, texts)):
        operands = [word for word in call.words if not (word.text or "").startswith("-")]
        for word in operands if call.name == "rm" else operands[1:]:
            _check_tree(call, word)
    elif call.name == "find" and "-delete" in texts:
        plain = [word for word in call.words[:1] if word.text != "-delete"]
        narrowed = any(re.match("-i?(name|path|regex)|-[acm]|-newer|-empty", t) for t in texts)
        for word in [] if narrowed else plain:
            _check_tree(call, word)
    elif call.name == "dd":
        for text in texts:
            check_write(text.removeprefix("of=") if text.startswith("of=") else "")


def check_write(path: str) -> None:
    if re.match(_DISK, path):
        raise Forbidden(f"it overwrites the disk {path}")


def _is_recursive(text: str) -> bool:
    return bool(re.fullmatch(r"-[A-Za-z]*[rR][A-Za-z]*|--rec\w*", text))


def _check_tree(call: Call, word: Word) -> None:
    """Whole trees that nobody means to lose: the project, its history, home and the system."""
    path = word.text
    if word.pattern and os.path.basename(word.pattern) in ("*", ".*"):
        path = os.path.dirname(word.pattern) + "/" if "/" in word.pattern else "."
    if not path or (call.cwd is None and not os.path.isabs(path)):
        return
    folder, name = os.path.split(os.path.join(call.cwd or "", path))
    real = os.path.normpath(os.path.join(os.path.realpath(folder), name))  # a link itself may go
    root, home = call.places.root, os.path.realpath(os.path.expanduser("~"))
    if real == os.path.join(root, ".git") and call.name in ("rm", "find"):
        raise Forbidden("it destroys the repository's history")
    if real == root and call.name not in ("rm", "find"):
        return
    holds = os.path.join(real, "")
    if f"{root}/".startswith(holds) or f"{home}/".startswith(holds) or real.count("/") == 1:
        what = "the whole project" if real == root else real
        raise Forbidden(f"{call.name} would destroy {what}")
