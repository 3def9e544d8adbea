"""What is reviewed: a change, what it is for, and who wrote it."""

from collections import Counter
from typing import Annotated

from msgspec import Meta, Struct

from flows.changes.scopes import member_named
from flows.members import MEMBERS, transcript_of
from flows.runs.run import Run
from flows.tasks.binding import task_directory
from flows.tasks.recording import artefact_text
from flows.team.delegation import author_family
from flows.turns.attribution import Attribution
from flows.worktrees.records import worktree_at
from state.errors import WipdeckError
from state.git.checkout import Checkout
from state.git.facts import current_branch
from state.git.history import branches, default_base, merge_base
from state.git.snapshots import read_working
from state.types.project import Project
from state.types.workspace import Member
from state.wip.reading import read_task

MAX_INTENT_CHARACTERS = 100_000
QUOTED_COMMITS = 50

IntentField = Annotated[str, Meta(description="What the change is for", extra={"lines": True})]
TaskField = Annotated[str, Meta(description="A task to quote as the intent, and record it in")]
BaseField = Annotated[str, Meta(description="The branch to compare with, if not the usual one")]


class Source(Struct, frozen=True):
    """One statement of the intent."""

    label: str
    text: str
    by_author: bool = False  # an account of the work, which any other source outranks


class Author(Struct, frozen=True, kw_only=True):
    family: str | None = None  # by default, the fixer's
    pane: str = ""
    # A fixer's call to carry on from.
    model: str | None = None
    session: str | None = None


class Subject(Struct, frozen=True, kw_only=True):
    """All from `base` to the files in `directory`."""

    directory: str
    base: str  # a commit; empty before the first one
    intent: tuple[Source, ...] = ()
    author: Author = Author()
    task: str = ""


class Choice(Struct, frozen=True):
    """The part of a request that says which change is meant."""

    intent: IntentField = ""
    task: TaskField = ""
    base: BaseField = ""
    author: Annotated[str, Meta(description="The pane that wrote it, if not the one found")] = ""


def check_choice(project: Project, choice: Choice) -> None:
    stated_intent(project, choice.intent, choice.task)
    base_commit(_checkout(project, choice), choice.base)


def find_subject(run: Run, choice: Choice) -> Subject:
    return run.step("subject", "", lambda: subject_now(run.project, choice), Subject)


def subject_now(project: Project, choice: Choice) -> Subject:
    checkout = _checkout(project, choice)
    base = base_commit(checkout, choice.base)
    member = _named(project, choice.author) if choice.author else _writer(checkout, base)
    task = choice.task or (member.task if member and not choice.intent else "") or ""
    intent = stated_intent(project, choice.intent, task) or _brief(member)
    return Subject(
        directory=str(checkout.path),
        base=base,
        intent=intent or commit_messages(checkout, base, "HEAD"),
        author=Author(family=author_family(project, member), pane=member.id)
        if member
        else Author(),
        task=task and read_task(project, task).id,
    )


def base_commit(checkout: Checkout, base: str) -> str:
    """Where the branch began. On the default branch that is HEAD, which leaves only the edits."""
    if base:
        return merge_base(checkout, base)
    if worktree := worktree_at(checkout.project.key, checkout.path):
        is_there = checkout.resolve(worktree.base)
        return merge_base(checkout, worktree.base if is_there else worktree.base_commit)
    head, branch = checkout.resolve("HEAD"), current_branch(checkout)
    try:
        base = default_base(checkout)
    except WipdeckError:
        if head and branches(checkout) != [branch]:
            raise
        return head or ""
    return head or "" if base == branch or not head else merge_base(checkout, base)


def stated_intent(project: Project, words: str, task_id: str) -> tuple[Source, ...]:
    if len(words) > MAX_INTENT_CHARACTERS:
        raise WipdeckError(f"the intent is over the limit of {MAX_INTENT_CHARACTERS:,} characters")
    sources = [Source("the user's request", words.strip())]
    if task_id:
        task = read_task(project, task_id)
        description = artefact_text(project, task, task.description) if task.description else ""
        sources.append(Source(f"task {task.id}", description or task.label))
        for plan in task.plans[-1:]:
            sources.append(Source("its plan", artefact_text(project, task, plan.pointer)))
    return tuple(each for each in sources if each.text)


def commit_messages(checkout: Checkout, base: str, head: str) -> tuple[Source, ...]:
    if not base:
        return ()
    options = ("--reverse", "--no-merges", "--format=%B", f"--max-count={QUOTED_COMMITS}")
    text = checkout.read("log", *options, f"{base}..{head}", "--").decode(errors="replace").strip()
    return (Source("the commit messages", text, by_author=True),) if text else ()


def _checkout(project: Project, choice: Choice) -> Checkout:
    """That of the pane or the task, if one is named."""
    if choice.author:
        return Checkout.at(_named(project, choice.author).directory)
    if choice.task:
        return Checkout.at(task_directory(project, read_task(project, choice.task).id))
    return Checkout(project)


def _named(project: Project, name: str) -> Member:
    member = member_named(project, name)
    if member.harness is None:
        raise WipdeckError(f"{member.name} runs no harness; name an agent's pane")
    return member


def _writer(checkout: Checkout, base: str) -> Member | None:
    """The pane whose turns changed the most of these files; of equals, the latest."""
    attribution = Attribution(checkout, lambda: read_working(checkout))
    turns = [each for each in attribution.turns if each.checkout == str(checkout.path)]
    if not turns:
        return None
    files = {each.path: each.new for each in read_working(checkout).since(base or None)}
    began = int(checkout.text("log", "--max-count=1", "--format=%ct", base, "--")) if base else 0
    written = dict.fromkeys(
        (turn.pane, change.path)
        for turn in sorted(turns, key=lambda each: -each.since)
        for change in attribution.changes(turn)
        if change.path in files and (turn.since > began or change.new == files[change.path])
    )
    most = Counter(pane for pane, _ in written).most_common(1)
    return MEMBERS.get(checkout.project.key, most[0][0]) if most else None


def _brief(member: Member | None) -> tuple[Source, ...]:
    if member is None:
        return ()
    transcript = None if member.brief else transcript_of(member)
    prompts = (
        (each.text for each in transcript.entries if each.kind == "user") if transcript else ()
    )
    text = member.brief or next(iter(prompts), "")
    return (Source(f"the request to {member.name}", text),) if text else ()
