"""`wipdeck demo`."""

import os
import shutil
from pathlib import Path
from tempfile import mkdtemp

from flows.subtasks import open_orchestrator
from harness.process import python_module
from harness.tether import last_words
from state.errors import WipdeckError
from state.files import write_atomic
from state.paths import config_dir
from wipdeck.command import Call, Result, command
from wipdeck.commands.workspace import check_terminal
from wipdeck.demo import cleanup
from wipdeck.demo.guide import Guide
from wipdeck.demo.project import build_project, install_stand_in

GIT_CONFIG = "[user]\nname = Demo\nemail = demo@example.com\n[init]\ndefaultBranch = main\n"
# Every role is named, or a harness on PATH would review at the cost of a key in the environment.
CONFIG = """harness = "standin"
checks = ["git diff --check"]
models.critic = { harness = "standin", family = "another" }
presets.default = { default = ["standin"], reviewer = ["critic"], council = ["standin", "critic"] }
"""


@command("demo", for_agents=True)
def demo(call: Call) -> Result:
    """Try a whole handoff in a scratch project, with no harness or account."""
    check_terminal()
    if not shutil.which("git"):
        raise WipdeckError("the demo needs git; install it and try again")
    from tui.launch import run

    scratch = Path(mkdtemp(prefix="wipdeck-demo-"))
    _move_home(scratch)
    project = build_project(scratch / cleanup.PROJECT)
    os.chdir(project.root)
    with last_words(python_module(cleanup.__name__, str(scratch))):
        try:
            open_orchestrator(project, prompt="Today is for the CSV export. Propose a subtask.")
            run(project, Guide())
        finally:
            cleanup.clean_up(scratch)
    return Result(None, "The demo has left nothing behind. Run `wipdeck` in a project of your own.")


def _move_home(scratch: Path) -> None:
    """With a home of its own, the demo touches none of the user's panes, plans or records."""
    for name in [name for name in os.environ if name.startswith(("XDG_", "GIT_"))]:
        del os.environ[name]
    os.environ["HOME"] = str(scratch)
    os.environ["PATH"] = os.pathsep.join([str(scratch / "bin"), *os.get_exec_path()])
    install_stand_in(scratch / "bin")
    write_atomic(scratch / ".gitconfig", GIT_CONFIG)
    write_atomic(config_dir() / "config.toml", CONFIG)
