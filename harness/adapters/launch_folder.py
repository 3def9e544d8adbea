"""The files that carry one launch's injection. They live outside the project and the harness."""

import json
import shutil
import time
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path

from harness import guard_wire
from harness.adapter import Access, Injection, SlashCommand
from state.paths import state_dir

# Names the folder, for the hooks and plugins of the launch.
LAUNCH_VARIABLE = "WIPDECK_LAUNCH"
INSTRUCTIONS = "instructions.md"
PLUGINS = Path(__file__).with_name("plugins")
KEPT_SECONDS = 90 * 24 * 3600


def pane_folder(pane: str) -> Path:
    """An empty folder for the pane. Those of panes from long ago go at the same time."""
    launches = state_dir("launches")
    for folder in launches.iterdir():
        with suppress(FileNotFoundError):
            if folder.name == pane or folder.stat().st_mtime < time.time() - KEPT_SECONDS:
                shutil.rmtree(folder)
    return state_dir("launches", pane)


def put(path: Path, content: object) -> str:
    """Write a text as it is, and anything else as JSON. Returns the path."""
    path.parent.mkdir(parents=True, exist_ok=True)
    text = content if isinstance(content, str) else json.dumps(content)
    path.write_text(text, encoding="utf-8", errors="replace")
    return str(path)


def put_commands(
    folder: Path, commands: Iterable[SlashCommand], name_of: Callable[[str], str] = str
) -> None:
    for command in commands:
        # Claude Code would offer each one to the model as a skill, in every request.
        about = f"description: {json.dumps(command.description)}\ndisable-model-invocation: true"
        put(
            folder / "commands" / f"{name_of(command.name)}.md",
            f"---\n{about}\n---\n{command.prompt}",
        )


def put_plugin_settings(
    folder: Path, injection: Injection, access: Access | None, **more: object
) -> None:
    """What `plugins/bridge.js` reads. With no `access`, the user's own rules apply."""
    guard = injection.guard_command and (*injection.guard_command, guard_wire.PLUGIN)
    settings = {
        "instructions": injection.instructions,
        "hooks": {
            "prompt": injection.prompt_hook and ("/bin/sh", "-c", injection.prompt_hook),
            "compacted": injection.reminder_command,
        },
        "guard": guard,
        "guardFailed": guard_wire.FAILED,
        "access": access,
        "servers": injection.equipment.unasked,
    }
    put(folder / "plugin.json", settings | more)
