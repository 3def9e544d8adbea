import pytest

from flows.memory.evidence import correction_in
from flows.memory.learnings import accept, drop, find_learnings, propose_decisions
from state.errors import WipdeckError
from state.plans.handoffs import create_handoff
from state.plans.location import plans_dir
from state.plans.names import working_day
from state.project import find_project
from tests.support.plans import write_plans, write_session

DAY = 86_400
HANDOFF = """\
# csv-export

## Decisions
- Quote every field, for Excel.

## Learnings
- Report dates are UTC,
  whatever the host's zone.

## Facts
- Files: 2
"""


def corrected(sandbox, *messages, **options):
    for number, message in enumerate(messages):
        start = 1_780_000_000 + number * DAY
        write_session(sandbox, f"s{number}", "Go.", "Done.", message, start=start, **options)


def proposed():
    return [each.text for each in find_learnings(find_project())]


@pytest.mark.parametrize(
    ("message", "rule"),
    [
        ("No, use pnpm.", "use pnpm."),
        ("No. Run the migrations first. Then carry on.", "Run the migrations first."),
        ("Looks fine. Don’t mock the database!", "Don’t mock the database!"),
        ("I told you: tabs, not spaces", "tabs, not spaces"),
        ("no dont use npm", "dont use npm"),
        ("Now add the flag.", ""),
        ("No problem, go on.", ""),
        ("No, thanks.", ""),
        ("Why does it never finish?", ""),
        ("I don't know.", ""),
        ("no", ""),
    ],
)
def test_what_counts_as_a_correction(message, rule):
    assert correction_in(message) == rule


def test_a_repeated_correction_is_proposed_with_its_evidence_and_a_single_one_is_not(sandbox):
    corrected(
        sandbox,
        "No, use pnpm instead of npm.",
        "Don't publish to npm.",
        "No, use pnpm instead of npm.",
        "Again: never npm to add a package, always pnpm.",
    )
    (found,) = sandbox.json("learnings")
    assert (found["text"], found["level"]) == (
        "never npm to add a package, always pnpm.",
        "important",
    )
    assert [each["id"] for each in found["evidence"]] == ["s3", "s2", "s0"]
    assert not plans_dir(find_project()).exists()

    sandbox.run("learnings", "accept", found["id"], code=3, env={"WIPDECK_AGENT": "p1"})
    sandbox.run("learnings", "accept", found["id"], "--level", "critical", "--text", "Only yarn.")
    quirks = (plans_dir(find_project()) / "QUIRKS.md").read_text()
    assert quirks == f"# Quirks\n\n- 🔴 **Critical** ({working_day()}): Only yarn.\n"
    assert proposed() == []


def test_forks_subagents_and_wipdecks_own_prompts_are_not_the_user_repeating_themselves(sandbox):
    write_session(sandbox, "source", "Never touch the lockfile.")
    write_session(sandbox, "fork", "Never touch the lockfile.", "OK.", "Go on.")
    corrected(sandbox, *["Do not edit files."] * 2, parent="source")
    for number in range(2):
        write_session(sandbox, f"w{number}", f"Don't use tools. [wd-0000000{number}]", start=number)
    assert proposed() == []


def test_learnings_come_from_handoffs_and_logs_unless_the_quirks_have_them():
    create_handoff(find_project(), "a", HANDOFF)
    create_handoff(
        find_project(), "b", "## Learnings\n\nNone.\n\n**Gotchas:**\n- Run the migrations first"
    )
    log = "## 10:00 — Quirks of the parser\n\nFixed.\n\nLearned: the cache is per user."
    write_plans({"progress-updates/2020-01-01-progress.md": log})
    write_plans({"QUIRKS.md": "- 🔴 **Critical** (2020-01-01): run migrations first.\n"})
    assert proposed() == [
        "Report dates are UTC, whatever the host's zone.",
        "the cache is per user.",
    ]


def test_a_dropped_learning_stays_dropped_when_it_is_said_again(sandbox):
    corrected(sandbox, "Never use npm here.", "No, not npm.")
    drop(find_project(), *find_learnings(find_project()))
    write_session(sandbox, "earlier", "Avoid npm!", start=1)
    assert proposed() == []


def test_a_handoffs_decisions_reach_the_vault_only_once_accepted(sandbox):
    project = find_project()
    create_handoff(project, "a", HANDOFF)
    assert [each.kind for each in find_learnings(project)] == ["quirk"]
    vault = write_plans({"Work/Shop/Decisions.md": "Mine.\r\n"}, sandbox.home / "vault")
    sandbox.configure('vault = "~/vault"')
    (decisions,) = (each for each in find_learnings(project) if each.kind == "decisions")
    assert (vault / "Work/Shop/Decisions.md").read_text() == "Mine.\n"
    written = accept(project, decisions).read_text()
    assert (
        written == f"Mine.\n\n## {working_day()} — csv-export\n\n- Quote every field, for Excel.\n"
    )
    assert [each.kind for each in find_learnings(project)] == ["quirk"]


def test_a_flow_proposes_its_decisions_once(sandbox):
    project = find_project()
    with pytest.raises(WipdeckError, match="no vault"):
        propose_decisions(project, "Scope", "No PDF.", "scope")
    sandbox.configure('vault = "~"')
    for _ in range(2):
        propose_decisions(project, "Scope", "No PDF.", "scope")
    assert proposed() == ["No PDF."]


def test_a_session_that_goes_on_is_read_again(sandbox):
    corrected(sandbox, "No, use pnpm, not npm.", "Thanks.")
    assert proposed() == proposed() == []
    corrected(sandbox, "No, use pnpm, not npm.")
    write_session(
        sandbox, "s1", "Go.", "Done.", "Thanks.", "Ok.", "Use pnpm, not npm!", start=1.79e9
    )
    assert proposed() == proposed() == ["Use pnpm, not npm!"]
