"""Somebody else's change, pinned to two commits. Nothing is written to the user's repository."""

from pathlib import Path

from msgspec import Struct

from flows.reviews.subject import Source, commit_messages
from state.errors import Refused, WipdeckError
from state.files import read_text
from state.git.checkout import Checkout, GitError, quoted
from state.git.history import default_base, merge_base
from state.pulls.github import is_pull_name, linked_issues, view_pull
from state.pulls.remote import remote_for
from state.trackers.finding import project_tracker
from state.types.project import Project
from state.types.pulls import Pull

_FETCH = ("--quiet", "--no-tags", "--no-recurse-submodules", "--no-prune", "--refmap=")
_LEAVE_NO_TRACE = ("--no-write-fetch-head", "--no-auto-gc", "--no-write-commit-graph")


class Pinned(Struct, frozen=True):
    name: str
    base: str
    head: str
    intent: tuple[Source, ...]
    pull: Pull | None = None


def pin(project: Project, target: str, base: str) -> Pinned:
    """`target` is a pull request, `A..B`, or a branch, which is compared with `base`."""
    checkout, target = Checkout(project), target.strip()
    if is_pull_name(target):
        return _pin_pull(checkout, view_pull(project, target))
    start, dots, end = target.partition("...") if "..." in target else target.partition("..")
    if dots:
        base, tip = start or "HEAD", end or "HEAD"
    else:
        base = base or default_base(checkout)
        tip = next(filter(checkout.resolve, [target, f"origin/{target}"]), target)
    fork, head = merge_base(checkout, base, tip), checkout.resolve(tip) or ""
    return Pinned(target, fork, head, commit_messages(checkout, fork, head))


def spec_source(project: Project, spec: str) -> tuple[Source, ...]:
    """From a file, else from the tracker's item of that id."""
    if not spec:
        return ()
    if (path := Path(project.checkout, spec)).is_file():
        return (Source(f"the spec {path.name}", read_text(path)),)
    try:
        item = project_tracker(project).show(spec)
    except WipdeckError as error:
        raise WipdeckError(f"the spec {spec!r} is no file, and {error}") from None
    return (Source(f"item {item.id}", f"# {item.title}\n\n{item.body}"),)


def _pin_pull(checkout: Checkout, pull: Pull) -> Pinned:
    _fetch(checkout, pull)
    try:
        fork = checkout.text("merge-base", pull.base, pull.head)
    except GitError:
        raise Refused(f"#{pull.number} has no history in common with its base here") from None
    issues = (
        Source(f"issue #{each.id.rpartition('/')[2]}", f"# {each.title}\n\n{each.body}")
        for each in linked_issues(checkout.project, pull)
    )
    account = Source("the PR's description", f"# {pull.title}\n\n{pull.body}", by_author=True)
    return Pinned(f"#{pull.number}", fork, pull.head, (*issues, account), pull)


def _fetch(checkout: Checkout, pull: Pull) -> None:
    """Into our own object store."""
    ours = {
        "GIT_OBJECT_DIRECTORY": str(checkout.store),
        "GIT_ALTERNATE_OBJECT_DIRECTORIES": quoted(checkout.common_dir / "objects"),
    }
    wanted = (f"refs/pull/{pull.number}/head", f"refs/heads/{pull.base_branch}")
    remote = remote_for(checkout, pull.repository)
    checkout.read("fetch", *_FETCH, *_LEAVE_NO_TRACE, "--", remote, *wanted, env=ours)
    if not checkout.resolve(pull.head) or not checkout.resolve(pull.base):
        raise Refused(f"#{pull.number} was rewritten while it was read; try again")
