"""From an idea to approved tickets. Every role in it only reads, and it ends once they exist."""

import re
from functools import partial
from itertools import count
from typing import Annotated

from msgspec import Meta, Struct

from flows.planning.interview import Planner, interview
from flows.planning.plans import agree_plan, publish
from flows.prompts import render_prompt
from flows.runs import Flow
from flows.runs.run import Run
from flows.team.routing import Answer, Question, Unreadable
from state.errors import WipdeckError
from state.trackers.finding import TICKETS, TRACKERS, find_tracker, tracker_for
from state.trackers.tracker import MAX_BODY_BYTES, MAX_TITLE_CHARACTERS, Tracker
from state.types.markdown import blocks, fences, headings
from state.types.project import Project
from state.types.runs import Outcome, Query

_FINDING = re.compile(r"(?im)^[\s*_#>\d.)-]{0,12}(fix|decide)[*_]{0,2}:[*_]{0,2}")
_NO_FINDINGS = re.compile(r"(?im)^\W{0,9}no findings\W{0,9}$")


class Request(Struct, frozen=True):
    idea: Annotated[str, Meta(description="What you want, in your words", extra={"lines": True})]


def scope(run: Run, request: Request) -> Outcome:
    tracker = _tracker(run)
    planner = interview(run, request.idea)
    draft = planner.ask("spec", "The planner drafts the spec", _prompt(run, "scope-spec"), _spec_in)
    spec = _reviewed(run, planner, draft)
    plan = agree_plan(run, planner, spec, approve=f"publish them to {tracker.label}")
    epic, *tickets = publish(run, tracker, plan)
    listed = [
        f"- {each.id} {each.title}" + f" (after {', '.join(each.blockers)})" * bool(each.blockers)
        for each in tickets
    ]
    first = next(each for each in tickets if not each.blockers)
    parts = [
        f"The spec is item {epic.id} in {tracker.label}, with these tickets:",
        "\n".join(listed),
    ]
    parts.append(f"Nothing is built yet. `wipdeck tee-up {first.id}` takes the first one.")
    return Outcome("published", "\n\n".join(parts))


def _tracker(run: Run) -> Tracker:
    """If the project shows none, the user names it."""
    name = run.step("tracker", "", lambda: (t := find_tracker(run.project)) and t.id, str | None)
    body = "The repository names no tracker, and has no vault and no remote on GitHub."
    for number in count(1):
        if name:
            break
        query = Query(
            title="Where should the tickets go?",
            body=body,
            approve=f"keep them as Markdown in {TICKETS}",
            changes="name a tracker",
            shortcuts={each: f"use {each}" for each in TRACKERS if each != "markdown"},
        )
        decision = run.decision(f"tracker/{number}", query)
        chosen = "markdown" if decision.approved else decision.text.strip()
        body = run.step(f"tracker/{number}/try", "", partial(_fault, run.project, chosen), str)
        name = None if body else chosen
    return tracker_for(run.project, name or "")


def _fault(project: Project, name: str) -> str:
    try:
        tracker_for(project, name).items()
    except WipdeckError as error:
        return str(error)
    return ""


def _reviewed(run: Run, planner: Planner, spec: str) -> str:
    """One round, by another family. The planner mends wording, and the user decides the rest."""
    prompt = render_prompt(run.project, "scope-review", decisions=planner.decisions, spec=spec)
    question = Question(role="reviewer", prompt=prompt, author_family=planner.family)
    findings, answer = run.ask_and_read("review", "Review the spec", question, _findings_in)
    run.show(
        "Review of the spec", "\n\n".join([f"By {answer.model.name}.", *answer.notes, answer.reply])
    )
    if not findings:
        return spec
    for number, (kind, text) in enumerate(findings, 1):
        if kind == "decide":
            planner.put(f"review/{number}", f"From the review of the spec:\n\n{text}")
    fixes = "\n\n".join(text for kind, text in findings if kind == "fix")
    prompt = _prompt(run, "scope-revise", spec=spec, findings=fixes)
    return planner.ask("spec/revised", "The planner mends the spec", prompt, _spec_in)


def _prompt(run: Run, name: str, **fields: str) -> str:
    return render_prompt(run.project, name, form=render_prompt(run.project, "scope-form"), **fields)


def _spec_in(answer: Answer) -> str:
    lines = answer.reply.split("\n")
    if not any(headings(lines)) and (found := list(fences(lines))):
        lines = lines[found[0][0] + 1 : found[-1][1]]
    titles = [(at, title) for at, _, title in headings(lines)]
    spec = "\n".join(lines[titles[0][0] :] if titles else [])
    if not any("acceptance criteria" in title.lower() for title, _ in blocks(spec)):
        raise Unreadable("it needs a list under `## Acceptance criteria`")
    if not any("open questions" in title.lower() for _, title in titles):
        raise Unreadable("it needs the section `## Open questions`")
    if len(titles[0][1]) > MAX_TITLE_CHARACTERS or len(spec.encode()) > MAX_BODY_BYTES:
        raise Unreadable(f"it needs a short title, and under {MAX_BODY_BYTES:,} bytes in all")
    return spec


def _findings_in(answer: Answer) -> list[tuple[str, str]]:
    _, *parts = _FINDING.split(answer.reply)
    if not parts and not _NO_FINDINGS.search(answer.reply):
        raise Unreadable("it has no `FIX:` or `DECIDE:` paragraph, and no line `NO FINDINGS`")
    return [
        (kind.lower(), text.strip()) for kind, text in zip(parts[::2], parts[1::2], strict=True)
    ]


def precheck(project: Project, request: Request) -> None:
    if not request.idea.strip():
        raise WipdeckError("the idea is empty; say what is to be planned")
    if tracker := find_tracker(project):
        tracker.items()  # one that is out of reach fails now, and not after the questions


FLOW = Flow(
    "Work an idea out into a spec and tickets. Publishes them once you approve. Builds nothing.",
    Request,
    scope,
    precheck,
)
