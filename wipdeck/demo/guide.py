"""The one line of hints that leads a newcomer through a whole handoff. Each fits 60 columns."""

from state.types.workspace import Workspace


class Guide:
    def __init__(self) -> None:
        self._has_returned = self._has_ended = self._has_moved_on = False

    def __call__(self, workspace: Workspace, view: str) -> str:
        self._has_returned |= any(each.purpose == "resume" for each in workspace.messages)
        subtasks = [seat for seat in workspace.seats if seat.member.kind == "subtask"]
        self._has_moved_on |= self._has_ended and view != "sessions"
        is_held = any(each.needs_user for each in workspace.messages)
        if self._has_moved_on or is_held or view not in ("sessions", "diff"):
            return ""  # the line is needed for the usual keys and notices
        if self._has_returned:
            self._has_ended |= view == "sessions"
            return "That was a whole handoff. Ctrl+\\ then 2 tasks, q leave"
        if not subtasks:
            return "1/4  Press Ctrl+\\ then n to start the proposed subtask"
        if any(seat.state == "waiting" for seat in subtasks):
            return "2/4  The subtask asks before it edits: press y"
        if any(seat.member.handoff for seat in subtasks):
            return "4/4  Press Ctrl+\\ then r to return the handoff"
        if view == "diff":
            return "3/4  f stages, C commits. Ctrl+\\ then c completes it"
        return "3/4  Ctrl+\\ then 3: the diff. Ctrl+\\ then c: complete"
