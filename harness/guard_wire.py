"""How a harness puts a shell command to the guard, and how it must be answered.

The guard's command gets one more argument, the dialect, and one JSON object on stdin with `cwd`,
`session_id` and `tool_input.command`. It prints `answer(...)` and exits 0. Any other exit counts
as `confirm`. This runs before every command, so it imports next to nothing.
"""

from _json import encode_basestring_ascii as _quoted

# `ask` leaves the command to the harness's own rules; `confirm` forces a prompt, or else denies.
DECISIONS = ("allow", "deny", "ask", "confirm")
CLAUDE, CODEX, PLUGIN = "claude", "codex", "plugin"
FAILED = "the wipdeck guard failed; see `wipdeck doctor`"

# Codex runs unasked whatever stays in its sandbox, so an allow could only approve leaving it.
_PERMISSIONS = {
    CLAUDE: {"allow": "allow", "deny": "deny", "confirm": "ask"},
    CODEX: {"deny": "deny", "confirm": "deny"},
}


def answer(dialect: str, decision: str, reason: str) -> str:
    if dialect == PLUGIN:
        return f'{{"decision":{_quoted(decision)},"reason":{_quoted(reason)}}}'
    if permission := _PERMISSIONS[dialect].get(decision):
        return (
            '{"hookSpecificOutput":{"hookEventName":"PreToolUse",'
            f'"permissionDecision":"{permission}","permissionDecisionReason":{_quoted(reason)}}}}}'
        )
    return ""
