"""Hooks as shell commands, in the shape that Claude Code and Codex share."""

import shlex

from harness import guard_wire
from harness.adapter import Injection
from harness.adapters.built_in import Json
from harness.host.address import STATUS_VARIABLE

Hooks = dict[str, list[Json]]

# `1<>` opens the pipe without waiting for a reader, in case the host has gone.
_REPORT_SESSION = (
    f'[ -p "${STATUS_VARIABLE}" ] && '
    r"""sed -n 's/.*"session_id": *"\([^"]*\)".*/session=\1/p' | """
    f'{{ read -r line; echo "$line" 1<>"${STATUS_VARIABLE}"; }}'
)
# A new session's id is known from its launch, and its first prompt would wait for the hook.
_MATCHERS = {"SessionStart": "^(?!startup$)"}


def pane_hooks(injection: Injection, dialect: str, names_session: str) -> Hooks:
    """`names_session` is the event that follows every change of conversation."""
    hooks = guard_hooks(injection.guard_command, dialect)
    # The prompt waits for each process, so what an event needs is one script.
    scripts = {"SessionStart": [], "UserPromptSubmit": [injection.prompt_hook]}
    scripts[names_session].insert(0, _REPORT_SESSION)
    for event, parts in scripts.items():
        script = "; ".join(filter(None, parts))
        hooks[event] = [harmless(script, _MATCHERS.get(event))] if script else []
    if injection.reminder_command:
        hooks["SessionStart"].append(harmless(shlex.join(injection.reminder_command), "compact"))
    return hooks


def guard_hooks(guard_command: tuple[str, ...], dialect: str) -> Hooks:
    if not guard_command:
        return {}
    # Both harnesses let a command run when its hook merely fails.
    failed = shlex.quote(guard_wire.answer(dialect, "confirm", guard_wire.FAILED))
    ask = shlex.join([*guard_command, dialect])
    return {"PreToolUse": [hook(f'said=$({ask}) || said={failed}; printf %s "$said"', "Bash")]}


def harmless(script: str, matcher: str | None = None) -> Json:
    """A hook whose failure neither blocks the harness nor shows in it."""
    return hook(f"{{ {script}; }} 2>/dev/null; exit 0", matcher)


def hook(script: str, matcher: str | None = None) -> Json:
    command = {"type": "command", "command": script}
    return {"hooks": [command]} | ({"matcher": matcher} if matcher else {})
