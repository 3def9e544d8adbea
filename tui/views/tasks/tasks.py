"""The panel of `.wip/` tasks."""

from asyncio import to_thread
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import ClassVar

from rich.segment import Segment
from textual.binding import Binding, BindingType

from flows.tasks.recording import settled_tasks
from flows.tasks.standing import cost_of, staleness_of
from state.errors import WipdeckError
from state.project import find_project
from state.types.sessions import Totals
from state.types.tasks import Staleness, Task
from state.types.text import counted, one_line
from state.wip.folders import RECORD, watched_folders
from tui.views.base import View
from tui.views.tasks.checks import Checking, ChecksPage
from tui.views.tasks.panel import Panel
from tui.views.tasks.reading import Opened, first_look, open_task
from widgets.board import Row, Span, clipped
from widgets.palette import ACCENT, BAD, WARNING
from widgets.task_facts import facts
from widgets.task_rows import fact_rows, short_name, steps_row, tabs_row, task_row, title_row

WATCH_AFTER_SECONDS = 0.15


def _act(keys: str, name: str, description: str, hint: bool = False) -> Binding:
    """A key for the function of that name in `tui.views.tasks.actions`."""
    return Binding(keys, f"act('{name}')", description, hint, id=f"tasks.{name}")


class TaskPanel(Panel):
    OTHER_LIST = "tracker"
    BINDINGS: ClassVar[list[BindingType]] = [
        _act("r", "run_next", "run next step", hint=True),
        _act("c", "comment", "comment", hint=True),
        _act("s", "send_comments", "send comments", hint=True),
        _act("f", "finish", "finish executing", hint=True),
        Binding("n", "new", "new task", id="tasks.new"),
        Binding("x", "check", "run checks", id="tasks.check"),
        Binding("right_square_bracket", "file(1)", "next file", id="tasks.next_file"),
        _act("e", "edit", "edit", hint=True),
        _act("space", "switch", "switch to it", hint=True),
        Binding(
            "left_square_bracket", "file(-1)", "previous file", False, id="tasks.previous_file"
        ),
        Binding("X", "check_output", "output of the checks", False, id="tasks.check_output"),
        _act("R", "run", "run a step, or override its gate"),
        _act("d", "compare", "compare iterations"),
        _act("o", "sessions", "go to its sessions"),
        _act("i", "load", "load into a session"),
        _act("Y", "copy", "copy a command"),
        _act("A", "archive", "archive"),
    ]

    def __init__(self, view: View) -> None:
        super().__init__(view)
        self.opened: Opened | None = None
        self._tasks: list[Task] = []
        self._unfinished = 0
        self._wanted_id: str | None = None
        self._wanted_file: Path | None = None
        self._stale, self._cost = Staleness(), Totals()
        self._checking: dict[Path, Checking] = {}
        self._watched: set[Path] = set()

    async def begin(self) -> None:
        """The first frame has the tasks in it, and does not compete with the start of watching."""
        with suppress(WipdeckError, OSError):  # the next read reports it
            tasks, opened = await to_thread(first_look, self.project)
            self._show_list(tasks)
            self._opened(opened)
        self.set_timer(WATCH_AFTER_SECONDS, self._follow)

    def _follow(self) -> None:
        self.view.follow(partial(watched_folders, self.project), lambda _: self._reload())

    def on_unmount(self) -> None:
        for each in self._checking.values():
            each.stop.set()

    def go_to(self, task_id: str) -> None:
        self._wanted_id = task_id
        self.action_leave_text()
        if self._tasks:
            self._show_list(self._tasks)

    def workspace_changed(self) -> None:
        self.chosen()

    def _reload(self) -> None:
        self.job(partial(settled_tasks, self.project), self._listed, group="list")

    def _listed(self, tasks: list[Task]) -> None:
        if tasks != self._tasks or not tasks:
            self._show_list(tasks)
        self.chosen()

    def _show_list(self, tasks: list[Task]) -> None:
        self._unfinished = sum(task.next_step is not None for task in tasks)
        self._tasks, ids = tasks, [task.id for task in tasks]
        cursor = ids.index(self._wanted_id) if self._wanted_id in ids else None
        self._wanted_id = self._wanted_id if cursor is None else None
        self.list.empty = (
            f"No tasks yet. {self.key_for('tasks.new', 'n')} creates one.\n\n"
            "A task goes through research, plan, execute, commit, review and readme, "
            "one step for each key that you press."
        )
        self.list.show(
            len(tasks),
            lambda at: task_row(tasks[at], self.list.row_width),
            key=ids.__getitem__,
            text=lambda at: f"{tasks[at].label} ({ids[at]})",
            cursor=cursor,
        )
        self.redraw()

    @property
    def current(self) -> Task | None:
        return self._tasks[self.list.cursor] if self._tasks else None

    def chosen(self) -> None:
        if task := self.current:
            reading = self.opened.file if self.opened and self.has_class("-reading") else None
            work = partial(open_task, self.project, task, self._wanted_file or reading)
            self.job(work, self._opened, group="open")
        else:
            self._opened(None)

    def _opened(self, opened: Opened | None) -> None:
        before, current = self.opened, self.current
        if opened and not (current and current.id == opened.task.id):
            return
        self.opened = opened
        if not (opened and before and before.task.id == opened.task.id):
            self._stale, self._cost = Staleness(), Totals()
        if opened != before:
            self._show_text(opened, before.file if before else None)
            self.refresh_bindings()
        self.redraw()
        if opened:
            self._look_at_code(opened)

    def _show_text(self, opened: Opened | None, shown: Path | None) -> None:
        file = opened.file if opened else None
        notes: dict[int, str] = {}
        for each in opened.comments if opened and file else ():
            if file and each.file == file.name:
                notes[each.last_line] = f"{notes.get(each.last_line, '')}\n\n{each.text}".strip()
        self.reader.empty = opened.problem if opened else ""
        self.reader.load(
            opened.text if opened else "",
            language="json" if file and file.suffix.lower() == ".json" else "",
            notes=notes,
            line=None if file == shown else 1,
        )

    def _look_at_code(self, opened: Opened) -> None:
        standing = opened.standing

        def looked(found: tuple[Staleness, Totals]) -> None:
            if self.opened and self.opened.task.id == opened.task.id:
                self._stale, self._cost = found
                self.redraw()

        if standing.members or standing.checks or opened.task.approval:
            self.job(lambda: (staleness_of(standing), cost_of(standing)), looked, group="code")
        if (standing.checks or opened.task.approval) and standing.directory not in self._watched:
            from state.git import facts as git

            self._watched.add(standing.directory)
            checkout = find_project(standing.directory)
            self.view.follow(partial(git.watched_folders, checkout), lambda _: self.chosen())

    def heading(self) -> tuple[str, str]:
        return "Tasks", f"{self._unfinished} open of {len(self._tasks)}" if self._tasks else ""

    def summary(self, width: int, brief: bool) -> list[Row]:
        if not (opened := self.opened):
            return []
        task, files = opened.task, opened.standing.files
        rows = [title_row(task.label, [task.id, task.type, "active" * task.active], width)]
        if task.broken:
            rows.append(clipped([Span(f" ✗ {one_line(task.broken)}", BAD)], width))
        else:
            rows.append(steps_row(opened.standing, width))
            rows += [] if brief else self._fact_rows(opened, width)
        if opened.file:
            names = [short_name(file) for file in files]
            rows.append(tabs_row(names, files.index(opened.file), self._open_file, width))
        return rows

    def _fact_rows(self, opened: Opened, width: int) -> list[Row]:
        listed = list(facts(opened.standing, self._stale, self._cost))
        if (checking := self._checking.get(opened.standing.directory)) and checking.running:
            running = [Segment("● running", ACCENT)]
            listed = [(label, running if label == "checks" else said) for label, said in listed]
        if opened.comments:
            unsent = f"{counted(len(opened.comments), 'comment')} not sent"
            listed.append(("comments", [Segment(unsent, WARNING)]))
        gap: list[Row] = [] if self.view.has_class("-narrow") else [[]]
        return [*gap, *fact_rows(listed, width), *gap]

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool | None:
        if action not in ("act", "file", "check", "check_output"):
            return super().check_action(action, parameters)
        opened, task = self.opened, self.current
        if not (opened and task and opened.task.id == task.id):
            return task is not None  # not read yet: the action itself will say if it cannot be done
        name = parameters[0] if action == "act" else action
        if opened.task.broken:
            return name in ("edit", "archive", "file")
        conditions: dict[object, object] = {
            "run_next": opened.task.next_step,
            "comment": self.has_class("-reading") and opened.file and opened.file.name != RECORD,
            "send_comments": opened.comments,
            "finish": opened.task.executing,
            "switch": not opened.task.active,
        }
        return bool(conditions.get(name, True))

    def action_act(self, name: str) -> None:
        act: Callable[[TaskPanel, Opened], object]
        act = getattr(import_module("tui.views.tasks.actions"), name)
        self._with_current(partial(act, self))

    def _with_current(self, then: Callable[[Opened], object]) -> None:
        """A key typed right after a move is for the task under the cursor, not the one shown."""
        task, opened = self.current, self.opened
        if task and opened and opened.task.id == task.id:
            self.call_later(then, opened)
        elif task:
            self.job(partial(open_task, self.project, task, None), then)

    def action_new(self) -> None:
        from tui.views.tasks.forms import new_task_form

        self.ask(new_task_form(self.project), lambda task: self.go_to(task.id))

    def action_file(self, step: int) -> None:
        if self.opened and self.opened.file:
            files = self.opened.standing.files
            at = self._wanted_file if self._wanted_file in files else self.opened.file
            self._open_file((files.index(at) + step) % len(files))

    def _open_file(self, index: int) -> None:
        if self.opened:
            self._wanted_file = self.opened.standing.files[index]
            self.chosen()

    def action_check(self) -> None:
        self._with_current(partial(self._show_checks, True))

    def action_check_output(self) -> None:
        self._with_current(partial(self._show_checks, False))

    def _show_checks(self, run: bool, opened: Opened) -> None:
        directory = opened.standing.directory
        checking = self._checking.setdefault(directory, Checking(self, directory, self.chosen))
        if run:
            checking.start()
        elif opened.standing.checks and not checking.running:
            checking.recall(opened.standing.checks)
        self.redraw()
        self.ask(ChecksPage(checking))
