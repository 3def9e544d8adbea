"""Finding a harness's program, and asking it slow questions only once."""

import os
import re
import shutil
import subprocess
from collections.abc import Callable, Mapping
from pathlib import Path

from state.files import path_key, write_atomic
from state.paths import cache_dir

ANSWER_SECONDS = 60


def find_program(name: str, env: Mapping[str, str]) -> str | None:
    found = shutil.which(os.path.expanduser(name), path=env.get("PATH", os.defpath))
    return os.path.abspath(found) if found else None


def remembered(program: str, question: str, ask: Callable[[], str | None]) -> str | None:
    """The answer of `ask`, kept until the program's file changes. A failure is not kept."""
    real = Path(program).resolve()
    status = real.stat()
    # npm gives every file the same mtime, so the ctime tells one install from the next.
    stamp = f"{status.st_size} {status.st_ctime_ns}\n"
    file = cache_dir("harnesses") / path_key(real / question)
    if file.exists() and (kept := file.read_text()).startswith(stamp):
        return kept.removeprefix(stamp)
    if answer := ask():
        write_atomic(file, stamp + answer)
    return answer


def version_of(program: str, env: Mapping[str, str]) -> str | None:
    return remembered(program, "version", lambda: _ask_version(program, env))


def _ask_version(program: str, env: Mapping[str, str]) -> str | None:
    try:
        printed = subprocess.run(
            [program, "--version"],
            env=env,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=ANSWER_SECONDS,
        ).stdout
    except (OSError, subprocess.TimeoutExpired):
        return None
    found = re.search(rb"\d+\.\d+\.\d+", printed)
    return found[0].decode() if found else None
