"""The stand-in without a pane, as flows call it: a prompt on stdin, and a scripted reply."""

import sys
from pathlib import Path

from state.files import read_text, write_atomic

FILES = Path(__file__).with_name("files")
BUILT = Path("shop/__main__.py")
UNREAD = "Scripted: a real model reads the change, and says what it finds here."
SPEC = "# A --csv flag\n\nScripted: whatever was asked, `python -m shop --csv` is to print CSV.\n\n"
CRITERION = "- [ ] `python -m shop --csv` prints the header row\n"
HEADINGS = ("Matches", "Mismatches", "Missing", "Unstated", "Risks")

# By words of the prompt that ask for each form of reply. The first that is found counts.
REPLIES = {
    "Write the commit message": "feat(report): add a CSV export",
    "# Ticket 1: TITLE": f"{SPEC}# Ticket 1: Add the flag\n\nBlocked by: none\n\n{CRITERION}",
    "NO FINDINGS": "NO FINDINGS",
    "## Acceptance criteria": f"{SPEC}## Decisions\n\nNone.\n\n## Acceptance criteria\n\n"
    f"{CRITERION}\n## Out of scope\n\nNone.\n\n## Open questions\n\nNone.",
    "NO MORE QUESTIONS": "Scripted: a real planner asks what it must know.\n\nNO MORE QUESTIONS",
    "VERDICT: APPROVE": f"VERDICT: APPROVE\nS1 [nit] shop/report.py:1 {UNREAD} Fix: none",
    "Verdict: Ship.": f"What this change does: {UNREAD}\n\nVerdict: Ship.",
    "## Mismatches": "\n".join(f"## {heading}\nNone" for heading in HEADINGS),
    "Consensus: unanimous": f"Consensus: unanimous\n\n{UNREAD}",
    "Score: <n>/10": f"{UNREAD}\n\nScore: 7/10",
}


def reply(prompt: str) -> str:
    if "Build the item below" in prompt:
        write_atomic(BUILT, read_text(FILES / "flag.txt"))
        return f"Scripted: I wrote {BUILT}."
    if "Write the commit message" in prompt and str(BUILT) in prompt:
        return "feat: add a --csv flag"
    return next((text for sign, text in REPLIES.items() if sign in prompt), UNREAD)


if __name__ == "__main__":
    print(reply(sys.stdin.read()))
