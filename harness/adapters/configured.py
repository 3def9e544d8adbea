"""Any other agent, described under `[harnesses.NAME]` in config."""

from collections.abc import Mapping
from pathlib import Path

from msgspec import Struct

from harness.adapter import Adapter, HeadlessLaunch, HeadlessRequest, Launch, LaunchRequest, Reply
from harness.adapters.built_in import with_schema
from harness.adapters.programs import find_program
from state.errors import WipdeckError
from state.types.panes import StateRules

MODEL = "{model}"


class HarnessConfig(Struct, frozen=True, forbid_unknown_fields=True):
    command: tuple[str, ...] = ()
    headless: tuple[str, ...] = ()


class ConfiguredAdapter(Adapter):
    def __init__(self, name: str, config: HarnessConfig) -> None:
        self.id = self.title = name
        self.install_hint = f"check the commands under [harnesses.{name}] in config"
        self._config, self.runs_in_panes = config, bool(config.command)
        self.runs_headless = bool(config.headless)

    def executable(self, env: Mapping[str, str]) -> str | None:
        words = self._config.command or self._config.headless
        return find_program(words[0], env) if words else None

    def launch(self, request: LaunchRequest) -> Launch:
        if request.resume:
            raise WipdeckError(f"{self.id} cannot resume a session; start a new one")
        if request.read_only:
            raise WipdeckError(f"{self.id} cannot be made read-only; choose a built-in harness")
        words = self._command("command", request.model, request.env)
        return Launch(command=[*words, *request.arguments], env=request.env, rules=StateRules())

    def headless(self, request: HeadlessRequest, scratch: Path) -> HeadlessLaunch:
        if request.resume or request.attachments:
            raise WipdeckError(f"{self.id} takes a prompt alone; choose a built-in harness")
        words = self._command("headless", request.model, request.env)
        return HeadlessLaunch([*words, *request.arguments], request.env, with_schema(request))

    def read_failure(self, complaint: str, reply: Reply) -> None:
        reply.error, reply.provider_trouble = complaint, True

    def _command(self, key: str, model: str | None, env: Mapping[str, str]) -> list[str]:
        words: tuple[str, ...] = getattr(self._config, key)
        if not words:
            raise WipdeckError(f"[harnesses.{self.id}] in config has no `{key}`; add one")
        program = find_program(words[0], env)
        if not program:
            raise WipdeckError(f"{words[0]} was not found; {self.install_hint}")
        return [program, *_with_model(words[1:], model)]


def _with_model(words: tuple[str, ...], model: str | None) -> list[str]:
    """With no model chosen, the placeholder goes, and so does the flag that it is the value of."""
    kept: list[str] = []
    for word in words:
        if model or MODEL not in word:
            kept.append(word.replace(MODEL, model or ""))
        elif not word.startswith("-") and kept and kept[-1].startswith("-"):
            kept.pop()
    return kept
