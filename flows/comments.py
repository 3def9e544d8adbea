"""Comments on lines of a diff, and their way to the agent that wrote those lines."""

import os
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

from msgspec.structs import replace

from flows.delivery import record
from flows.hosting import announcing
from flows.members import open_members
from flows.prompts import render_prompt
from flows.turns.attribution import Attribution
from flows.turns.records import tell_readers
from state.errors import Refused, WipdeckError
from state.git.checkout import Checkout, GitError
from state.git.facts import checkout_at
from state.git.merging import edits, follow, is_text, lines_of
from state.git.patches import Differ
from state.git.snapshots import current_versions, read_working
from state.records import Table, transaction
from state.types.diff import Change, Comment, FileDiff, Part, PlacedComment, Review, Version
from state.types.markdown import fenced
from state.types.project import Project
from state.types.text import printable
from state.types.workspace import Member

COMMENTS = Table("comment", Comment)

MAX_COMMENT_CHARACTERS = 20_000
MAX_QUOTED_LINES = 60
MAX_QUOTED_CHARACTERS = 400  # of one line


class Sent(NamedTuple):
    counts: dict[str, int]  # by the pane's name
    homeless: int  # no open pane is known to have written their lines


def add_comment(review: Review, part: Part, text: str) -> Comment:
    """On the part's new lines; on its removed ones if it has no others; else on the file."""
    shown = [line for line in part.lines or () if line.sign != "@"]
    present = [line.new for line in shown if line.sign != "-"]
    numbers = present or [line.old for line in shown]
    on_removed = bool(shown) and not present
    comment = Comment(
        id=os.urandom(4).hex(),
        checkout=review.checkout,
        raw_path=os.fsencode(part.file.path),
        version=part.file.change.old if on_removed else part.file.change.new,
        first=numbers[0] if numbers else 0,
        count=numbers[-1] + 1 - numbers[0] if numbers else 0,
        on_removed=on_removed,
        code=_quote([line.sign + line.text for line in shown]),
        text=_checked(text),
        pane=None if part.file.change.shared else review.pane,
    )
    return _save(Checkout.at(review.checkout).project, comment)


def add_finding(
    checkout: Checkout,
    path: str,
    lines: range,
    text: str,
    *,
    author: str,
    severity: str = "",
    pane: str | None = None,
) -> Comment:
    """A reviewer's comment on the file as it is now. Lines count from 0; none means all of it."""
    inside = not os.path.isabs(path) and ".." not in path.split("/")
    version = current_versions(checkout, [path])[1][path] if path and inside else None
    if version is None:
        raise WipdeckError(f"{path!r} is no file of {checkout.path}")
    code = lines_of(checkout, version) if is_text(checkout, version) else []
    quoted = code[max(0, lines.start) : max(0, lines.stop)]
    comment = Comment(
        id=os.urandom(4).hex(),
        checkout=str(checkout.path),
        raw_path=os.fsencode(path),
        version=version,
        first=max(0, lines.start) if quoted else 0,
        count=len(quoted),
        code=_quote([" " + line.decode(errors="replace") for line in quoted]),
        text=_checked(text),
        author=author,
        severity=severity,
        pane=pane,
    )
    return _save(checkout.project, comment)


def edit_comment(project: Project, comment: Comment, text: str) -> None:
    """An edited comment is sent again."""
    COMMENTS.update(project.key, comment.id, text=_checked(text), sent_to="")
    tell_readers(project.key)


def delete_comments(project: Project, comments: Iterable[Comment]) -> None:
    with transaction():
        for comment in comments:
            COMMENTS.delete(project.key, comment.id)
    tell_readers(project.key)


def place_comments(
    checkout: Checkout, comments: Iterable[Comment], files: Sequence[FileDiff]
) -> dict[str, tuple[PlacedComment, ...]]:
    own = [each for each in comments if each.checkout == str(checkout.path)]
    shown = {path for file in files for path in (file.path, file.old_path)}
    astray = (each for each in own if each.path not in shown)
    moved = _new_paths(checkout, astray, (file.change for file in files))
    by_path = defaultdict(list)
    for comment in own:
        by_path[moved.get(comment.path, comment.path)].append(comment)
    return {
        file.path: tuple(
            _place(checkout, each, file.change.old if each.on_removed else file.change.new)
            for each in found
        )
        for file in files
        if (found := by_path.get(file.path, []) + by_path.get(file.old_path or "", []))
    }


def _new_paths(
    checkout: Checkout, comments: Iterable[Comment], changes: Iterable[Change]
) -> dict[str, str]:
    """For commented files that are gone, by their old paths, those that they have become."""
    gone = {c.path: c.version for c in comments if not os.path.lexists(checkout.path / c.path)}
    if not gone:
        return {}
    lone = [Change(path, version, None) for path, version in gone.items() if version]
    return _renames(checkout, frozenset(lone + [each for each in changes if not each.old]))


@lru_cache(maxsize=4)
def _renames(checkout: Checkout, changes: frozenset[Change]) -> dict[str, str]:
    try:
        return {old: new for new, old in Differ(checkout).find_renames(changes).items()}
    except GitError:  # a version that git has since thrown away
        return {}


def _place(checkout: Checkout, comment: Comment, version: Version | None) -> PlacedComment:
    lines = range(comment.first, comment.first + comment.count)
    if not lines or version == comment.version:
        return PlacedComment(comment, lines)
    try:
        return PlacedComment(comment, *follow(lines, edits(checkout, comment.version, version)))
    except GitError:  # a submodule, or a version that git has since thrown away
        return PlacedComment(comment, lines, outdated=True)


def send_comments(project: Project, otherwise: Member | None = None) -> Sent:
    """Queue every unsent comment for its code's writer, one message for each writer."""
    unsent = [each for each in COMMENTS.all(project.key) if not each.sent_to]
    if not unsent:
        raise Refused("there is no unsent comment")
    agents = {each.id: each for each in open_members(project) if each.harness}
    letters: dict[str, list[tuple[Comment, str]]] = defaultdict(list)
    for folder in dict.fromkeys(each.checkout for each in unsent):
        checkout = checkout_at(folder) or Checkout(project)
        own = [each for each in unsent if each.checkout == folder]
        for comment, writer, passage in _addressed(checkout, own):
            if member := agents.get(writer or "", otherwise):
                agents[member.id] = member
                letters[member.id].append((comment, passage))
    with announcing(project.key), transaction():
        for pane, letter in letters.items():
            _queue(project, agents[pane], letter)
    tell_readers(project.key)
    counts = {agents[pane].name: len(letter) for pane, letter in letters.items()}
    return Sent(counts, len(unsent) - sum(counts.values()))


def _queue(project: Project, member: Member, letter: list[tuple[Comment, str]]) -> None:
    """Another sender may have been quicker with some."""
    fresh = [(c, passage) for c, passage in letter if COMMENTS.get(project.key, c.id) == c]
    if fresh:
        body = "\n\n".join(f"{n}. {passage}" for n, (_, passage) in enumerate(fresh, 1))
        record(member, render_prompt(project, "comments", comments=body))
    for comment, _ in fresh:
        COMMENTS.update(project.key, comment.id, sent_to=member.name)


def comment_passages(checkout: Checkout, comments: Sequence[Comment]) -> list[str]:
    """Each as an agent is to read it, with its place and its code."""
    return [passage for _, _, passage in _addressed(checkout, comments)]


def _addressed(
    checkout: Checkout, comments: Sequence[Comment]
) -> Iterable[tuple[Comment, str | None, str]]:
    attribution = Attribution(checkout, lambda: read_working(checkout))
    moved = _new_paths(checkout, comments, _present_files(checkout, attribution))
    _, files = current_versions(checkout, {moved.get(each.path, each.path) for each in comments})
    for comment in sorted(comments, key=lambda each: (each.path, each.first)):
        writer = comment.pane or _writer(checkout, attribution, comment)
        path = moved.get(comment.path, comment.path)
        placed = _place(checkout, replace(comment, raw_path=os.fsencode(path)), files[path])
        yield comment, writer, _passage(placed)


def _present_files(checkout: Checkout, attribution: Attribution) -> Iterator[Change]:
    """The changes of the turns, which may be committed by now, and the uncommitted ones."""
    working = read_working(checkout)
    turns = [each for each in attribution.turns if each.checkout == str(checkout.path)]
    for change in (*attribution.combined(turns), *working.since(working.head)):
        if os.path.lexists(checkout.path / change.path):
            yield change


def _writer(checkout: Checkout, attribution: Attribution, comment: Comment) -> str | None:
    """The pane that last changed those lines, else the only one that changed the file."""
    writers = set()
    for turn in reversed(attribution.turns):
        if turn.checkout != comment.checkout:
            continue
        for change in attribution.changes(turn):
            if change.path == comment.path:
                if _changes_lines(checkout, change, comment):
                    return None if change.shared else turn.pane
                writers.add(None if change.shared else turn.pane)
    return writers.pop() if len(writers) == 1 else None


def _changes_lines(checkout: Checkout, change: Change, comment: Comment) -> bool:
    placed = _place(checkout, comment, change.old if comment.on_removed else change.new)
    if placed.outdated or not is_text(checkout, *filter(None, (change.old, change.new))):
        return False
    hunks = edits(checkout, change.old, change.new)
    spans = (hunk.old if comment.on_removed else hunk.new for hunk in hunks)
    return any(number in span for span in spans for number in placed.lines)


def _passage(placed: PlacedComment) -> str:
    comment, lines = placed.comment, placed.lines
    where = comment.raw_path.decode(errors="backslashreplace")
    if comment.count:
        where += f":{lines.start + 1}" + (f"-{lines.stop}" if len(lines) > 1 else "")
    facts = [f"from {comment.author}" if comment.author else "", comment.severity]
    if comment.on_removed or placed.outdated:
        facts.append("removed lines" if comment.on_removed else "these lines have changed since")
    about = ", ".join(filter(None, facts))
    code = f"{fenced(comment.code, 'diff')}\n" if comment.code else ""
    return f"{where}{f' ({about})' if about else ''}\n{code}{comment.text}"


def _quote(lines: list[str]) -> str:
    extra = len(lines) - MAX_QUOTED_LINES
    kept = [line.rstrip("\r\n")[:MAX_QUOTED_CHARACTERS] for line in lines[:MAX_QUOTED_LINES]]
    return printable("\n".join(kept + [f"… and {extra} more lines"] * (extra > 0)))


def _checked(text: str) -> str:
    if not text.strip():
        raise WipdeckError("the comment is empty; give it some text")
    if len(text) > MAX_COMMENT_CHARACTERS:
        raise WipdeckError(
            f"the comment is over the limit of {MAX_COMMENT_CHARACTERS:,} characters"
        )
    return text.strip()


def _save(project: Project, comment: Comment) -> Comment:
    COMMENTS.put(project.key, comment.id, comment)
    tell_readers(project.key)
    return comment
