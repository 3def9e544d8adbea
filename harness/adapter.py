"""The contract between wipdeck and a harness. Nothing outside an adapter knows which one runs."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import Literal

from msgspec import Struct

from state.errors import WipdeckError
from state.stores.store import Store
from state.types.panes import Pane, Screen, StateRules

InputBox = Literal["empty", "filled", "hidden", "unknown"]


class SlashCommand(Struct, frozen=True):
    name: str
    description: str
    prompt: str  # `$ARGUMENTS` stands for what follows the command


class Injection(Struct, frozen=True, kw_only=True):
    """What one launch adds to the user's own set-up, which is never changed."""

    instructions: str = ""  # appended to the system prompt
    mcp_command: tuple[str, ...] = ()
    slash_commands: tuple[SlashCommand, ...] = ()
    # Run with one more argument, and waited for: `prompt` before each turn, and `compacted` after
    # a compaction, whose output is given to the model.
    hook_command: tuple[str, ...] = ()


class LaunchRequest(Struct, frozen=True, kw_only=True):
    pane: str
    directory: str
    env: dict[str, str]
    model: str | None = None
    arguments: tuple[str, ...] = ()
    resume: str | None = None  # a session id
    fork: bool = False  # carry on from `resume` in a new session
    injection: Injection = Injection()


class Launch(Struct, frozen=True, kw_only=True):
    command: list[str]
    env: dict[str, str]  # the whole environment
    rules: StateRules
    session_id: str | None = None  # where it is known in advance


class HeadlessRequest(Struct, frozen=True, kw_only=True):
    directory: str
    env: dict[str, str]
    model: str | None = None
    arguments: tuple[str, ...] = ()


class HeadlessLaunch(Struct, frozen=True):
    command: list[str]
    env: dict[str, str]  # the whole environment


class Reply(Struct, frozen=True):
    text: str = ""
    error: str = ""  # what the harness gave as the cause, if the call failed


class Adapter(ABC):
    id: str
    title: str
    install_hint: str = ""
    tested_versions: tuple[str, ...] = ()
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

    def slash_command(self, name: str) -> str | None:
        """What the user types for an injected command, or None if the harness takes none."""
        return None

    def headless(self, request: HeadlessRequest) -> HeadlessLaunch:
        """The command for one call with no tools, which reads its prompt from stdin."""
        raise WipdeckError(f"{self.title} cannot be called without a pane; choose another harness")

    def read_reply(self, output: str) -> Reply:
        """The outcome of a headless call, from what it printed."""
        return Reply(output)
