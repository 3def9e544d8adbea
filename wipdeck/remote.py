"""`wipdeck --host NAME ...`: both ends of a command that runs on another machine."""

import base64
import json
import os
import signal
import subprocess
import sys
import termios
import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path

from flows.machines import NO_SSH, RETRY_AFTER_S, SSH_FAILED, check_reached, ssh_command
from state.errors import WipdeckError
from wipdeck.commands import MODULES

FULL_SCREEN = ("open", "attach", "demo")
LOGIN_SHELL_S = 5
# With its escape character, ssh would take a `~` that is typed or pasted at the start of a line.
WITH_TERMINAL = ["-t", "-o", "EscapeChar=none"]
# A dead link cannot undo the modes that the far side set: keyboard, mouse, focus, paste, screen.
RESET_TERMINAL = (
    "\x1b[?2026l\x1b[<u\x1b[>4m\x1b[?1000;1002;1003;1004;1006;2004l\x1b[?1049l\x1b[?7;25h\x1b[m"
)


def run_on_host(words: list[str]) -> int:
    _, _, name = words[0].partition("=")
    name, *rest = (name, *words[1:]) if name else (words[1:] or [""])
    first = rest[0] if rest and (rest[0] in MODULES or rest[0].startswith("-")) else "open"
    full_screen = first in FULL_SCREEN and sys.stdin.isatty()
    # ssh would swallow a script's input, so it gets it only when the command reads it.
    options = ["-T"] if "-" in rest or first == "mcp" else ["-T", "-n"]
    options = WITH_TERMINAL if full_screen else options
    command = partial(ssh_command, name, rest, options=options, mirror=_home_relative(Path.cwd()))
    try:
        code = _keep_connected(name, command) if full_screen else subprocess.call(command())
    except FileNotFoundError:
        raise WipdeckError(NO_SSH) from None
    check_reached(name, code)
    return code


def _home_relative(folder: Path) -> str:
    home = Path.home()
    return str("~" / folder.relative_to(home) if folder.is_relative_to(home) else folder)


def _keep_connected(name: str, command: Callable[..., list[str]]) -> int:
    signal.signal(signal.SIGQUIT, signal.SIG_IGN)  # which the prefix sends while the link is down
    drops = 0
    while True:
        code, was_up = _show(command(again=drops > 0))
        if code != SSH_FAILED or not (was_up or drops):
            return code
        reset = RESET_TERMINAL * was_up  # a second one would move the cursor back over ssh's words
        print(f"{reset}\r\x1b[KThe link to {name} is down. Reconnecting; Ctrl+C gives up.")
        time.sleep(RETRY_AFTER_S[0 if was_up else min(drops, len(RETRY_AFTER_S) - 1)])
        drops += 1


def _show(command: list[str]) -> tuple[int, bool]:
    """Gives ssh's exit code and whether the far side drew anything.

    The code is the same for a dropped link and a refused one, and only a drop is worth retrying.
    """
    has_drawn = False
    with subprocess.Popen(command, stdout=subprocess.PIPE, bufsize=0) as ssh:
        while ssh.stdout and (drawn := ssh.stdout.read(1 << 16)):
            has_drawn = True
            sys.stdout.buffer.write(drawn)
            sys.stdout.buffer.flush()
    return ssh.returncode, has_drawn


def arrive(token: str) -> list[str]:
    """On the far machine: take up the caller's folder and the user's PATH, and give the words."""
    call = json.loads(base64.urlsafe_b64decode(token))
    mirror = os.path.expanduser(call["mirror"])
    if call["directory"] or os.path.isdir(mirror):
        os.chdir(os.path.expanduser(call["directory"]) or mirror)
    os.environ["PATH"] = os.pathsep.join(dict.fromkeys([*_login_path(), *os.get_exec_path()]))
    if call.get("again") and sys.stdin.isatty():
        # Keys that were typed blind could answer a question that came up meanwhile.
        termios.tcflush(sys.stdin, termios.TCIFLUSH)
    words: list[str] = call["words"]
    return words


def _login_path() -> list[str]:
    """Harnesses are usually put on PATH by start-up files that ssh skips for a command."""
    with suppress(OSError, subprocess.TimeoutExpired):
        printed = subprocess.run(
            [os.environ.get("SHELL", "/bin/sh"), "-l", "-i", "-c", "env"],
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=LOGIN_SHELL_S,
            start_new_session=True,
        ).stdout
        for line in os.fsdecode(printed).splitlines():
            if line.startswith("PATH="):
                return line.removeprefix("PATH=").split(os.pathsep)
    return []
