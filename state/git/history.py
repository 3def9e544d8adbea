"""Commits and branches. Lists come through GitPython, which is too slow to import for the rest."""

import os
from typing import NamedTuple

from state.errors import WipdeckError
from state.git.checkout import BACKGROUND, Checkout, GitError

RECENT_COMMITS = 300
USUAL_BASES = ("main", "master", "trunk", "develop")


class Commit(NamedTuple):
    id: str
    subject: str
    made_at: float


def recent_commits(checkout: Checkout, count: int = RECENT_COMMITS) -> list[Commit]:
    if not checkout.resolve("HEAD"):
        return []
    lines = _ask(checkout, "log", "--format=%h %ct %s", f"--max-count={count}", "HEAD", "--")
    parts = (line.split(" ", 2) for line in lines)
    return [Commit(short, subject, float(moment)) for short, moment, subject in parts]


def branches(checkout: Checkout) -> list[str]:
    """Local ones, the most recently changed first."""
    options = ("--sort=-committerdate", "--format=%(refname:lstrip=2)")
    return _ask(checkout, "for_each_ref", *options, "refs/heads")


def signs_commits(checkout: Checkout) -> bool:
    """If so, whatever makes a commit may ask for a passphrase."""
    return checkout.text("config", "--type=bool", "commit.gpgSign", allowed=(0, 1)) == "true"


def default_base(checkout: Checkout) -> str:
    """The branch that others start from."""
    named = checkout.text("for-each-ref", "--format=%(symref:lstrip=3)", "refs/remotes/origin/HEAD")
    for name in (*named.split(), *USUAL_BASES):
        for candidate in (name, f"origin/{name}"):
            if checkout.resolve(candidate):
                return candidate
    raise WipdeckError("there is no main or master branch to compare with; name the base")


def merge_base(checkout: Checkout, base: str, tip: str = "HEAD") -> str:
    """Where `tip` left `base`, or the remote's copy of it if that is further on."""
    own, end = checkout.resolve(base), checkout.resolve(tip)
    if not own or not end:
        raise WipdeckError(f"no branch or commit is named {tip if own else base!r}")
    try:
        others = filter(None, [own, checkout.resolve(f"refs/remotes/origin/{base}")])
        return checkout.text("merge-base", end, *others)
    except GitError:
        raise WipdeckError(f"{tip} and {base} have no history in common") from None


def _ask(checkout: Checkout, command: str, *words: str) -> list[str]:
    from git import Git, GitCommandError

    git = Git(checkout.path)(c=list(BACKGROUND))
    env = {"GIT_DIR": str(checkout.git_dir), "GIT_OPTIONAL_LOCKS": "0"}
    try:
        output: bytes = getattr(git, command)(*words, env=env, stdout_as_string=False)
    except GitCommandError as error:
        raise GitError(f"git {command}", str(error.stderr)) from None
    return os.fsdecode(output).split("\n") if output else []
