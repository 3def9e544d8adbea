"""A live pane: its program, its emulator and its state."""

import asyncio
import time
from collections.abc import Callable
from pathlib import Path
from typing import ClassVar, Protocol

from msgspec.structs import replace
from pyghostty import UnknownSequence

from harness.host.address import PROMPT_WAITS, STATUS_VARIABLE
from harness.host.draft import ENTER, Draft
from harness.host.emulator import THEME_REPORTS, Emulator
from harness.host.encoder import encode
from harness.host.grid import Grid
from harness.host.input_parser import InputParser
from harness.host.processes import end_session
from harness.host.program import Program
from harness.host.prompt_gate import PromptGate
from harness.host.protocol import Copied, Event, PaneChanged, PaneDrew, Rang, Spawn
from harness.host.status import Status
from harness.host.status_pipe import StatusPipe
from harness.host.timer import Timer
from state.errors import WipdeckError
from state.types.frames import Colours, Row, Run, text_of
from state.types.inputs import Input, Paste, shows_presence
from state.types.panes import Pane, Screen
from state.types.text import one_line, printable

Size = tuple[int, int]

FIRST_REPORT_SECONDS = 30.0
SETTLE_SECONDS = 1.5
BURST_SECONDS = 0.1  # a burst of drawing, bells or copies is announced once
HOLD_SECONDS = 1.0  # for a synchronized frame that never ends
PASTE_SECONDS = 0.06  # between a prompt and its Enter, so that they are two reads
# While the user types, a hidden pane's flood is slowed, to leave them a core.
TYPING_SECONDS, FLOOD_READ_BYTES, SLOWED_BYTES_PER_SECOND = 0.5, 512, 1 << 20
MAX_UNREAD_INPUT = 256 << 20
MAX_UNREAD_REPLIES = 1 << 20
TERMINAL_VARIABLES = {"TERM": "xterm-256color", "TERM_PROGRAM": "wipdeck"}


class Viewer(Protocol):
    def printed(self, data: bytes) -> None:
        """The emulator has taken in this output."""

    def disturbed(self) -> None:
        """The screen has changed by something other than output."""


class LivePane:
    any_typed_at: ClassVar[float] = 0.0

    def __init__(
        self,
        spawn: Spawn,
        size: Size,
        colours: Colours,
        folder: Path,
        tell: Callable[[Event], None],
    ) -> None:
        self.id, self.project, self.size = spawn.id, spawn.project, size
        self.viewers: list[Viewer] = []
        self.revision = 0
        self.typed_at = 0.0
        self.emulator = Emulator(*size, colours)
        self._grid = Grid(self.emulator)
        self._captured = -1
        self._held = False
        self._copied = ""
        self._bell = Timer(lambda: self._tell(Rang(self.id)))
        self._copy = Timer(self._pass_on_copy)
        self._tell = tell
        self._status = Status(spawn.rules)
        self._draft = Draft()
        self._title = ""
        self._draw_awaited = False
        self._drew = Timer(self._announce_draw)
        self._hold = Timer(self._stop_holding)
        self._patience = Timer(lambda: self._after(self._status.give_up))
        self._settle = Timer(lambda: self._after(self._status.settle))
        self._look = Timer(lambda: self._after(self._look_for_dialogs))
        self._retitle = Timer(lambda: self._publish(title=self._title))
        self._locate = Timer(self._note_directory)
        self._pipe = StatusPipe(folder, self._piped)
        self.gate = PromptGate(self._pipe.path, self._refresh)
        env = spawn.env | TERMINAL_VARIABLES | {STATUS_VARIABLE: str(self._pipe.path)}
        try:
            self._program = Program(spawn.command, spawn.directory, env, size, self._take)
        except BaseException:
            self._close_pipes()
            raise
        self.info = Pane(
            id=spawn.id,
            project=spawn.project,
            name=spawn.name,
            harness=spawn.harness,
            pid=self._program.process.pid,
            directory=spawn.directory,
            cols=size[0],
            rows=size[1],
            state=self._status.state,
            state_since=time.time(),
        )
        self._listen()
        if spawn.rules.reports:
            self._patience.within(FIRST_REPORT_SECONDS)

    # What it shows

    def grid(self) -> Grid:
        """The screen now or, within a synchronized frame, as it last stood whole."""
        if self._captured != self.revision and not (self._held and self._grid.rows):
            self._grid.capture()
            self._captured = self.revision
        return self._grid

    def screen(self, scrollback: bool) -> Screen:
        grid = self.grid()
        lines = self.emulator.contents().split("\n") if scrollback else map(text_of, grid.rows)
        return Screen(
            pane=self.info,
            lines=tuple(line.rstrip() for line in lines),
            solid_lines=tuple(text_of(_solid(row)).rstrip() for row in grid.rows),
            cursor=(grid.cursor.x, grid.cursor.y),
            cursor_visible=grid.cursor.visible,
            inputs=self._draft.inputs,
            revision=self.revision,
        )

    def announce_draw_after(self, revision: int) -> None:
        self._draw_awaited = True
        if self.revision > revision:
            self._drew.within(BURST_SECONDS)

    def resize(self, size: Size) -> None:
        if size != self.size:
            self.size, self._held = size, False
            self._program.resize(*size)
            self.emulator.resize(*size)
            self._disturb()
            self._publish(cols=size[0], rows=size[1])

    def set_colours(self, colours: Colours) -> None:
        if colours != self.emulator.colours:
            self.emulator.set_colours(colours)
            if self.emulator.mode(THEME_REPORTS):
                self._reply(b"\x1b[?997;%dn" % (1 + colours.light))

    def rename(self, name: str) -> None:
        self._publish(name=name)

    # Input

    def type(self, event: Input) -> None:
        self._write(encode(self.emulator, event))
        if shows_presence(event):
            LivePane.any_typed_at = time.monotonic()
        self.typed_at = time.monotonic()
        self._draft.saw(event, self._status.state == "waiting")
        if self._draft.exists != self.info.draft:
            self._refresh()

    def write_raw(self, data: bytes) -> None:
        self._check_running()
        self._write(data)
        parser = InputParser()
        for event in parser.feed(data) + parser.expire():
            self._draft.saw(event, self._status.state == "waiting")
        self._refresh()

    async def type_prompt(self, text: str, if_inputs: int | None) -> bool:
        self._check_running()
        self._pipe.read()
        inputs = self._draft.inputs
        ready = inputs == if_inputs and self._status.state in ("idle", "failed")
        if if_inputs is not None and not ready:
            return False
        if text:
            safe = printable(text.replace("\r\n", "\n").replace("\r", "\n"))
            self._write(encode(self.emulator, Paste(safe.encode())))
            self._publish(prompts=self.info.prompts + 1)
            await asyncio.sleep(PASTE_SECONDS)
        # Enter must neither answer a dialog nor send what the user has typed meanwhile.
        if if_inputs is None or (self._status.state != "waiting" and inputs == self._draft.inputs):
            self._write(encode(self.emulator, ENTER))
            self._draft.entered()
            self._refresh()
        return True

    def _check_running(self) -> None:
        if self.info.state == "exited":
            raise WipdeckError(f"{self.info.name} has exited")

    def _write(self, data: bytes) -> None:
        if self._program.backlog > MAX_UNREAD_INPUT:
            raise WipdeckError(f"{self.info.name} is not reading its input")
        self._program.write(data)

    def _reply(self, data: bytes) -> None:
        if self._program.backlog < MAX_UNREAD_REPLIES:
            self._program.write(data)

    # Its end

    def check(self) -> None:
        """Notice whether the program has exited."""
        if self.info.state != "exited" and (code := self._program.process.poll()) is not None:
            self._program.hang_up()
            self._pipe.read()
            self._stop_holding()
            self._status.exit()
            code = code if code >= 0 else 128 - code
            self._refresh(exit_code=code, exited_unused=not self._draft.inputs)

    async def close(self) -> None:
        self._tell = lambda _: None
        ending = asyncio.ensure_future(end_session(self._program.process))
        await asyncio.sleep(0)  # its descendants are found first, while they still have a parent
        self._program.hang_up()
        self._close_pipes()
        timers = (self._hold, self._patience, self._settle, self._look, self._retitle, self._locate)
        for timer in timers:
            timer.cancel()
        await ending

    def _close_pipes(self) -> None:
        self._pipe.close()
        self.gate.close()

    # Output

    def _listen(self) -> None:
        self.emulator.on_reply(self._reply)
        self.emulator.on_unknown_sequence(self._unknown_sequence, 8192)
        self.emulator.on_title(self._title_changed)
        self.emulator.on_hold(self._holding)
        self.emulator.on_bell(lambda: self._bell.within(BURST_SECONDS))
        self.emulator.on_copy(self._note_copy)

    def _take(self, data: bytes) -> None:
        self.emulator.feed(data)
        self.revision += 1
        for viewer in self.viewers:
            viewer.printed(data)
        if len(data) > FLOOD_READ_BYTES and self._is_in_the_way():
            self._program.rest(len(data) / SLOWED_BYTES_PER_SECOND)
        if self._status.watches_screen:
            self._look.within(0.05)
        if self._draw_awaited:
            self._drew.within(BURST_SECONDS)
        if not self.info.harness:
            self._locate.within(1.0)  # a shell prints its prompt after each `cd`

    def _note_directory(self) -> None:
        if self.info.state != "exited" and (directory := self._program.directory):
            self._publish(directory=directory)

    def _is_in_the_way(self) -> bool:
        return not self.viewers and time.monotonic() - self.any_typed_at < TYPING_SECONDS

    def _announce_draw(self) -> None:
        self._draw_awaited = False
        self._tell(PaneDrew(self.id))

    def _note_copy(self, text: str) -> None:
        self._copied = text
        self._copy.within(BURST_SECONDS)

    def _pass_on_copy(self) -> None:
        text, self._copied = self._copied, ""
        self._tell(Copied(self.id, text))

    def _disturb(self) -> None:
        self.revision += 1
        for viewer in self.viewers:
            viewer.disturbed()

    def _holding(self, held: bool) -> None:
        # A program that draws without a pause is in mid-frame at the end of nearly every read.
        if held and self.viewers and self._captured != self.revision:
            self._grid.capture()
            self._captured = self.revision
        self._held = held
        if held:
            self._hold.within(HOLD_SECONDS)
        else:
            self._hold.cancel()

    def _stop_holding(self) -> None:
        self._held = False
        self._disturb()

    # State

    def _unknown_sequence(self, sequence: UnknownSequence) -> None:
        number, _, body = sequence.content.decode(errors="replace").partition(";")
        if sequence.kind != "osc" or number != "7501":
            return
        if body == "?":
            self._reply(b"\x1b]7501;?\x1b\\")
        else:
            self._after(lambda: self._status.report("osc", body))

    def _piped(self, line: str) -> None:
        if line == PROMPT_WAITS:
            self.gate.hold()
        else:
            self._after(lambda: self._status.report("pipe", line))

    def _title_changed(self, title: str) -> None:
        self._title = one_line(title)[:200]
        self._retitle.within(1.0)  # some hold a spinner
        self._after(lambda: self._status.title_changed(title))

    def _look_for_dialogs(self) -> None:
        self._status.screen_shows(self.emulator.text())

    def _after(self, change: Callable[[], None]) -> None:
        change()
        if self._status.settling:
            self._settle.within(SETTLE_SECONDS)
        else:
            self._settle.cancel()
        self._refresh()

    def _refresh(self, **changes: object) -> None:
        status, before = self._status, self.info
        if status.turns_started > before.turns_started:
            self._draft.turn_started()
        self._publish(
            state=status.state,
            state_since=before.state_since if status.state == before.state else time.time(),
            detail=status.detail,
            subagents=status.subagents,
            session_id=status.session_id,
            turns_started=status.turns_started,
            turns_finished=status.turns_finished,
            draft=self._draft.exists,
            prompt_waits=self.gate.is_holding,
            **changes,
        )

    def _publish(self, **changes: object) -> None:
        if (info := replace(self.info, **changes)) != self.info:
            self.info = replace(info, title=self._title)
            self._tell(PaneChanged(self.info))


def _solid(row: Row) -> Row:
    """`row` with its faint cells blank. Attributes come first in a style, and bold before faint."""
    return tuple(
        Run(style, " " * len(cells))
        if f"{style.partition(' ')[0]};".startswith(("2;", "1;2;"))
        else Run(style, cells)
        for style, cells in row
    )
