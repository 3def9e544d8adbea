"""`lean`: one pass, for whether a change is correct, safe, bears its load, tested, fast, lean."""

from typing import Annotated

from msgspec import Meta, Struct
from msgspec.structs import replace

from flows.prompts import render_prompt
from flows.reviews.findings import Finding, Severity, sentence
from flows.reviews.lean_format import Opinion, parse_opinion
from flows.reviews.quoting import (
    NO_CHANGE,
    Diff,
    intent_line,
    quoted_diff,
    quoted_intent,
    whole_change,
)
from flows.reviews.recording import locate, record_opinion, show_findings
from flows.reviews.shapes import read_shape, shaped
from flows.reviews.subject import Choice, Subject, check_choice, find_subject
from flows.runs import Flow
from flows.runs.checkouts import snapshot
from flows.runs.run import Run
from flows.team.roles import all_roles, role_named
from flows.team.routing import Answer, Question, Unreadable
from state.errors import WipdeckError
from state.types.markdown import paragraphs
from state.types.project import Project
from state.types.runs import Outcome
from state.types.text import counted

REVIEWER = "reviewer"

_GROUPS: dict[Severity, str] = {"must": "Must fix", "should": "Should fix", "nice": "Nice to have"}
_GRADES: dict[Severity, Severity] = {"blocker": "must", "nit": "nice"}


class Request(Choice, frozen=True):
    role: Annotated[str, Meta(description="A reviewer to run instead, such as paladin")] = ""


class Lean(Struct, frozen=True, kw_only=True):
    name: str  # ship, fix first, moved or empty
    findings: tuple[Finding, ...] = ()
    unasked: str = ""
    not_checked: str = ""
    line: str
    report: str

    @property
    def ship(self) -> bool:
        return self.name == "ship"


def lean(run: Run, request: Request) -> Outcome:
    found = lean_review(
        run, "lean", find_subject(run, request), request.role.casefold() or REVIEWER
    )
    return Outcome(found.name, found.report, found.ship)


def lean_review(run: Run, key: str, subject: Subject, role: str = REVIEWER) -> Lean:
    seen, diff = whole_change(run, key, subject)
    if not diff.paths:
        return Lean(name="empty", line=NO_CHANGE, report=NO_CHANGE)
    kind = "lean" if role == REVIEWER else role
    question = lean_question(run.project, subject, diff, role)
    opinion, answer = run.ask_and_read(key, f"Review: {kind}", question, _read_with_cases)
    findings = locate(run, f"{key}/places", opinion.findings, subject.directory, diff.paths)
    has_moved = snapshot(run, f"{key}/after", subject.directory).tree != seen.tree
    name, verdict = _verdict(opinion, has_moved or answer.tree_moved)
    line = f"{verdict} ({kind} review by {answer.model.name})."
    notes = [intent_line(subject.intent), diff.caveat, *(f"Note: {n}." for n in answer.notes)]
    report = _report(replace(opinion, findings=findings), line, notes)
    show_findings(run, f"{key}/comments", subject, kind, findings)
    record_opinion(run, f"{key}/task", subject, kind, report)
    facts = {"unasked": opinion.unasked, "not_checked": opinion.not_checked}
    return Lean(name=name, findings=findings, line=line, report=report, **facts)


def lean_question(project: Project, subject: Subject, diff: Diff, role: str = REVIEWER) -> Question:
    prompt = render_prompt(
        project,
        "lean",
        focus=render_prompt(project, "lean-order" if role == REVIEWER else "lean-role"),
        intent=quoted_intent(project, subject.intent),
        diff=quoted_diff(project, diff),
    )
    question = Question(
        role=role, prompt=prompt, directory=subject.directory, author_family=subject.author.family
    )
    return shaped(question, Opinion)


def read_opinion(answer: Answer) -> Opinion:
    opinion = read_shape(answer, Opinion, parse_opinion)
    if not opinion.ship and not opinion.findings:
        raise Unreadable("it asks for fixes, but has no numbered finding")
    findings = (
        replace(each, id=f"L{number}", severity=_GRADES.get(each.severity, each.severity))
        for number, each in enumerate(opinion.findings, 1)
    )
    return replace(opinion, findings=tuple(findings))


def _read_with_cases(answer: Answer) -> Opinion:
    opinion = read_opinion(answer)
    for number, each in enumerate(opinion.findings, 1):
        if not each.case.strip() and not each.is_minor:
            raise Unreadable(f"finding {number} has no `Problem:` with a concrete case")
    return opinion


def _verdict(opinion: Opinion, has_moved: bool) -> tuple[str, str]:
    """A must-fix outweighs the word `Ship`."""
    musts = [each.id for each in opinion.findings if each.severity == "must"]
    if musts or not opinion.ship:
        ids = musts or [each.id for each in opinion.findings if not each.is_minor]
        return "fix first", f"Fix {', '.join(ids) or 'the findings'} first"
    if has_moved:
        return "moved", "No verdict, since the files changed meanwhile"
    return "ship", "Ship"


def _report(opinion: Opinion, line: str, notes: list[str]) -> str:
    groups = {
        heading: "\n".join(f"- {f.markdown}" for f in opinion.findings if f.severity == severity)
        for severity, heading in _GROUPS.items()
    }
    facts = {
        "Could go": counted(abs(opinion.removable_lines), "line"),
        "Not asked for": opinion.unasked,
        "Load assumed": opinion.load,
        "Not checked": opinion.not_checked,
    }
    told = [f"{label}: {sentence(text)}" for label, text in facts.items() if text]
    return paragraphs(
        line,
        opinion.summary,
        *(f"### {heading}\n\n{text}" for heading, text in groups.items() if text),
        "### Notes",
        "\n".join(f"- {each}" for each in [*told, *notes] if each),
    )


def precheck(project: Project, request: Request) -> None:
    if request.role and role_named(project, request.role).access == "edit":
        reviewers = ", ".join(n for n, role in all_roles(project).items() if role.route == "review")
        raise WipdeckError(f"the {request.role} may edit, so it cannot review; use {reviewers}")
    check_choice(project, request)


FLOW = Flow(
    "Review the change once, for faults and needless code. Changes no code.",
    Request,
    lean,
    precheck,
)
