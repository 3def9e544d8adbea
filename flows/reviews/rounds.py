"""`review`: one reviewer and the author, in rounds, within a budget."""

from functools import partial
from itertools import count
from typing import Annotated, Literal

from msgspec import Meta, Struct
from msgspec.structs import replace

from flows.prompts import render_prompt
from flows.reviews.author import Responder
from flows.reviews.ledger import Ledger, listed
from flows.reviews.quoting import (
    NO_CHANGE,
    Diff,
    diff_between,
    intent_line,
    quoted_diff,
    quoted_intent,
    whole_change,
)
from flows.reviews.recording import locate, record_verdict, show_findings
from flows.reviews.shapes import read_shape, shaped
from flows.reviews.subject import Choice, Subject, check_choice, find_subject
from flows.reviews.verdicts import Verdict, parse_verdict
from flows.runs import Flow
from flows.runs.checking import Checked, check
from flows.runs.checkouts import Snapshot, snapshot
from flows.runs.run import Run
from flows.team.routing import Answer, Question
from state.errors import WipdeckError
from state.types.markdown import fenced, paragraphs
from state.types.project import Project
from state.types.runs import Outcome, Query
from state.types.text import counted, money

ROUNDS = 3
GRAVE_ROUNDS = 5
MOST_ROUNDS = 10
CHECK_OUTPUT_CHARACTERS = 4000

Ending = Literal["approved", "overruled", "stuck", "unchanged", "empty"]

_WHY: dict[Ending, str] = {
    "approved": "Approved",
    "overruled": "Accepted by the user over the reviewer's objection",
    "stuck": "Not approved: the budget is spent",
    "unchanged": "Not approved: the author claims fixes, but changed nothing",
    "empty": NO_CHANGE.rstrip("."),
}


class Request(Choice, frozen=True):
    rounds: Annotated[
        int | None, Meta(description="The budget; else 3, or 5 while a grave finding is open")
    ] = None

    def __post_init__(self) -> None:
        if self.rounds is not None and not 1 <= self.rounds <= MOST_ROUNDS:
            raise WipdeckError(f"`rounds` is a number from 1 to {MOST_ROUNDS}")


class Reviewed(Struct, frozen=True, kw_only=True):
    name: Ending
    snapshot: Snapshot  # the files that were last reviewed
    rounds: int = 0
    model: str = ""
    report: str = ""

    @property
    def approved(self) -> bool:
        return self.name in ("approved", "overruled")

    @property
    def line(self) -> str:
        by = f" ({counted(self.rounds, 'round')} of review by {self.model})" * bool(self.rounds)
        return f"{_WHY[self.name]}{by}."


def review(run: Run, request: Request) -> Outcome:
    reviewed = review_loop(run, "review", find_subject(run, request), rounds=request.rounds)
    return Outcome(reviewed.name, reviewed.report, reviewed.approved)


def review_loop(
    run: Run, key: str, subject: Subject, rounds: int | None = None, checked: Checked | None = None
) -> Reviewed:
    """The author's fixes are left uncommitted. `checked` spares a second run on the same files."""
    seen, first = whole_change(run, key, subject)
    if not first.paths:
        return Reviewed(name="empty", snapshot=seen, report=NO_CHANGE)
    run.hold_checkout(subject.directory)
    reviewer = Reviewer(run, subject, checked if checked and checked.snapshot == seen else None)
    ending = _rounds(run, key, subject, reviewer, rounds)
    reviewed = reviewer.conclude(ending, first)
    record_verdict(
        run, f"{key}/task", subject, reviewed.snapshot, reviewed.approved, reviewed.report
    )
    return reviewed


def _rounds(
    run: Run, key: str, subject: Subject, reviewer: "Reviewer", asked: int | None
) -> Ending:
    ledger, author, granted = reviewer.ledger, Responder(run, subject), 0
    for number in count(1):
        step = f"{key}/{number}"
        answer = reviewer.review(step, number)
        if answer is None:
            return "empty"
        if ledger.deadlocked:
            ruling = run.decision(f"{step}/dispute", _dispute(ledger))
            ledger.take_ruling(ruling.approved, ruling.text)
            granted = granted if ruling.approved else number + 1
        reviewer.publish(f"{step}/comments")
        now = snapshot(run, f"{step}/after", subject.directory)
        if answer.tree_moved or now.tree != reviewer.seen.tree:
            reviewer.note(f"The files changed during round {number}, so it could not approve.")
        elif not ledger.open:
            return "overruled" if ledger.standing("overruled") else "approved"
        if number >= max(granted, asked or (GRAVE_ROUNDS if ledger.is_grave else ROUNDS)):
            return "stuck"
        if ledger.open:
            ledger.take_answers(author.answer(f"{step}/answer", ledger, answer.model))
            run.show("Ledger", listed(ledger.entries.values()))
            is_same = snapshot(run, f"{step}/fixed", subject.directory).tree == reviewer.seen.tree
            if is_same and all(each.claims_fixed for each in ledger.open):
                return "unchanged"
    raise AssertionError


class Reviewer:
    """One model throughout, in a fresh call each round, so that it sees only what it is shown."""

    def __init__(self, run: Run, subject: Subject, checked: Checked | None) -> None:
        self._run, self._subject, self._checked_before = run, subject, checked
        self.ledger = Ledger()
        self._answers: list[Answer] = []
        self._notes: list[str] = []

    def review(self, key: str, number: int) -> Answer | None:
        """None if the author has taken the whole change back."""
        run, subject = self._run, self._subject
        before = self.seen.tree if self._answers else ""
        known = None if before else self._checked_before
        self._checked = known or check(run, f"{key}/check", subject.directory)
        self.seen: Snapshot = self._checked.snapshot
        self._whole = shown = self._diff(f"{key}/whole", subject.base)
        if not self._whole.paths:
            return None
        if before:
            shown = self._diff(f"{key}/since", before)
        verdict, answer = run.ask_and_read(
            f"{key}/review",
            f"Review, round {number}",
            self._question(shown, number),
            partial(read_verdict, self.ledger),
        )
        self._take(f"{key}/places", verdict)
        self._answers.append(answer)
        self._notes += [shown.caveat, *(f"Note: {each}." for each in answer.notes)]
        return answer

    def publish(self, key: str) -> None:
        findings = [each.finding for each in self.ledger.standing("open", "noted")]
        show_findings(self._run, key, self._subject, "review", findings)
        self._run.show("Ledger", listed(self.ledger.entries.values()))

    def note(self, text: str) -> None:
        self._run.say(f"  {text}")
        self._notes.append(text)

    def conclude(self, ending: Ending, first: Diff) -> Reviewed:
        model = self._answers[0].model.name if self._answers else ""
        reviewed = Reviewed(name=ending, snapshot=self.seen, rounds=len(self._answers), model=model)
        sizes = " → ".join(dict.fromkeys([first.size, self._whole.size]))
        costs = [each.cost for each in self._answers if each.cost is not None]
        facts = [
            intent_line(self._subject.intent),
            f"Change: {sizes}.",
            _checks_line(self._checked),
            f"The reviewer cost {money(sum(costs))}." * bool(costs),
            *dict.fromkeys(self._notes),
        ]
        lines = "\n".join(f"- {each}" for each in facts if each)
        ledger = listed(self.ledger.entries.values())
        report = paragraphs(reviewed.line, lines, ledger and f"### Ledger\n\n{ledger}")
        return replace(reviewed, report=report)

    def _diff(self, key: str, old: str) -> Diff:
        return diff_between(self._run, key, self._subject.directory, old, self.seen.tree)

    def _question(self, shown: Diff, number: int) -> Question:
        project, checked = self._run.project, self._checked
        output = fenced(checked.output[-CHECK_OUTPUT_CHARACTERS:]) * bool(checked.failed)
        checks = paragraphs(_checks_line(checked), output)
        question = verdict_question(project, self._subject, shown, checks, self.ledger, number)
        return replace(question, model=self._answers[0].model.name if self._answers else None)

    def _take(self, key: str, verdict: Verdict) -> None:
        where = (self._subject.directory, self._whole.paths)
        findings = locate(self._run, key, verdict.findings, *where)
        self.ledger.take_verdict(replace(verdict, findings=findings))
        self._run.show("Ledger", listed(self.ledger.entries.values()))


def verdict_question(
    project: Project, subject: Subject, diff: Diff, checks: str, ledger: Ledger, number: int = 1
) -> Question:
    prompt = render_prompt(
        project,
        "review-first" if number == 1 else "review-later",
        round=str(number),
        intent=quoted_intent(project, subject.intent),
        checks=checks,
        diff=quoted_diff(project, diff) or "No file has changed.",
        open=listed(ledger.open) or "None.",
        form=render_prompt(project, "review-form", id=ledger.next_id),
    )
    question = Question(
        role="reviewer",
        prompt=prompt,
        directory=subject.directory,
        author_family=subject.author.family,
    )
    return shaped(question, Verdict)


def read_verdict(ledger: Ledger, answer: Answer) -> Verdict:
    return ledger.check(read_shape(answer, Verdict, parse_verdict))


def _dispute(ledger: Ledger) -> Query:
    ids = ", ".join(each.finding.id for each in ledger.deadlocked)
    return Query(
        title=f"Author and reviewer still disagree on {ids}. Who is right?",
        body=listed(ledger.deadlocked),
        approve="side with the author",
        changes="side with the reviewer, and have it fixed",
        needs_text=False,
    )


def _checks_line(checked: Checked) -> str:
    if checked.failed:
        return f"Checks that fail: {', '.join(f'`{each}`' for each in checked.failed)}."
    return "The checks pass." if checked.passed else "No checks are set, so none ran."


FLOW = Flow(
    "Review the change in rounds of findings and fixes. A model of another family reviews, and "
    "the author fixes or disputes each finding. Runs your checks, and commits nothing.",
    Request,
    review,
    check_choice,
)
