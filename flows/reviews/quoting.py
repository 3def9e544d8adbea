"""Intents and diffs as prompts quote them. What does not fit is named or split, never just cut."""

from collections.abc import Iterator, Sequence

from msgspec import Struct

from flows.changes.scopes import as_text, describe
from flows.changes.withholding import WITHHELD, secret_paths, withholding
from flows.prompts import render_prompt
from flows.reviews.subject import Source, Subject
from flows.runs.checkouts import Snapshot, snapshot
from flows.runs.run import Run
from state.git.checkout import Checkout
from state.git.patches import Differ, patch_text
from state.git.snapshots import tree_changes, work_only
from state.types.diff import FileDiff
from state.types.markdown import fenced, paragraphs
from state.types.project import Project
from state.types.text import capped, counted

MAX_DIFF_CHARACTERS = 150_000  # in one call
NAMED_IN_REPORT = 5
NO_CHANGE = "There is no change to review."


class Diff(Struct, frozen=True, kw_only=True):
    text: str
    paths: tuple[str, ...]
    unquoted: tuple[str, ...]  # the files that did not fit, described
    withheld: tuple[str, ...] = ()
    added: int
    removed: int

    @property
    def size(self) -> str:
        return f"{counted(len(self.paths), 'file')}, +{self.added} -{self.removed}"

    @property
    def caveat(self) -> str:
        left_out = {
            "Too large to quote, so left to the reviewer to open": self.unquoted,
            "Not quoted, for fear of secrets": self.withheld,
        }
        listed = {why: ", ".join(capped(each, NAMED_IN_REPORT)) for why, each in left_out.items()}
        return " ".join(f"{why}: {names}." for why, names in listed.items() if names)


def whole_change(run: Run, key: str, subject: Subject) -> tuple[Snapshot, Diff]:
    seen = snapshot(run, f"{key}/files", subject.directory)
    return seen, diff_between(run, f"{key}/diff", subject.directory, subject.base, seen.tree)


def diff_between(run: Run, key: str, directory: str, old: str, new: str) -> Diff:
    return run.step(key, "", lambda: diff_of(files_between(directory, old, new)), Diff)


def files_between(directory: str, old: str, new: str) -> list[FileDiff]:
    """Uncommitted text in a file that the guard holds secret, such as `.env`, goes to no model."""
    checkout = Checkout.at(directory)
    files = Differ(checkout).diffs(work_only(tree_changes(checkout, old or None, new)))
    private = secret_paths(checkout, files)
    if private:
        head = checkout.resolve(new) or checkout.resolve("HEAD")  # `new` may be a mere tree
        private &= {each.path for each in tree_changes(checkout, head, new)}
    return withholding(private, files)


def diff_of(files: Sequence[FileDiff]) -> Diff:
    """The smallest files go in first, since the largest are mostly generated."""
    patches, room, fitting = {f.path: patch_text(f) for f in files}, MAX_DIFF_CHARACTERS, set()
    for path in sorted(patches, key=lambda path: len(patches[path])):
        if (room := room - len(patches[path])) >= 0:
            fitting.add(path)
    return Diff(
        text="".join(patch for path, patch in patches.items() if path in fitting),
        paths=tuple(map(as_text, patches)),
        unquoted=tuple(describe(each) for each in files if each.path not in fitting),
        withheld=tuple(as_text(each.path) for each in files if each.hunks == WITHHELD),
        added=sum(each.added for each in files),
        removed=sum(each.removed for each in files),
    )


def split_patches(patches: Sequence[str], limit: int = MAX_DIFF_CHARACTERS) -> list[str]:
    """Parts that together hold every character. Each piece of a large file repeats its name."""
    parts: list[str] = []
    for piece in (piece for patch in patches for piece in _pieces(patch, limit)):
        if parts and len(parts[-1]) + len(piece) <= limit:
            parts[-1] += piece
        else:
            parts.append(piece)
    return parts


def _pieces(patch: str, limit: int) -> Iterator[str]:
    if len(patch) <= limit:
        yield patch
        return
    old, new, body = patch.split("\n", 2)
    head, start = f"{old}\n{new}\n", 0
    room = max(limit - len(head), 1)
    while start < len(body):
        end = start + room
        if end < len(body):
            end = body.rfind("\n", start, end) + 1 or end
        yield head + body[start:end]
        start = end


def quoted_diff(project: Project, diff: Diff) -> str:
    files = "\n".join(f"- {each}" for each in diff.unquoted)
    rest = files and render_prompt(project, "review-unquoted", files=files)
    return paragraphs(diff.text and fenced(diff.text, "diff"), rest)


def quoted_intent(project: Project, sources: Sequence[Source]) -> str:
    quotes = (f"From {_label(each)}:\n\n{fenced(each.text)}" for each in _ranked(sources))
    name = "review-intent" if sources else "review-no-intent"
    return render_prompt(project, name, sources=paragraphs(*quotes))


def intent_line(sources: Sequence[Source]) -> str:
    labels = "; then ".join(map(_label, _ranked(sources)))
    return f"Intent: {labels}." if labels else "No intent was stated; give one with `--intent`."


def _ranked(sources: Sequence[Source]) -> list[Source]:
    return sorted(sources, key=lambda each: each.by_author)


def _label(source: Source) -> str:
    return source.label + " (the author's own account)" * source.by_author
