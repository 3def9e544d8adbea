"""Commits that ssh-keygen really signs."""

import subprocess
from pathlib import Path

import pytest

from flows.worktrees import create_worktree
from state.project import find_project

pytestmark = pytest.mark.real

ASKING = "Enter passphrase"
# With a display, ssh asks on the terminal only if that is its input.
DESKTOP = {"DISPLAY": "none", "SSH_ASKPASS": "false"}


@pytest.fixture
def work(sandbox, standin):
    """A staged change, and a worktree whose branch has parted from main."""
    folder = Path(create_worktree(find_project(), "ann").path)
    (folder / "hers").write_text("hers\n")
    sandbox.git("add", "hers", cwd=folder)
    sandbox.git("commit", "-qm", "Hers", cwd=folder)
    sandbox.write("mine", "mine\n")
    sandbox.git("add", "mine")


def sign_with(sandbox, passphrase):
    key, signers = sandbox.folder / "key", sandbox.folder / "signers"
    keygen = ["ssh-keygen", "-q", "-t", "ed25519", "-a", "1", "-N", passphrase, "-f", key]
    subprocess.run(keygen, check=True)
    signers.write_text(f"test@example.com {key.with_suffix('.pub').read_text()}")
    sandbox.git("config", "gpg.format", "ssh")
    sandbox.git("config", "gpg.ssh.allowedSignersFile", signers)
    sandbox.git("config", "user.signingKey", key)
    sandbox.git("config", "commit.gpgSign", "true")


def signed_subject(sandbox):
    sandbox.git("verify-commit", "HEAD")
    return sandbox.git("log", "-1", "--format=%s").strip()


def answer(terminal, keys, reply):
    """The prompt of an earlier time is still on the screen that the workspace steps aside to."""
    before = terminal.output.count(ASKING.encode())
    terminal.send(keys)
    terminal.wait_until(lambda _: terminal.output.count(ASKING.encode()) > before)
    terminal.send(reply)


def test_a_key_without_a_passphrase_needs_no_terminal(sandbox, work):
    sign_with(sandbox, "")
    sandbox.run("commit", "-m", "Mine")
    assert signed_subject(sandbox) == "Mine"


@pytest.mark.parametrize(("verb", "subject"), [("merge", "Merge branch"), ("rebase", "Hers")])
def test_the_commands_ask_for_the_passphrase(sandbox, work, verb, subject):
    sign_with(sandbox, "secret")

    def run(reply, *words):
        terminal = sandbox.terminal(*words, env=DESKTOP)
        terminal.wait_for(ASKING)
        terminal.send(reply)
        return terminal.wait_exit()

    assert run("secret\r", "commit", "-m", "Mine") == 0
    assert run("wrong\r", "worktree", verb, "ann") != 0
    assert (signed_subject(sandbox), sandbox.git("status", "--porcelain")) == ("Mine", "")
    assert run("secret\r", "worktree", verb, "ann") == 0
    assert signed_subject(sandbox).startswith(subject)


def test_the_view_asks_for_the_passphrase_and_outlasts_ctrl_c(sandbox, work):
    sign_with(sandbox, "secret")
    terminal = sandbox.terminal(env=DESKTOP)
    terminal.wait_for("3 Diff")
    terminal.prefixed("3")
    terminal.wait_for("Everything is staged")
    terminal.send("C")
    terminal.wait_for("feat(report)")
    answer(terminal, "\x13", "\x03")
    terminal.wait_for("it was interrupted", "feat(report)")
    answer(terminal, "\x13", "secret\r")
    terminal.wait_for("Committed", "No changes")
    assert signed_subject(sandbox).startswith("feat(report)")
    terminal.send("W")
    terminal.wait_for("Which worktree?")
    terminal.send("\r")
    terminal.wait_for("Merge into main")
    answer(terminal, "m", "secret\r")
    terminal.wait_for("merged 1 commit")
    assert signed_subject(sandbox).startswith("Merge branch")


def test_a_command_behind_pipes_does_not_ask_on_the_terminal_of_its_caller(sandbox, work):
    sign_with(sandbox, "secret")
    terminal = sandbox.terminal("-c", ": | wipdeck commit -m Mine 2>&1 | cat", program="sh")
    terminal.wait_exit()
    assert "git commit failed" in terminal.text
