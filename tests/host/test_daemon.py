import os
import random
import signal
import socket
import subprocess
import sys

import pytest
from msgspec import Raw, msgpack

from harness.host import client
from harness.host import protocol as ask
from harness.host.address import dial
from harness.host.client import Host, WrongVersion
from harness.host.framing import ATTACH, framed
from harness.host.wire import hello, pack
from state.errors import WipdeckError
from state.types.frames import Colours, text_of
from state.types.inputs import CTRL, Key, Text
from tests.host.puppets import Puppet, is_running, pane_of, spawn
from tests.support.waiting import wait_until


def shown(host, name, scrollback=False):
    return "\n".join(host.call(ask.ReadScreen(name, scrollback)).lines)


def wait_shown(host, name, text):
    wait_until(lambda: text in shown(host, name), describe=lambda: shown(host, name))


def test_a_program_is_the_hosts_child_on_its_own_terminal(host):
    script = "trap 'stty size' WINCH; trap 'echo stopped; exit 7' INT; echo $PPID.; "
    spawn(host, "a", ["sh", "-c", script + "while :; do sleep 1 & wait; done"])
    wait_shown(host, "a", f"{host.pid}.")
    host.call(ask.Watch("a", 50, 12))
    wait_shown(host, "a", "12 50")
    host.call(ask.Type("a", Key("c", CTRL)))
    wait_until(lambda: pane_of(host, "a").exit_code == 7)
    assert "stopped" in shown(host, "a")
    with pytest.raises(WipdeckError, match="has exited"):
        host.call(ask.TypePrompt("a", "hello"))
    with pytest.raises(WipdeckError, match="already"):
        spawn(host, "a", ["cat"])
    with pytest.raises(WipdeckError, match="no-such-program: not found"):
        spawn(host, "b", ["no-such-program"])


def test_closing_a_pane_ends_its_helpers_and_no_others(host):
    script = "(trap '' HUP; exec sleep 600) & echo helper $! started; exec cat"
    helpers = {}
    for name in "ab":
        spawn(host, name, ["sh", "-c", script])
        wait_shown(host, name, "started")
        helpers[name] = int(shown(host, name).split()[1])
    host.call(ask.Close("a"))
    assert not is_running(helpers["a"])
    assert is_running(helpers["b"])
    os.kill(helpers["b"], signal.SIGKILL)


def test_the_companion_is_started_again(sandbox):
    log = sandbox.folder / "companions"
    log.touch()
    with Host.connect(["/bin/sh", "-c", f"echo $$ >> {log}; exec sleep 600"]):
        first = int(wait_until(log.read_text))
        os.kill(first, signal.SIGKILL)
        second = int(wait_until(lambda: log.read_text().split()[1:])[0])
    sandbox.close()
    assert not is_running(second)


def test_a_host_that_nobody_needs_ends(sandbox):
    start = "from harness.host import daemon, __main__ as m; daemon.IDLE_SECONDS = 0.3; m.main()"
    subprocess.run([sys.executable, "-c", start], check=True, start_new_session=True)
    pid = int(wait_until(next(sandbox.home.rglob("host.pid")).read_text))
    wait_until(lambda: not is_running(pid))
    assert not list(sandbox.home.rglob("host.sock"))


def test_states_prompts_and_drafts(sandbox, host):
    puppet = Puppet.spawned(sandbox, host, reports=True, startup_dialogs=("Trust this",))
    assert pane_of(host, "puppet").state == "starting"
    puppet.print("Trust this folder?")
    wait_until(lambda: pane_of(host, "puppet").state == "waiting")
    assert not host.call(ask.TypePrompt("puppet", "into a dialog", 0))
    assert puppet.apply("\x1b]7501;?\x07\x1b[c") == b"\x1b]7501;?\x1b\\\x1b[?62;22c"
    puppet.apply("\x1b[?2004h\x1b]7501;state=idle\x07")
    assert host.call(ask.TypePrompt("puppet", "one\r\ntwo \x1b[201~", 0))
    assert puppet.read_until(b"\r") == "\x1b[200~one\ntwo ␛[201~\x1b[201~".encode()
    puppet.apply("\x1b]7501;state=working\x07\x1b]7501;state=done\x07")
    host.call(ask.Type("puppet", Text("x")))
    pane = pane_of(host, "puppet")
    assert (pane.state, pane.turns_finished, pane.draft) == ("idle", 1, True)
    assert not host.call(ask.TypePrompt("puppet", "onto a draft", 0))


def test_the_status_pipe_reports(host):
    report = 'echo state=blocked:kind=question:session=s1 > "$WIPDECK_STATUS"; exec cat'
    spawn(host, "a", ["sh", "-c", report], reports=True)
    wait_until(lambda: pane_of(host, "a").state == "waiting")
    assert (pane_of(host, "a").detail, pane_of(host, "a").session_id) == ("question", "s1")


def test_queries_get_the_users_colours_and_never_the_clipboard(sandbox, host):
    puppet = Puppet.spawned(sandbox, host)
    puppet.apply("\x1b[?2031h\x1b]2;rm -r\x07")
    with Host.connect() as visitor:
        visitor.call(ask.Introduce(Colours((0, 0, 0), (255, 255, 255))))
    assert puppet.apply("") == b"\x1b[?997;2n"
    assert puppet.apply("\x1b]11;?\x07") == b"\x1b]11;rgb:ffff/ffff/ffff\x07"
    assert puppet.apply("\x1b]52;c;?\x07\x1b[21t\x1b_Gi=1,a=q,s=1,v=1,f=24;AAAA\x1b\\") == b""


def test_a_synchronized_frame_is_shown_whole(sandbox, host):
    puppet = Puppet.spawned(sandbox, host)
    host.call(ask.Watch("puppet", 40, 5))
    puppet.apply("\x1b[?2026h\x1b[2Jhalf")
    held = shown(host, "puppet")
    assert "half" not in held or "ready" not in held  # the second only once it has timed out
    puppet.apply(" and whole\x1b[?2026l")
    assert "half and whole" in shown(host, "puppet")
    puppet.apply("\x1b[?2026hnever ended")
    puppet.wait_shown("never ended")


def test_history_keeps_ten_thousand_lines_and_reflows(sandbox, host):
    puppet = Puppet.spawned(sandbox, host)
    puppet.apply("".join(f"{number}\r\n" for number in range(30_000)))
    assert "\n20000\n20001\n" in shown(host, "puppet", scrollback=True)
    lines = [f"{number:03} {'x' * 100}" for number in range(300)]
    puppet.apply("\x1b[H\x1b[2J\x1b[3J" + "\r\n".join(lines))
    for size in ((60, 20), (140, 30), (60, 10)):
        host.call(ask.Watch("puppet", *size))
        assert shown(host, "puppet", scrollback=True).split("\n") == lines
    rows = host.call(ask.ReadHistory("puppet")).rows
    puppet.apply("\r\nprinted while the history is read" * 50)
    while older := host.call(ask.ReadHistory("puppet", older=True)).rows:
        rows = older + rows
    assert list(map(text_of, rows)) == [part for line in lines for part in (line[:60], line[60:])]


def test_the_client_last_typed_in_sets_the_size(sandbox, host):
    for name in "abc":
        spawn(host, name, ["cat"])

    def widths():
        return [pane.cols for pane in host.call(ask.ListPanes())]

    host.call(ask.Watch("a", 160, 50))
    with Host.connect() as phone:
        for name in "abc":
            phone.call(ask.Watch(name, 40, 20))
        assert widths() == [40, 40, 40]
        host.call(ask.Type("a", Text("x")))
        assert widths()[0] == 160
        phone.call(ask.Touch())
        assert widths()[0] == 40
    wait_until(lambda: widths() == [160, 160, 160])


def test_a_client_that_reads_nothing_stalls_nobody_and_catches_up(sandbox, host):
    puppet = Puppet.spawned(sandbox, host)
    with Host.connect() as frozen:
        frozen.follow()
        frozen.call(ask.Watch("puppet", 80, 24))
        turns = "\x1b]7501;state=working\x07\x1b]7501;state=idle\x07a line\r\n" * 5000
        puppet.apply(turns + "the end")
        assert pane_of(host, "puppet").turns_finished == 5000
        frozen.post(ask.NextFrame("puppet"))
        events = []
        while not any(isinstance(each, ask.Drawn) for each in events[1:][-1:]) or len(events) < 5:
            events.append(frozen.next_event(30))
        assert len(events) < 5000
        assert text_of(events[-1].frame.changed[23]) == "the end"


def test_garbage_stays_in_its_pane_within_bounded_memory(sandbox, host):
    noisy, quiet = Puppet.spawned(sandbox, host), Puppet.spawned(sandbox, host, "quiet")
    host.call(ask.Watch("puppet", 80, 24))

    def memory():
        with open(f"/proc/{host.pid}/statm") as file:
            return int(file.read().split()[1]) * os.sysconf("SC_PAGE_SIZE") >> 20

    before = memory()
    noisy.print(random.Random(1).randbytes(1 << 20))
    for opening in (b"\x1bc", b"\x1b]52;c;", b"\x1b]0;", b"\x1bP+q", b"\x1b_G", b"\x1b["):
        noisy.print(b"\x18" + opening + b"1" * (12 << 20))
        host.call(ask.ReadScreen("puppet"))
    noisy.print("\x18\x1bce" + "\u0301" * 20_000 + "\r\nrecovered")
    noisy.wait_shown("recovered")
    assert memory() - before < 50
    assert quiet.apply("") == b""


def test_panes_reach_the_ssh_agent_of_the_newest_login(sandbox, host):
    first, second = sandbox.folder / "first", sandbox.folder / "second"
    first.write_text("first agent")
    second.write_text("second agent")
    script = 'while read key; do cat "$SSH_AUTH_SOCK"; echo; done'
    spawn(host, "a", ["sh", "-c", script], env={"SSH_AUTH_SOCK": str(first)})
    host.call(ask.WriteRaw("a", b"\r"))
    wait_shown(host, "a", "first agent")
    host.call(ask.Introduce(ssh_agent=str(second)))
    host.call(ask.WriteRaw("a", b"\r"))
    wait_shown(host, "a", "second agent")


@pytest.mark.parametrize(("step", "behind"), [(-1, "this wipdeck is"), (1, "pane host is")])
def test_another_version_is_told_who_is_behind(host, monkeypatch, step, behind):
    pane = spawn(host, "a", ["cat"])
    monkeypatch.setattr(client, "VERSION", ask.VERSION + step)
    monkeypatch.setattr(client, "hello", lambda: pack(ask.Hello(ask.VERSION + step, 0, 0)))
    with pytest.raises(WrongVersion, match=f"{behind} older"):
        Host.connect([])
    assert pane_of(host, "a") == pane


def test_damaged_messages_end_at_most_their_connection(sandbox, host):
    puppet = Puppet.spawned(sandbox, host)
    requests = [
        ask.Watch("puppet", -5, 1 << 40),
        ask.Type("puppet", Key("", 255, "\0")),
        ask.Introduce(Colours(palette={1: (1, 2, 3)})),
        ask.ReadHistory("puppet", older=True),
        ask.ReadScreen("nobody"),
        ask.NotifyOnDraw("puppet", -1),
    ]
    calls = [hello() + pack(ask.Call(1, Raw(msgpack.encode(each)))) for each in requests]
    calls.append(framed(ATTACH + b"puppet\0/\x0080\x0024\0") + framed(b"s9\x009"))
    chance = random.Random(2)
    for _ in range(400):
        message = bytearray(chance.choice(calls))
        for _ in range(chance.randrange(3)):
            message[chance.randrange(len(message))] = chance.randrange(256)
        with socket.socket(socket.AF_UNIX) as connection:
            dial(connection)
            connection.sendall(message)
            connection.shutdown(socket.SHUT_WR)
            while connection.recv(1 << 16):
                pass
    host.call(ask.Watch("puppet", 80, 24))
    puppet.print("\r\nstill here")
    puppet.wait_shown("still here")
    assert "Traceback" not in next(sandbox.home.rglob("host.log")).read_text()
