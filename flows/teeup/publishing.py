"""Where the branch goes, pushing it, and opening its pull request."""

from functools import partial

from msgspec import Struct

from flows.runs.checkouts import snapshot_now
from flows.runs.run import Run
from flows.shipping.workshop import Workshop
from state.errors import Refused, WipdeckError
from state.git.checkout import Checkout
from state.pulls import remote as remotes
from state.pulls.github import open_pull, pull_of_branch
from state.types.pulls import Pull


class Target(Struct, frozen=True, kw_only=True):
    remote: str = ""  # to push to; with none, the work stays here
    base_remote: str = ""
    base: str = ""
    start: str = ""


def find_target(run: Run, base: str) -> Target:
    """The work starts from the remote's branch, so that no unpushed commit is published with it."""
    checkout = Checkout(run.project)
    remote = remotes.push_remote(checkout)
    if remote is None:
        if base and not checkout.resolve(base):
            raise WipdeckError(f"no branch is named {base!r}")
        return Target(base=base, start=base)
    local = base or remotes.default_branch(checkout, remote) or "main"
    base_remote, base = remotes.upstream_of(checkout, local, remote)
    start = remotes.fetch_branch(checkout, base_remote, base)
    if start is None:
        raise WipdeckError(f"{base_remote} has no branch {base}; push it, or name one with --base")
    if checkout.resolve("HEAD") and checkout.text("rev-list", "-1", f"{start}..HEAD", "--"):
        run.say(f"Starting from {base_remote}/{base}, without your commits that are not on it")
    return Target(remote=remote, base_remote=base_remote, base=base, start=start)


class Landing(Struct, frozen=True):
    """How the worktree stands to the base, just before the push."""

    fork_point: str
    is_reviewed: bool  # whether the worktree is still the commit that was reviewed
    base_moved: bool


def look_at_base(shop: Workshop, key: str, target: Target) -> Landing:
    return shop.run.step(key, "", partial(_landing, shop, target), Landing)


def _landing(shop: Workshop, target: Target) -> Landing:
    checkout = Checkout.at(shop.directory)
    tip = remotes.fetch_branch(checkout, target.base_remote, target.base)
    if tip is None:
        raise Refused(f"{target.base_remote} has no branch {target.base} any more")
    now, fork_point = snapshot_now(shop.run, checkout), checkout.text("merge-base", "HEAD", tip)
    # Tries it in memory. A git before 2.38 cannot, and GitHub then reports the conflict.
    trial = ("merge-tree", "--write-tree", "--name-only", "--no-messages", "HEAD", tip)
    if conflicts := checkout.text(*trial, allowed=(0, 1, 128, 129)).split("\n")[1:]:
        raise Refused(
            f"{target.base} has moved, and conflicts in {conflicts[0]}; rebase {shop.directory} "
            f"onto {tip[:10]}, then resume the run"
        )
    return Landing(fork_point, now.head == shop.head and not now.files, tip != fork_point)


def push_branch(shop: Workshop, key: str, target: Target) -> str | None:
    """Its name on the remote. None if the user has changed the worktree since the reviews."""
    run, checkout, wanted = shop.run, Checkout.at(shop.directory), shop.place.branch

    def free_name() -> str:
        is_taken = remotes.remote_head(checkout, target.remote, wanted)
        return f"{wanted}-{run.id}" if is_taken else wanted

    def push() -> str | None:
        now = snapshot_now(run, checkout)
        if now.head != shop.head or now.files:
            return None
        remotes.push(checkout, target.remote, shop.head, branch)
        return branch

    def pushed() -> str | None:
        return branch if remotes.remote_head(checkout, target.remote, branch) == shop.head else None

    branch: str = run.step(f"{key}/name", "", free_name, str)
    return run.step(key, f"Push {branch} to {target.remote}", push, str | None, reconcile=pushed)


def open_request(shop: Workshop, target: Target, branch: str, title: str, body: str) -> Pull:
    project, head = shop.run.project, branch
    if target.remote != target.base_remote:
        owner = remotes.repository_of(Checkout(project), target.remote).partition("/")[0]
        head = f"{owner}:{branch}" if owner else branch
    return shop.run.step(
        "pull",
        "Open the pull request",
        partial(open_pull, project, head, target.base, title, body),
        Pull,
        reconcile=partial(pull_of_branch, project, branch, shop.head),
    )
