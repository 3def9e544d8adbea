"""What a harness runs before a turn (`prompt`) and after a compaction (`compacted`).

It always exits 0: any other code could block the user's prompt, or wake the agent again.
"""

import logging
import sys

from flows.members import MEMBERS
from harness.process import calling_agent
from state.paths import state_dir


def answer(event: str) -> str:
    """What the model is to be told, if anything."""
    member = MEMBERS.find(calling_agent() or "")
    if member and event == "prompt":
        from flows.turns import open_turn

        open_turn(member)
    if member and event == "compacted":
        from flows.injection import reminder

        return reminder(member)
    return ""


if __name__ == "__main__":
    try:
        sys.stdout.buffer.write(answer(sys.argv[-1]).encode())
    except Exception:
        try:
            logging.basicConfig(filename=state_dir() / "hook.log", format="%(asctime)s %(message)s")
            logging.exception("the %s hook failed", sys.argv[-1])
        finally:
            sys.exit(0)
