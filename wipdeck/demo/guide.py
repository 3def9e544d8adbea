"""The one line of hints that leads a newcomer through a whole handoff."""

from state.types.workspace import Workspace


class Guide:
    def __init__(self) -> None:
        self._has_returned = False

    def __call__(self, workspace: Workspace, view: str) -> str:
        self._has_returned |= any(each.purpose == "resume" for each in workspace.messages)
        subtasks = [seat for seat in workspace.seats if seat.member.kind == "subtask"]
        if view != "sessions" and (self._has_returned or view != "diff"):
            return ""  # the view needs the line for its own keys
        if self._has_returned:
            return "That was a whole handoff. Ctrl+\\ then 2 tasks, 4 progress, ? keys, q to leave"
        if not subtasks:
            return "1/4  Press Ctrl+\\ then n to start the subtask that the orchestrator proposes"
        if any(seat.state == "waiting" for seat in subtasks):
            return "2/4  The subtask asks before it edits: press y in its pane"
        if any(seat.member.handoff for seat in subtasks):
            return "4/4  Press Ctrl+\\ then r to return the handoff to the orchestrator"
        if view == "diff":
            return "3/4  c comments on a line, ? lists the keys. Ctrl+\\ then c completes"
        return "3/4  Ctrl+\\ then 3 shows the diff. Ctrl+\\ then c completes the subtask"
