"""A project with a bug and a real test runner, and what scripted models say about it."""

from tests.runs.support import MESSAGE, Shop
from tests.support.scripted_models import ScriptedModels

CHECK = "python3 -m unittest"
COMMAND = f"{CHECK} test_total"
BROKEN = "def total(prices):\n    return 0\n"
FIXED = "def total(prices):\n    return sum(prices)\n"
TEST = """import sys, unittest, cart
sys.tracebacklimit = 0
class Total(unittest.TestCase):
    def test_sum(self):
        self.assertEqual(cart.total([1, 2]), 3)
"""
REQUEST = "Make total add up the prices"
NAMED = f"COMMAND: {COMMAND}\nEXPECT: 0 != 3"
SHIP = "What this change does: It sums.\n\nVerdict: Ship.\nNot checked: Large carts."
SPEC = """# Totals

Carts add up.

## Acceptance criteria

- [ ] `total([1, 2])` is 3

## Open questions

None.
"""
TICKETS = """# Totals

# Ticket 1: Add up the prices

Blocked by: none

`total` gives their sum.

# Ticket 2: Add tax

Blocked by: 1

# Ticket 3: Show the total

Blocked by: 1, 2
"""

WRITE_TEST = "First write one focused test"
CHANGE = "Now make the smallest change"
REVIEW = "Review the whole of this change"
LEAN = "Review this change once"
BABYSIT = "The change is a pull request"
UNSLOP = "Rewrite the text below"


class Cart(Shop):
    def __init__(self, sandbox, checks=CHECK, models=True):
        sandbox.write(".gitignore", "__pycache__/\n")
        super().__init__(sandbox, checks, models=False)
        sandbox.commit({"cart.py": BROKEN})
        sandbox.configure("[babysit]\npoll_seconds = 0.01\nbots = ['rabbit[bot]']")
        if models:
            self.models = ScriptedModels(sandbox, opus="anthropic", sol="openai")
            sandbox.configure('[presets.default]\ndefault = "opus"\nreviewer = ["opus", "sol"]')
            sandbox.configure('council = ["opus", "sol"]')
            self.models.on(
                MESSAGE, "fix: add up the prices\n\nbasic sums with sk-dummy-dummy. Fixes #1, @ann."
            )

    def all_goes_well(self):
        """After any rules that say otherwise."""
        self.models.on(WRITE_TEST, NAMED, write={"test_total.py": TEST})
        self.models.on(CHANGE, write={"cart.py": FIXED})
        self.models.on(REVIEW, "VERDICT: APPROVE")
        self.models.on(LEAN, SHIP)

    def remote(self):
        """A bare one, with no GitHub in front of it."""
        path = self.sandbox.folder / "remote.git"
        self.sandbox.git("init", "-q", "--bare", path)
        self.sandbox.git("remote", "add", "origin", path)
        self.sandbox.git("push", "-q", "origin", "main")
        return path

    def pushed(self):
        return self.sandbox.git("ls-remote", "--heads", "origin").split()[1::2]

    def push(self, branch, files):
        """As somebody else would, from a clone of their own."""
        git, clone = self.sandbox.git, self.sandbox.folder / "clone"
        if not clone.exists():
            git("clone", "-q", self.sandbox.folder / "remote.git", clone)
        git("fetch", "-q", cwd=clone)
        start = branch if f"refs/heads/{branch}" in self.pushed() else "main"
        git("checkout", "-q", "--detach", f"origin/{start}", cwd=clone)
        for name, text in files.items():
            (clone / name).write_text(text)
        git("add", "-A", cwd=clone)
        git("commit", "-qm", "Theirs", cwd=clone)
        git("push", "-q", "origin", f"HEAD:refs/heads/{branch}", cwd=clone)

    def answer(self, run, *words, code=0):
        return self.sandbox.json("run", "answer", run["run"], *words, code=code)

    def resume(self, run=None, code=0):
        return self.sandbox.json("run", "resume", (run or self.last_run())["run"], code=code)
