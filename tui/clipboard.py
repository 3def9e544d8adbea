"""Copying to the clipboard of the machine that the user sits at."""

import asyncio
import base64
import os
import subprocess
from typing import Any

from textual.app import App

_OTHER_WAY = "If pasting gives nothing, {}, or hold Shift and select with the mouse."


def copy(app: App[Any], text: str, *, quietly: bool = False) -> None:
    """Returns at once. A toast says "Copied" only of a copy that was read back."""
    app.run_worker(_copy(app, text, quietly), group="clipboard", exit_on_error=False)


async def _copy(app: App[Any], text: str, quietly: bool) -> None:
    lines = len(text.splitlines())
    amount = f"{lines:,} lines" if lines > 1 else f"{len(text):,} character{'s' * (len(text) != 1)}"
    is_remote = os.environ.get("SSH_CONNECTION") or os.environ.get("SSH_TTY")
    if not is_remote and await asyncio.to_thread(_copy_locally, text):
        outcome = f"Copied {amount}."
    elif os.environ.get("TMUX") and await asyncio.to_thread(_copy_through_tmux, text):
        advice = _OTHER_WAY.format("set tmux's `set-clipboard on`")
        outcome = f"Sent {amount} to tmux's buffer and its terminal. {advice}"
    else:
        if app._driver:
            encoded = base64.b64encode(text.encode(errors="replace")).decode()
            app._driver.write(f"\x1b]52;c;{encoded}\x07")
        fix = "set tmux's `set-clipboard on`" if "TMUX" in os.environ else "allow OSC 52 in it"
        outcome = f"Sent {amount} to the terminal. {_OTHER_WAY.format(fix)}"
    if not quietly:
        app.notify(outcome)


def _copy_locally(text: str) -> bool:
    import pyperclip

    try:
        pyperclip.copy(text)
        return pyperclip.paste().splitlines() == text.splitlines()
    except (pyperclip.PyperclipException, OSError, UnicodeError):
        return False


def _copy_through_tmux(text: str) -> bool:
    """By default tmux drops a program's OSC 52, but sends its own."""
    try:
        command = ["tmux", "load-buffer", "-w", "-"]
        data = text.encode(errors="replace")
        return not subprocess.run(command, input=data, capture_output=True, timeout=5).returncode
    except (OSError, subprocess.TimeoutExpired):
        return False
