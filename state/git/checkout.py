"""Running git in a working tree."""

import json
import os
import subprocess
from collections.abc import Mapping
from functools import cached_property
from pathlib import Path

from state.errors import WipdeckError
from state.files import path_key
from state.paths import state_dir
from state.project import find_project
from state.types.project import Project

# What a read must not do, whatever the repository's config says.
BACKGROUND = (
    "core.fsmonitor=false",
    f"core.hooksPath={os.devnull}",
    "core.splitIndex=false",
    "core.safecrlf=false",
    "core.fsync=none",
    "core.looseCompression=1",
    "index.sparse=false",
    "color.ui=false",
    "diff.suppressBlankEmpty=false",
    "log.showSignature=false",
    "i18n.logOutputEncoding=UTF-8",
)
# These would point git at another repository, or change the shape of its output.
_DROPPED = (
    "GIT_DIR",
    "GIT_WORK_TREE",
    "GIT_INDEX_FILE",
    "GIT_COMMON_DIR",
    "GIT_OBJECT_DIRECTORY",
    "GIT_DIFF_OPTS",
    "GIT_EXTERNAL_DIFF",
    "GIT_GLOB_PATHSPECS",
    "GIT_ICASE_PATHSPECS",
)


class GitError(WipdeckError):
    """git, or a hook, said no. `output` is all that it printed."""

    def __init__(self, command: str, output: str) -> None:
        lines = [line for line in output.splitlines() if line.strip()]
        causes = [line for line in lines if line.startswith(("fatal: ", "error: "))]
        cause = causes[0].partition(": ")[2] if causes else "".join(lines[-1:])
        super().__init__(f"{command} failed: {cause or 'it gave no reason'}")
        self.output = output


class Checkout:
    """One working tree of a repository."""

    def __init__(self, project: Project) -> None:
        if project.git_dir is None:
            raise WipdeckError(f"{project.checkout} is not a git repository; run `git init` there")
        self.project = project
        self.path = project.checkout
        self.git_dir = project.git_dir

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Checkout) and self.project == other.project

    def __hash__(self) -> int:
        return hash(self.project)

    @classmethod
    def at(cls, directory: str | Path) -> "Checkout":
        return cls(find_project(Path(directory)))

    @cached_property
    def common_dir(self) -> Path:
        """Where the objects and branches are, which all worktrees share."""
        if self.path == self.project.root:
            return self.git_dir
        return (self.path / self.text("rev-parse", "--git-common-dir")).resolve()

    @cached_property
    def store(self) -> Path:
        """Our own object store for this project, where snapshots go."""
        return state_dir("snapshots", path_key(self.project.root))

    def read(
        self,
        *words: str,
        stdin: bytes = b"",
        env: Mapping[str, str] | None = None,
        allowed: tuple[int, ...] = (0,),
    ) -> bytes:
        """Run git in the background, with our store's objects in sight."""
        settings = (*BACKGROUND, f"lfs.storage={self.store / 'lfs'}")
        options = [word for setting in settings for word in ("-c", setting)]
        quiet = {
            "GIT_OPTIONAL_LOCKS": "0",
            "GIT_LITERAL_PATHSPECS": "1",
            "GIT_ALTERNATE_OBJECT_DIRECTORIES": quoted(self.store),
        }
        done = self._spawn(["git", "--no-pager", *options, *words], stdin, {**quiet, **(env or {})})
        if done.returncode not in allowed:
            raise GitError(f"git {words[0]}", done.stderr.decode(errors="replace"))
        return done.stdout

    def text(self, *words: str, allowed: tuple[int, ...] = (0,)) -> str:
        return os.fsdecode(self.read(*words, allowed=allowed)).removesuffix("\n")

    def change(self, *words: str, stdin: bytes = b"") -> str:
        """Run git for the user, with their hooks and settings."""
        return self.run(["git", *words], stdin=stdin)

    def run(self, command: list[str], *, stdin: bytes = b"", may_prompt: bool = False) -> str:
        """With `may_prompt`, the command can ask for a passphrase on the terminal."""
        done = self._spawn(command, stdin, {}, may_prompt)
        if done.returncode:
            name = " ".join([word for word in command if not word.startswith("-")][:2])
            output = (done.stdout + done.stderr).decode(errors="replace")
            raise GitError(name, output if done.returncode > 0 else "it was interrupted")
        return os.fsdecode(done.stdout).strip()

    def resolve(self, revision: str) -> str | None:
        """The commit that `revision` names, if there is one."""
        words = ("rev-parse", "--quiet", "--verify", "--end-of-options", f"{revision}^{{commit}}")
        found = self.text(*words, allowed=(0, 1))
        return found if found.isalnum() else None  # a range gives two ids, and `^REV` a sign

    def _spawn(
        self, command: list[str], stdin: bytes, env: Mapping[str, str], may_prompt: bool = False
    ) -> subprocess.CompletedProcess[bytes]:
        try:
            # In a session of its own, so that no prompt can draw over the workspace.
            return subprocess.run(
                command,
                cwd=self.path,
                env={**git_environment(), **env},
                # Given a pipe, ssh would look for a window to ask in.
                input=None if may_prompt else stdin,
                capture_output=True,
                start_new_session=not may_prompt,
            )
        except FileNotFoundError as error:
            raise WipdeckError(f"{error.filename} was not found") from None


def git_environment() -> dict[str, str]:
    return {name: value for name, value in os.environ.items() if name not in _DROPPED}


def quoted(folder: Path) -> str:
    """A folder as one item of a list that git splits at colons."""
    return json.dumps(str(folder), ensure_ascii=False)


def fields(output: bytes) -> list[str]:
    """The items of output that was asked for with `-z`."""
    return os.fsdecode(output).split("\0")[:-1]


def joined(items: list[str]) -> bytes:
    """Input for a command that was given `-z`."""
    return os.fsencode("".join(f"{item}\0" for item in items))
