"""What a harness runs before each shell command: `hook CHECKOUT CACHE LOG DIALECT`.

`harness.guard_wire` has the input and the output. An error of ours forces a prompt, because in
some harnesses no decision lets the command run, and the deny rules have not been applied.
"""

import gc
import json
import os
import signal
import sys
from contextlib import suppress

from harness import guard_wire
from harness.guard.cache import cached_policy
from harness.guard.judge import judge
from harness.guard.log import record
from harness.guard.verdict import Verdict, unreadable_rules
from harness.process import calling_agent
from state.errors import WipdeckError

# Ends the process, which counts as a failure. A harness that gave up first would run the command.
PATIENCE_SECONDS = 15


def decide(request: bytes, checkout: str, cache: str, log: str) -> Verdict:
    command = ""
    try:
        call = json.loads(request)
        tool = call["tool_input"]
        command = str.strip(tool["command"], " ")  # anything but text raises
        policy = cached_policy(checkout, cache)
        cwd = os.path.join(call["cwd"], os.path.expanduser(tool.get("workdir") or ""))
        verdict = judge(command, policy, checkout, cwd)
        if not policy.enabled:
            return verdict
        if verdict.decision == "allow" and tool.get("dangerouslyDisableSandbox"):
            verdict = Verdict("ask", "it asks to leave the sandbox")
    except WipdeckError as error:
        verdict = unreadable_rules(error)
    except Exception as error:
        verdict = Verdict("confirm", f"the guard failed with {type(error).__name__}")
    with suppress(OSError):  # a full disk must not change the decision
        record(log, calling_agent() or "", command, verdict)
    return verdict


def main() -> None:
    signal.alarm(PATIENCE_SECONDS)
    gc.disable()
    checkout, cache, log, dialect = sys.argv[1:]
    verdict = decide(sys.stdin.buffer.read(), checkout, cache, log)
    reason = verdict.reason.encode(errors="replace").decode()
    print(guard_wire.answer(dialect, verdict.decision, reason), end="", flush=True)
    os._exit(0)  # the harness is waiting, and there is nothing to clean up


if __name__ == "__main__":
    main()
