"""Which of a model's commands may run, and which of its words may be published. Nothing is run."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from flows.shipping.public import inert
from flows.teeup.commands import permission, proposed_checks, runners_of
from state.project import find_project

WORKFLOW = """on: [push, pull_request]
jobs:
  test:
    steps:
      - uses: actions/checkout@v4
      - run: pip install pytest
      - name: Lint
        run: "ruff check ."
      - run: |
          # the tests
          pytest -q
          echo tests done
        working-directory: api
      - run: ./deploy --check
"""


@pytest.mark.parametrize("ending", ["\n", "\r\n"])
def test_checks_come_from_ci_else_the_makefile(sandbox, ending):
    sandbox.write("Makefile", "deploy:\n\tx\ntest: lint\n\tx\nlint:\n\tx\n".replace("\n", ending))
    assert proposed_checks(sandbox.project) == ["make test", "make lint"]
    sandbox.write(".github/workflows/ci.yml", WORKFLOW.replace("\n", ending))
    assert proposed_checks(sandbox.project) == ["ruff check .", "cd api && pytest -q"]


def test_runners_are_found_behind_make_and_npm(sandbox):
    sandbox.write(
        "Makefile", "BIN := .venv/bin\ncheck: unit\n\truff .\nunit:\n\t@$(BIN)/pytest -n2\n"
    )
    sandbox.write("package.json", '{"scripts": {"test": "tsc && vitest run"}}')
    found = runners_of(sandbox.project, ("make check", "npm test", "go vet && go test ./..."))
    assert found == ["npm test", "go test", ".venv/bin/pytest", "vitest run", "npx vitest run"]


ALLOWED = [
    "make check",
    "pytest -q tests/test_cart.py::test_sum",
    "python -m pytest 'tests/test_cart.py::test_sum[1-2]' -x",
    'pytest tests -k "sum and not tax"',
    "go test ./... -run '^TestSum$'",
    "grep -q sum cart.py",
]
ASKED = [
    "make deploy",
    "python repro.py",
    "./pytest tests",
    "pytest tests; touch x",
    "pytest tests > x",
    'pytest "$(touch x)"',
    "pytest tests\ntouch x",
    "pytest --basetemp=src",
    "pytest -p plugin",
    "pytest ../other",
    "pytest tests/../../other",
    "pytest /srv/tests",
    "pytest @arguments",
    "pytest 'unclosed",
    "A=b pytest tests",
    "go test -exec other ./...",
]


def test_only_checks_and_their_runners_on_named_tests_run_unasked(sandbox):
    sandbox.commit({"cart.py": ""})
    sandbox.configure("[guard]\ndeny = ['pytest tests/live']")

    def decision(command):
        known = ("make check",), ["pytest", "go test"]
        return permission(find_project(), str(sandbox.project), command, *known).decision

    assert [each for each in ALLOWED + ASKED if decision(each) == "allow"] == ALLOWED
    assert decision("pytest tests/live") == "deny"


def test_published_words_close_and_summon_nothing():
    text = "Closes #3, fixed: a/b#4. @bot merge\n/deploy\n"
    text += "`@cache`, a@b.example, /srv/x\n```\n@kept\n```"
    assert inert(text) == (
        "Closes issue #3, fixed issue a/b#4. `@bot` merge\n`/deploy`\n"
        "`@cache`, a@b.example, /srv/x\n```\n@kept\n```"
    )


@given(st.lists(st.sampled_from(["@a", "/go", " ", "\n", "fixes", "#1", "x", "."])).map("".join))
def test_that_is_done_once(text):
    assert inert(inert(text)) == inert(text)
