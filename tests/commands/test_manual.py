"""The manual against the code. `pytest --snapshot-update` rewrites the table of commands."""

import re
import shlex
import subprocess
from argparse import ArgumentParser
from itertools import takewhile
from pathlib import Path

import pytest

from wipdeck.cli import _choose, _parse
from wipdeck.commands import MODULES, declared

ROOT = Path(__file__).parents[2]
COMMANDS = [each for name in MODULES for each in declared(name).values()]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
TABLE = "| Command | What it does |\n|---|---|\n"


def usage(command):
    parser = ArgumentParser(prog=command.words, add_help=False)
    command.add_arguments(parser)
    words = parser.format_usage().split()[1:]
    return " ".join(word for word in words if word != "[--json]").replace("|", "\\|")


def test_the_commands_page_lists_every_command_as_it_is(request):
    page = ROOT / "docs/commands.md"
    rows = "".join(f"| `{usage(each)}` | {each.summary} |\n" for each in COMMANDS)
    expected = page.read_text().partition(TABLE)[0] + TABLE + rows
    if request.config.option.update_snapshots:
        page.write_text(expected)
    assert page.read_text() == expected


def test_the_example_of_every_command_parses():
    for command in COMMANDS:
        line = shlex.split(f"{command.words} {command.example}")
        words = list(takewhile(lambda word: word not in ("<", ">", "|"), line))
        chosen, rest = _choose(words)
        assert chosen == command and _parse(chosen, rest) and command.summary


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target in re.findall(r"\]\((?!https?:|#)([^)#]+)", page.read_text()):
        assert (page.parent / target).exists(), target


def test_the_readme_links_every_page():
    readme = PAGES[0].read_text()
    assert [page.name for page in PAGES[1:] if f"docs/{page.name}" not in readme] == []


@pytest.mark.parametrize(
    ("typed", "offered"),
    [
        ("subt", "subtask"),
        ("subtask comp", "complete"),
        ("subtask new --work", "--worktree"),
        ("pane new --harness cl", "claude"),
        ("task gate p", "plan"),
    ],
)
def test_bash_completes(sandbox, typed, offered):
    ask = f"COMP_WORDS=(wipdeck {typed}); COMP_CWORD={len(typed.split())}; _shtab_wipdeck"
    script = f'{sandbox.run("completion", "bash").stdout}\n{ask}\necho "${{COMPREPLY[@]}}"'
    done = subprocess.run(["bash"], input=script, capture_output=True, text=True)
    assert done.stdout.split() == [offered]


def test_the_help_is_the_same_from_its_cache_or_a_damaged_one(sandbox):
    first = sandbox.run("--help").stdout
    assert all(each.summary in first for each in COMMANDS)
    again = sandbox.run("--help", env={"PYTHONPROFILEIMPORTTIME": "1"})
    assert again.stdout == first and " flows" not in again.stderr
    (sandbox.home / ".cache/wipdeck/results/commands").write_bytes(b"\xc1")
    assert sandbox.run("--help").stdout == first


def test_the_help_keeps_its_columns_on_a_narrow_terminal(sandbox):
    terminal = sandbox.terminal("task", "--help", cols=60, rows=40)
    terminal.wait_for("its own --help")
    listed = terminal.text.split("\n\n")[1].split("\n")
    assert all(line.startswith(("task ", " " * 14)) for line in listed)
