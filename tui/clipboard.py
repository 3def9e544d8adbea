"""Copying to the clipboard of the machine that the user sits at."""

import asyncio
import base64
import os
import subprocess
from weakref import WeakSet

from harness.process import python_module
from tui.terminal.app import TerminalApp

PATIENCE_SECONDS = 5
# By default tmux drops a program's OSC 52, but sends its own.
_THROUGH_TMUX = ["tmux", "load-buffer", "-w", "-"]
_advised: WeakSet[TerminalApp] = WeakSet()  # once is enough


def copy(app: TerminalApp, text: str, *, quietly: bool = False) -> None:
    """Returns at once. A toast says "Copied" only of a copy that was read back."""
    app.run_worker(_copy(app, text, quietly), group="clipboard", exit_on_error=False)


async def _copy(app: TerminalApp, text: str, quietly: bool) -> None:
    lines = len(text.splitlines())
    amount = f"{lines:,} lines" if lines > 1 else f"{len(text):,} character{'s' * (len(text) != 1)}"
    is_remote = os.environ.get("SSH_CONNECTION") or os.environ.get("SSH_TTY")
    in_tmux = os.environ.get("TMUX")
    fix = "set tmux's `set-clipboard on`" if in_tmux else "allow OSC 52 in the terminal"
    advice = f" If pasting gives nothing, {fix}, or hold Shift and select with the mouse."
    if not is_remote and await _takes(python_module("tui.local_clipboard"), text):
        outcome, advice = f"Copied {amount}.", ""
    elif in_tmux and await _takes(_THROUGH_TMUX, text):
        outcome = f"Sent {amount} to tmux and its terminal."
    else:
        encoded = base64.b64encode(text.encode(errors="replace")).decode()
        app.write_terminal(f"\x1b]52;c;{encoded}\x07")
        outcome = f"Sent {amount} to the terminal."
    if not quietly:
        app.notify(outcome + advice * (app not in _advised))
        _advised.add(app)


async def _takes(command: list[str], text: str) -> bool:
    try:
        done = await asyncio.to_thread(
            subprocess.run,
            command,
            input=text.encode(errors="replace"),
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            start_new_session=True,  # xclip lives on to serve the text
            timeout=PATIENCE_SECONDS,
        )
    except (OSError, subprocess.TimeoutExpired):
        return False
    return not done.returncode
