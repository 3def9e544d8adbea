"""A scratch home and project, with a cleared environment, to run the real command in."""

import contextlib
import fcntl
import json
import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path

from tests.support.terminal import Terminal
from tests.support.waiting import wait_until

WIPDECK = Path(os.environ.get("WIPDECK_TEST_COMMAND") or Path(sys.executable).with_name("wipdeck"))
SYSTEM_PROGRAMS = ("git", "sh", "cat", "stty")


class Sandbox:
    def __init__(self, folder, project_name="shop"):
        self.folder = folder
        self.home = folder / "home"
        self.bin = folder / "bin"  # first on PATH: put harnesses and stand-ins here
        self.project = folder / project_name
        for each in (self.home, self.bin, self.project, folder / "tmp"):
            each.mkdir(parents=True)
        (self.bin / "wipdeck").symlink_to(WIPDECK)
        self.env = {
            "HOME": str(self.home),
            "TMPDIR": str(folder / "tmp"),
            "PATH": os.pathsep.join([str(self.bin), _system_programs(folder)]),
            "SHELL": "/bin/sh",
            "LANG": "C.UTF-8",
            "TERM": "xterm-256color",
            "COLORTERM": "truecolor",
            "GIT_CONFIG_NOSYSTEM": "1",
        }
        (self.home / ".gitconfig").write_text(
            "[user]\nname = Test\nemail = test@example.com\n[init]\ndefaultBranch = main\n"
        )
        self._terminals = []

    def run(self, *words, code=0, stdin="", env=None, cwd=None, timeout=120):
        """Run `wipdeck WORDS` and check its exit code, unless `code` is None."""
        done = subprocess.run(
            [WIPDECK, *map(str, words)],
            input=stdin,
            env=self.env | (env or {}),
            cwd=cwd or self.project,
            capture_output=True,
            text=True,
            timeout=timeout,
        )
        assert "Traceback" not in done.stderr, done.stderr
        assert code in (None, done.returncode), (done.returncode, done.stdout, done.stderr)
        return done

    def json(self, *words, **options):
        return json.loads(self.run("--json", *words, **options).stdout)

    def git(self, *words, cwd=None):
        return subprocess.check_output(
            ["git", *map(str, words)], env=self.env, cwd=cwd or self.project, text=True
        )

    def write(self, name, content):
        path = self.project / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    def commit(self, files, message="Start"):
        """Commit these files, making the project a repository first if it is none."""
        self.git("init", "-q")
        for name, content in files.items():
            self.write(name, content)
        self.git("add", "-A")
        self.git("commit", "-q", "--allow-empty", "-m", message)

    def configure(self, toml):
        """Append to the user's config file."""
        path = self.home / ".config/wipdeck/config.toml"
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("a") as file:
            file.write(toml + "\n")

    def terminal(self, *words, program=WIPDECK, env=None, cwd=None, **options):
        """Run `wipdeck WORDS`, or another program, in a real PTY."""
        terminal = Terminal(
            [program, *words], env=self.env | (env or {}), cwd=cwd or self.project, **options
        )
        self._terminals.append(terminal)
        return terminal

    def host_pid(self):
        """The id of the running host, which holds a lock on the file that names it."""
        for path in self.folder.glob("*/.local/state/wipdeck/host/*/host.pid"):
            with contextlib.suppress(FileNotFoundError), path.open() as file:
                try:
                    fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
                except BlockingIOError:
                    return int(file.read() or 0) or None
        return None

    def keeper_pid(self):
        search = ["pgrep", "-P", str(self.host_pid()), "-f", r"flows\.keeper$"]
        found = subprocess.run(search, capture_output=True).stdout.split()
        return int(found[0]) if found else None

    def close(self):
        for terminal in self._terminals:
            terminal.close()
        if pid := self.host_pid():
            with contextlib.suppress(ProcessLookupError):
                os.kill(pid, signal.SIGTERM)
            wait_until(lambda: self.host_pid() is None)


def _system_programs(folder):
    """A folder of links to the system's programs, less any harness that the machine has."""
    links = folder.parent / "system-programs"
    if not links.exists():
        links.mkdir()
        for source in {Path(shutil.which(name)).parent for name in SYSTEM_PROGRAMS}:
            for program in source.iterdir():
                if program.name not in ("claude", "opencode", "codex", "omp"):
                    with contextlib.suppress(FileExistsError):
                        (links / program.name).symlink_to(program)
    return str(links)
