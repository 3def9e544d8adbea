"""`council`: every seat at once, then one synthesis. No seat stands in for another."""

import re
from functools import partial
from typing import Annotated

from msgspec import Meta, Struct
from msgspec.structs import replace

from flows.prompts import render_prompt
from flows.reviews.findings import Finding, plain_lines
from flows.reviews.quoting import NO_CHANGE, quoted_diff, quoted_intent, whole_change
from flows.reviews.recording import locate, record_opinion, show_findings
from flows.reviews.shapes import read_shape, shaped
from flows.reviews.subject import (
    BaseField,
    Choice,
    IntentField,
    Subject,
    TaskField,
    check_choice,
    find_subject,
    stated_intent,
)
from flows.reviews.verdicts import findings_in
from flows.runs import Flow
from flows.runs.checkouts import snapshot
from flows.runs.journal import STEPS
from flows.runs.run import Run
from flows.team.models import Model, Team
from flows.team.roles import role_named
from flows.team.routing import Answer, CallFailed, Question, Unreadable
from state.records import Table
from state.types.markdown import fenced, paragraphs
from state.types.project import Project
from state.types.runs import Outcome
from state.types.text import one_line

KEPT_TABLES = 100

_SCORE = re.compile(r"(?i)`?(?:\w+ )?score\s*[:=]?\s*(\d{1,2}(?:\.\d+)?)\s*(?:/|out of)\s*10\b")
_ANY_SCORE = re.compile(r"(?<![\d./])(\d{1,2}(?:\.\d+)?)\s*(?:/|out of)\s*10\b(?!/)")


class Request(Struct, frozen=True):
    question: Annotated[
        str, Meta(description="What to ask; with none, the change is judged", extra={"lines": True})
    ] = ""
    diff: Annotated[bool, Meta(description="Show them the change along with the question")] = False
    intent: IntentField = ""
    task: TaskField = ""
    base: BaseField = ""

    @property
    def choice(self) -> Choice | None:
        """None unless it is about the change."""
        is_about_it = self.diff or self.base or not self.question.strip()
        return Choice(self.intent, self.task, self.base) if is_about_it else None


class Ballot(Struct, frozen=True):
    opinion: str
    score: float
    findings: tuple[Finding, ...] = ()


class Seat(Struct, frozen=True):
    model: Model
    opinion: str = ""
    score: float | None = None
    findings: tuple[Finding, ...] = ()
    error: str = ""

    @property
    def cell(self) -> str:
        return (
            "failed" if self.error else "no score" if self.score is None else f"{self.score:g}/10"
        )


class Council(Struct, frozen=True):
    name: str  # done, partial or empty
    table: str
    report: str


TABLES = Table("council", Council)


def council(run: Run, request: Request) -> Outcome:
    if choice := request.choice:
        held = council_on(run, "council", find_subject(run, choice), request.question)
    else:
        held = _council_about(run, "council", request)
    return Outcome(held.name, held.report, held.name != "empty")


def council_on(run: Run, key: str, subject: Subject, question: str = "") -> Council:
    """On a change. Its table is remembered for as long as the files stay the same."""
    project = run.project
    seen, diff = whole_change(run, key, subject)
    if not diff.paths:
        return Council("empty", "", NO_CHANGE)
    prompt = render_prompt(
        project,
        "council-change",
        question=question.strip() or "Should this change ship as it is?",
        intent=quoted_intent(project, subject.intent),
        diff=quoted_diff(project, diff),
    )
    seats = _hear(run, key, prompt, subject.directory)
    held = _conclude(run, key, subject, prompt, seats, diff.caveat)
    found = [replace(f, id=f"{seat.model.name} {f.id}") for seat in seats for f in seat.findings]
    findings = locate(run, f"{key}/places", found, subject.directory, diff.paths)
    show_findings(run, f"{key}/comments", subject, "council", findings)
    if snapshot(run, f"{key}/after", subject.directory).tree == seen.tree and not question.strip():
        run.step(f"{key}/table", "", partial(_remember, project, seen.tree, held), None)
    return held


def recorded_table(run: Run, key: str, subject: Subject) -> str:
    """That of a council on exactly these files, if one has been held."""
    tree = snapshot(run, f"{key}/files", subject.directory).tree
    held = run.step(key, "", lambda: TABLES.get(run.project.key, tree), Council | None)
    return held.table if held else ""


def parse_ballot(reply: str) -> Ballot:
    labelled = [found[1] for line in plain_lines(reply) if (found := _SCORE.match(line))]
    scores = set(map(float, labelled or _ANY_SCORE.findall(reply)))
    if len(scores) != 1:
        raise Unreadable("it needs one line such as `Score: 7/10`")
    return Ballot(reply, scores.pop(), findings_in(reply))


def _council_about(run: Run, key: str, request: Request) -> Council:
    project = run.project
    intent = stated_intent(project, request.intent, request.task)
    subject = Subject(directory=str(project.checkout), base="", task=request.task)
    context = quoted_intent(project, intent) if intent else ""
    prompt = render_prompt(project, "council-question", question=request.question, intent=context)
    return _conclude(run, key, subject, prompt, _hear(run, key, prompt, subject.directory))


def _hear(run: Run, key: str, prompt: str, directory: str) -> list[Seat]:
    role = role_named(run.project, "council")
    models = run.step(f"{key}/seats", "", lambda: Team(run.project).models_for(role), list[Model])
    question = shaped(Question(role=role.name, prompt=prompt, directory=directory), Ballot)
    keys = [f"{key}/seat/{number}" for number in range(len(models))]
    seats = run.together(
        partial(_seat, run, *each, question) for each in zip(keys, models, strict=True)
    )
    if all(each.error for each in seats):
        for each in keys:
            STEPS.delete(run.id, each)  # so that resuming asks them again
        raise CallFailed(f"every seat failed: {'; '.join(each.error for each in seats)}")
    run.show("Scores", _scores(seats))
    return seats


def _seat(run: Run, key: str, model: Model, question: Question) -> Seat:
    """One that gives no score is asked once more. Its opinion counts either way."""
    question, seat = replace(question, model=model.name), None
    for step, title in ((key, f"Ask {model.name}"), (f"{key}/again", f"Ask {model.name} again")):
        attempt = run.try_ask(step, title, question)
        if attempt.answer is None:
            return seat or Seat(model, error=attempt.error)
        try:
            ballot = _read(attempt.answer)
        except Unreadable as error:
            seat = seat or Seat(
                model, attempt.answer.reply, None, findings_in(attempt.answer.reply)
            )
            question = run.once_more(question, attempt.answer, str(error))
        else:
            if seat and len(seat.opinion) > len(ballot.opinion):  # it added only the score
                return replace(seat, score=ballot.score)
            return Seat(model, ballot.opinion, ballot.score, ballot.findings)
    assert seat
    return seat


def _read(answer: Answer) -> Ballot:
    ballot = read_shape(answer, Ballot, parse_ballot)
    if not 0 <= ballot.score <= 10:
        raise Unreadable("a score is from 0 to 10")
    unsaid = (f"- {each.markdown}" for each in ballot.findings if each.claim not in ballot.opinion)
    return replace(ballot, opinion=paragraphs(ballot.opinion, "\n".join(unsaid)))


def _conclude(
    run: Run, key: str, subject: Subject, prompt: str, seats: list[Seat], caveat: str = ""
) -> Council:
    """Each seat's own words follow the synthesis, so no disagreement depends on a model."""
    heard = [each for each in seats if not each.error]
    opinions = (f"{each.model.name} ({each.cell}):\n\n{fenced(each.opinion)}" for each in heard)
    question = Question(
        role="oracle",
        prompt=render_prompt(
            run.project, "council-synthesis", asked=fenced(prompt), opinions=paragraphs(*opinions)
        ),
        directory=subject.directory,
        model=heard[0].model.name,
    )
    synthesis = run.ask(f"{key}/synthesis", "Weigh the opinions", question).reply
    families = {each.model.family for each in seats}
    kinship = f"The {len(seats)} seats are of only these families: {', '.join(sorted(families))}."
    report = paragraphs(
        synthesis,
        f"### Scores\n\n{_scores(seats)}",
        kinship * (len(families) < len(seats)),
        caveat,
        *(f"### {s.model.name}\n\n{f'Failed: {s.error}' if s.error else s.opinion}" for s in seats),
    )
    record_opinion(run, f"{key}/task", subject, "council", report)
    table = f"## Council review\n\nRounds: 1\n\n{_scores(seats)}"
    return Council("done" if heard == seats else "partial", table, report)


def _scores(seats: list[Seat]) -> str:
    rows = (f"| {one_line(each.model.name).replace('|', '/')} | {each.cell} |" for each in seats)
    return "\n".join(["| Delegate | Round 1 |", "|---|---|", *rows])


def _remember(project: Project, tree: str, held: Council) -> None:
    TABLES.put(project.key, tree, replace(held, report=""))
    TABLES.keep_newest(project.key, KEPT_TABLES)


def precheck(project: Project, request: Request) -> None:
    if choice := request.choice:
        check_choice(project, choice)
    else:
        stated_intent(project, request.intent, request.task)


FLOW = Flow(
    "Ask several models at once about a question or the change. Changes no code.",
    Request,
    council,
    precheck,
)
