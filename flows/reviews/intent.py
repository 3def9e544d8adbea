"""`intent`: what a diff does, told without its stated intent, and then compared with it."""

import re
from functools import partial

from msgspec import Struct
from msgspec.structs import asdict

from flows.prompts import render_prompt
from flows.reviews.findings import Finding, Severity, leading_place, sentence
from flows.reviews.quoting import (
    NO_CHANGE,
    files_between,
    intent_line,
    quoted_intent,
    split_patches,
    whole_change,
)
from flows.reviews.recording import locate, record_opinion, show_findings
from flows.reviews.shapes import read_shape, shaped
from flows.reviews.subject import Choice, Subject, find_subject, subject_now
from flows.runs import Flow
from flows.runs.checkouts import snapshot
from flows.runs.run import Run
from flows.team.routing import Answer, Question, Unreadable
from state.errors import WipdeckError
from state.git.patches import patch_text
from state.types.markdown import fenced, paragraphs
from state.types.project import Project
from state.types.runs import Outcome

MOST_PARTS = 40

_SEVERITIES: dict[str, Severity] = {"mismatches": "must", "missing": "must"}
_SEVERITIES |= {"unstated": "should", "risks": "should"}
_HEADING = re.compile(
    r"(?i)[#*\s]*(matches|mismatches|missing|unstated|risks)[*\s]*(?::[*\s]*(.*))?$"
)
_BULLET = re.compile(r"(?:[-*+•]|\d+[.)])\s+")
_NOTHING = re.compile(r"(?i)[\W_]*(?:none|nothing|n/a)?[\W_]*")


class Comparison(Struct, frozen=True):
    matches: tuple[str, ...]
    mismatches: tuple[str, ...]
    missing: tuple[str, ...]
    unstated: tuple[str, ...]
    risks: tuple[str, ...]


def intent(run: Run, choice: Choice) -> Outcome:
    subject = find_subject(run, choice)
    seen, diff = whole_change(run, "intent", subject)
    if not diff.paths:
        return Outcome("empty", NO_CHANGE, ok=False)
    parts = run.step("parts", "", lambda: _parts(subject, seen.tree), list[str])
    answers = run.together(partial(_infer, run, subject, parts, at) for at in range(len(parts)))
    inferred = paragraphs(*(each.reply for each in answers))
    comparison = _compare(run, subject, inferred)
    findings = locate(run, "places", _findings(comparison), subject.directory, diff.paths)
    name, line = _verdict(comparison, snapshot(run, "after", subject.directory).tree != seen.tree)
    report = paragraphs(
        line,
        *(_section(each, getattr(comparison, each)) for each in (*_SEVERITIES, "matches")),
        f"### What the diff does, read blind\n\n{inferred}",
        f"The diff was read in {len(parts)} parts." * (len(parts) > 1),
        intent_line(subject.intent),
        *dict.fromkeys(f"Note: {note}." for each in answers for note in each.notes),
    )
    show_findings(run, "comments", subject, "intent", findings)
    record_opinion(run, "task", subject, "intent", report)
    return Outcome(name, report, name == "aligned")


def parse_comparison(reply: str) -> Comparison:
    lists: dict[str, list[str]] = {}
    items: list[str] = []
    for line in reply.splitlines():
        if heading := _HEADING.match(line):
            items, line = lists.setdefault(heading[1].casefold(), []), heading[2] or ""
        text = _BULLET.sub("", line.strip(), count=1) if _BULLET.match(line) else line.strip()
        if items and not _BULLET.match(line) and text and not text.startswith("```"):
            items[-1] += f" {text}"
        elif not _NOTHING.fullmatch(text):
            items.append(text)
    for name in Comparison.__struct_fields__:
        if name not in lists:
            raise Unreadable(f"it needs a heading `## {name.capitalize()}`, if only over `None`")
    return Comparison(**{name: tuple(items) for name, items in lists.items()})


def _parts(subject: Subject, tree: str) -> list[str]:
    files = files_between(subject.directory, subject.base, tree)
    parts = split_patches([patch_text(each) for each in files])
    if len(parts) > MOST_PARTS:
        raise WipdeckError(
            f"the diff needs {len(parts)} calls, over the limit of {MOST_PARTS}; "
            "have git ignore generated files, or choose a nearer --base"
        )
    return parts


def _infer(run: Run, subject: Subject, parts: list[str], at: int) -> Answer:
    """In an empty folder, where no task, ticket or commit message gives the intent away."""
    (folder := run.folder / "blind").mkdir(exist_ok=True)
    part = f"part {at + 1} of {len(parts)}"
    question = Question(
        role="reviewer",
        prompt=render_prompt(
            run.project, "intent-infer", part=part, diff=fenced(parts[at], "diff")
        ),
        directory=str(folder),
        author_family=subject.author.family,
    )
    return run.ask(f"infer/{at}", "Read the diff blind" + f", {part}" * (len(parts) > 1), question)


def _compare(run: Run, subject: Subject, inferred: str) -> Comparison:
    stated = quoted_intent(run.project, subject.intent)
    question = Question(
        role="reviewer",
        prompt=render_prompt(
            run.project, "intent-compare", intent=stated, inferred=fenced(inferred)
        ),
        directory=subject.directory,
        author_family=subject.author.family,
    )
    read = partial(read_shape, shape=Comparison, parse=parse_comparison)
    title = "Compare it with the intent"
    return run.ask_and_read("compare", title, shaped(question, Comparison), read)[0]


def _findings(comparison: Comparison) -> list[Finding]:
    return [
        Finding(id=heading.capitalize(), severity=severity, claim=claim, **asdict(place))
        for heading, severity in _SEVERITIES.items()
        for place, claim in map(leading_place, getattr(comparison, heading))
    ]


def _verdict(comparison: Comparison, has_moved: bool) -> tuple[str, str]:
    if comparison.mismatches or comparison.missing:
        return "differs", "The diff does not do what was asked."
    if has_moved:
        return "moved", "No verdict, since the files changed meanwhile."
    return "aligned", f"The diff does what was asked{', and more' * bool(comparison.unstated)}."


def _section(heading: str, items: tuple[str, ...]) -> str:
    listed = "\n".join(f"- {sentence(each)}" for each in items)
    return listed and f"### {heading.capitalize()}\n\n{listed}"


def precheck(project: Project, choice: Choice) -> None:
    if not subject_now(project, choice).intent:
        raise WipdeckError("there is no stated intent to compare with; give --intent or --task")


FLOW = Flow(
    "Check that the change does what was asked. A model reads it blind, and its reading is "
    "compared with the intent. Changes no code.",
    Choice,
    intent,
    precheck,
)
