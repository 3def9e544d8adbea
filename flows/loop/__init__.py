"""The plan-and-execute loop: code takes each ready item, and a model only writes the change."""

from itertools import count
from typing import Annotated

from msgspec import Meta, Struct

from flows.loop.backlog import Board, check_epic
from flows.loop.building import Stopped, build
from flows.planning.interview import interview
from flows.planning.plans import agree_plan, publish
from flows.runs import Flow
from flows.runs.checkouts import Place, clean_checkout
from flows.runs.run import Run
from flows.tasks.gates import check_settings
from state.errors import WipdeckError
from state.git.checkout import Checkout
from state.trackers.finding import project_tracker, tracker_for
from state.types.project import Project
from state.types.runs import Outcome


class Request(Struct, frozen=True):
    plan: Annotated[
        str, Meta(description="An idea to work out into tickets first", extra={"lines": True})
    ] = ""
    epic: Annotated[str, Meta(description="Or an epic's id; with neither, every ready ticket")] = ""
    auto: Annotated[bool, Meta(description="Commit whatever passes the checks, unasked")] = False


def loop(run: Run, request: Request) -> Outcome:
    tracker = tracker_for(
        run.project, run.step("tracker", "", lambda: project_tracker(run.project).id, str)
    )
    epic = request.epic
    if request.plan:
        approve = f"write them to {tracker.label}, and build them"
        plan = agree_plan(run, interview(run, request.plan), approve=approve)
        epic = publish(run, tracker, plan)[0].id
    board = Board(run, tracker, epic)
    place = clean_checkout(run, "checkout", board.name)
    for number in count(1):
        item = board.take_next(f"{number}/take")
        if item is None:
            break
        try:
            commit = build(run, str(number), tracker, item, place.directory, auto=request.auto)
        except Stopped as stop:
            return _located(stop.outcome, place)
        board.close(f"{number}/close", item, commit)
    return _located(board.outcome(), place)


def _located(outcome: Outcome, place: Place) -> Outcome:
    where = (
        f"\n\nThe work is on `{place.branch}`, in {place.directory}. "
        f"`wipdeck worktree merge {place.branch}` brings its commits back."
    )
    return Outcome(outcome.name, outcome.summary + where * place.is_worktree, outcome.ok)


def precheck(project: Project, request: Request) -> None:
    Checkout(project)
    if request.plan and request.epic:
        raise WipdeckError("give an idea to plan, or an epic, but not both")
    if request.plan and not request.plan.strip():
        raise WipdeckError("the idea is empty; say what is to be planned")
    if request.auto and not check_settings(project).checks:
        raise WipdeckError(
            '--auto needs checks; put checks = ["make test"] in .wipdeck.toml '
            "and run `wipdeck trust`"
        )
    tracker = project_tracker(project)
    if request.plan:
        tracker.items()  # one that is missing fails now, and not after the interview
    else:
        check_epic(tracker, request.epic)


FLOW = Flow(
    "Build the tracker's tickets, or plan new ones first. "
    "For each, a model edits, your checks run, and you approve the commit that closes it.",
    Request,
    loop,
    precheck,
)
