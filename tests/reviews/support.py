"""A shop with an uncommitted change, three scripted models, and the replies that they give."""

from flows.comments import COMMENTS
from state.project import find_project
from tests.support.scripted_models import ScriptedModels

# What tells each prompt from the others.
FIRST = "Review the whole of this change"
ANSWER = "Answer each open finding"
AGAIN = "could not be read"
LEAN = "Review this change once"
CONFIRM = "Check each of their findings"
SYNTHESIS = "Write the synthesis"

CART = "def mean(prices):\n    return sum(prices) / len(prices)\n"
APPROVE = "VERDICT: APPROVE"
EMPTY_CART = "S1 [should] cart.py:2 An empty cart divides by zero. Fix: return 0 first"
SHIP = "What this change does: adds a mean.\n\nLooks good. Ship."
FIX_FIRST = """\
What this change does: It adds a mean.

## Must fix
1. **Empty cart (again)** (`cart.py:L1-2`)
   - **What this is:** The mean.
   - **Problem:** `mean([])` raises,
     and the page fails.
   - **Fix:** Return 0.
   - **If we skip it:** A 500.

## Nice to have
2. **A vague name** (`cart.py:L1`)
   - What this is: A name.
   - Problem: It says little.
   - Fix: Rename it.
   - If we skip it: Little.

Verdict: fix 1 first.
Lean: -12 lines possible.
Unasked: a cache
Not checked: the tests
"""


def changes(*lines):
    return "\n".join(["VERDICT: CHANGES", *lines])


def in_round(number):
    return f"This is round {number} "


def team(sandbox):
    models = ScriptedModels(sandbox, opus="anthropic", sol="openai", muse="meta")
    sandbox.configure('[presets.default]\ndefault = ["opus", "sol"]\nreviewer = ["opus", "sol"]')
    sandbox.configure('council = ["opus", "sol", "muse"]')
    return models


def changed_shop(sandbox, checks=""):
    sandbox.commit({"cart.py": "", "old.py": "old = 1\n"})
    sandbox.write("cart.py", CART)
    sandbox.configure(f"checks = ['{checks}']" * bool(checks))
    return team(sandbox)


def comments():
    found = COMMENTS.all(find_project().key)
    return [(each.author, each.severity, each.path, each.first + 1, each.text) for each in found]
