"""The loop's side of the tracker: which item is next, claiming it, and closing it."""

from functools import partial

from msgspec import Struct

from flows.runs.committing import Commit
from flows.runs.journal import RUNS
from flows.runs.run import Run
from flows.shipping.public import inert
from state.errors import Refused, WipdeckError
from state.records import Table, transaction
from state.trackers.tracker import Tracker
from state.types.markdown import paragraphs
from state.types.runs import Outcome, Query, RunRecord
from state.types.text import counted, one_line
from state.types.trackers import Backlog, Item
from state.wip.ids import id_for_title

NAME_WORDS = 4


class Claim(Struct, frozen=True):
    """Which run works on an epic or an item. A tracker only says that someone does."""

    run: str


class Next(Struct, frozen=True):
    item: Item | None = None
    is_taken: bool = False  # in progress, and by no run of ours


_CLAIMS = Table("loop-claim", Claim)


def check_epic(tracker: Tracker, epic: str, run_id: str = "") -> Item | None:
    """The epic, if there is work in it that this run may do. Without one, the whole tracker."""
    top = tracker.show(epic) if epic else None
    name, top_id = (top.id, top.id) if top else (tracker.label, None)
    if (other := _claimant(tracker, top_id or "")) and other.id != run_id:
        raise Refused(f"run {other.id} already works on {name}; resume or cancel it")
    tracker.ready(top_id)  # raises on a cycle
    items = [item for _, item in tracker.backlog().outline(top_id)]
    if not items:
        raise WipdeckError(f"{name} is empty; add items with `wipdeck item new`, or use --plan")
    if all(item.state == "closed" for item in items):
        raise Refused(f"every item of {name} is closed already")
    return top


class Board:
    def __init__(self, run: Run, tracker: Tracker, epic: str) -> None:
        self._run, self._tracker = run, tracker
        top = run.step("epic", "", partial(self._hold_epic, epic), Item | None)
        self._epic = top.id if top else None
        self.name = (
            "-".join(id_for_title(top.title if top else "").split("-")[:NAME_WORDS]) or "loop"
        )
        self._closed: dict[str, str] = {}  # for each item, its line of the summary
        self._passed_over: set[str] = set()

    def take_next(self, key: str) -> Item | None:
        """The next ready item, claimed."""
        run = self._run
        found = run.step(key, "", self._next, Next)
        item = found.item
        if item is None:
            return None
        if found.is_taken and not run.decision(f"{key}/over", _take_over(item)).approved:
            self._passed_over.add(item.id)
            return self.take_next(f"{key}+")
        run.step(f"{key}/claim", f"Claim {_label(item)}", partial(self._claim, item), None)
        return item

    def close(self, key: str, item: Item, commit: Commit) -> None:
        def close() -> None:
            self._tracker.close(item.id, inert(commit.subject), commit.id)

        self._run.step(key, f"Close {item.id}", close, None)
        self._closed[item.id] = f"- {_label(item)}: `{commit.id[:7]}` {commit.subject}"

    def outcome(self) -> Outcome:
        left = self._run.step("left", "", self._left, list[str])
        count = counted(len(self._closed), "item")
        parts = [f"Closed {count}.", "\n".join(self._closed.values())]
        if left:
            parts += ["These are not ready:", "\n".join(left)]
        elif self._epic:
            parts.append(f"Nothing is left in {self._epic}, which is yours to close.")
        return Outcome("blocked" if left else "done", paragraphs(*parts), not left)

    def _hold_epic(self, epic: str) -> Item | None:
        top = check_epic(self._tracker, epic, self._run.id)
        self._hold(top.id if top else "")
        self._run.retitle(top.title if top else "Every ready item")
        return top

    def _claim(self, item: Item) -> None:
        self._hold(item.id)
        self._tracker.claim(item.id)

    def _hold(self, item_id: str) -> None:
        with transaction():
            if (other := _claimant(self._tracker, item_id)) and other.id != self._run.id:
                raise Refused(f"run {other.id} already works on {item_id or 'the tracker'}")
            _CLAIMS.put(self._run.project.key, _key(self._tracker, item_id), Claim(self._run.id))

    def _next(self) -> Next:
        """What an ended run left half done, then what is ready, then what someone else began."""
        backlog = self._backlog()
        self._run.show("Items", "\n".join(_line(backlog, item) for item in self._work(backlog)))
        items = [
            item
            for item in self._work(backlog)
            if item.state in ("open", "in_progress") and not backlog.waits_for(item.id)
            if item.id not in self._passed_over and item.id not in self._closed
            if not _claimant(self._tracker, item.id)
        ]
        ranked = [(self._rank(item), item.priority, at) for at, item in enumerate(items)]
        if not ranked:
            return Next()
        rank, _, at = min(ranked)
        return Next(items[at], is_taken=rank == 2)

    def _rank(self, item: Item) -> int:
        if item.state == "open":
            return 1
        return 0 if _CLAIMS.get(self._run.project.key, _key(self._tracker, item.id)) else 2

    def _backlog(self) -> Backlog:
        """A group whose last item this run has closed is closed too: others may wait for it."""
        while True:
            backlog = self._tracker.backlog()
            parents = {backlog.items[id].parent for id in self._closed if id in backlog.items}
            for _, item in reversed(list(backlog.outline(self._epic))):
                if item.id in parents:
                    parents.add(item.parent)
                    is_group = item.parent and item.state in ("open", "in_progress")
                    if is_group and not backlog.waits_for(item.id):
                        self._tracker.close(item.id, "All of its items are done")
                        break
            else:
                return backlog

    def _work(self, backlog: Backlog) -> list[Item]:
        return [item for _, item in backlog.outline(self._epic) if not backlog.children(item.id)]

    def _left(self) -> list[str]:
        backlog = self._tracker.backlog()
        return [_line(backlog, item) for item in self._work(backlog) if item.state != "closed"]


def _claimant(tracker: Tracker, item_id: str) -> RunRecord | None:
    """The run that has it, unless that one is over."""
    claim = _CLAIMS.get(tracker.project.key, _key(tracker, item_id))
    run = RUNS.get(tracker.project.key, claim.run) if claim else None
    return run if run and not run.is_over else None


def _key(tracker: Tracker, item_id: str) -> str:
    return f"{tracker.id}/{item_id}"


def _take_over(item: Item) -> Query:
    return Query(
        title=f"{_label(item)} is in progress already. Take it over?",
        body="Someone may be working on it. No other item is ready.",
        approve="take it over",
        changes="leave it to them",
        needs_text=False,
    )


def _label(item: Item) -> str:
    return one_line(f"{item.id} “{item.title}”")


def _line(backlog: Backlog, item: Item) -> str:
    if item.state == "closed":
        return f"- [x] {_label(item)}"
    trouble = backlog.trouble(item) or backlog.standing(item) * (item.state != "open")
    return f"- [ ] {_label(item)}" + f": {one_line(trouble)}" * bool(trouble)
