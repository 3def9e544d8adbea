"""The contract between wipdeck and a harness. Nothing outside an adapter knows which one runs."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from msgspec import Struct

from state.errors import WipdeckError
from state.stores.store import Store
from state.types.panes import Pane, Screen, StateRules
from state.types.sessions import Tokens

if TYPE_CHECKING:
    from harness.home import Home

InputBox = Literal["empty", "filled", "hidden", "unknown"]
# What a headless call may do: use no tool, read the checkout, or also edit it and run commands.
Access = Literal["none", "read", "edit"]


class SlashCommand(Struct, frozen=True):
    name: str
    description: str
    prompt: str  # `$ARGUMENTS` stands for what follows the command


class Server(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """An MCP server. In `env` and `headers`, `${NAME}` stands for an environment variable."""

    command: tuple[str, ...] = ()
    url: str = ""
    env: dict[str, str] = {}
    headers: dict[str, str] = {}


class Equipment(Struct, frozen=True, kw_only=True):
    """The user's tools and skills that one session is given."""

    servers: dict[str, Server] = {}
    unasked: tuple[str, ...] = ()  # the servers whose tools need no permission, at any access
    readable: tuple[str, ...] = ()  # folders outside the checkout


class Injection(Struct, frozen=True, kw_only=True):
    """What one launch adds to the user's own set-up, which is never changed."""

    instructions: str = ""  # appended to the system prompt
    mcp_command: tuple[str, ...] = ()
    mcp_tools: tuple[str, ...] = ()  # the names of that server's tools, which run unasked
    writable: tuple[str, ...] = ()  # folders that count as part of the working folder
    slash_commands: tuple[SlashCommand, ...] = ()
    prompt_hook: str = ""  # a script for /bin/sh, waited for before each turn
    reminder_command: tuple[str, ...] = ()  # run after a compaction; the model gets its output
    # Run before each shell command, to speak as `harness.guard_wire` describes.
    guard_command: tuple[str, ...] = ()
    equipment: Equipment = Equipment()


class LaunchRequest(Struct, frozen=True, kw_only=True):
    pane: str
    directory: str
    env: dict[str, str]
    model: str | None = None
    effort: str | None = None
    arguments: tuple[str, ...] = ()
    resume: str | None = None  # a session id
    fork: bool = False  # carry on from `resume` in a new session
    read_only: bool = False  # no edits and no subagents, whatever the user's config allows
    injection: Injection = Injection()


class Launch(Struct, frozen=True, kw_only=True):
    command: list[str]
    env: dict[str, str]  # the whole environment
    rules: StateRules
    session_id: str | None = None  # where it is known in advance


class HeadlessRequest(Struct, frozen=True, kw_only=True):
    prompt: str
    directory: str
    env: dict[str, str]
    access: Access = "none"
    model: str | None = None
    effort: str | None = None
    arguments: tuple[str, ...] = ()
    instructions: str = ""
    attachments: tuple[str, ...] = ()  # paths of images and PDFs
    resume: str | None = None  # a session id
    schema: dict[str, Any] | None = None  # a JSON Schema for the reply
    guard_command: tuple[str, ...] = ()
    equipment: Equipment = Equipment()


class HeadlessLaunch(Struct, frozen=True):
    command: list[str]
    env: dict[str, str]  # the whole environment
    stdin: str


class Reply(Struct, kw_only=True):
    """The outcome of a headless call, filled in as the harness prints."""

    text: str = ""
    data: Any = None  # the JSON value, if a schema asked for one
    prose: str = ""  # its answer in words, before the harness asked again for that JSON
    error: str = ""  # the cause, if the call failed
    # Whether the failure is the provider's, so that another try or another model may do better.
    provider_trouble: bool = False
    session_id: str | None = None
    model: str = ""
    requests: int = 0  # to the model
    tokens: Tokens = Tokens()  # of this call alone
    cost: float | None = None  # where the harness gives one
    refused: list[str] = []  # the tool calls that were not allowed
    # Whether it called a tool that can change files, so that repeating the call is not safe.
    may_have_edited: bool = False
    # What the model has said, and which tools it has called, since this was last emptied.
    news: list[str] = []
    # Whether the deadline ended the call. `text` and `data` are then the last that it had said.
    timed_out: bool = False


class Adapter(ABC):
    id: str
    title: str
    install_hint: str = ""
    family = ""  # whose models it runs, if it is made for one maker's
    tested_versions: tuple[str, ...] = ()
    # Whether `Injection.instructions` reach the model. If not, they belong in the first prompt.
    takes_instructions = False
    runs_in_panes = True
    runs_headless = True
    # What the harness sets for the commands that it runs, and a new pane must not inherit.
    session_variables: tuple[str, ...] = ()

    @abstractmethod
    def executable(self, env: Mapping[str, str]) -> str | None:
        """Where the harness is installed, if it is."""

    def require(self, env: Mapping[str, str]) -> str:
        """The executable, or an error that says how to get it."""
        if found := self.executable(env):
            return found
        raise WipdeckError(f"{self.title} is not installed, or not on PATH; {self.install_hint}")

    def version(self, env: Mapping[str, str]) -> str | None:
        """The installed version, such as `2.1.358`, if the harness tells it."""
        return None

    @abstractmethod
    def launch(self, request: LaunchRequest) -> Launch:
        """The command for an interactive pane. Prompts are delivered later, never as arguments."""

    def store(self, env: Mapping[str, str]) -> Store | None:
        """Its session store, as found from these variables."""
        return None

    def store_env(self, env: Mapping[str, str]) -> dict[str, str]:
        """The variables, never secret, that `store` and a later resume need."""
        return {}

    def session_id(self, pane: Pane, env: Mapping[str, str]) -> str | None:
        """The conversation that the pane holds now, or None if that cannot be known yet."""
        return pane.session_id

    def input_box(self, screen: Screen) -> InputBox:
        """What the prompt's input box shows; `hidden` when a menu or dialog has the keys."""
        return "unknown"

    def prepare_prompt(self, text: str) -> str:
        """`text` as it must be pasted for Enter to submit it unchanged."""
        return text

    def slash_command(self, name: str, directory: str, env: Mapping[str, str]) -> str | None:
        """What the user types for an injected command, or None if the harness takes none."""
        return None

    def has_workflow_plugin(self, directory: str, env: Mapping[str, str]) -> bool:
        """Whether `opencode-workflow` already gives it the task tools and commands."""
        return False

    def own_rules(self, directory: str, env: Mapping[str, str]) -> list[Path]:
        """The rule files that it loads by itself."""
        return []

    def home(self, env: Mapping[str, str]) -> "Home | None":
        """Its own config folder, which `config deploy` writes to."""
        return None

    def headless(self, request: HeadlessRequest, scratch: Path) -> HeadlessLaunch:
        """The command for one call without a pane. `scratch` lasts as long as the call."""
        raise WipdeckError(f"{self.title} cannot be called without a pane; choose another harness")

    def read_output(self, line: str, reply: Reply) -> None:
        """Add what one line of a headless call says. Provider trouble ends the call at once."""
        reply.text += line
        reply.news.append(line)

    def read_log(self, line: str, reply: Reply) -> None:
        """Add what one line of its stderr says, once the call is over."""
        return

    def read_failure(self, complaint: str, reply: Reply) -> None:
        """Account for a non-zero exit that the output did not explain."""
        reply.error = complaint
