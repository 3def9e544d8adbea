"""Committing a snapshot and nothing else, as a step."""

from collections.abc import Callable
from pathlib import Path

from msgspec import Struct

from flows.changes.staging import write_index
from flows.commit import commit, message_in, message_prompt, plan_commit
from flows.prompts import render_prompt
from flows.runs.checkouts import Snapshot, snapshot_now, snapshot_of, work_in
from flows.runs.run import Run
from flows.team.routing import Answer, Question, Unreadable
from state.errors import Refused
from state.files import path_key, read_text, write_atomic
from state.git.checkout import Checkout, GitError
from state.git.patches import Differ
from state.git.snapshots import is_stand_in, read_working, tree_changes, work_only


class Commit(Struct, frozen=True):
    id: str
    subject: str


def commit_exactly(
    run: Run,
    key: str,
    directory: str,
    seen: Snapshot,
    *,
    intent: str = "",
    message: str = "",
    polish: Callable[[str], str] = str,
) -> Commit | None:
    """None if the files are no longer those seen, or a hook changed them: nothing is committed."""
    if not message:
        prompt = run.step(f"{key}/change", "", lambda: _prompt(run, directory, seen, intent), str)
        if prompt:
            question = Question(role="committer", prompt=prompt, directory=directory)
            message = run.ask_and_read(f"{key}/message", "Draft the message", question, _read)[0]
            message = polish(message)
    # In a file, so that the user can mend a message that a hook turns down.
    file = run.folder / f"message-{path_key(Path(key))}.txt"
    return run.step(
        key,
        "Commit" if message else "",
        lambda: _commit(run, Checkout.at(directory), seen, message, file),
        Commit | None,
        reconcile=lambda: _settle(run, Checkout.at(directory), seen, _subject_in(file)),
    )


def _prompt(run: Run, directory: str, seen: Snapshot, intent: str) -> str:
    """Empty if there is nothing to draft for, since the files have moved on."""
    checkout = Checkout.at(directory)
    if snapshot_now(run, checkout) != seen or not seen.files:
        return ""
    files = Differ(checkout).diffs(list(tree_changes(checkout, seen.head, seen.tree)))
    purpose = render_prompt(run.project, "commit-intent", intent=intent) if intent else ""
    return f"{message_prompt(checkout, files)}\n\n{purpose}".strip()


def _read(answer: Answer) -> str:
    try:
        return message_in(answer.reply)
    except Refused:
        raise Unreadable("it holds no commit message") from None


def _commit(
    run: Run, checkout: Checkout, seen: Snapshot, message: str, file: Path
) -> Commit | None:
    working = read_working(checkout)
    if not message or snapshot_of(run, working) != seen:
        return _existing(checkout, seen)  # the user may have committed it by hand
    if not file.exists():
        write_atomic(file, message)
    wanted = {path: each.head for path, each in working.statuses.items() if each.head != each.index}
    wanted |= {each.path: each.new for each in work_in(run, working)}
    write_index(checkout, wanted, {path: working.files.get(path) for path in wanted})
    try:
        commit(plan_commit(checkout)._replace(tasks=[]), read_text(file))
    except GitError as error:
        run.say("\n".join(f"  {line}" for line in error.output.splitlines()))
        if snapshot_now(run, checkout) != seen:
            return None
        raise Refused(f"{error}, in {file}; mend the cause, then resume the run") from None
    return _settle(run, checkout, seen, None)


def _settle(run: Run, checkout: Checkout, seen: Snapshot, subject: str | None) -> Commit | None:
    """Our commit if it is exact. One that a hook added to is taken back, and its files stay.

    After a crash, only its `subject` tells ours from one that the user has made since.
    """
    if found := _existing(checkout, seen):
        run.say(f"  {found.id[:7]} {found.subject}")
        return found
    made = _commits_after(checkout, seen)
    if len(made) == 1 and subject in (None, (ours := made[0][1]).subject):
        back = ("HEAD", seen.head) if seen.head else ("-d", "HEAD")
        checkout.change("update-ref", "-m", "wipdeck: a hook changed the commit", *back, ours.id)
        run.say("  a hook changed what was to be committed, so the commit is taken back")
    return None


def _existing(checkout: Checkout, seen: Snapshot) -> Commit | None:
    for tree, each in _commits_after(checkout, seen):
        # A tracker's hook may add its own files. One too large for a snapshot has a stand-in.
        changes = work_only(tree_changes(checkout, seen.tree, tree))
        if all(is_stand_in(checkout, change.old) for change in changes):
            return each
    return None


def _commits_after(checkout: Checkout, seen: Snapshot) -> list[tuple[str, Commit]]:
    """Each with its tree, oldest first."""
    if checkout.resolve("HEAD") in (None, seen.head):
        return []
    span = f"{seen.head}..HEAD" if seen.head else "HEAD"
    log = checkout.read("log", "-z", "--reverse", "--format=%T %H %s", span, "--")
    rows = (row.split(" ", 2) for row in log.decode(errors="replace").split("\0")[:-1])
    return [(tree, Commit(commit_id, subject)) for tree, commit_id, subject in rows]


def _subject_in(file: Path) -> str:
    text = read_text(file) if file.exists() else ""
    return " ".join(text.strip().partition("\n\n")[0].splitlines())
