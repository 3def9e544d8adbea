"""A real harness in a pane of the real host, driven through its adapter alone."""

import contextlib
import itertools
import os
import shlex
import sys
from pathlib import Path

from flows.hosting import connect
from harness.adapter import Injection, LaunchRequest, SlashCommand
from harness.adapters import adapter_for
from harness.host.protocol import Close, ReadScreen, Spawn, TypePrompt, WriteRaw
from tests.support.waiting import wait_until

HELPER = (sys.executable, "-I", str(Path(__file__).with_name("helper.py")))
INSTRUCTIONS = 'Mind the $HOME of the "otter". ' + "Then mind it again. " * 2000 + "Last rule."
GUARD = (*HELPER, "guard")
INJECTION = Injection(
    instructions=INSTRUCTIONS,
    mcp_command=(*HELPER, "mcp"),
    mcp_tools=("which-pane",),
    slash_commands=(
        SlashCommand("progress", "Log: what was done", "Log the progress of $ARGUMENTS."),
        SlashCommand("review", "Review it", "Run our review of $ARGUMENTS."),
    ),
    prompt_hook=shlex.join((*HELPER, "hook", "prompt")),
    reminder_command=(*HELPER, "hook", "compacted"),
    guard_command=GUARD,
)
PATIENCE = int(os.environ.get("WIPDECK_TEST_PATIENCE", 90))
_serials = itertools.count()


def unique(text):
    return f"{text} {next(_serials)}."


def processes_of(sandbox):
    """The command lines of the harnesses, and their helpers, that run in the sandbox's project."""
    found = []
    for process in Path("/proc").glob("[0-9]*"):
        with contextlib.suppress(OSError):
            if (process / "cwd").readlink().is_relative_to(sandbox.folder):
                found += [(process / "cmdline").read_text()] * (process.name != str(os.getpid()))
    return [each for each in found if each and sys.executable not in each]


class Driver:
    def __init__(self, sandbox, harness, model, /, **request):
        self.sandbox, self.harness, self.model = sandbox, harness, model
        self.adapter = adapter_for(harness.id, None, sandbox.env)
        self.id = f"p{os.urandom(3).hex()}"
        directory = str(sandbox.project)
        env = sandbox.env | {"WIPDECK_PANE": self.id}
        request = {"injection": INJECTION} | request
        self.launch = self.adapter.launch(
            LaunchRequest(pane=self.id, directory=directory, env=env, **request)
        )
        self.host = connect()
        self.host.call(
            Spawn(
                id=self.id,
                project=directory,
                name=self.id,
                harness=harness.id,
                command=self.launch.command,
                directory=directory,
                env=self.launch.env,
                rules=self.launch.rules,
            )
        )

    @property
    def screen(self):
        return self.host.call(ReadScreen(self.id))

    @property
    def pane(self):
        return self.screen.pane

    @property
    def text(self):
        return "\n".join(self.screen.lines)

    @property
    def box(self):
        return self.adapter.input_box(self.screen)

    @property
    def store(self):
        return self.adapter.store(self.adapter.store_env(self.sandbox.env))

    @property
    def session_id(self):
        found = self.adapter.session_id(self.pane, self.adapter.store_env(self.sandbox.env))
        return found or self.launch.session_id

    def until(self, condition):
        def describe():
            screen = self.screen
            shown = "\n".join(filter(None, screen.lines))
            return f"{shown}\n{screen.pane}\n{screen.cursor} {screen.cursor_visible} {self.box}"

        return wait_until(condition, PATIENCE, describe)

    def until_state(self, *states):
        return self.until(lambda: (pane := self.pane).state in states and pane)

    def until_ready(self):
        self.until(lambda: self.pane.state in ("idle", "failed") and self.box == "empty")

    def until_stored(self, text):
        def entries():
            transcript = self.session_id and self.store.transcript(self.session_id)
            found = transcript.entries if transcript else ()
            return any(text in entry.text for entry in found) and found

        return self.until(entries)

    def keys(self, keys):
        self.host.call(WriteRaw(self.id, keys.encode()))

    def approve(self):
        """Some dialogs ignore keys at first, so that a stray one answers nothing."""
        self.until(lambda: self.harness.permission_text in self.text)
        self.press_until(self.harness.approve, lambda: self.pane.state != "waiting")

    def press_until(self, keys, condition, every=50):
        for_turn = itertools.cycle(range(every))
        self.until(lambda: condition() or (next(for_turn) == 0 and self.keys(keys)))

    def type(self, text, is_taken):
        """As the keeper does it: paste, Enter, and Enter again while the text is still there."""
        self.until_ready()
        self.host.call(TypePrompt(self.id, self.adapter.prepare_prompt(text)))
        rounds = itertools.count(1)

        def taken():
            if not (done := is_taken()) and next(rounds) % 25 == 0 and self.box == "filled":
                self.host.call(TypePrompt(self.id, ""))
            return done

        self.until(taken)

    def send(self, text, *steps):
        """Start a turn that follows these steps."""
        self.model.on(text, *steps)
        self.until_ready()
        self.turns = self.pane.turns_started
        self.type(text, lambda: self.pane.turns_started > self.turns)

    def finish(self):
        """The last request of the turn, once that has ended."""
        self.until(lambda: self.pane.turns_finished > self.turns)
        return self.model.requests()[-1]

    def turn(self, text, *steps):
        self.send(text, *steps)
        return self.finish()

    def close(self):
        self.host.call(Close(self.id))
        self.host.close()
