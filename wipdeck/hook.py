"""What a harness runs after a compaction: it prints what the session is to be told again.

It always exits 0, since any other code could wake the agent.
"""

import gc
import os
import sys

from wipdeck.preload import preload_msgspec


def _remind() -> None:
    preload_msgspec()
    from flows.members import MEMBERS
    from flows.reminder import reminder
    from harness.process import calling_agent

    if member := MEMBERS.find(calling_agent() or ""):
        sys.stdout.buffer.write(reminder(member).encode())
        sys.stdout.flush()


def _log_failure() -> None:
    import logging

    from state.paths import state_dir

    logging.basicConfig(filename=state_dir() / "hook.log", format="%(asctime)s %(message)s")
    logging.exception("the hook failed")


gc.disable()
try:
    _remind()
except Exception:
    _log_failure()
finally:
    os._exit(0)
