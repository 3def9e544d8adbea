"""How a harness puts a shell command to the guard, and how it must be answered.

The guard's command gets one more argument, the dialect, and one JSON object on stdin with `cwd`,
`session_id` and `tool_input.command`. It prints `answer(...)` and exits 0. Any other exit counts
as `confirm`. This runs before every command, so it imports next to nothing.
"""

from _json import encode_basestring_ascii as _quoted

CLAUDE, CODEX, CODEX_READ_ONLY, PLUGIN = "claude", "codex", "codex-read-only", "plugin"
FAILED = "the wipdeck guard failed; see `wipdeck doctor`"

# Codex runs unasked whatever stays in its sandbox, so an allow could only approve leaving it.
_PERMISSIONS = {
    CLAUDE: {"allow": "allow", "deny": "deny", "confirm": "ask"},
    CODEX: {"deny": "deny", "confirm": "deny"},
    CODEX_READ_ONLY: {"deny": "deny", "confirm": "deny", "ask": "deny"},
}


def answer(dialect: str, decision: str, reason: str) -> str:
    """Besides `allow` and `deny`: `ask` decides nothing; `confirm` forces a prompt, or denies."""
    if dialect == PLUGIN:
        return f'{{"decision":{_quoted(decision)},"reason":{_quoted(reason)}}}'
    if permission := _PERMISSIONS[dialect].get(decision):
        return (
            '{"hookSpecificOutput":{"hookEventName":"PreToolUse",'
            f'"permissionDecision":"{permission}","permissionDecisionReason":{_quoted(reason)}}}}}'
        )
    return ""
