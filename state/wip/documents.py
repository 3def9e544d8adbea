"""What code reads out of a task's Markdown files, and the one that it writes."""

import re

from state.types.markdown import fences
from state.types.tasks import APPROVED, CHANGES_NEEDED, Checkboxes, NewTask

_BULLET = r"(?:[-*+]|\d{1,9}[.)])[ \t]+"
_CHECKBOX = re.compile(rf"[ \t>]*{_BULLET}\[([ xX])\](?!\S)")
_OUTCOME_LABEL = re.compile(r"[\W\d_]*(?:final |review )?(?:outcome|verdict)[*_ ]*(?::|$)")
# What a reader of the rendered file would not take as said: comments, struck text, unticked boxes.
_UNSAID = re.compile(r"<!--(?:(?!<!--).)*?-->|~~[^~\n]+~~|\[ \][^\[\n]*|\[x\]", re.DOTALL)
_APPROVED = re.compile(r"approved?\b")
_CONDITION = re.compile(
    r"\b(?:if|once|after|pending|provided|subject to|conditional\w*|with changes)\b|\?"
)
_CHANGES = re.compile(
    r"changes? (?:(?:is|are) )?(?:needed|requested|required)|(?:needs|requests?) changes"
    r"|not (?:yet )?approved|rejected"
)
_NO_CHANGES = re.compile(r"\bno (?:\w+ ){0,2}changes?")
_COMMIT_HEADER = re.compile(r"[a-z]+(?:\([^()\n]*\))?!?: \S")


def description_text(new: NewTask, task_id: str) -> str:
    sections = {
        "Description": new.description.strip(),
        "Requirements": _bullets(new.requirements),
        "Success Criteria": _bullets(new.criteria),
        "Context": new.context.strip(),
    }
    blocks = [f"## {heading}\n{body}".rstrip() for heading, body in sections.items()]
    return "\n\n".join([f"# {new.title or task_id}", *blocks]) + "\n"


def count_checkboxes(text: str) -> Checkboxes:
    marks = [found[1] for line in _prose(text) if (found := _CHECKBOX.match(line))]
    return Checkboxes(sum(mark != " " for mark in marks), len(marks))


def review_outcome(text: str) -> str:
    """What the front matter and the Outcome section say, or nothing unless they agree."""
    verdicts: set[str] = set()
    expected = False
    for line in _UNSAID.sub("", "\n".join(_prose(text.lower()))).split("\n"):
        label = _OUTCOME_LABEL.match(line)
        statement = " ".join(re.findall(r"[a-z]+|[|/?]", line[label.end() if label else 0 :]))
        if statement and (label or expected):
            verdicts |= _verdicts(statement.removeprefix("status "))
        expected = not statement and (expected or label is not None)
    return verdicts.pop() if len(verdicts) == 1 else ""


def commit_message(text: str, task_id: str) -> str:
    """The conventional message in `text`, ending in its `Task:` trailer; else nothing."""
    lines = text.strip().split("\n")
    for block in (lines, *(lines[start + 1 : end] for start, end, _ in fences(lines))):
        message = "\n".join(block).strip()
        if _COMMIT_HEADER.match(message):
            trailer = f"Task: {task_id}"
            return message if trailer in block else f"{message}\n\n{trailer}"
    return ""


def _verdicts(statement: str) -> set[str]:
    if _APPROVED.match(statement):
        # Both are named where a template was left unfilled.
        if _CHANGES.search(_NO_CHANGES.sub("", statement)):
            return {APPROVED, CHANGES_NEEDED}
        return set() if _CONDITION.search(statement) else {APPROVED}
    return {CHANGES_NEEDED} if _CHANGES.match(statement) else set()


def _bullets(text: str) -> str:
    lines = [line.strip() for line in text.split("\n") if line.strip()]
    return "\n".join(line if re.match(_BULLET, line) else f"- {line}" for line in lines)


def _prose(text: str) -> list[str]:
    """The lines outside fenced code."""
    lines = text.split("\n")
    code = {at for start, end, _ in fences(lines) for at in range(start, end + 1)}
    return [line for at, line in enumerate(lines) if at not in code]
