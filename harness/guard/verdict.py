"""What the guard answers."""

from typing import Literal, NamedTuple

# `ask` is no decision: the harness's own rules apply. `confirm` forces a prompt where the harness
# can show one, and denies elsewhere.
Decision = Literal["allow", "ask", "confirm", "deny"]
WEAKEST_FIRST: tuple[Decision, ...] = ("allow", "ask", "confirm", "deny")


class Verdict(NamedTuple):
    decision: Decision
    reason: str
    rules: tuple[str, ...] = ()  # allow rules that would turn this ask into an allow


def unreadable_rules(error: Exception) -> Verdict:
    return Verdict("confirm", f"the guard cannot read its rules: {error}")


class Unproven(Exception):
    """Why something cannot be shown to just read inside the project."""


class Sensitive(Unproven):
    """It touches a secret, which no allow rule changes."""


class Forbidden(Exception):
    """Why something must not run."""


class OverLimit(Exception):
    """The command is too big to examine, so not even the deny rules have been applied."""
