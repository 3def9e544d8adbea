"""Keeping what the workspace shows up to date with the host, the records and the files."""

import asyncio
import gc
import threading
import time
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any

from msgspec.structs import replace
from textual.timer import Timer

from flows.attention import mark_seen
from flows.delivery import MESSAGES, open_messages
from flows.members import MEMBERS
from flows.proposals import PROPOSALS
from flows.workspace import snapshot
from harness.host.protocol import RecordsChanged
from state.errors import WipdeckError
from state.trust import needs_trust
from state.types.panes import Pane
from state.types.project import Project
from state.types.sessions import SessionNode
from state.types.workspace import Message, Seat, Workspace
from tui.jobs import keep_watching
from tui.layout import LAYOUTS
from tui.memory import keep_heap_small, start_collecting
from tui.terminal.link import HostLost
from tui.views import VIEWS

if TYPE_CHECKING:
    from flows.sessions import SessionTrees
    from tui.app import Shell

# Long enough for the first keys to be echoed before any thread competes with them.
SETTLE_SECONDS = 0.25
# Stores are read this often while a pane works, and a little longer, since they trail it.
STORE_SECONDS, STORE_TRAIL_SECONDS = 1.0, 3.0
# A build that writes without pause has its changes counted no more often than this.
GIT_SECONDS = 1.0
LAYOUT_SECONDS = 0.1
RECONNECT_SECONDS = 1.0
AGE_SECONDS = 60
# Imported in the background, so that their keys answer at once.
WARMED = ("tui.actions.panes", "tui.actions.workspace", *(f"tui.views.{name}" for name in VIEWS))
# Mounted out of sight after that. They read nothing before their `begin`.
MOUNTED_AHEAD = ("diff", "tasks", "progress")


class Live:
    def __init__(self, shell: "Shell") -> None:
        self._shell = shell
        self._panes = {seat.member.id: seat.pane for seat in shell.workspace.seats if seat.pane}
        self._adoptions = 0
        self._stop = threading.Event()
        self._trees: SessionTrees | None = None
        self._timers: dict[str, Timer] = {}
        self._read_until: dict[str, float] = {}  # by pane, whose store may still be changing
        self._settled = False
        self._linking: asyncio.Task[None] | None = None
        self._closing: set[str] = set()

    async def start(self) -> None:
        seats = self._shell.workspace.seats
        self._shell.set_timer(SETTLE_SECONDS, self._settle)
        linking = self.find_host()
        if any(seat.pane for seat in seats):
            await linking  # before any key, which would have nowhere to go
        if not all(seat.pane for seat in seats):
            self._shell.act("history.restore_all")
        if self._shell.status.untrusted:
            self._shell.call_later(self._shell.perform, "inbox.trust")

    def stop(self) -> None:
        self._stop.set()

    def _settle(self) -> None:
        shell, self._settled = self._shell, True
        start_collecting()
        keep_heap_small()
        self.save_layout()
        keep_watching(shell, self._folders, self._files_changed, self._stop)
        self._stores_changed(seat.member.id for seat in shell.workspace.seats)
        self.records_changed()  # whatever came between the first read and following the host
        shell.set_interval(AGE_SECONDS, self._redraw_ages)
        shell.desk.job(self._warm_up, self._mount_views, group="warm")

    def _warm_up(self) -> None:
        from state.wip.reading import list_tasks

        # A failure here is reported when its part is used.
        for module in WARMED:
            with suppress(Exception):
                import_module(module)
        with suppress(WipdeckError, OSError):
            list_tasks(self._shell.project)

    def _mount_views(self, _: None) -> None:
        async def mount() -> None:
            await self._shell.stage.mount_ahead(MOUNTED_AHEAD)
            gc.freeze()  # these last too

        self._shell.stage.run_worker(mount())  # keys would queue behind a handler

    def _redraw_ages(self) -> None:
        if self._shell.status.families and self._shell.panes_on_screen:
            self._shell.sessions.sidebar.redraw_ages()

    def save_layout(self) -> None:
        shell = self._shell

        def save() -> None:
            shell.desk.job(
                partial(LAYOUTS.put, shell.project.key, "", shell.layout), group="layout"
            )

        if self._settled:
            self._soon("layout", LAYOUT_SECONDS, save)

    def _soon(self, name: str, seconds: float, call: Callable[[], object]) -> None:
        """One call, however often it is asked for meanwhile."""

        def due() -> object:
            del self._timers[name]
            return call()

        if name not in self._timers:
            self._timers[name] = self._shell.set_timer(seconds, due)

    # Panes and records

    def find_host(self) -> "asyncio.Task[None]":
        """Follow the host, starting one if need be. The task ends once that has been tried."""
        self._linking = self._linking or asyncio.create_task(self._follow_host())
        return self._linking

    async def _follow_host(self) -> None:
        try:
            await self._shell.link.open(self._host_said)
            self._panes_changed(self._shell.link.panes.values())
        except Exception as error:
            self._linking = None
            self._shell.report(error)

    def _host_said(self, event: object) -> None:
        if isinstance(event, RecordsChanged):
            self.records_changed()
        elif isinstance(event, HostLost):
            self._linking = None
            self._panes_changed(())
            # Not twice with nobody at the keys: it may be a pane that brings the host down.
            link = self._shell.link
            restore, link.has_user = link.has_user, False
            self._soon("host", RECONNECT_SECONDS, partial(self._replace_host, restore))
        else:
            self._panes_changed(self._shell.link.panes.values())

    async def _replace_host(self, restore: bool) -> None:
        await self.find_host()
        if restore and self._linking and not all(s.pane for s in self._shell.workspace.seats):
            self._shell.act("history.restore_all", "The pane host ended. ")

    def _panes_changed(self, panes: Iterable[Pane]) -> None:
        # Less what changes all the time, and nothing here shows.
        now = {pane.id: replace(pane, title="", cols=0, rows=0, draft=False) for pane in panes}
        before, self._panes = self._panes, now
        if now != before:
            self._show(self._shell.workspace)
            self._stores_changed(id for id, pane in now.items() if pane != before.get(id))
        for id, pane in now.items():
            if pane.state == "failed" and id in before and before[id].state != "failed":
                self._shell.act("team.offer_next_model", id)
        if now.keys() != before.keys():
            self.records_changed()

    def records_changed(self) -> None:
        shell = self._shell
        read = partial(self._read_records, list(self._panes.values()), shell.workspace.messages)
        shell.desk.job(read, partial(self._records_read, self._adoptions), group="records")

    def _read_records(
        self, panes: list[Pane], known: Iterable[Message]
    ) -> tuple[Workspace, list[Message]]:
        workspace = snapshot(self._shell.project, panes)
        gone = {each.id for each in known} - {each.id for each in workspace.messages}
        ended = (MESSAGES.get(self._shell.project.key, id) for id in gone)
        return workspace, [message for message in ended if message]

    def _records_read(self, adoptions: int, found: tuple[Workspace, list[Message]]) -> None:
        if adoptions != self._adoptions:
            self.records_changed()  # read before what was adopted had been recorded
            return
        workspace, ended = found
        before = self._shell.workspace
        self._show(workspace)
        for message in ended:
            if any(message.id == each.id for each in before.messages):
                self._shell.act("inbox.tell_outcome", message)
        old, new = ({s.member.id: s.member for s in each.seats} for each in (before, workspace))
        self._stores_changed(id for id in old | new if old.get(id) != new.get(id))
        if self._settled:
            self._read_project()

    def adopt(self, made: Seat | Message) -> None:
        """Show at once what an action has just made."""
        self._adoptions += 1
        workspace = self._shell.workspace
        if isinstance(made, Message):
            messages = {each.id: each for each in (made, *workspace.messages)}
            workspace = replace(workspace, messages=tuple(messages.values()))
        else:
            seats = {seat.member.id: seat for seat in (*workspace.seats, made)}
            workspace = replace(workspace, seats=tuple(seats.values()))
            known = self._panes.get(made.member.id)
            if made.pane and not (known and known.pid == made.pane.pid):
                self._panes[made.member.id] = made.pane
        self._show(workspace)
        self.records_changed()

    def _show(self, workspace: Workspace) -> None:
        seats = tuple(Seat(s.member, self._panes.get(s.member.id)) for s in workspace.seats)
        self._shell.change_workspace(replace(workspace, seats=seats))
        for seat in seats:
            if _is_finished_shell(seat) and seat.member.id not in self._closing:
                self._closing.add(seat.member.id)
                self._shell.act("panes.close_now", seat.member)

    def note_seen(self, in_view: list[str]) -> None:
        alerts = [a for a in self._shell.workspace.alerts if a.pane in in_view and not a.seen]
        for alert in alerts:
            self._shell.desk.job(partial(mark_seen, alert), group=f"seen {alert.pane}")

    # The harnesses' stores

    def _stores_changed(self, panes: Iterable[str]) -> None:
        changed = dict.fromkeys(panes, time.monotonic() + STORE_TRAIL_SECONDS)
        self._read_until |= changed
        if changed and self._settled:
            self._read_stores()

    def _read_stores(self) -> None:
        shell = self._shell
        due = {s.member.id for s in shell.workspace.seats if s.state == "working"}
        if due := due | self._read_until.keys():
            read = partial(self._families, due, shell.status.families)
            shell.desk.job(read, partial(self._stores_read, time.monotonic()), group="stores")

    def _families(self, due: set[str], known: dict[str, SessionNode]) -> dict[str, Any]:
        """Only those that are due, or new, are read."""
        project = self._shell.project
        members = [each for each in MEMBERS.all(project.key) if each.session_id]
        parents = {seat.member.id for seat in self._shell.workspace.seats}
        members = [each for each in members if not each.closed or each.parent in parents]
        kept = {m.id: known[m.id] for m in members if m.id in known and m.id not in due}
        if unread := [each for each in members if each.id not in kept]:
            from flows.sessions import SessionTrees

            self._trees = self._trees or SessionTrees(project)
            kept |= self._trees.read(unread)
        return {"families": kept, "closed": tuple(each for each in members if each.closed)}

    def _stores_read(self, asked_at: float, found: dict[str, Any]) -> None:
        self._shell.change_status(**found)
        self._read_until = {id: at for id, at in self._read_until.items() if at > asked_at}
        self._soon("stores", STORE_SECONDS, self._read_stores)

    # The project's files

    def _folders(self) -> list[Path]:
        from state.git.facts import watched_folders as git_folders
        from state.plans.location import PENDING, plans_dir
        from state.wip.folders import watched_folders as task_folders

        project = self._shell.project
        return [*git_folders(project), *task_folders(project), plans_dir(project) / PENDING]

    def _files_changed(self, paths: set[Path]) -> None:
        self._read_project()
        if paths:
            self._soon("git", GIT_SECONDS, self._read_git)
        else:
            self._read_git()

    def _read_project(self) -> None:
        tasks = {seat.member.task for seat in self._shell.workspace.seats}
        self._shell.desk.job(partial(self._project_facts, tasks), self._read, group="project")

    def _project_facts(self, task_ids: set[str | None]) -> dict[str, Any]:
        from state.plans.handoffs import pending_handoffs
        from state.wip.reading import active_task, find_task

        project = self._shell.project
        tasks = {id: find_task(project, id) for id in task_ids if id}
        return {
            "elsewhere": waiting_elsewhere(project),
            "handoffs": tuple(pending_handoffs(project)),
            "untrusted": needs_trust(project),
            "tasks": {id: t for id, t in [*tasks.items(), (None, active_task(project))] if t},
        }

    def _read_git(self) -> None:
        self._shell.desk.job(self._git_facts, self._read, group="git")

    def _git_facts(self) -> dict[str, Any]:
        from flows.changes.reader import previewed_paths
        from state.git.facts import branch_name, uncommitted

        try:
            branch, files = branch_name(self._shell.project), uncommitted(self._shell.project)
        except WipdeckError:
            branch, files = None, {}  # the Diff view names the cause
        return {"branch": branch or "", "changes": len(files), "previewed": previewed_paths(files)}

    def _read(self, found: dict[str, Any]) -> None:
        self._shell.change_status(**found)


def _is_finished_shell(seat: Seat) -> bool:
    """One that failed as it started stays, so that the cause can be read."""
    member, pane = seat.member, seat.pane
    if not member.is_shell or pane is None or pane.state != "exited":
        return False
    return not (pane.exit_code and pane.exited_unused)


def waiting_elsewhere(project: Project) -> Workspace:
    """The messages and proposals of other projects that need the user."""
    busy = {each.project for each in MEMBERS.all() if not each.closed} - {project.key}
    return Workspace(
        messages=tuple(m for key in busy for m in open_messages(key) if m.needs_user),
        proposals=tuple(each for key in busy for each in PROPOSALS.all(key)),
    )
