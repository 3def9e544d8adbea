"""A harness with no store, as a user would describe one in config, and with chosen bad habits.

Usage: fake_agent.py HABIT LOG. Each submitted prompt is appended to LOG as a line of JSON.
"""

import json
import os
import re
import sys
import time
import tty
from pathlib import Path

KEY = re.compile(rb"\x1b\[200~(.*?)\x1b\[201~|\x1b\[(?!200~)[^@-~]*[@-~]|([^\x1b])", re.DOTALL)


def add_fake_agent(sandbox, habit="none"):
    """Describe it as the harness `fake`. Returns a function that lists the prompts it got."""
    log = sandbox.folder / "prompts.jsonl"
    log.touch()
    command = [sys.executable, "-S", __file__, habit, str(log)]
    sandbox.configure(f"[harnesses.fake]\ncommand = {json.dumps(command)}")
    return lambda: [json.loads(line) for line in log.read_text().splitlines()]


def keys():
    unread = b""
    while True:
        while found := KEY.match(unread):
            unread = unread[found.end() :]
            yield found[1], found[2]
        unread += os.read(0, 1 << 16) or sys.exit()


def main(habit, log):
    def report(state):
        if habit != "silent":
            os.write(1, f"\x1b]7501;state={state}\x1b\\".encode())

    tty.setraw(0)
    os.write(1, b"\x1b[?2004hready\r\n")
    typed = keys()
    if habit == "asks-first":
        os.write(1, b"Trust this folder?\r\n")
        report("blocked")
        answer = next(typed)
        assert answer == (None, b"y"), answer
    report("idle")
    box, pasted_at = b"", 0.0
    for paste, key in typed:
        if key != b"\r":
            box, pasted_at = box + (paste or key or b""), time.monotonic()
        elif habit != "deaf" and not (habit == "slow" and time.monotonic() < pasted_at + 0.5):
            report("working")
            with Path(log).open("a") as file:
                print(json.dumps(box.decode().replace("\r", "\n").strip()), file=file)
            while box.startswith(b"work until Enter") and next(typed) != (None, b"\r"):
                pass
            box = b""
            report("done")


if __name__ == "__main__":
    main(*sys.argv[1:])
