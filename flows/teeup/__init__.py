"""From a ticket to a proven, reviewed pull request, which is left for the user to merge."""

from functools import partial
from typing import Annotated

from msgspec import Meta, Struct

from flows.babysit import see_through
from flows.babysit.watching import Settings
from flows.reviews.council import council_on, recorded_table
from flows.reviews.lean import lean_review
from flows.reviews.rounds import review_loop
from flows.reviews.subject import Source, Subject
from flows.runs import Flow
from flows.runs.checkouts import clean_checkout
from flows.runs.run import Run
from flows.shipping.workshop import MOST_ATTEMPTS, Stopped, Workshop
from flows.teeup.account import Reviews, describe
from flows.teeup.building import Build, agree_on_checks
from flows.teeup.publishing import Target, find_target, look_at_base, open_request, push_branch
from flows.teeup.ticket import Ticket, read_ticket
from state.config import load
from state.errors import WipdeckError
from state.git.checkout import Checkout
from state.types.markdown import paragraphs
from state.types.project import Project
from state.types.runs import Outcome
from state.wip.ids import id_for_title

NAME_WORDS = 6


class Request(Struct, frozen=True):
    ticket: Annotated[
        str, Meta(description="An item's or a task's id, or plain words", extra={"lines": True})
    ]
    base: Annotated[str, Meta(description="The branch to build on, if not the default")] = ""
    council: Annotated[bool, Meta(description="Have the council score the change too")] = False
    anyway: Annotated[bool, Meta(description="Even if the ticket is closed or blocked")] = False


def tee_up(run: Run, request: Request) -> Outcome:
    read = partial(read_ticket, run.project, request.ticket, anyway=request.anyway)
    ticket = run.step("ticket", "", read, Ticket)
    run.retitle(ticket.title or ticket.text)
    target = run.step("target", "", partial(find_target, run, request.base), Target)
    name = "-".join(id_for_title(ticket.title or ticket.text).split("-")[:NAME_WORDS])
    place = clean_checkout(
        run, "checkout", name, worktree=True, start=target.start, base=target.base
    )
    try:
        return _ship(Workshop(run, place, ticket.text), request, ticket, target)
    except Stopped as stop:
        return stop.outcome


def _ship(shop: Workshop, request: Request, ticket: Ticket, target: Target) -> Outcome:
    """Only a commit that was proven and reviewed is pushed: a later edit starts those again."""
    build = Build(shop)
    agree_on_checks(shop)
    build.begin()
    for key in map(str, range(1, MOST_ATTEMPTS + 1)):
        reviews = _review(shop, key, request, ticket, build)
        if reviews is None:
            continue
        if not target.remote:
            body = describe(shop, f"{key}/text", ticket, build, reviews)[1]
            return Outcome("reviewed", paragraphs(f"There is no remote. {shop.whereabouts}", body))
        landing = look_at_base(shop, f"{key}/base", target)
        if not landing.is_reviewed:
            build.base = landing.fork_point
            continue
        moved = f"`{target.base}` has moved since, and nothing ran on top of its new commits."
        text = describe(shop, f"{key}/text", ticket, build, reviews, moved * landing.base_moved)
        if branch := push_branch(shop, f"{key}/push", target):
            return see_through(shop.run, open_request(shop, target, branch, *text), shop)
        build.base = look_at_base(shop, f"{key}/base/again", target).fork_point
    raise Stopped("stuck", "The files keep changing after their review.", shop.whereabouts)


def _review(
    shop: Workshop, key: str, request: Request, ticket: Ticket, build: Build
) -> Reviews | None:
    """The lean review comes last, since every round may add code. None if the files moved on."""
    run = shop.run
    build.settle(f"{key}/build")
    subject = Subject(
        directory=shop.directory,
        base=build.base,
        intent=(Source(ticket.name, ticket.text),),
        author=shop.author,
        task=ticket.task,
    )
    loop = review_loop(run, f"{key}/review", subject)
    if not loop.approved:
        raise Stopped("not approved", loop.report, "Nothing was pushed.", shop.whereabouts)
    build.settle(f"{key}/fixes")
    if build.tree != loop.snapshot.tree:
        return None
    lean = lean_review(run, f"{key}/lean", subject)
    if lean.name == "moved":
        return None
    if not lean.ship:
        raise Stopped("not approved", lean.report, "Nothing was pushed.", shop.whereabouts)
    if request.council:
        return Reviews(loop, lean, council_on(run, f"{key}/council", subject).table)
    return Reviews(loop, lean, recorded_table(run, f"{key}/council", subject))


def precheck(project: Project, request: Request) -> None:
    if not Checkout(project).resolve("HEAD"):
        raise WipdeckError("a worktree needs a commit to start from; make one first")
    load(project, Settings)
    read_ticket(project, request.ticket, anyway=request.anyway)


FLOW = Flow(
    "Build a ticket in a worktree, test first. Runs your checks, commits, has it reviewed, pushes "
    "the branch, opens a pull request and babysits it. Never merges, and never closes the ticket.",
    Request,
    tee_up,
    precheck,
)
