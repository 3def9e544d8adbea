"""`wipdeck guard`."""

import json
import sys
from collections.abc import Callable

from flows import guard
from harness.guard.verdict import Verdict
from wipdeck.command import Call, Result, arg, command, table


@command(
    "guard check",
    arg(
        "shell_command", metavar="COMMAND", help="a command line, or - for JSON Lines of {command}"
    ),
    example="'git log --oneline | head'",
    for_agents=True,
)
def check(call: Call) -> Result:
    """Say whether an agent may run a shell command unasked. The command is never run."""
    judge = guard.checker(call.project)
    if call.shell_command != "-":
        verdict = judge(call.shell_command)
        forced = ", always" if verdict.decision == "confirm" else ""
        answer = _answer(verdict)
        return Result(answer, f"{answer['decision']}{forced}: {verdict.reason}")
    for line in sys.stdin.buffer:
        if line.strip(b"\xef\xbb\xbf \t\r\n"):
            print(json.dumps(_answer(_judge_line(judge, line))), flush=True)
    sys.exit()


@command("guard log", arg("count", nargs="?", type=int, default=20), example="50", for_agents=True)
def log(call: Call) -> Result:
    """List the guard's latest decisions, newest first."""
    found = guard.history(call.project).decisions[: max(call.count, 0)]
    data = [each.entry._asdict() | {"agent": each.agent} for each in found]
    rows = [
        [each.entry.decision, each.agent, each.entry.command[:60], each.entry.reason]
        for each in found
    ]
    return Result(data, table(rows, "No agent has run a command yet."))


def _judge_line(judge: Callable[[str], Verdict], line: bytes) -> Verdict:
    """A bad line gets an answer too, so that answers and lines stay in step."""
    try:
        text = json.loads(line)["command"]
    except (ValueError, KeyError, TypeError, RecursionError):
        text = None
    if not isinstance(text, str):
        return Verdict("ask", 'the line is not JSON like {"command": "ls"}')
    return judge(text)


def _answer(verdict: Verdict) -> dict[str, object]:
    forced = verdict.decision == "confirm"
    reason = verdict.reason.encode(errors="replace").decode()
    return {"decision": "ask" if forced else verdict.decision, "reason": reason, "prompt": forced}
