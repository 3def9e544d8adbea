"""`vet`: two reviews of someone else's work, a filter, and questions for its author."""

import shutil
from collections.abc import Sequence
from functools import partial
from itertools import count
from pathlib import Path
from typing import Annotated

from msgspec import Meta, Struct
from msgspec.structs import replace

from flows.prompts import render_prompt
from flows.reviews.confirming import Checks, Kept, kept_of, parse_checks
from flows.reviews.findings import Finding
from flows.reviews.inert import FOLDER, SUFFIX, copy_inert, has_file, inert_path, original_path
from flows.reviews.lean import lean_question, read_opinion
from flows.reviews.ledger import Ledger
from flows.reviews.pinning import Pinned, pin, spec_source
from flows.reviews.quoting import (
    NO_CHANGE,
    Diff,
    diff_between,
    intent_line,
    quoted_diff,
    quoted_intent,
)
from flows.reviews.recording import record_opinion, show_findings
from flows.reviews.rounds import read_verdict, verdict_question
from flows.reviews.shapes import read_shape, shaped
from flows.reviews.subject import Author, BaseField, IntentField, Subject, TaskField, stated_intent
from flows.runs import Flow
from flows.runs.run import Run
from flows.shipping.public import published
from flows.team.routing import Answer, Question
from state.errors import WipdeckError
from state.files import read_text, write_atomic
from state.git.checkout import Checkout
from state.git.snapshots import current_versions, tree_changes
from state.pulls.github import comment_once, is_pull_name
from state.types.markdown import paragraphs
from state.types.project import Project
from state.types.pulls import Pull
from state.types.runs import Outcome, Query
from state.types.text import counted

STRANGER = Author(family="unknown")

Examined = tuple[list[Finding], list[Kept]]


class Request(Struct, frozen=True):
    target: Annotated[str, Meta(description="A pull request's number or URL, a branch, or A..B")]
    intent: IntentField = ""
    spec: Annotated[
        str, Meta(description="A file, or a tracker's item, that says what is wanted")
    ] = ""
    task: TaskField = ""
    base: BaseField = ""


def vet(run: Run, request: Request) -> Outcome:
    project, home = run.project, str(run.project.checkout)
    pinned = run.step("pin", "Pin head and base", lambda: _pin(project, request), Pinned)
    if pinned.pull:
        run.retitle(f"#{pinned.pull.number} {pinned.pull.title}")
    diff = diff_between(run, "diff", home, pinned.base, pinned.head)
    if not diff.paths:
        return Outcome("empty", NO_CHANGE, ok=False)
    copy = run.folder / "copy"
    # One step around the rest, so that a replay does without the copy.
    findings, kept = run.step("examine", "", partial(_examine, run, pinned, diff, copy), Examined)
    shutil.rmtree(copy / FOLDER, ignore_errors=True)
    report = _report(pinned, diff, findings, kept)
    run.show("Report", report)
    at_home = Subject(directory=home, base=pinned.base, task=request.task)
    show_findings(run, "comments", at_home, "vet", _checked_out(run, pinned, kept))
    record_opinion(run, "task", at_home, "vet", report)
    url = _post(run, pinned.pull, kept, str(copy)) if pinned.pull and kept else ""
    if url:
        return Outcome("posted", paragraphs(report, f"Posted: {url}"))
    return Outcome("questions" if kept else "clean", report, ok=not kept)


def _pin(project: Project, request: Request) -> Pinned:
    pinned = pin(project, request.target, request.base)
    own = stated_intent(project, request.intent, request.task)
    return replace(pinned, intent=(*own, *spec_source(project, request.spec), *pinned.intent))


def _examine(run: Run, pinned: Pinned, diff: Diff, copy: Path) -> Examined:
    run.step("copy", "", lambda: copy_inert(Checkout(run.project), pinned.head, copy), None)
    subject = Subject(directory=str(copy), base=pinned.base, intent=pinned.intent, author=STRANGER)
    lean, other = run.together(partial(each, run, subject, diff) for each in (_lean, _pass))
    findings = [replace(each, file=original_path(copy, each.file)) for each in (*other, *lean)]
    return findings, _confirm(run, subject, diff, findings)


def _lean(run: Run, subject: Subject, diff: Diff) -> Sequence[Finding]:
    question = _in_copy(run, lean_question(run.project, subject, diff))
    return run.ask_and_read("lean", "Review: lean", question, read_opinion)[0].findings


def _pass(run: Run, subject: Subject, diff: Diff) -> Sequence[Finding]:
    ledger = Ledger()
    question = _in_copy(run, verdict_question(run.project, subject, diff, "", ledger))
    read = partial(read_verdict, ledger)
    ledger.take_verdict(run.ask_and_read("pass", "Review: one pass", question, read)[0])
    return [each.finding for each in ledger.entries.values()]


def _confirm(run: Run, subject: Subject, diff: Diff, findings: Sequence[Finding]) -> list[Kept]:
    copy = Path(subject.directory)
    # A lean finding states its case apart. Whether one of the pass has a case, the oracle judges.
    grave = [each for each in findings if not each.is_minor and (each.case or each.id[0] == "S")]
    doubtful = [each for each in grave if each.file in diff.paths or has_file(copy, each.file)]
    if not doubtful:
        return []

    def text_of(path: str) -> str:
        """With the diff, since a removed line can be the evidence."""
        content = inert_path(copy, path).read_bytes() if has_file(copy, path) else b""
        return content.decode(errors="replace") + diff.text

    def read(answer: Answer) -> list[Kept]:
        return kept_of(doubtful, read_shape(answer, Checks, parse_checks), text_of)

    prompt = render_prompt(
        run.project,
        "vet-confirm",
        intent=quoted_intent(run.project, subject.intent),
        diff=quoted_diff(run.project, diff),
        findings="\n".join(f"- {each.markdown}" for each in doubtful),
    )
    question = _in_copy(
        run, shaped(Question(role="oracle", prompt=prompt, directory=str(copy)), Checks)
    )
    return run.ask_and_read("confirm", "Confirm the findings in the code", question, read)[0]


def _in_copy(run: Run, question: Question) -> Question:
    where = render_prompt(run.project, "vet-copy", folder=FOLDER, suffix=SUFFIX)
    return replace(question, prompt=paragraphs(where, question.prompt))


def _checked_out(run: Run, pinned: Pinned, kept: Sequence[Kept]) -> list[Finding]:
    """Only on files that the user has as they were vetted would a comment be on the right lines."""

    def same_files() -> list[str]:
        checkout, paths = Checkout(run.project), {each.finding.file for each in kept}
        now = current_versions(checkout, paths)[1]
        then = {c.path: c.new for c in tree_changes(checkout, pinned.base, pinned.head)}
        return [path for path in paths if now[path] and now[path] == then.get(path)]

    same = run.step("checked-out", "", same_files, list[str]) if kept else []
    asked = (replace(each.finding, claim=each.question, case="", fix="") for each in kept)
    return [each for each in asked if each.file in same]


def _report(pinned: Pinned, diff: Diff, findings: Sequence[Finding], kept: Sequence[Kept]) -> str:
    minor = sum(each.is_minor for each in findings)
    facts = [
        f"Pinned to {pinned.base[:10]}..{pinned.head[:10]}: {diff.size}.",
        intent_line(pinned.intent),
        f"Dropped as unconfirmed or repeated: {len(findings) - minor - len(kept)}.",
        f"Nits and nice-to-haves, only counted: {minor}.",
        diff.caveat,
    ]
    line = f"{counted(len(kept), 'question') if kept else 'No questions'} on {pinned.name}."
    return paragraphs(line, _questions(kept), "\n".join(f"- {each}" for each in facts if each))


def _questions(kept: Sequence[Kept]) -> str:
    return "\n".join(f"{n}. `{k.finding.place}`: {k.question}" for n, k in enumerate(kept, 1))


def _post(run: Run, pull: Pull, kept: Sequence[Kept], directory: str) -> str:
    """The user approves the very text that is posted. Nothing if they decline."""
    file = run.folder / "questions.md"
    text = f"Questions on {pull.head[:10]}:\n\n{_questions(kept)}"
    text = published(run, "post/unslop", text, directory)
    for number in count(1):
        key = f"post/{number}"
        run.step(f"{key}/draft", "", partial(write_atomic, file, f"{text}\n"), None)
        query = Query(
            title=f"Post these questions on #{pull.number}?" + " (reworded)" * (number > 1),
            body=text,
            approve="post them",
            changes="post nothing",
            needs_text=False,
            file=str(file),
            body_is_file=True,
        )
        if not run.decision(f"{key}/answer", query).approved:
            return ""
        approved = run.step(f"{key}/text", "", lambda: read_text(file).strip(), str)
        if approved and approved != text.strip():
            text = published(run, f"{key}/unslop", approved, directory)
        if not approved or approved == text.strip():
            break
    post = partial(comment_once, run.project, pull, f"{run.id}/questions", approved)
    return approved and run.step("post", "Post the questions", post, str)


def precheck(project: Project, request: Request) -> None:
    Checkout(project)
    if not request.target.strip():
        raise WipdeckError("the target is empty; name a pull request, a branch or a range")
    if request.base and (is_pull_name(request.target) or ".." in request.target):
        raise WipdeckError("a pull request or a range has its own base; leave out --base")
    if is_pull_name(request.target):
        stated_intent(project, request.intent, request.task)
    else:
        _pin(project, request)


FLOW = Flow(
    "Review someone else's pull request, branch or range. Reads a copy, and drafts questions "
    "for its author. Posts nothing until you say so.",
    Request,
    vet,
    precheck,
)
