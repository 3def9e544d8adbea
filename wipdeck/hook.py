"""`hook EVENT`: what a harness runs before a turn (`prompt`) and after a compaction (`compacted`).

It always exits 0: any other code could block the user's prompt, or wake the agent again. Every
prompt waits for it, so it imports only what the case in hand needs.
"""

import gc
import os
import sys

from wipdeck.preload import preload_msgspec


def answer(event: str) -> str:
    """What the model is to be told, if anything."""
    preload_msgspec()
    from flows.members import MEMBERS
    from harness.process import calling_agent

    member = MEMBERS.find(calling_agent() or "")
    if member and event == "prompt":
        from flows.turns import open_turn

        open_turn(member)
    if member and event == "compacted":
        from flows.injection import reminder

        return reminder(member)
    return ""


def _log_failure() -> None:
    import logging

    from state.paths import state_dir

    logging.basicConfig(filename=state_dir() / "hook.log", format="%(asctime)s %(message)s")
    logging.exception("the %s hook failed", sys.argv[-1])


if __name__ == "__main__":
    gc.disable()
    try:
        sys.stdout.buffer.write(answer(*sys.argv[1:]).encode())
        sys.stdout.flush()
    except Exception:
        _log_failure()
    finally:
        os._exit(0)
