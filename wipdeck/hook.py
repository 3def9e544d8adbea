"""What a harness runs after a compaction: it prints what the session is to be told again.

It always exits 0, since any other code could wake the agent.
"""

import logging
import sys
from contextlib import suppress

from flows.injection import reminder
from flows.members import MEMBERS
from harness.process import calling_agent
from state.paths import state_dir


def main() -> None:
    try:
        if member := MEMBERS.find(calling_agent() or ""):
            sys.stdout.buffer.write(reminder(member).encode())
    except Exception:
        with suppress(OSError):
            logging.basicConfig(filename=state_dir() / "hook.log", format="%(asctime)s %(message)s")
            logging.exception("the hook failed")


main()
