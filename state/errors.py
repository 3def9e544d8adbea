"""Failures that the user sees as one line, each with its exit code."""


class WipdeckError(Exception):
    """Bad input. The message is one line naming the cause and the fix."""

    exit_code = 2


class Refused(WipdeckError):
    """A plain no: a shut gate, a timeout, a prompt that was not submitted."""

    exit_code = 1


class NeedsUser(WipdeckError):
    """The request is kept, and waits for the user."""

    exit_code = 3
