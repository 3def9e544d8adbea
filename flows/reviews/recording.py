"""Where a review ends up: as comments in the Diff view, and in its task's folder."""

import os
import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from datetime import date
from itertools import count

from msgspec.structs import replace

from flows.comments import COMMENTS, MAX_COMMENT_CHARACTERS, add_finding, delete_comments
from flows.reviews.findings import Finding
from flows.reviews.subject import Subject
from flows.runs.checkouts import Snapshot, snapshot_now
from flows.runs.run import Run
from flows.tasks.recording import review_updates
from flows.tasks.steps import artefact_name
from flows.tasks.trees import tree_of
from state.errors import WipdeckError
from state.files import write_atomic
from state.git.checkout import Checkout
from state.records import Table
from state.types.diff import Comment
from state.types.tasks import APPROVED, CHANGES_NEEDED
from state.wip.folders import pointer_to
from state.wip.reading import read_task
from state.wip.writing import update_task

# Each as it was made, to tell one that the user has edited since.
_MADE = Table("finding", Comment)


def locate(
    run: Run, key: str, findings: Iterable[Finding], directory: str, changed: Sequence[str]
) -> tuple[Finding, ...]:
    """With each path as the repository spells it, or else marked as lost."""

    def exists(path: str) -> bool:
        is_inside = not os.path.isabs(path) and ".." not in path.split("/")
        return path in changed or (is_inside and os.path.isfile(f"{directory}/{path}"))

    def located(finding: Finding) -> Finding:
        plain = os.path.normpath(finding.file).removeprefix(f"{directory}/")
        endings = [path for path in changed if path.endswith(f"/{plain}")]
        paths = [plain, re.sub("^[ab]/", "", plain), *endings * (len(endings) == 1)]
        path = next(filter(exists, paths), "")
        return replace(finding, file=path or finding.file, is_lost=bool(finding.file and not path))

    return run.step(key, "", lambda: tuple(map(located, findings)), tuple[Finding, ...])


def show_findings(
    run: Run, key: str, subject: Subject, reviewer: str, findings: Sequence[Finding]
) -> None:
    """They take the place of this reviewer's earlier comments, but for any that were edited."""
    run.step(key, "", lambda: _show(subject, reviewer, findings), None)


def _show(subject: Subject, reviewer: str, findings: Sequence[Finding]) -> None:
    checkout = Checkout.at(subject.directory)
    project, mine = checkout.project, (str(checkout.path), reviewer)
    placed = (each for each in findings if each.file and not each.is_lost)
    wanted = {f"{each.id}: {each.text}"[:MAX_COMMENT_CHARACTERS].strip(): each for each in placed}
    for made in (each for each in _MADE.all(project.key) if (each.checkout, each.author) == mine):
        now = COMMENTS.get(project.key, made.id)
        if not wanted.pop(made.text, None) or now is None:
            delete_comments(project, [now] if now and now.text == made.text else [])
            _MADE.delete(project.key, made.id)
    for text, each in wanted.items():
        lines = range(each.line - 1, max(each.line, each.last_line)) if each.line else range(0)
        with suppress(WipdeckError):  # the file is deleted, and the report has to do
            comment = add_finding(
                checkout,
                each.file,
                lines,
                text,
                author=reviewer,
                severity=each.severity,
                pane=subject.author.pane or None,
            )
            _MADE.put(project.key, comment.id, comment)


def record_opinion(run: Run, key: str, subject: Subject, kind: str, report: str) -> None:
    """A file in the task's folder, which opens and shuts no gate."""

    def free_name() -> str:
        taken = os.listdir(read_task(run.project, subject.task).folder)
        names = (f"{kind}_{date.today()}_{number}.md" for number in count())
        return next(name for name in names if name not in taken)

    if subject.task:
        name = run.step(f"{key}/name", "", free_name, str)
        run.step(key, f"Write {name}", lambda: _write(run, subject, name, kind, report), None)


def record_verdict(
    run: Run, key: str, subject: Subject, seen: Snapshot, approved: bool, report: str
) -> None:
    """As the task's review step would."""
    project, outcome = run.project, APPROVED if approved else CHANGES_NEEDED

    def free_name() -> str:
        return artefact_name(project, read_task(project, subject.task), "review", "")

    def record(name: str) -> None:
        pointer = pointer_to(subject.task, name)
        _write(run, subject, name, "review", report, outcome=outcome)
        if not any(each.pointer == pointer for each in read_task(project, subject.task).reviews):
            tree = tree_of(subject.directory)
            if snapshot_now(run, Checkout.at(subject.directory)).tree != seen.tree:
                tree = seen.tree  # which is no fingerprint, so the review shows as stale
            update_task(project, subject.task, review_updates(pointer, outcome, tree))

    if subject.task:
        name = run.step(f"{key}/name", "", free_name, str)
        run.step(key, f"Write {name}", lambda: record(name), None)


def _write(run: Run, subject: Subject, name: str, kind: str, report: str, **more: str) -> None:
    task = read_task(run.project, subject.task)
    facts = {"date": date.today(), "task_id": f'"{task.id}"', "status": "complete"} | more
    head = "".join(f"{key}: {value}\n" for key, value in facts.items())
    text = f"---\n{head}---\n\n# {kind.capitalize()}: {task.label}\n\n{report}\n"
    write_atomic(task.folder / name, text)
