"""One execution of a flow, as its journal records it."""

import time
from math import inf
from typing import Literal

from msgspec import Raw, Struct

from state.errors import WipdeckError

# `interrupted` is never stored: it is a `running` run whose process has gone.
RunStatus = Literal["running", "waiting", "paused", "interrupted", "failed", "cancelled", "done"]


class Query(Struct, frozen=True, kw_only=True):
    """What a run asks the user. The answer is `approve`, or `changes` with a text."""

    title: str
    body: str = ""  # Markdown
    # What each answer means here, as the user is shown it.
    approve: str = "approve"
    changes: str = "ask for changes"
    needs_text: bool = True  # whether `changes` is meaningless without one
    # A checkout whose uncommitted change is what is being asked about.
    diff_in: str = ""
    # A file that the user may edit before answering.
    file: str = ""
    body_is_file: bool = False
    # Fixed texts for `changes`, each with what it means.
    shortcuts: dict[str, str] = {}


class Decision(Struct, frozen=True):
    approved: bool
    text: str = ""


class Outcome(Struct, frozen=True):
    name: str  # one word or two, such as `approved` or `stuck`
    summary: str = ""  # Markdown, for the user
    ok: bool = True  # if not, the command exits 1


class Limits(Struct, frozen=True):
    dollars: float | None = None
    minutes: float | None = None

    def __post_init__(self) -> None:
        if not all(0 <= (each or 0) < inf for each in (self.dollars, self.minutes)):
            raise WipdeckError("a limit is a number, and not below 0")


class RunRecord(Struct, frozen=True, kw_only=True):
    id: str
    project: str
    flow: str
    title: str
    request: Raw
    directory: str  # where it was started
    created_at: float
    limits: Limits = Limits()
    status: RunStatus = "paused"
    note: str = ""  # why it is paused, or has failed
    since: float = 0.0  # of the status
    pid: int = 0
    seconds: float = 0.0  # spent running, before `clock`
    clock: float = 0.0  # monotonic, so that neither a change of the time nor sleep counts
    wanted: Literal["", "paused", "cancelled"] = ""  # what the user has asked of its process
    edits_in: tuple[str, ...] = ()  # the checkouts that it holds
    query: Query | None = None
    query_step: str = ""
    sections: dict[str, str] = {}  # Markdown by heading, such as the ledger
    outcome: Outcome | None = None

    @property
    def is_over(self) -> bool:
        return self.status in ("done", "cancelled")

    @property
    def spent(self) -> float:
        """Seconds of running."""
        return self.seconds + (time.monotonic() - self.clock if self.status == "running" else 0)

    @property
    def standing(self) -> str:
        """What there is to say of its status: its question, its outcome, or why it stopped."""
        return self.query.title if self.query else self.outcome.name if self.outcome else self.note


class Step(Struct, frozen=True, kw_only=True):
    key: str
    title: str
    began_at: float
    ended_at: float = 0.0
    error: str = ""
    result: Raw = Raw(b"null")

    @property
    def is_done(self) -> bool:
        return bool(self.ended_at) and not self.error
