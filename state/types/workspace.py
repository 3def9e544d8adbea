"""What wipdeck itself records about a project's panes, and what waits on them."""

from typing import Literal

from msgspec import Struct

from state.types.panes import Pane, PaneState
from state.types.sessions import Tokens

Kind = Literal["orchestrator", "subtask", "pane"]
MessageStatus = Literal["held", "typed", "unconfirmed", "delivered", "answered", "done", "dropped"]


class Member(Struct, frozen=True, kw_only=True):
    """A pane's lasting record. It outlives the host, and has the pane's id."""

    id: str
    project: str
    name: str
    kind: Kind
    directory: str
    created_at: float
    harness: str | None = None
    model: str | None = None
    effort: str | None = None
    role: str | None = None
    advisor: bool = False  # whether the advisor reads each of its finished turns
    arguments: tuple[str, ...] = ()  # extra ones for a harness, else the whole command
    parent: str | None = None  # a subtask's orchestrator
    session_id: str | None = None
    talked_in: tuple[str, ...] = ()  # every session, since clearing one starts another
    # The variables that locate the harness's store. Never secrets.
    store_env: dict[str, str] = {}
    task: str | None = None
    brief: str = ""
    base_commit: str | None = None
    handoff: str | None = None  # file name of the newest
    # Whether there is a conversation to lose.
    has_talked: bool = False
    closed: bool = False

    @property
    def is_shell(self) -> bool:
        return not (self.harness or self.arguments)

    @property
    def sessions(self) -> list[str]:
        return [each for each in dict.fromkeys((*self.talked_in, self.session_id)) if each]


class Sighting(Struct, frozen=True):
    """A pane as the keeper last dealt with it."""

    pid: int
    state: PaneState = "starting"
    detail: str = ""
    session_id: str | None = None
    turns_started: int = 0
    turns_finished: int = 0
    directory: str = ""


class Message(Struct, frozen=True, kw_only=True):
    """A prompt on its way to a pane. Finding its marker in the store proves that it arrived."""

    id: str
    project: str
    pane: str
    text: str
    created_at: float
    # What code does once it has arrived or been answered: a key of `flows.purposes.PURPOSES`.
    purpose: str = "prompt"
    details: dict[str, str] = {}
    status: MessageStatus = "held"
    # Why it is held, unconfirmed or dropped; or, once done, what came of it.
    note: str = ""
    # Whether it can only go on once the user has done something.
    needs_user: bool = False
    send_now: bool = False
    edited: bool = False
    typed_at: float = 0.0
    session_id: str | None = None
    # The pane's program and counters when the message was typed.
    pid: int = 0
    turns_started: int = 0
    prompts: int | None = None
    inputs: int = 0
    enters: int = 0
    # Whether a turn began after it was typed: likely, but no proof, that it arrived.
    submitted: bool = False
    reply: str = ""

    @property
    def is_open(self) -> bool:
        return self.status not in ("done", "dropped")

    @property
    def marker(self) -> str:
        return f"[wd-{self.id}]"


class SubtaskRequest(Struct, frozen=True, kw_only=True):
    name: str
    prompt: str
    harness: str | None = None
    model: str | None = None
    role: str | None = None
    task: str | None = None
    parent: str | None = None
    worktree: bool = False


class Proposal(Struct, frozen=True, kw_only=True):
    """Something that an agent asked for and only the user may do: a subtask, or a command."""

    id: str
    project: str
    asked_by: str
    summary: str
    created_at: float
    subtask: SubtaskRequest | None = None
    arguments: tuple[str, ...] = ()
    directory: str = ""
    stdin: str = ""


class Alert(Struct, frozen=True, kw_only=True):
    """A pane's or a run's latest call for the user. It stays until seen or answered."""

    pane: str  # or the run's id
    is_run: bool = False
    project: str
    name: str
    reason: Literal["waiting", "finished", "failed", "exited"]
    since: float
    detail: str = ""
    seen: bool = False
    # Left beforehand by a process that may be killed: it counts once nobody holds this file.
    lock: str = ""


class RoleCall(Struct, frozen=True, kw_only=True):
    """One headless call to one model."""

    id: str
    project: str
    role: str
    model: str  # its name in config
    harness: str
    directory: str
    edits: bool
    asked_by: str  # a pane's or a run's id; empty for the user
    title: str
    started_at: float
    state: Literal["working", "done", "failed"] = "working"
    error: str = ""
    ended_at: float = 0.0
    session_id: str | None = None
    requests: int = 0
    tokens: Tokens = Tokens()
    cost: float | None = None


class Advice(Struct, frozen=True):
    """The advisor's note on a pane's last turn."""

    pane: str
    text: str
    at: float


class Seat(Struct, frozen=True):
    """A member with its live pane, which is None once the host has lost it."""

    member: Member
    pane: Pane | None

    @property
    def state(self) -> PaneState:
        return self.pane.state if self.pane else "exited"


class Workspace(Struct, frozen=True, kw_only=True):
    """All that the Sessions view shows of one project, from the records and the host."""

    seats: tuple[Seat, ...] = ()
    messages: tuple[Message, ...] = ()  # those not yet done
    proposals: tuple[Proposal, ...] = ()
    calls: tuple[RoleCall, ...] = ()  # those that the open panes delegated
    advice: tuple[Advice, ...] = ()
    alerts: tuple[Alert, ...] = ()  # unseen or still waiting, in every project, oldest first
