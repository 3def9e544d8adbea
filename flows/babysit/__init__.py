"""Seeing a pull request through its checks and comments. It ends ready or blocked, never merged."""

from functools import partial
from itertools import count
from typing import Annotated

from msgspec import Meta, Struct

from flows.babysit.answering import answer
from flows.babysit.verdict import verdict
from flows.babysit.watching import News, Settings, Watcher
from flows.runs import Flow
from flows.runs.checkouts import clean_checkout
from flows.runs.run import Run
from flows.shipping.workshop import Stopped, Workshop
from state.config import load
from state.errors import Refused, WipdeckError
from state.git.checkout import Checkout, GitError
from state.pulls.github import linked_issues, view_pull
from state.pulls.remote import check_pushable, fetch_branch, push_remote, remote_for, repository_of
from state.pulls.standing import own_login
from state.types.markdown import block_quote
from state.types.project import Project
from state.types.pulls import Pull
from state.types.runs import Outcome
from state.types.text import counted


class Request(Struct, frozen=True):
    pull: Annotated[str, Meta(description="The pull request's number or URL")]
    fixes: Annotated[int | None, Meta(description="How often the fixer may be called")] = None


def babysit(run: Run, request: Request) -> Outcome:
    pull = run.step("pull", "", lambda: view_pull(run.project, request.pull), Pull)
    run.retitle(f"#{pull.number} {pull.title}")
    return see_through(run, pull, fixes=request.fixes)


def see_through(
    run: Run, pull: Pull, shop: Workshop | None = None, fixes: int | None = None
) -> Outcome:
    """With `shop`, the pull request has just been pushed from there."""
    watcher, notes = Watcher(run, pull), list[str]()
    budget = watcher.settings.fixes if fixes is None else fixes
    budget = run.step("babysit/budget", "", lambda: budget, int)
    since = replaced = "" if shop else None
    for number in count(1):
        key = f"babysit/{number}"
        news = run.step(key, f"Watch #{pull.number}", partial(watcher.watch, since, replaced), News)
        head, since = news.standing.head, news.since
        if not news.is_for_the_fixer:
            break
        if number > budget:
            notes.append(
                f"The fixer has had its {counted(budget, 'round')}; `--fixes N` gives more."
            )
            break
        way = run.step(f"{key}/way", "", partial(_way_to, run.project, pull), Way)
        if way.obstacle:
            notes.append(f"Nothing can be fixed from here: {way.obstacle}.")
            break
        shop = shop or _workshop(run, pull, way.head)
        try:
            said = answer(shop, key, pull, way.remote, news)
        except Stopped as stop:
            why = stop.outcome.summary
            where = shop.whereabouts * (shop.whereabouts not in why)
            return verdict(pull, news, *notes, "A fix was not pushed.", why, where)
        is_pushed = bool(said) and shop.head != head
        replaced = head if is_pushed else ""
        if is_pushed:
            notes.append(f"The fixer pushed {shop.head[:7]}, after a review.")
        elif said and news.failures:
            notes.append(f"The fixer changed nothing, and says:\n\n{block_quote(said)}")
    return verdict(pull, news, *notes, shop.whereabouts if shop else "")


class Way(Struct, frozen=True):
    """How a fix would reach the pull request's branch."""

    remote: str = ""
    head: str = ""
    obstacle: str = ""


def _way_to(project: Project, pull: Pull) -> Way:
    checkout = Checkout(project)
    try:
        remote = (
            _own_fork(checkout, pull) if pull.from_fork else remote_for(checkout, pull.repository)
        )
        check_pushable(checkout, remote, pull.head_branch)
    except GitError:
        raise  # the remote is out of reach, which resuming may find mended
    except WipdeckError as error:
        return Way(obstacle=str(error))
    head = fetch_branch(checkout, remote, pull.head_branch)
    return Way(remote, head) if head else Way(obstacle=f"{remote} has no {pull.head_branch}")


def _own_fork(checkout: Checkout, pull: Pull) -> str:
    """Anybody else's holds code that the user's checks must not run."""
    fork, remote = pull.head_repository.lower(), push_remote(checkout)
    is_pushed_to = fork and remote and repository_of(checkout, remote).lower() == fork
    if is_pushed_to or fork.partition("/")[0] == own_login(checkout.project, pull).lower():
        return remote_for(checkout, pull.head_repository, or_folder=False)
    raise Refused("its branch is in somebody else's fork")


def _workshop(run: Run, pull: Pull, head: str) -> Workshop:
    """A linked issue says what was wanted better than the author's account does."""

    def intent() -> str:
        texts = [(each.title, each.body) for each in linked_issues(run.project, pull)]
        return "\n\n".join(f"# {a}\n\n{b}" for a, b in texts or [(pull.title, pull.body)])

    wanted = run.step("babysit/intent", "", intent, str)
    name, base = f"pr-{pull.number}", pull.head_branch
    place = clean_checkout(run, "babysit/checkout", name, worktree=True, start=head, base=base)
    return Workshop(run, place, wanted)


def precheck(project: Project, request: Request) -> None:
    Checkout(project)
    load(project, Settings)
    if (request.fixes or 0) < 0:
        raise WipdeckError("the number of fixes cannot be below 0")
    view_pull(project, request.pull)


FLOW = Flow(
    "Watch a pull request. Has a fixer mend failed checks and comments. Runs your checks, has each "
    "fix reviewed, then pushes and replies.",
    Request,
    babysit,
    precheck,
)
