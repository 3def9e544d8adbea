"""What a killed host or an upgrade leaves behind."""

import os
import signal
import subprocess
import sys

import pytest

from flows.hosting import live_panes
from flows.members import SIGHTINGS, find_member
from flows.panes import send_keys
from harness.host.client import Host
from harness.host.processes import is_live
from state.project import find_project
from tests.support.waiting import wait_until

STUBBORN = "trap '' HUP; echo up; while [ -d \"$HOME\" ]; do sleep 1; done"


def sighting():
    return wait_until(SIGHTINGS.all)[0]


def kill_host(sandbox):
    keeper = sandbox.keeper_pid()
    os.kill(sandbox.host_pid(), signal.SIGKILL)
    wait_until(lambda: sandbox.host_pid() is None and not is_live(keeper))


@pytest.mark.parametrize("verb", ["restore", "close"])
def test_a_program_that_outlived_its_host_is_ended(sandbox, verb):
    sandbox.run("pane", "new", "--name", "job", "--", "sh", "-c", STUBBORN)
    wait_until(lambda: "up" in sandbox.run("pane", "read", "job").stdout)
    pid = sighting().pid
    kill_host(sandbox)
    try:
        assert is_live(pid)
        sandbox.run("pane", verb, "job")
        assert not is_live(pid)
    finally:
        if is_live(pid):
            os.kill(pid, signal.SIGKILL)


def test_a_stranger_with_the_programs_id_is_left_alone(sandbox):
    sandbox.run("pane", "new", "--name", "job", "--", "cat")
    sighting()
    kill_host(sandbox)
    (pane,) = sandbox.json("pane", "list")
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE, start_new_session=True) as stranger:
        assert SIGHTINGS.update(str(sandbox.project), pane["id"], pid=stranger.pid)
        sandbox.run("pane", "restore", "job")
        assert stranger.poll() is None


@pytest.mark.skipif(sys.platform != "linux", reason="the folder is read from /proc")
def test_a_shell_comes_back_where_it_was_unless_that_is_gone(sandbox):
    deep = sandbox.write("src/deep/file", "").parent
    sandbox.run("pane", "new")
    send_keys(find_member(find_project(), "shell"), b"cd src/deep\r")
    wait_until(lambda: sighting().directory == str(deep))

    def restored_in():
        sandbox.run("pane", "restore")
        (pane,) = live_panes()
        wait_until(lambda: sighting().pid == pane.pid)
        return os.readlink(f"/proc/{pane.pid}/cwd")

    kill_host(sandbox)
    assert restored_in() == str(deep)
    kill_host(sandbox)
    deep.rename(deep.with_name("moved"))
    assert restored_in() == str(sandbox.project)


UPGRADED_KEEPER = """
import os, flows.delivery, replaced

def duty(project):
    os.unlink(replaced.__file__)
    raise ImportError("a new module does not fit")

flows.delivery.open_messages = duty
import flows.keeper.__main__
"""


def test_a_keeper_that_fails_after_an_upgrade_makes_way_for_a_new_one(sandbox):
    sandbox.write("replaced.py", "")
    with Host.connect([]):
        subprocess.run([sys.executable, "-c", UPGRADED_KEEPER], check=True, timeout=60)
    assert "does not fit" in next(sandbox.home.rglob("keeper.log")).read_text()
