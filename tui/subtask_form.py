"""The form for a new subtask, blank or as an agent proposed it."""

from asyncio import to_thread
from collections.abc import Callable
from functools import partial
from typing import ClassVar, NamedTuple

from msgspec.structs import replace
from textual.binding import Binding, BindingType
from textual.timer import Timer

from flows import proposals
from flows.members import ORCHESTRATOR, find_member
from flows.panes import seat_of
from flows.subtasks import new_subtask
from flows.team.roles import all_roles
from state.types.memory import Passage
from state.types.project import Project
from state.types.workspace import Proposal, Seat, SubtaskRequest, Workspace
from state.wip.reading import list_tasks
from tui.actions import current_orchestrator
from tui.actions.agents import harness_fields, installed_harnesses
from tui.dialogs import Area, Form, Line, Pick, Tick
from tui.dialogs.fields import Field
from tui.dialogs.form import Values
from tui.part import Part

PAUSE_SECONDS = 0.4
MOST_SUGGESTIONS = 5
BLANK = SubtaskRequest(name="", prompt="")


class Start(NamedTuple):
    project: Project
    workspace: Workspace
    request: SubtaskRequest


# Reads what it needs, on a thread, and gives a function that makes its fields. A field's key is
# that of `SubtaskRequest` which it fills; an empty value stands for None.
Section = Callable[[Start], Callable[[], list[Field]]]


def _brief(start: Start) -> Callable[[], list[Field]]:
    return lambda: [
        Line("name", "Name", start.request.name, hint="csv-export", required=True),
        Area("prompt", "Brief", start.request.prompt, hint="what it is to do", required=True),
    ]


def _harness(start: Start) -> Callable[[], list[Field]]:
    harness, model = start.request.harness or "", start.request.model or ""
    return partial(harness_fields, installed_harnesses(start.project), harness, model)


def _role(start: Start) -> Callable[[], list[Field]]:
    chosen = start.request.role or ""
    usable = (each for each in all_roles(start.project).values() if each.access != "none")
    by_use = sorted(usable, key=lambda each: (each.access != "edit", each.route != "chain"))
    roles = [each.name for each in by_use if each.name != ORCHESTRATOR]
    return lambda: [Pick("role", "Role", list(dict.fromkeys(["", chosen, *roles])), chosen)]


def _task(start: Start) -> Callable[[], list[Field]]:
    chosen = start.request.task or ""
    ids = [task.id for task in list_tasks(start.project) if task.next_step]
    options = list(dict.fromkeys(["", chosen, *ids]))
    return lambda: [Pick("task", "Task", options, chosen)] if len(options) > 1 else []


def _parent(start: Start) -> Callable[[], list[Field]]:
    members = [seat.member for seat in start.workspace.seats]
    names = {each.id: each.name for each in members if each.kind == "orchestrator"}
    chosen = names.get(start.request.parent or "", start.request.parent or "")
    return lambda: [Pick("parent", "Under", [*names.values()], chosen)] if len(names) > 1 else []


def _worktree(start: Start) -> Callable[[], list[Field]]:
    tick = partial(Tick, "worktree", "a branch and a worktree of its own", start.request.worktree)
    return lambda: [tick(label="Worktree")] if start.project.git_dir else []


SECTIONS: list[Section] = [_brief, _harness, _role, _task, _parent, _worktree]


async def ask_for_subtask(
    part: Part, draft: SubtaskRequest | None = None, proposal: Proposal | None = None
) -> None:
    shell = part.shell
    request = (proposal.subtask if proposal else draft) or BLANK
    if request.parent is None and (parent := current_orchestrator(part)):
        request = replace(request, parent=parent.member.id)
    start = Start(part.project, shell.workspace, request)
    makers = await to_thread(lambda: [section(start) for section in SECTIONS])
    asker = shell.seat_of(proposal.asked_by) if proposal else None
    note = f"Proposed by {asker.member.name if asker else 'an agent'}." if proposal else ""
    fields = [field for make in makers for field in make()]
    part.ask(SubtaskForm(start, fields, note, proposal), shell.enter)


class SubtaskForm(Form):
    """Answers with the new pane. While you type, it suggests what the project already knows."""

    # From the top, so that it stays still as suggestions come and go.
    DEFAULT_CSS = """
    SubtaskForm, SubtaskForm:ansi { align-vertical: top; }
    SubtaskForm.-tall > #box { offset-y: 2; max-height: 90%; width: 90; }
    """
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("ctrl+r", "decline", "decline", id="subtask.decline", priority=True),
        Binding("ctrl+n", "blank", "blank form", id="subtask.blank", priority=True),
    ]

    def __init__(
        self, start: Start, fields: list[Field], note: str, proposal: Proposal | None
    ) -> None:
        super().__init__("New subtask", fields, note=note, submit=self._begin)
        self._start, self._proposal = start, proposal
        self._suggested: dict[Field, Passage] = {}
        self._pause: Timer | None = None

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return self._proposal is not None or action not in ("decline", "blank")

    def action_decline(self) -> None:
        if self._proposal:
            self.shell.desk.job(partial(proposals.decline, self._proposal))
        self.answer(None)

    def action_blank(self) -> None:
        self.answer(None)
        self.shell.call_later(ask_for_subtask, self.shell.desk)

    def entered(self) -> Values:
        own = {each.key: each.value for each in self.fields if each not in self._suggested}
        return own | {"passages": [p for tick, p in self._suggested.items() if tick.value]}

    def _begin(self, values: Values) -> Seat:
        project, passages = self._start.project, values.pop("passages")
        filled = {key: None if value == "" else value for key, value in values.items()}
        request = replace(self._start.request, **filled)
        if passages:
            from flows.memory.suggestions import with_passages

            request = replace(request, prompt=with_passages(project, request.prompt, passages))
        if self._proposal is None:
            return new_subtask(project, request)
        proposals.accept(project, replace(self._proposal, subtask=request))
        return seat_of(find_member(project, request.name))

    def on_mount(self) -> None:
        self._suggest_after_pause()

    def on_input_changed(self) -> None:
        self._suggest_after_pause()

    def on_text_area_changed(self) -> None:
        self._suggest_after_pause()

    def _suggest_after_pause(self) -> None:
        if self._pause:
            self._pause.stop()
        self._pause = self.set_timer(PAUSE_SECONDS, self._suggest)

    def _suggest(self) -> None:
        values = self.entered()
        if text := f"{values['name']} {values['prompt']}".strip():
            self.job(partial(_suggestions, self.project, text), self._offer, group="suggest")

    def _offer(self, found: list[Passage]) -> None:
        """Those that are ticked, or have the keys, stay where they are."""
        kept = {t: p for t, p in self._suggested.items() if t.value or t.control.has_focus}
        cited = {passage.citation for passage in kept.values()}
        fresh = [each for each in found if each.citation not in cited]
        ticks: dict[Field, Passage] = {}
        for each in fresh[: max(0, MOST_SUGGESTIONS - len(kept))]:
            label = "" if kept or ticks else "Include"
            ticks[Tick(each.citation, each.title, label=label, detail=each.text[:200])] = each
        self.swap([tick for tick in self._suggested if tick not in kept], list(ticks))
        self._suggested = kept | ticks


def _suggestions(project: Project, text: str) -> list[Passage]:
    from flows.memory.suggestions import suggest

    return suggest(project, text)
