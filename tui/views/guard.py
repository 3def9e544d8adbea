"""The Guard view: each decision on an agent's command, and one key to make an ask a rule."""

import textwrap
from functools import partial
from typing import Any, ClassVar, Literal

from rich.segment import Segment
from textual.app import ComposeResult
from textual.binding import Binding, BindingType

from flows.guard import Decided, History, history, subject
from harness.guard.launch import log_file
from harness.guard.settings import save_rules, saved_rules_file
from state.types.text import counted, one_line
from tui.dialogs import Form, Line, Pick
from tui.views.base import View
from widgets.board import Board, Span, clipped, shortened, spread
from widgets.figures import age
from widgets.lines import Lines
from widgets.palette import BAD, GOOD, HEADING, KEY, MUTED, PLAIN, SPECIAL, STRONG, WARNING

MARKS = {
    "allow": ("✓ allow  ", GOOD),
    "ask": ("? ask    ", WARNING),
    "confirm": ("! confirm", SPECIAL),
    "deny": ("✗ deny   ", BAD),
}
AGENT_COLUMNS = 14
DETAIL_ROWS = 6


class Heading(Board):
    DEFAULT_CSS = "Heading { height: 1; padding: 0 1; }"

    title, found = "", History([])

    def rows(self, width: int) -> list[list[Span]]:
        totals = []
        for decision, (mark, style) in MARKS.items():
            if count := sum(each.entry.decision == decision for each in self.found.decisions):
                totals += [Span(f"  {mark[0]} ", style), Span(str(count), MUTED)]
        return [spread([Span(self.title, HEADING)], totals, width)]


class Detail(Board):
    DEFAULT_CSS = f"Detail {{ height: {DETAIL_ROWS}; padding: 0 1; }}"

    chosen: Decided | None = None
    notice = ""

    def rows(self, width: int) -> list[list[Span]]:
        rows = [[Span("─" * width, MUTED)]]
        if self.notice:
            rows += [[Span(line, BAD)] for line in _wrapped(self.notice, width, 3)]
        if self.chosen:
            entry = self.chosen.entry
            rows += [[Span(line, STRONG)] for line in _wrapped(entry.command, width, 2)]
            mark, style = MARKS[entry.decision]
            reason = _wrapped(f"{mark.strip()}: {entry.reason}", width, 2)
            rows += [[Span(line, style)] for line in reason]
            rows.append(clipped(_advice(self.chosen), width))
        return rows[:DETAIL_ROWS]


class GuardView(View):
    DEFAULT_CSS = "GuardView > Lines { height: 1fr; }"
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("a", "rule('allow')", "always allow", id="guard.allow"),
        Binding("d", "rule('deny')", "always deny", id="guard.deny"),
        Binding("w", "write_rule", "write a rule", id="guard.write"),
        Binding("f", "filter", "asks only", id="guard.filter"),
        Binding("e", "edit", "edit rules", id="guard.edit"),
    ]

    def __init__(self) -> None:
        super().__init__()
        self._heading, self._list, self._detail = Heading(), Lines(empty="Reading…"), Detail()
        self._found = History([])
        self._rows: list[Decided] = []
        self._asks_only = False

    def compose(self) -> ComposeResult:
        yield from (self._heading, self._list, self._detail)

    def on_mount(self) -> None:
        project = self.project
        self.follow(
            lambda: [log_file(project).parent, saved_rules_file().parent], lambda _: self._read()
        )

    def _read(self, _: object = None) -> None:
        self.job(partial(history, self.project), self._show, group="read")

    def _show(self, found: History, cursor: int | None = None) -> None:
        self._found = self._heading.found = found
        rows = self._rows = _open_asks(found.decisions) if self._asks_only else found.decisions
        self._heading.title = "Asks, most repeated first" if self._asks_only else "Decisions"
        self._detail.notice = found.notice
        start = self.shell.keymap.chord("new_subtask")
        self._list.empty = (
            "No ask is waiting for a rule."
            if found.decisions
            else f"No agent has run a command yet. {start} starts a subtask."
        )
        self._list.show(
            len(rows),
            lambda index: self._row(rows[index]),
            # The cursor stays on its decision as new ones arrive, so a key acts on what was seen.
            key=lambda index: (
                subject(rows[index].entry) if self._asks_only else rows[index].entry.at
            ),
            text=lambda index: rows[index].entry.command,
            cursor=cursor,
        )
        self._heading.redraw()
        self.on_lines_highlighted()

    def _row(self, decided: Decided) -> list[Segment]:
        entry = decided.entry
        spans = [Span(f"{age(entry.at):>3} ", MUTED), Span(*MARKS[entry.decision])]
        if not self.has_class("-narrow"):
            agent = shortened(one_line(decided.agent), AGENT_COLUMNS)
            spans.append(Span(f"  {agent:<{AGENT_COLUMNS}}", MUTED))
        spans.append(Span(f" {one_line(entry.command)}"))
        notes = [Span("  has a rule", GOOD)] if decided.has_rule else []
        if decided.times > 1 and entry.decision == "ask" and not decided.has_rule:
            notes = [Span(f"  ×{decided.times}", WARNING)]
        row = spread(spans, notes, self._list.row_width)
        return [Segment(span.text, span.style) for span in row]

    @property
    def _chosen(self) -> Decided | None:
        return self._rows[self._list.cursor] if self._rows else None

    @property
    def _offered(self) -> list[str]:
        chosen = self._chosen
        return chosen.entry.rules if chosen and not chosen.has_rule else []

    def on_lines_highlighted(self) -> None:
        self._detail.chosen = self._chosen
        self._detail.redraw()
        self.refresh_bindings()

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return action != "rule" or bool(self._offered)

    def action_rule(self, decision: Literal["allow", "deny"]) -> None:
        rules = self._offered

        def saved(_: None) -> None:
            self.toast(f"This project will always {decision}: {one_line(', '.join(rules))}")
            self._read()

        self.job(partial(save_rules, self.project, decision, rules), saved)

    def action_write_rule(self) -> None:
        project = self.project

        def save(values: dict[str, Any]) -> None:
            save_rules(project, values["decision"], [values["rule"]])

        fields = [
            Line("rule", "Command", next(iter(self._offered), ""), required=True),
            Pick("decision", "Always", ["allow", "deny"]),
        ]
        note = "For this project. A * by itself stands for any words, as in: npm test *"
        self.ask(Form("Write a rule", fields, note=note, submit=save), self._read)

    def action_filter(self) -> None:
        self._asks_only = not self._asks_only
        self._show(self._found, cursor=0)

    def action_edit(self) -> None:
        saved_rules_file().parent.mkdir(parents=True, exist_ok=True)
        self.edit(saved_rules_file())
        self._read()


def _open_asks(decisions: list[Decided]) -> list[Decided]:
    newest: dict[tuple[str, ...], Decided] = {}
    for each in decisions:
        if each.entry.decision == "ask" and not each.has_rule:
            newest.setdefault(subject(each.entry), each)
    return sorted(newest.values(), key=lambda each: -each.times)


def _advice(chosen: Decided) -> list[Span]:
    rules = one_line(", ".join(chosen.entry.rules))
    if chosen.has_rule:
        return [Span("A rule now decides ", MUTED), Span(rules, PLAIN)]
    if rules:
        return [Span(f"Asked {counted(chosen.times, 'time')}. Its rule: ", MUTED), Span(rules, KEY)]
    return []


def _wrapped(text: str, width: int, most: int) -> list[str]:
    return textwrap.wrap(one_line(text), max(width, 2), max_lines=most, placeholder="…")
