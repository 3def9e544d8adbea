"""Tasks under `.wip/`, their steps, and what their gates and checks say."""

from pathlib import Path
from typing import Literal

from msgspec import Struct

from state.types.workspace import Member

Step = Literal["research", "plan", "execute", "commit", "review", "readme"]

STEPS: tuple[Step, ...] = ("research", "plan", "execute", "commit", "review", "readme")
# The segments of the step bar.
LIFECYCLE = ("task", *STEPS)
TASK_TYPES = ("feat", "bug", "arch", "chore", "refactor", "docs", "test")

APPROVED = "approved"
CHANGES_NEEDED = "changes-needed"


class Artefact(Struct, frozen=True):
    """One iteration of research, a plan or a review."""

    pointer: str
    outcome: str = ""
    # For a review: the fingerprint of the code that it saw.
    tree: str = ""


class Override(Struct, frozen=True):
    step: str
    reason: str
    missing: str
    created_at: float | None


class Task(Struct, frozen=True, kw_only=True):
    id: str  # its folder's name
    directory: str  # a string, since a thousand `Path`s take longer to make than to read
    active: bool = False
    # Why it cannot be read. The fields below are then empty, `updated_at` aside.
    broken: str = ""
    title: str = ""
    type: str = ""
    status: str = ""
    created_at: float | None = None
    updated_at: float = 0.0
    description: str = ""  # a pointer
    research: tuple[Artefact, ...] = ()
    plans: tuple[Artefact, ...] = ()
    reviews: tuple[Artefact, ...] = ()
    started: bool = False
    completed: bool = False
    # Started and not completed since. A restart keeps the earlier completion.
    executing: bool = False
    drafts: tuple[str, ...] = ()
    committed: bool = False  # since the newest draft
    documented_at: float = 0.0
    overrides: tuple[Override, ...] = ()

    @property
    def folder(self) -> Path:
        return Path(self.directory)

    @property
    def label(self) -> str:
        return self.title or self.id

    @property
    def execution(self) -> str:
        if self.executing:
            return "in progress"
        return "completed" if self.completed else "not started"

    @property
    def approval(self) -> Artefact | None:
        """The newest review that approved."""
        return next((each for each in reversed(self.reviews) if each.outcome == APPROVED), None)

    @property
    def next_step(self) -> Step | None:
        """None once the task is finished, or while it is broken."""
        if self.broken:
            return None
        # The status tells which step ran last, but nothing validates it: the data must agree.
        if self.status == "researching" and self.research:
            return "plan"
        if self.status == "planning" and self.plans:
            return "execute"
        if self.status == "executing" and self.started:
            return "execute" if self.executing else "commit"
        if self.status == "committed" and self.completed:
            return "execute" if self.executing else "review"
        return self._first_open_step()

    def _first_open_step(self) -> Step | None:
        outcome = self.reviews[-1].outcome if self.reviews else ""
        if outcome == APPROVED:
            return None if self.documented_at else "readme"
        if outcome == CHANGES_NEEDED or self.executing:
            return "execute"
        if self.status == "done":
            return None  # closed by hand
        if self.completed:
            return "review" if self.drafts or self.reviews else "commit"
        if self.plans:
            return "execute"
        return "plan" if self.research else "research"

    @property
    def steps_done(self) -> int:
        """How many segments of `LIFECYCLE` are behind it."""
        if self.broken:
            return 0
        step = self.next_step
        return LIFECYCLE.index(step) if step else len(LIFECYCLE)

    @property
    def step_bar(self) -> str:
        return ("■" * self.steps_done).ljust(len(LIFECYCLE), "□")


class Gate(Struct, frozen=True):
    step: Step
    # What is missing, and what supplies it. Both are empty while the gate is open.
    missing: str = ""
    remedy: str = ""

    @property
    def ok(self) -> bool:
        return not self.missing

    @property
    def reason(self) -> str:
        return "" if self.ok else f"{self.missing}; {self.remedy}"


class Checkboxes(Struct, frozen=True):
    ticked: int = 0
    total: int = 0


class NewTask(Struct, frozen=True, kw_only=True):
    title: str
    id: str = ""  # drawn from the title when empty
    type: str = ""
    description: str = ""
    # One to a line.
    requirements: str = ""
    criteria: str = ""
    context: str = ""


class CheckResult(Struct, frozen=True):
    command: str
    exit_code: int
    seconds: float


class CheckRun(Struct, frozen=True, kw_only=True):
    """The project's `checks`, run once in one checkout."""

    tree: str  # the fingerprint of the code that they saw; empty outside a repository
    finished_at: float
    results: tuple[CheckResult, ...]
    output: str  # its end, if it was long

    @property
    def failed(self) -> tuple[CheckResult, ...]:
        return tuple(result for result in self.results if result.exit_code)


class LineComment(Struct, frozen=True, kw_only=True):
    """The user's remark on lines of one of a task's files, not yet sent."""

    id: str
    task: str
    file: str  # its name
    line: int  # the first of those quoted, from 1
    quote: str
    text: str

    @property
    def last_line(self) -> int:
        return self.line + self.quote.count("\n")


class Standing(Struct, frozen=True, kw_only=True):
    """A task with what its files, its gates and the records say about it."""

    task: Task
    gates: dict[Step, Gate]
    files: tuple[Path, ...]
    checkboxes: Checkboxes  # of the newest plan
    directory: Path  # the checkout that holds its code
    members: tuple[Member, ...]
    # Steps that wait to be sent, or whose artefact is still to come, each with its pane's name.
    under_way: tuple[tuple[str, str], ...]
    has_checks: bool
    checks: CheckRun | None


class Staleness(Struct, frozen=True):
    """Whether the code has changed since they saw it."""

    checks: bool = False
    approval: bool = False
