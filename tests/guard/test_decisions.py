"""Every command here goes to the guard, and is never run."""

from pathlib import Path

import pytest

from flows.guard import checker
from harness.guard import places
from state.project import find_project
from tests.support.guard import decide, shop  # noqa: F401

pytestmark = pytest.mark.usefixtures("shop")


def cases(decision):
    section = Path(__file__).with_name("cases.txt").read_text().split(f"\n[{decision}]\n")[1]
    lines = section.split("\n\n")[0].splitlines()
    return [line.replace("⏎", "\n") for line in lines if not line.startswith("#")]


@pytest.mark.parametrize("decision", ["allow", "ask", "confirm", "deny"])
def test_listed_commands_get_their_decision(decision):
    check = checker(find_project())
    verdicts = {command: check(command) for command in cases(decision)}
    assert len(verdicts) > 10
    wrong = [f"{text!r}: {each}" for text, each in verdicts.items() if each.decision != decision]
    assert not wrong, "\n".join(wrong)


def test_links_count_only_for_a_search_that_follows_them(sandbox):
    (sandbox.project / "src/alias.py").symlink_to("../.env")
    assert decide("grep -r KEY src") == "allow"
    assert {decide("grep -R KEY src"), decide("diff src docs"), decide("cat src/*.py")} == {"ask"}


@pytest.mark.parametrize("folder", ["docs/secrets", "docs/Credentials"])
def test_a_folder_of_secrets_is_told_from_a_package_of_that_name(sandbox, folder):
    sandbox.write(f"{folder}/store/vault.go", "")
    commands = [f"rg x {folder}", "rg x", "grep -r x docs", f"cat {folder}/store/*"]
    assert {decide(command) for command in commands} == {"allow"}
    sandbox.write(f"{folder}/store/db_password", "")
    assert {decide(command) for command in commands} == {"ask"}


def test_history_is_denied_under_another_name(sandbox):
    (sandbox.project / "notes").symlink_to(sandbox.home / ".bash_history")
    assert decide("cat notes") == "deny"


def test_a_file_type_can_bring_a_hidden_secret_into_a_search(sandbox):
    sandbox.write("src/.env.local", "")
    sandbox.write(".gitignore", "node_modules\n")
    assert (decide("rg -t py KEY"), decide("rg -t sh KEY")) == ("allow", "ask")
    assert decide("rg --hidden KEY") == "ask"


def test_what_git_lists_includes_a_file_that_is_tracked_though_ignored(sandbox):
    sandbox.git("init")
    sandbox.git("add", "src")
    assert decide("git ls-files | xargs cat") == "allow"
    sandbox.git("add", "-f", ".env")
    assert decide("git ls-files | xargs cat") == "ask"
    assert decide("for f in $(git ls-files '*.py'); do cat $f; done") == "allow"


def test_a_token_in_a_remote_address_is_a_secret(sandbox):
    sandbox.write(".git/config", '[remote "origin"]\nurl = git@example.com:shop.git\n')
    commands = ["git remote -v", "git config remote.origin.url", "cat .git/config", "rg u .git"]
    assert {decide(command) for command in commands} == {"allow"}
    sandbox.write(".git/config", '[remote "origin"]\nurl = https://abc@example.com/shop.git\n')
    assert {decide(command) for command in commands} == {"ask"}


def test_a_search_is_checked_where_an_ignore_file_brings_a_secret_back(sandbox):
    sandbox.write(".ignore", "!.env\n")
    assert decide("rg KEY") == "ask"


def test_cdpath_makes_a_relative_cd_unknown(monkeypatch):
    monkeypatch.setenv("CDPATH", "/usr")
    assert (decide("cd src && ls"), decide("cd ./src && ls")) == ("ask", "allow")


def test_a_search_of_too_many_files_is_not_allowed(monkeypatch):
    monkeypatch.setattr(places, "MAX_ENTRIES", 2)
    assert decide("grep -r total src") == "ask"


@pytest.mark.parametrize(
    "command",
    [
        "echo " + "x" * 300_000,
        "echo " + "$(echo " * 200 + ")" * 200,
        "nice " * 200 + "ls",
        "ls; " * 5000,
        "cat " + "a " * 20_000,
        "x=a; " + "x=$x$x; " * 60,
        "for a in 1; do x=1; x=2; " * 40 + "ls" + "; done" * 40,
    ],
    ids=["long", "nested", "wrapped", "many", "words", "doubling", "loops"],
)
def test_what_is_too_big_to_examine_forces_a_prompt(command):
    assert decide(command) == "confirm"


def test_a_long_heredoc_or_chain_is_within_the_limits():
    assert decide("cat <<'EOF' | wc\n" + "a line of text\n" * 10_000 + "EOF") == "allow"
    assert decide(" && ".join(["ls"] * 500)) == "allow"


@pytest.mark.parametrize(
    ("command", "decision"),
    [
        ("python3 -c 'import json; print(json.load(open(\"package.json\")))'", "allow"),
        ("python3 - <<'EOF'\nimport os\nprint(os.path.join('a', 'b'))\nEOF", "allow"),
        ("node -e 'console.log(require(\"./package.json\").name)'", "allow"),
        ("bun -e 'console.log(await Bun.file(\"README.md\").text())'", "allow"),
        ("python3 -c 'import os; os.remove(\"x\")'", "ask"),
        ("python3 -c 'import subprocess'", "ask"),
        ('python3 -c \'open("x", "w")\'', "ask"),
        ("python3 -c 'print(open(\".env\").read())'", "ask"),
        ("python3 -c 'print(open(\"/etc/hosts\").read())'", "ask"),
        ("python3 -c '__import__(\"os\")'", "ask"),
        ("python3 script.py", "ask"),
        ('node -e \'require("fs").unlinkSync("x")\'', "ask"),
        ("node -e 'require(\"child_process\")'", "ask"),
        ("node -p process.env", "ask"),
        ("bun -e 'await fetch(\"https://example.com\")'", "ask"),
    ],
)
def test_inline_scripts_are_scanned_only_on_request(sandbox, command, decision):
    assert decide(command) == "ask"
    sandbox.configure("[guard]\ninline_scripts = true")
    assert decide(command) == decision
