"""Odd places and bad words: each works, or gets one line that names the cause."""

import subprocess
import sys

import pytest

from tests.support.sandbox import Sandbox
from tests.support.waiting import wait_until


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("orchestrator", "no harness is installed"),
        ("orchestrator --harness claude", "npm"),
        ("orchestrator --harness nope", "unknown harness 'nope'"),
        ("pane read nope", "no pane is named 'nope'"),
        ("pane", "takes one of"),
        ("config show zzz", "`wipdeck config show` lists them"),
        ("pane lsit", "did you mean `list`?"),
        ("pane new --prompt hi", "need --harness"),
        ("pane new -- no-such-program", "no-such-program"),
        ("pane wait a --until asleep", "'asleep' is no state"),
        ("subtask new a", "--prompt"),
        ("subtask new a --prompt b --task nope", "nope"),
        ("subtask complete nope", "nope"),
        ("no-such-folder", "no-such-folder"),
        ("--host -oProxyCommand=x info", "is not a host"),
    ],
)
def test_one_line_names_the_cause(sandbox, words, cause):
    done = sandbox.run(*words.split(), code=2)
    assert cause in done.stderr and done.stderr.count("\n") == 1
    assert sandbox.json("pane", "list") == []


@pytest.mark.parametrize(
    ("line", "code", "lines"),
    [("task list >&-", 0, 0), ("unslop - <&-", 0, 0), ("task list >/dev/full", 2, 1)],
)
def test_a_closed_or_full_stream_gives_no_traceback(sandbox, line, code, lines):
    shell = ["sh", "-c", f"wipdeck {line}"]
    done = subprocess.run(shell, env=sandbox.env, cwd=sandbox.project, capture_output=True)
    assert (done.returncode, done.stderr.count(b"\n")) == (code, lines), done.stderr


@pytest.mark.parametrize("noun", ["task", "item"])
def test_a_title_comes_from_standard_input(sandbox, noun):
    assert sandbox.json(noun, "new", "-", stdin="Café crème\n")["title"] == "Café crème"


@pytest.mark.parametrize(
    ("words", "usual"),
    [("help task", "task -h"), ("help pane new", "pane new -h"), ("version", "--version")],
)
def test_help_and_version_are_words_too(sandbox, words, usual):
    assert sandbox.run(*words.split()).stdout == sandbox.run(*usual.split()).stdout != ""


def test_a_long_home_and_a_project_with_spaces_cjk_and_packages_named_like_ours(tmp_path):
    box = Sandbox(tmp_path / ("long-" * 30), "店 a shop")
    for package in ("state", "flows", "harness", "tui", "widgets"):
        box.write(f"{package}/__init__.py", "raise SystemExit('shadowed')")
    box.env |= {"PYTHONPATH": ".", "TMUX": "/outer,1,0", "MINE": "kept"}
    try:
        box.run("pane", "new", "--name", "env", "--", "sh", "-c", "pwd; env; echo end; cat")
        read = lambda: box.run("pane", "read", "env", "--scrollback").stdout  # noqa: E731
        wait_until(lambda: "end" in read().split())
        assert "店 a shop" in read() and "PYTHONPATH=." in read() and "MINE=kept" in read()
        assert "TMUX=" not in read()
        box.run("stop")
    finally:
        box.close()


def test_a_harness_that_exits_at_once_shows_why_and_keeps_its_brief(sandbox):
    sandbox.configure('[harnesses.broken]\ncommand = ["sh", "-c", "echo no login; exit 7"]')
    sandbox.run("subtask", "new", "child", "--prompt", "Keep me")
    assert "code 7" in sandbox.run("pane", "wait", "child", "--until", "idle", code=1).stderr
    assert "no login" in sandbox.run("pane", "read", "child").stdout
    assert "Keep me" in sandbox.json("message", "list")[0]["text"]


def test_json_says_why_a_command_gave_up_or_waits(sandbox):
    sandbox.run("pane", "new", "--name", "quiet", "--", "cat")
    late = sandbox.json("pane", "wait", "quiet", "--until", "idle", "--timeout", 0, code=1)
    assert late["ok"] is False and "quiet" in late["reason"]
    assert sandbox.run("pane", "read", "nobody", "--json", code=2).stdout == ""
    sandbox.env["WIPDECK_AGENT"] = "p000001"
    assert sandbox.json("pane", "close", "quiet", code=3)["ok"] is False


def test_a_broken_config_is_named_by_doctor_beside_everything_else(sandbox):
    sandbox.configure("harness = ")
    findings = {each["subject"]: each for each in sandbox.json("doctor", code=1)}
    assert "config.toml" in findings["config"]["found"]
    assert findings["claude"]["verdict"] == "missing" and "npm" in findings["claude"]["fix"]


def test_doctor_fails_if_the_default_harness_is_not_installed(sandbox):
    sandbox.configure('harness = "codex"')
    assert "run Codex, which is not on PATH" in sandbox.run("doctor", code=1).stdout


def test_doctor_names_an_untested_version(sandbox):
    (sandbox.bin / "codex").write_text("#!/bin/sh\necho codex-cli 9.9.9\n")
    (sandbox.bin / "codex").chmod(0o755)
    assert "Codex 9.9.9" in (said := sandbox.run("doctor").stdout) and "untested" in said


@pytest.mark.parametrize(("drop_in", "warns"), [("", True), ("KillUserProcesses=no", False)])
def test_doctor_warns_where_logging_out_ends_panes(tmp_path, drop_in, warns):
    from flows.checkup import logout

    (tmp_path / "logind.conf").write_text("[Login]\n#NAutoVTs=6\nKillUserProcesses=yes\n")
    (tmp_path / "logind.conf.d").mkdir()
    (tmp_path / "logind.conf.d/mine.conf").write_text(f"[Login]\n{drop_in}\n")
    assert bool(list(logout((tmp_path,)))) == warns


@pytest.mark.parametrize("home", ["usable", "a file"])
def test_a_hook_with_no_host_exits_0_and_says_nothing(sandbox, home):
    env = sandbox.env | {"WIPDECK_AGENT": "p000001"}
    env |= {"HOME": str(sandbox.write("file", ""))} if home == "a file" else {}
    hook = [sys.executable, "-m", "wipdeck.hook"]
    done = subprocess.run(hook, input="{}", env=env, capture_output=True, text=True)
    assert (done.returncode, done.stdout, done.stderr) == (0, "", "")
    assert sandbox.host_pid() is None
