"""Real programs beside tmux, wipdeck inside tmux, and a link that is cut."""

import base64
import contextlib
import subprocess

import pytest

from harness.host.protocol import ReadScreen, Watch
from tests.host.puppets import Puppet, spawn
from tests.support.harnesses import NAMES, install, model  # noqa: F401
from tests.support.model_server import Say
from tests.support.sandbox import WIPDECK
from tests.support.waiting import wait_until

pytestmark = pytest.mark.real

COLS, ROWS = 100, 30
REPLY = "The **total** is fixed:\n\n```python\ntotal = sum(prices)  # 合计\n```\n\nAll finished."
NOTES = "".join(f"line {number}\t中文 {'long ' * (number % 30)}\n" for number in range(200))
PROGRAMS = {
    "vim": (("-u", "NONE", "-c", "set nu", "notes.txt"), "line 1", "50G:vs\rdd\x05oadded", "added"),
    "less": (("notes.txt",), "line 1", " /line 120\rkkk", "line 119"),
    "htop": ((), "Quit", "t\x1bOB\x1bOR", "Search"),
}


@contextlib.contextmanager
def tmux(sandbox, *command):
    """A private server with default options."""
    words = ["-u", "-f", "/dev/null", "-S", str(sandbox.folder / "tmux")]

    def run(*more):
        return subprocess.run(["tmux", *words, *more], capture_output=True, text=True).stdout

    run("new-session", "-d", "-x", str(COLS), "-y", str(ROWS), *map(str, command))
    try:
        yield run, words
    finally:
        run("kill-server")


def assert_replays_alike(sandbox, host, recorder):
    with recorder.lock:
        recording = bytes(recorder.output)
    recorder.close()
    (sandbox.folder / "recording").write_bytes(recording + b"\x18\x1b[?2026l\x1b]2;replayed\x07")
    replay = [
        "sh",
        "-c",
        f"read go; stty raw -echo; cat {sandbox.folder}/recording; exec sleep 600",
    ]
    spawn(host, "replay", replay)
    host.call(Watch("replay", COLS, ROWS))
    attached = sandbox.terminal("attach", "replay", cols=COLS, rows=ROWS)
    wait_until(lambda: attached.output)
    attached.send("\r")
    with tmux(sandbox, *replay) as (run, _):
        run("send-keys", "Enter")
        wait_until(lambda: "replayed" in run("display", "-p", "#{pane_title}"))
        expected = rows_of(run("capture-pane", "-p"))
    assert len(list(filter(None, expected))) > 3
    wait_until(lambda: host.call(ReadScreen("replay")).pane.title == "replayed")
    assert rows_of("\n".join(host.call(ReadScreen("replay")).lines)) == expected
    attached.wait_until(lambda text: rows_of(text) == expected)


def rows_of(text):
    return [line.rstrip() for line in text.rstrip().split("\n")]


@pytest.mark.parametrize("name", PROGRAMS)
def test_a_program_looks_as_it_does_in_tmux(sandbox, host, name):
    sandbox.write("notes.txt", NOTES)
    arguments, first, keys, last = PROGRAMS[name]
    recorder = sandbox.terminal(*arguments, program=name, cols=COLS, rows=ROWS)
    recorder.wait_for(first)
    recorder.send(keys)
    recorder.wait_for(last)
    assert_replays_alike(sandbox, host, recorder)


@pytest.mark.parametrize("name", NAMES)
def test_a_harness_looks_as_it_does_in_tmux(sandbox, host, model, name):  # noqa: F811
    sandbox.commit({"cart.py": "total = 0\n"})
    harness = install(name, sandbox, model)
    model.on("fix the total", Say(REPLY))
    # Their shared services would outlive the test.
    flag = {"codex": ["--no-daemon"], "opencode2": ["--standalone"]}.get(name, [])
    flag += ["--prompt"] * (harness.id == "opencode")
    recorder = sandbox.terminal(*flag, "fix the total", program=harness.id, cols=COLS, rows=ROWS)
    recorder.wait_for("All finished.", timeout=90)
    assert_replays_alike(sandbox, host, recorder)


def test_the_workspace_works_and_copies_inside_tmux(sandbox):
    puppet = Puppet.opened(sandbox)
    with tmux(sandbox, WIPDECK) as (_, words):
        terminal = sandbox.terminal(*words, "attach", program="tmux")
        terminal.wait_for(puppet.greeting)
        assert puppet.hears(terminal, "\x01\x1bb中") == "\x01\x1bb中".encode()
        puppet.print("".join(f"line {number} {'word ' * (number % 9)}\r\n" for number in range(60)))
        terminal.wait_for("line 59")
        puppet.print("the last one\r\n")
        terminal.wait_for("the last one")
        shown = [row.partition("│")[2].rstrip() for row in terminal.text.split("\n")[2:-2]]
        assert shown == list(puppet.screen().lines)
        terminal.prefixed("[ky")
        terminal.wait_for("Sent 12 characters to tmux")
        terminal.wait_until(lambda _: base64.b64encode(b"the last one") in terminal.output)
        terminal.prefixed("q")
        terminal.wait_exit()
    assert puppet.screen().pane.state != "exited"
