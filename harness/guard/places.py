"""Which paths lie inside the project, and which hold secrets."""

import os
import re
from collections.abc import Iterator, Sequence
from fnmatch import fnmatchcase, translate
from functools import cached_property
from typing import NamedTuple

from harness.guard.policy import Policy
from harness.guard.verdict import Forbidden, Sensitive, Unproven

MAX_ENTRIES = 50_000
MAX_PATH = 4096
STREAMS = ("-", "/dev/null", "/dev/stdin")
_PER_PROCESS = re.compile(r"/(proc[/.]+(thread-)?self|dev[/.]+(fd|stdin))/")
_CREDENTIAL = rb"(?i)https?://[^/\s]*@|://[^/\s]*:[^/\s]*@|extraheader|password|token"


class Scope(NamedTuple):
    """Which files below a folder a program looks at."""

    hidden: bool = True
    ignored: bool = True  # those that git ignores
    only: Sequence[str] = ()  # globs, of which a file's name must match one
    skipped_folders: Sequence[str] = ()
    skipped_files: Sequence[str] = ()  # globs


class Names:
    """Globs for file names, whatever their case. Nearly all are plain, and need no regex."""

    def __init__(self, globs: Sequence[str]) -> None:
        lowered = [glob.lower() for glob in globs]
        plain = [glob for glob in lowered if not re.search(r"[?\[]|.\*.|^\*.*\*$", glob)]
        self._whole = {glob for glob in plain if "*" not in glob}
        self._ends = tuple(glob[1:] for glob in plain if glob.startswith("*"))
        self._starts = tuple(glob[:-1] for glob in plain if glob.endswith("*"))
        others = "|".join(translate(glob) for glob in lowered if glob not in plain)
        self._others = re.compile(others) if others else None

    def __contains__(self, name: str) -> bool:
        name = name.lower()
        if name in self._whole or name.endswith(self._ends) or name.startswith(self._starts):
            return True
        return bool(self._others and self._others.match(name))


class Places:
    def __init__(self, root: str, policy: Policy) -> None:
        self.root = os.path.realpath(root)
        self._prefix = os.path.join(self.root, "")
        self._secrets = Names(policy.secrets)
        self._own_secrets = Names(policy.own_secrets) if policy.own_secrets else None
        self._not_secrets = Names(policy.not_secrets)
        self._secret_folders = Names(policy.secret_folders)
        self._source_files = Names([*policy.source_files, *policy.not_secrets])
        self._history = Names(policy.history)
        self._entries_left = MAX_ENTRIES
        self._real_folders: dict[str, str] = {}

    def contains(self, real_path: str) -> bool:
        return real_path == self.root or real_path.startswith(self._prefix)

    def resolve(self, path: str, cwd: str | None) -> str:
        """The real path, which must be inside the project."""
        if cwd is None and not os.path.isabs(path):
            raise Unproven("its folder is not known")
        joined = os.path.join(cwd or "", path)
        # /proc/self and /dev/fd would resolve for this process, not for the command.
        by_process = _PER_PROCESS.search(joined)
        real = self._real(joined)
        if by_process or not self.contains(real):
            raise Unproven(f"{path} is outside the project")
        return real

    def check_read(self, path: str, cwd: str | None) -> None:
        if path not in STREAMS:
            self.check_not_secret(path, cwd)
            self.resolve(path, cwd)

    def check_not_secret(self, path: str, cwd: str | None) -> None:
        """By the name that is given, and by the one that it links to."""
        joined = os.path.join(cwd or self.root, path)
        for each in dict.fromkeys((os.path.normpath(joined), self._real(joined))):
            if os.path.basename(each) in self._history:
                raise Forbidden(f"{path} is shell history")
            if self._is_secret(each):
                raise Sensitive(f"{path} may hold secrets")

    def check_search(self, path: str, cwd: str | None, scope: Scope) -> None:
        """A program reads every file below `path`, and follows no link there."""
        self.check_read(path, cwd)
        if path in STREAMS:
            return
        folders: dict[str, bool] = {}  # whether each makes its files secret
        for entry in self.walk(path, cwd, scope):
            name = entry.name
            if scope.skipped_files and any(fnmatchcase(name, glob) for glob in scope.skipped_files):
                continue
            folder = entry.path[: -len(name)]
            if folder not in folders:
                folders[folder] = self._is_secret(folder)
            suspect = name in self._secrets or name in self._history or self._is_own(entry.path)
            if (suspect or folders[folder] or name == "config") and self._is_secret(entry.path):
                raise Sensitive(f"it would read {entry.path.removeprefix(self._prefix)}")

    def check_git_config(self) -> None:
        """A remote's address can hold a token."""
        git = os.path.join(self.root, ".git")
        if os.path.isfile(git):
            git = os.path.join(self.root, _read(git).decode().removeprefix("gitdir:").strip())
            git = os.path.join(git, _read(os.path.join(git, "commondir")).decode().strip())
        if re.search(_CREDENTIAL, _read(os.path.join(git, "config"))):
            raise Sensitive("the repository's config holds a credential")

    def listing(self, path: str, cwd: str | None, scope: Scope, folders: bool) -> list[str]:
        """`path` and all below it, spelled as `find` would print them."""
        top = len(os.path.join(self.resolve(path, cwd), ""))
        entries = self.walk(path, cwd, scope, folders)
        below = [os.path.join(path, entry.path[top:]) for entry in entries]
        return [path, *below] if folders or not os.path.isdir(self.resolve(path, cwd)) else below

    def walk(
        self, path: str, cwd: str | None, scope: Scope, folders: bool = False
    ) -> Iterator[os.DirEntry[str]]:
        pending = [self.resolve(path, cwd)]
        only = Names(scope.only)
        while pending:
            for entry in self.entries(pending.pop()):
                wanted = bool(scope.only) and entry.name in only
                if not wanted and self._is_passed_over(entry, scope):
                    continue
                is_folder = entry.is_dir(follow_symlinks=False)
                if is_folder and entry.name not in scope.skipped_folders:
                    pending.append(entry.path)
                if (folders or not is_folder) and (wanted or not scope.only):
                    yield entry

    def entries(self, folder: str) -> Iterator[os.DirEntry[str]]:
        try:
            with os.scandir(folder) as entries:
                for entry in entries:
                    self._entries_left -= 1
                    if self._entries_left < 0:
                        raise Unproven(f"it covers over {MAX_ENTRIES} files, too many to check")
                    yield entry
        except OSError:
            return  # the command cannot list it either

    def _real(self, path: str) -> str:
        """`realpath`, remembering folders: a glob or a listing names thousands of files in few."""
        if len(path) > MAX_PATH:
            raise Unproven("a path is longer than any can be")
        folder, name = os.path.split(path)
        if name in ("", ".", "..") or os.path.islink(path):
            return os.path.realpath(path)
        if folder not in self._real_folders:
            self._real_folders[folder] = os.path.realpath(folder)
        return os.path.join(self._real_folders[folder], name)

    def _is_passed_over(self, entry: os.DirEntry[str], scope: Scope) -> bool:
        hidden = not scope.hidden and entry.name.startswith(".")
        if scope.ignored:
            return hidden
        anywhere, at_top, kept = self._git_ignores
        if entry.name in kept:
            return False
        if hidden:
            return True
        return entry.name in anywhere or entry.path.removeprefix(self._prefix) in at_top

    @cached_property
    def _git_ignores(self) -> tuple[Names, set[str], Names]:
        """The plain lines of the top .gitignore. What they miss is merely checked as well."""
        in_git = os.path.exists(os.path.join(self.root, ".git"))
        text = _read(os.path.join(self.root, ".gitignore")) if in_git else b""
        lines = [line.rstrip("/") for line in text.decode(errors="replace").splitlines()]
        own = b"\n".join(_read(os.path.join(self.root, name)) for name in (".ignore", ".rgignore"))
        negations = re.findall(r"(?m)^!(.*?)/?\s*$", (text + b"\n" + own).decode(errors="replace"))
        kept = [os.path.basename(line) for line in negations]
        plain = [line.removeprefix("**/") for line in lines if line and line[0] not in "!#"]
        anywhere = [line for line in plain if not re.search(r"[/?\[]|.\*.", line)]
        return Names(anywhere), {line.lstrip("/") for line in plain if "/" in line}, Names(kept)

    def _is_secret(self, path: str) -> bool:
        relative = path.removeprefix(self._prefix)
        *folders, name = relative.split("/")
        if name == "config" and ".git" in folders:
            return bool(re.search(_CREDENTIAL, _read(path)))
        if name in self._history or self._is_own(path):
            return True
        if any(each in self._secrets and each not in self._secret_folders for each in folders):
            return True
        is_named = name in self._secrets and name not in self._not_secrets
        if is_named and name not in self._secret_folders:
            return True
        is_kept = any(each in self._secret_folders for each in folders)
        suspect = is_named or (is_kept and name not in self._source_files)
        return suspect and not (name and os.path.isdir(path))

    def _is_own(self, path: str) -> bool:
        own = self._own_secrets
        return own is not None and f"/{path.removeprefix(self._prefix).strip('/')}/" in own


def _read(path: str) -> bytes:
    if not os.path.isfile(path):
        return b""
    with open(path, "rb") as file:
        return file.read(1 << 20)
