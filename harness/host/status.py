"""A pane's state, from OSC 7501, its status pipe and its StateRules, in that order of trust."""

import base64
import re
from typing import Literal, NamedTuple

from state.types.panes import PaneState, StateRules, Subagent
from state.types.text import one_line

Source = Literal["osc", "pipe", "title"]

MAX_RECORDS = 256
_STATES: dict[str, PaneState] = {
    "idle": "idle",
    "done": "idle",
    "working": "working",
    "blocked": "waiting",
    "error": "failed",
}
_BUSY = ("working", "waiting")
_ROOT = ""
_STARTUP = "startup"  # the id under which a program reports its own opening dialogs


class Record(NamedTuple):
    state: PaneState
    kind: str = ""
    title: str = ""


class Status:
    """Has no clock: the pane calls `give_up` and `settle` when their time has come."""

    def __init__(self, rules: StateRules) -> None:
        self._titles = [(re.compile(pattern), state) for pattern, state in rules.titles]
        self._dialogs = [re.compile(pattern) for pattern in rules.startup_dialogs]
        self._records: dict[Source, dict[str, Record]] = {"osc": {}, "pipe": {}, "title": {}}
        self._silent: PaneState = "starting" if rules.reports else "unknown"
        self._dialog_shown = self._in_turn = False
        self._has_plugin, self._given_up = rules.has_plugin, False
        self.state: PaneState = self._silent
        self.detail = ""
        self.subagents: tuple[Subagent, ...] = ()
        self.session_id: str | None = None
        self.turns_started = self.turns_finished = 0
        # A subagent's end usually wakes its parent, so the turn is kept open for a moment.
        self.settling = False

    @property
    def watches_screen(self) -> bool:
        return bool(self._dialogs) and self.state != "exited"

    def report(self, source: Source, body: str) -> None:
        fields = dict(field.partition("=")[::2] for field in body.strip().split(":"))
        self.session_id = one_line(fields.get("session", "")) or self.session_id
        records, key = self._records[source], one_line(fields.get("id", _ROOT))
        was_busy = any(each.id == key and each.state in _BUSY for each in self.subagents)
        if fields.get("state") == "clear":
            for each in [each for each in records if _within(each, key)]:
                del records[each]
        elif state := _STATES.get(fields.get("state", "")):
            title = _decoded(fields.get("title", "")) or records.get(key, Record(state)).title
            records[key] = Record(state, one_line(fields.get("kind", "")), title)
            _bound(records)
        self.settling = (self.settling and key != _ROOT) or was_busy
        self._roll_up()

    def title_changed(self, title: str) -> None:
        for pattern, state in self._titles:
            if pattern.search(title):
                self._records["title"][_ROOT] = Record(state)
                self._roll_up()
                return

    def screen_shows(self, text: str) -> None:
        self._dialog_shown = any(pattern.search(text) for pattern in self._dialogs)
        self._roll_up()

    def give_up(self) -> None:
        """The program has had long enough to make its first report."""
        self._silent, self._given_up = "unknown", True
        self._roll_up()

    def settle(self) -> None:
        self.settling = False
        self._roll_up()

    def exit(self) -> None:
        self.state, self.detail, self.subagents = "exited", "", ()

    def _roll_up(self) -> None:
        if self.state == "exited":
            return
        merged = self._records["title"] | self._records["pipe"]
        if not self._has_plugin or (self._given_up and _ROOT not in self._records["pipe"]):
            merged |= self._records["osc"]
        if root := merged.get(_ROOT):
            self._dialogs, self._dialog_shown, self._silent = [], False, "unknown"
        self.subagents = tuple(
            Subagent(key, record.state, record.title)
            for key, record in merged.items()
            if not self._is_own(key, record, root)
        )
        self.state, self.detail = self._overall(merged, root)
        if self.state == "working" and not self._in_turn:
            self._in_turn = True
            self.turns_started += 1
        elif self.state in ("idle", "failed") and self._in_turn:
            self._in_turn = False
            self.turns_finished += 1

    def _is_own(self, key: str, record: Record, root: Record | None) -> bool:
        """Whether the record is the program's own, or a twin of it under its session's id."""
        twin = bool(root and record.title and record.title == root.title)
        return twin or key in (_ROOT, self.session_id) or _within(key, _STARTUP)

    def _overall(self, records: dict[str, Record], root: Record | None) -> tuple[PaneState, str]:
        if asking := [key for key, record in records.items() if record.state == "waiting"]:
            child = next((each for each in self.subagents if each.id in asking), None)
            kind = records[child.id if child else asking[0]].kind
            if child:
                return "waiting", f"{kind or 'dialog'} from {child.title or child.id}"
            return "waiting", "dialog" if _within(asking[0], _STARTUP) else kind or "dialog"
        if self._dialog_shown:
            return "waiting", "dialog"
        if self.settling or any(record.state == "working" for record in records.values()):
            return "working", ""
        return root.state if root else self._silent, ""


def _within(key: str, ancestor: str) -> bool:
    return ancestor in (_ROOT, key) or key.startswith(f"{ancestor}/")


def _bound(records: dict[str, Record]) -> None:
    """Forget the oldest child past the limit, an ended one if there is any."""
    if len(records) > MAX_RECORDS:
        children = (key for key in records if key != _ROOT)
        del records[min(children, key=lambda key: records[key].state in _BUSY)]


def _decoded(value: str) -> str:
    try:
        return one_line(base64.b64decode(value + "==").decode(errors="replace"))[:200]
    except ValueError:
        return ""
