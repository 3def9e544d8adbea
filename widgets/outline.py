"""One tree of a project's panes, their subagents, and what waits on them."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from rich.style import Style

from state.types.panes import PaneState, Subagent
from state.types.plans import Handoff
from state.types.sessions import Session, SessionNode, Totals, earlier_totals
from state.types.workspace import Advice, Member, Message, Proposal, RoleCall, Seat, Workspace
from widgets.board import Span
from widgets.palette import BAD, GOOD, MUTED, SPECIAL, STATE_MARKS, STRONG, WARNING

Mark = tuple[str, Style]

UNSEEN: Mark = ("◆", GOOD + STRONG)
HANDED_OFF: Mark = ("✓", GOOD)
PROPOSED: Mark = ("+", SPECIAL + STRONG)
QUEUED: Mark = ("»", MUTED)
STUCK: Mark = ("»", WARNING + STRONG)
ADVICE: Mark = ("?", WARNING + STRONG)
FINISHED: Mark = ("·", MUTED)

FINISHED_SHOWN = 3
_ACTIVE = ("waiting", "working")  # the more pressing first


@dataclass
class Branch:
    key: str
    name: str
    mark: Mark
    item: Seat | Handoff | Proposal | Message | RoleCall | Advice | None = None
    pane: str | None = None  # the one that it belongs to
    note: Span = field(default=Span(""))
    state: PaneState = "idle"
    session: Session | None = None
    totals: Totals = field(default_factory=Totals)
    children: list["Branch"] = field(default_factory=list)
    below: PaneState | None = None  # a question, else work, anywhere under it

    def settle(self) -> "Branch":
        """Take up the state of its children, which are settled already."""
        found = {state for child in self.children for state in (child.state, child.below)}
        self.below = next((state for state in _ACTIVE if state in found), None)
        return self

    @property
    def is_past(self) -> bool:
        is_child = self.item is None or isinstance(self.item, RoleCall)
        return is_child and self.state not in _ACTIVE and not self.below


class Line(NamedTuple):
    branch: Branch
    guide: str  # the strokes that lead to it
    folded: bool = False
    is_detail: bool = False  # the second row of its branch


def seat_mark(seat: Seat, workspace: Workspace, handoffs: Sequence[Handoff]) -> Mark:
    if seat.state == "idle" and _has_handoff(seat.member, handoffs):
        return HANDED_OFF
    if seat.state == "idle" and any(each.pane == seat.member.id for each in workspace.alerts):
        return UNSEEN
    if seat.state == "unknown" and not seat.member.harness:
        return ("$", MUTED)
    return STATE_MARKS[seat.state]


def _has_handoff(member: Member, handoffs: Sequence[Handoff]) -> bool:
    return any(handoff.name == member.handoff for handoff in handoffs)


def outline(
    workspace: Workspace,
    handoffs: Sequence[Handoff] = (),
    families: Mapping[str, SessionNode] = {},
    closed: Sequence[Member] = (),
) -> list[Branch]:
    """The roots. `families` is by member; `closed` subtasks still count towards their parent."""
    panes = {
        seat.member.id: _seat(seat, workspace, handoffs, families.get(seat.member.id))
        for seat in workspace.seats
    }
    earlier = earlier_totals(families)
    for id in panes.keys() & earlier.keys():
        panes[id].totals += earlier[id]
    roots: list[Branch] = []

    def hang(branch: Branch, parent: str | None) -> None:
        if parent in panes:
            panes[parent].children.append(branch)
            panes[parent].totals += branch.totals
        else:
            roots.append(branch)

    counted = {seat.member.session_id for seat in workspace.seats}
    for member in closed:
        if member.parent in panes and member.id in families and member.session_id not in counted:
            counted.add(member.session_id)
            branch = _session(families[member.id], member.parent, {}, running=False)
            branch.name, branch.note = member.name, Span("closed", MUTED)
            branch.totals += earlier[member.id]
            hang(branch, member.parent)
    for seat in workspace.seats:
        hang(panes[seat.member.id].settle(), seat.member.parent)
    shown = {seat.member.handoff for seat in workspace.seats}
    for handoff in handoffs:
        if handoff.name not in shown:
            hang(_handoff(handoff), handoff.facts.get("orchestrator"))
    for proposal in workspace.proposals:
        hang(_proposal(proposal), proposal.asked_by)
    for message in workspace.messages:
        if message.status in ("held", "unconfirmed") and message.note:
            hang(_message(message), message.pane)
    return [root.settle() for root in roots]


def _seat(
    seat: Seat, workspace: Workspace, handoffs: Sequence[Handoff], family: SessionNode | None
) -> Branch:
    member, mark = seat.member, seat_mark(seat, workspace, handoffs)
    note = Span(member.harness or "", MUTED)
    if _has_handoff(member, handoffs):
        note = Span("handoff", GOOD)
    branch = Branch(member.id, member.name, mark, seat, member.id, note, seat.state)
    reported = {each.id: each for each in seat.pane.subagents} if seat.pane else {}
    if family:
        running = seat.state in _ACTIVE
        branch.session, branch.totals = family.session, family.totals
        branch.children = [_session(each, member.id, reported, running) for each in family.children]
    # What is left has not reached the store yet.
    for id, each in reported.items():
        name, mark = each.title or "subagent", _subagent_mark(each.state)
        branch.children.append(Branch(id, name, mark, pane=member.id, state=each.state))
    for call in (_call(each) for each in workspace.calls if each.asked_by == member.id):
        branch.children.append(call)
        branch.totals += call.totals
    branch.children += [_advice(each) for each in workspace.advice if each.pane == member.id]
    return branch


def _session(node: SessionNode, pane: str, reported: dict[str, Subagent], running: bool) -> Branch:
    """A subagent. The harness's report on it, which is taken from `reported`, beats the store."""
    session, report = node.session, reported.pop(node.session.id, None)
    state: PaneState = report.state if report else session.state
    if state == "working" and not running:
        state = "unknown"  # a killed session stays at work in its store
    return Branch(
        session.id,
        session.title or "subagent",
        _subagent_mark(state),
        pane=pane,
        state=state,
        session=session,
        totals=node.totals,
        children=[_session(each, pane, reported, running) for each in node.children],
    ).settle()


def _call(call: RoleCall) -> Branch:
    state: PaneState = "idle" if call.state == "done" else call.state
    name, note = f"{call.role}: {call.title}", Span(call.model, MUTED)
    totals = Totals(call.tokens, call.cost)
    return Branch(
        call.id, name, _subagent_mark(state), call, call.asked_by, note, state, None, totals
    )


def _advice(advice: Advice) -> Branch:
    note = Span("advisor", WARNING)
    return Branch(f"advice:{advice.pane}", advice.text[:200], ADVICE, advice, advice.pane, note)


def _subagent_mark(state: PaneState) -> Mark:
    return FINISHED if state == "idle" else STATE_MARKS[state]


def _handoff(handoff: Handoff) -> Branch:
    mark = ("✗", BAD) if handoff.problem else HANDED_OFF
    name = handoff.facts.get("subtask") or handoff.title
    return Branch(handoff.name, name, mark, handoff, note=Span("handoff", mark[1]))


def _proposal(proposal: Proposal) -> Branch:
    name = proposal.subtask.name if proposal.subtask else proposal.summary.removeprefix("wipdeck ")
    return Branch(proposal.id, name, PROPOSED, proposal, note=Span("proposed", SPECIAL))


def _message(message: Message) -> Branch:
    mark = STUCK if message.needs_user else QUEUED
    name = message.text[:80] if message.purpose == "prompt" else message.purpose
    note = Span("held" if message.status == "held" else "unsure", mark[1])
    return Branch(message.id, name, mark, message, message.pane, note)


def lines(
    branches: Sequence[Branch],
    folded: Collection[str] = (),
    opened: Collection[str] = (),
    guide: str | None = None,
) -> Iterator[Line]:
    """The rows on show, parents first. `opened` holds the keys of the `N more` rows to expand."""
    for index, branch in enumerate(branches):
        last = index == len(branches) - 1
        is_folded = bool(branch.children) and branch.key in folded
        yield Line(branch, "" if guide is None else guide + ("└ " if last else "├ "), is_folded)
        if not is_folded:
            deeper = "" if guide is None else guide + ("  " if last else "│ ")
            yield from lines(_worth_showing(branch, opened), folded, opened, deeper)


def more_key(parent: str) -> str:
    return f"more:{parent}"


def _worth_showing(parent: Branch, opened: Collection[str]) -> list[Branch]:
    """Every child that is open or active, but only the latest few of those that are past."""
    past = [child.key for child in parent.children if child.is_past]
    key, hidden = more_key(parent.key), set(past[:-FINISHED_SHOWN])
    if len(hidden) < 2 or key in opened:
        return parent.children
    more = Branch(key, f"{len(hidden)} more", ("…", MUTED), pane=parent.pane)
    more.totals = sum((each.totals for each in parent.children if each.key in hidden), Totals())
    return [more, *(child for child in parent.children if child.key not in hidden)]
