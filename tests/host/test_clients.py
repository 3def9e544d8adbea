"""The workspace and `attach`, each in a real terminal."""

import base64
import os
import signal
import string
import subprocess

import pytest

from tests.host.puppets import Puppet
from tests.support.sandbox import WIPDECK
from tests.support.terminal import LIGHT, PREFIX
from tests.support.waiting import wait_until

BOTH = pytest.mark.parametrize("words", [(), ("attach", "puppet")], ids=["workspace", "attach"])
MODES = (1000, 1002, 1003, 1004, 1049, 2004, 2031)


@pytest.fixture
def puppet(sandbox):
    return Puppet.opened(sandbox)


def showing(sandbox, puppet, words=(), **options):
    terminal = sandbox.terminal(*words, **options)
    terminal.wait_for(puppet.greeting)
    return terminal


def corner(terminal, text):
    """Where a text begins on screen, if only narrow characters come before it."""
    lines = terminal.text.split("\n")
    return next((line.index(text), y) for y, line in enumerate(lines) if text in line)


def mouse(code, x, y, end="M"):
    return f"\x1b[<{code};{x + 1};{y + 1}{end}"


def wait_copied(terminal, text):
    sequence = b"\x1b]52;c;%s\x07" % base64.b64encode(text.encode())
    terminal.wait_until(lambda _: sequence in terminal.output)


@BOTH
def test_input_reaches_the_program(sandbox, puppet, words):
    terminal = showing(sandbox, puppet, words, env={"LC_TERMINAL": "iTerm2"})
    left, top = corner(terminal, puppet.greeting)
    assert not terminal.emulator.get("kitty_keyboard_flags", "uint8_t") & 8
    controls = "".join(chr(ord(letter) - 96) for letter in string.ascii_lowercase)
    plain = f"{controls}\x1b[Z\x1b\r\x1bb\x1b\x7f中文"
    assert puppet.hears(terminal, plain) == plain.encode()
    terminal.send("\x1b")
    assert puppet.read_until(b"\x1b") == b""
    assert puppet.hears(terminal, PREFIX + PREFIX) == PREFIX.encode()
    assert puppet.hears(terminal, "\x1b[0;;20320:22909:21527u") == "你好吗".encode()

    puppet.apply("\x1b[>1u\x1b[?1004;2004;1002;1006hasked")
    terminal.wait_for("asked")
    assert puppet.hears(terminal, "\x1b[13;2u\x1b[27;2;13~\r") == b"\x1b[13;2u\x1b[13;2u\r"
    for focus in ("\x1b[O", "\x1b[I"):
        terminal.send(focus)
        assert puppet.read_until(focus.encode()) == b""
    for code, end in ((0, "M"), (32, "M"), (0, "m"), (65, "M")):
        terminal.send(mouse(code, left + 4, top + 2, end))
        assert puppet.read_until(mouse(code, 4, 2, end).encode()) == b""

    paste = f"\x1b[200~{'a paragraph 中文 ' * 9}{PREFIX}q\r\r".encode()
    paste += paste[6:] * 1500 + b"\x1b[201~"
    for start, end in ((0, 3), (3, 19), (19, -4), (-4, None)):
        terminal.send(paste[start:end])
    assert puppet.hears(terminal, "") == paste


@BOTH
def test_output_reaches_the_terminal_and_types_nothing(sandbox, puppet, words):
    terminal = showing(sandbox, puppet, words, colours=LIGHT)
    left, top = corner(terminal, puppet.greeting)
    wait_until(lambda: puppet.apply("\x1b]11;?\x07") == b"\x1b]11;rgb:ffff/ffff/ffff\x07")
    assert puppet.apply("\x1b[c\x1b]52;c;?\x07\x1b[21t") == b"\x1b[?62;22c"
    puppet.print("\x1b[38;2;1;2;3mT\x1b[0;31mP\x1b[m \x1b]8;;http://a/b\x1b\\link\x1b]8;;\x1b\\")
    puppet.print("\x1b]52;c;aGk=\x07\x1b[6;1H中文⚠️ wide")
    terminal.wait_for("TP link", "中文⚠️ wide")
    wait_copied(terminal, "hi")
    assert b"http://a/b" in terminal.output
    assert b"52;c;?" not in terminal.output
    with terminal.lock:
        styles = [terminal.emulator.style(left + x, top + 1) for x in (0, 1)]
    assert [(each["fg"], each["bg"]) for each in styles] == [
        (("rgb", (1, 2, 3)), None),
        (("palette", 1), None),
    ]

    def cursor():
        with terminal.lock:
            return *terminal.emulator.cursor, terminal.emulator.mode(25)

    wait_until(lambda: cursor() == (left + 11, top + 5, True), describe=cursor)
    puppet.print("\x1b[?25l\x1b[3;4H")
    wait_until(lambda: cursor() == (left + 3, top + 2, False), describe=cursor)
    cols, rows = puppet.size
    terminal.resize(110, 30)
    wait_until(lambda: puppet.size[0] < cols and puppet.size[1] == rows - 6)
    terminal.wait_for("中文⚠️ wide")

    puppet.print("\x1b[?1049h\x1b[?1003hfull screen")
    terminal.wait_for("full screen")
    assert puppet.hears(terminal, "") == b""
    terminal.prefixed("q")
    assert terminal.wait_exit() == 0
    assert not any(map(terminal.emulator.mode, MODES))
    assert terminal.emulator.get("kitty_keyboard_flags", "uint8_t") == 0
    assert terminal.emulator.mode(25)
    assert puppet.screen().pane.state != "exited"


@BOTH
def test_a_stopped_client_catches_up_and_a_cut_off_one_ends(sandbox, puppet, words):
    terminal = showing(sandbox, puppet, words)
    terminal.process.send_signal(signal.SIGSTOP)
    puppet.apply("".join(f"count {number}\r\n" for number in range(300_000)))
    before = len(terminal.output)
    terminal.process.send_signal(signal.SIGCONT)
    terminal.wait_for("count 299999")
    assert len(terminal.output) - before < 200_000
    assert puppet.hears(terminal, "x") == b"x"

    outer, inner = os.openpty()
    deaf = ["sh", "-c", 'trap "" HUP; exec "$@"', "sh", WIPDECK, *words]
    client = subprocess.Popen(deaf, stdin=inner, stdout=inner, stderr=inner, start_new_session=True)
    os.close(inner)
    try:
        seen = b""
        while b"299999" not in seen:
            seen += os.read(outer, 1 << 16)
        os.close(outer)
        client.wait(30)
    finally:
        client.kill()
    assert puppet.hears(terminal, "y") == b"y"


def test_copying_by_keys_and_by_mouse(sandbox, puppet):
    terminal = showing(sandbox, puppet, cols=80, rows=50, env={"SSH_CONNECTION": "::1 1 ::1 22"})
    long = "wanted " + "wrapped " * 20 + "end"
    puppet.print(f"{long}\r\n" + "filler\r\n" * 2000 + "last line")
    terminal.wait_for("last line")
    terminal.send(f"{PREFIX}[/wanted\ryback")
    wait_copied(terminal, long)
    assert puppet.hears(terminal, "") == b"back"
    terminal.wait_for("Sent 170 characters")
    assert "Copied" not in terminal.text
    puppet.print("\x1b[2J\x1b[25Hsee src/cart.py:12, then\r\nlast line")
    terminal.wait_until(lambda text: "see src" in text and "filler" not in text)

    x, y = corner(terminal, "see src")
    terminal.send(mouse(0, x + 20, y) + mouse(32, x + 3, y + 1) + mouse(0, x + 3, y + 1, "m"))
    wait_copied(terminal, "then\nlast")
    terminal.send((mouse(0, x + 6, y) + mouse(0, x + 6, y, "m")) * 2)
    wait_copied(terminal, "src/cart.py:12")
    terminal.send(mouse(64, x, y) * 5)
    terminal.wait_until(lambda text: "see src" in "".join(text.split("\n")[y + 15 : y + 16]))
    assert puppet.hears(terminal, "typed") == b"typed"
    terminal.wait_gone("filler")


def test_a_local_copy_is_confirmed(sandbox, puppet):
    board = sandbox.folder / "clipboard"
    xclip = sandbox.bin / "xclip"
    xclip.write_text(f'#!/bin/sh\ncase "$*" in *-o*) cat {board};; *) cat > {board};; esac\n')
    xclip.chmod(0o755)
    terminal = showing(sandbox, puppet, env={"DISPLAY": ":99"})
    terminal.send(f"{PREFIX}[ky")
    terminal.wait_for("Copied 12 characters")
    assert board.read_text() == puppet.greeting


def test_the_workspace_drops_into_attach_and_comes_back(sandbox, puppet):
    terminal = showing(sandbox, puppet)
    size = puppet.size
    terminal.prefixed("A")
    terminal.wait_gone("Sessions")
    wait_until(lambda: puppet.size == (120, 36))
    assert puppet.hears(terminal, "bare") == b"bare"
    terminal.prefixed("q")
    terminal.wait_for("Sessions", puppet.greeting)
    assert puppet.hears(terminal, "back") == b"back"
    assert puppet.size == size


def test_attach_beside_a_smaller_client_with_another_prefix(sandbox, puppet):
    sandbox.configure('[keys]\nprefix = "Ctrl+]"')
    desk = showing(sandbox, puppet, ("attach", "puppet"))
    phone = showing(sandbox, puppet, ("attach", puppet.id), cols=40, rows=10)
    puppet.print("x" * 50)
    for terminal in (desk, phone):
        terminal.wait_for("x" * 40 + "\n" + "x" * 10)
    assert puppet.hears(desk, "a") == b"a"
    desk.wait_for("x" * 50)
    wait_until(lambda: desk.send("\x1d") or "q leave" in desk.text)
    sandbox.run("pane", "close", "puppet")
    assert phone.wait_exit() == 0
    assert "puppet was closed" in phone.text


def test_a_state_folder_too_deep_for_a_socket_works(sandbox):
    sandbox.env["XDG_STATE_HOME"] = str(sandbox.folder / ("deep" * 30) / ".local/state")
    sandbox.env["SSH_AUTH_SOCK"] = str(sandbox.write("agent", "the agent"))
    sandbox.run("pane", "new", "--name", "a", "--", "sh", "-c", 'cat "$SSH_AUTH_SOCK" -')
    sandbox.terminal("attach", "a").wait_for("the agent")


def test_attach_explains_what_is_amiss(sandbox, puppet):
    assert "needs a terminal" in sandbox.run("attach", "puppet", code=2).stderr
    for words, env, message in (
        (("attach", "pupet"), {}, "this project has: puppet"),
        (("attach", "puppet"), {"WIPDECK_PANE": puppet.id}, "already a wipdeck pane"),
    ):
        terminal = sandbox.terminal(*words, env=env)
        assert terminal.wait_exit() == 2
        assert message in terminal.text


def test_a_hidden_pane_gets_its_size_when_shown_and_output_stays_under_dialogs(sandbox, puppet):
    front = Puppet.opened(sandbox, "front")
    terminal = showing(sandbox, front)
    terminal.resize(90, 28)
    wait_until(lambda: front.size[1] < 28)
    terminal.prefixed("h")
    terminal.wait_for(puppet.greeting)
    assert puppet.size == front.size
    puppet.apply("\x1b[?2048h")  # from here on, it would be told of any resize
    terminal.send(f"{PREFIX}l{PREFIX}h")
    assert puppet.hears(terminal, "") == b""

    terminal.prefixed(":")
    terminal.wait_for("Palette")
    puppet.print("\r\n".join(["#" * puppet.size[0]] * 50))
    terminal.wait_for("###", "Palette", "new subtask")
    terminal.send("\x1b")
    terminal.wait_until(lambda text: text.count("#") == puppet.size[0] * puppet.size[1])


def test_panes_outlive_the_login_that_started_them(sandbox):
    runtime = sandbox.folder / "runtime"
    runtime.mkdir()
    sandbox.env["XDG_RUNTIME_DIR"] = str(runtime)
    login = sandbox.terminal(program="sh")
    login.send("wipdeck pane new --name kept -- sh -c 'echo still here; exec cat'; echo done $?\r")
    login.wait_for("done 0")
    host = sandbox.host_pid()
    os.killpg(login.process.pid, signal.SIGHUP)
    login.wait_exit()
    runtime.rmdir()
    sandbox.terminal("attach", "kept").wait_for("still here")
    assert sandbox.host_pid() == host
