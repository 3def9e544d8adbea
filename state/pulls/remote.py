"""Fetching from a remote, and the one way in which anything is pushed to one."""

import re

from state.errors import Refused, WipdeckError
from state.git.checkout import Checkout, GitError

_USUAL_DEFAULTS = ("main", "master")
_COMMIT = re.compile(r"[0-9a-f]{40,64}")
_FETCH = ("fetch", "--quiet", "--no-tags", "--no-recurse-submodules", "--refmap=", "--")


def push_remote(checkout: Checkout) -> str | None:
    """Where a new branch goes: `remote.pushDefault`, else `origin`, else the first."""
    names = _remotes(checkout)
    wanted = (_setting(checkout, "remote.pushDefault"), "origin", *names)
    return next((each for each in wanted if each in names), None)


def upstream_of(checkout: Checkout, branch: str, otherwise: str) -> tuple[str, str]:
    """The remote that a pull request for a local branch goes to, and the branch's name there.

    In a fork's clone the branch follows the fork, and `gh` turns to the repository that was set as
    its default, else to `upstream`.
    """
    names = _remotes(checkout)
    followed = _setting(checkout, f"branch.{branch}.remote")
    there = _setting(checkout, f"branch.{branch}.merge").removeprefix("refs/heads/")
    chosen = [each for each in names if _setting(checkout, f"remote.{each}.gh-resolved") == "base"]
    remote = next(each for each in (*chosen, "upstream", followed, otherwise) if each in names)
    return remote, there if there and followed in names else branch


def remote_for(checkout: Checkout, repository: str, *, or_folder: bool = True) -> str:
    """The remote of OWNER/NAME. With `or_folder`, one that is a mere folder is taken for any."""
    known = {name: repository_of(checkout, name) for name in _remotes(checkout)}
    for wanted in (repository.lower(), *[""] * or_folder):
        if name := next((name for name in known if known[name].lower() == wanted), None):
            return name
    raise WipdeckError(f"no remote here is {repository}; add it with `git remote add`")


def repository_of(checkout: Checkout, remote: str) -> str:
    """OWNER/NAME, or nothing if the remote is a folder."""
    url = checkout.text("remote", "get-url", "--", remote).rstrip("/").removesuffix(".git")
    found = re.fullmatch(r"(?!file:)[^/]+:(?:.*/)?([^/:]+/[^/]+)", url)
    return found[1] if found else ""


def remote_head(checkout: Checkout, remote: str, branch: str) -> str | None:
    reference = f"refs/heads/{branch}"
    rows = checkout.change("ls-remote", "--", remote, reference).splitlines()
    return next((row.split()[0] for row in rows if row.split()[1] == reference), None)


def default_branch(checkout: Checkout, remote: str) -> str:
    """Empty if the remote has no commit yet."""
    listing = checkout.change("ls-remote", "--symref", "--", remote, "HEAD")
    found = re.search(r"(?m)^ref: refs/heads/(.+)\tHEAD$", listing)
    return found[1] if found else ""


def fetch_branch(checkout: Checkout, remote: str, branch: str) -> str | None:
    """Its commit there, which is then here too. No local branch or file changes."""
    commit = remote_head(checkout, remote, branch)
    if commit and not checkout.resolve(commit):
        checkout.change(*_FETCH, remote, f"refs/heads/{branch}")
    return commit


def check_pushable(checkout: Checkout, remote: str, branch: str) -> None:
    url = checkout.text("remote", "get-url", "--push", "--", remote)
    if branch in _USUAL_DEFAULTS or branch == default_branch(checkout, url):
        raise Refused(f"{branch} is a default branch, and wipdeck never pushes to one")


def push(checkout: Checkout, remote: str, commit: str, branch: str) -> None:
    """Move one branch forward to one commit, or make it. The user's hooks run."""
    if not _COMMIT.fullmatch(commit):  # an empty source would delete, and a `+` would overwrite
        raise ValueError(f"{commit!r} is no commit id")
    check_pushable(checkout, remote, branch)
    options = ("--quiet", "--no-follow-tags", "--recurse-submodules=check")
    try:
        checkout.change("push", *options, "--", remote, f"{commit}:refs/heads/{branch}")
    except GitError as error:
        lines = [" ".join(line.split()) for line in error.output.splitlines()]
        said = "; ".join(line for line in lines if line and not line.startswith(("hint:", "To ")))
        raise Refused(f"{remote} did not take {branch}: {said[:500]}") from None


def _remotes(checkout: Checkout) -> list[str]:
    return checkout.text("remote").split()


def _setting(checkout: Checkout, name: str) -> str:
    return checkout.text("config", "--get", name, allowed=(0, 1))
