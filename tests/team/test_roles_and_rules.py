"""Role files, and what a session is told."""

from pathlib import Path

import pytest

from flows.attention import ADVICE
from flows.team.roles import all_roles
from flows.team.rules import instructions
from harness.adapters.standin import StandInAdapter
from state.plans.quirks import add_quirk
from state.project import find_project
from state.trust import trust
from tests.support.fake_agent import add_fake_agent
from tests.support.plans import write_plans
from tests.support.scripted_models import ScriptedModels
from tests.support.waiting import wait_until


def user_file(sandbox, name, content):
    path = sandbox.home / ".config/wipdeck" / name
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content.encode())


def test_only_three_built_in_roles_edit():
    roles = all_roles(None)
    assert len(roles) == 19 and all(r.prompt and r.description for r in roles.values())
    assert {r.name for r in roles.values() if r.access == "edit"} == {
        "orchestrator",
        "fixer",
        "designer",
    }


def test_an_override_keeps_what_it_leaves_out_and_a_projects_needs_trust(sandbox):
    user_file(sandbox, "roles/Reviewer.MD", "\ufeff---\r\nDescription: Mine\r\n---\r\nBe kind.\r\n")
    sandbox.write(".wipdeck/roles/reviewer.md", "---\naccess: Edit\n---\n")
    role = all_roles(find_project())["reviewer"]
    assert (role.description, role.access, role.route, role.prompt) == (
        "Mine",
        "read",
        "review",
        "Be kind.",
    )
    trust(find_project())
    assert all_roles(find_project())["reviewer"].access == "edit"


@pytest.mark.parametrize(
    ("header", "cause"), [("acess: edit", "did you mean `access`"), ("access: all", "none, read")]
)
def test_a_broken_role_is_named_and_hides_no_other(sandbox, header, cause):
    ScriptedModels(sandbox)
    user_file(sandbox, "roles/mine.md", f"---\n{header}\n---\nText")
    assert cause in (said := sandbox.run("ask", "mine", "Hi", code=2).stderr) and "mine.md" in said
    assert [each["name"] for each in sandbox.json("roles") if each["problem"]] == ["mine"]
    assert sandbox.run("ask", "explorer", "Hi").stdout == "Done.\n"


def test_rules_come_in_one_order_and_none_that_the_harness_reads_itself(sandbox):
    user_file(sandbox, "rules.md", "Global rule.")
    sandbox.configure('styles = ["terse"]')
    sandbox.write("AGENTS.md", "Repository\r\nrule.")
    sandbox.write("OWN.md", "# Notes\nRepository rule.\n")
    add_quirk(project := find_project(), "A quirk.")

    def told(adapter):
        return instructions(project, adapter, str(sandbox.project), role="A role.", task="A task.")

    parts = ["Global rule.", "terse", "A quirk.", "Repository\nrule.", "A role.", "A task."]
    places = [told(StandInAdapter()).index(part) for part in parts]
    assert places == sorted(places)

    class Reading(StandInAdapter):
        def own_rules(self, directory, env):
            return [Path(directory, "OWN.md"), Path(directory, "missing.md")]

    assert "Repository" not in told(Reading()) and "Global rule." in told(Reading())


def test_the_newest_quirk_is_told_however_many_came_before(sandbox):
    write_plans({"QUIRKS.md": "".join(f"- Old quirk {n}.\n" for n in range(3000))})
    add_quirk(project := find_project(), "The newest.")
    told = instructions(project, StandInAdapter(), str(sandbox.project))
    assert "The newest.\n" in told and told.endswith("QUIRKS.md, and `recall` finds them.]")


def test_a_rules_file_that_links_out_of_the_checkout_is_not_read(sandbox):
    (sandbox.home / "secret").write_text("Private.")
    (sandbox.project / "AGENTS.md").symlink_to(sandbox.home / "secret")
    assert instructions(find_project(), StandInAdapter(), str(sandbox.project)) == ""


def test_a_harness_that_takes_no_instructions_gets_them_with_its_first_prompt(sandbox):
    prompts = add_fake_agent(sandbox)
    sandbox.run("progress", "append", "-", stdin='{"slug": "Totals", "content": "Now in cents."}')
    sandbox.run("orchestrator")
    assert "Now in cents." in wait_until(prompts)[0]
    sandbox.run("subtask", "new", "look", "--role", "designer", "--prompt", "Begin")
    wait_until(lambda: len(prompts()) == 2)
    assert prompts()[1].startswith("You design") and prompts()[1].endswith("Begin")


def test_the_advisor_leaves_a_note_only_when_it_has_one(sandbox, standin):
    sandbox.configure('harness = "standin"')
    models = ScriptedModels(sandbox, sol="openai")
    models.on("second turn", "OK")
    models.on("first turn", "It ran no test.")
    sandbox.configure('[presets.default]\nadvisor = ["sol"]')
    standin.subtask("child")
    sandbox.run("advisor", "child", "on")

    sandbox.run("pane", "send", "child", "first turn")
    assert wait_until(ADVICE.all)[0].text == "It ran no test."
    sandbox.run("pane", "send", "child", "second turn")
    wait_until(lambda: not ADVICE.all())


def test_a_pane_carries_on_with_the_next_model_from_its_transcript(sandbox, standin):
    prompts = add_fake_agent(sandbox)
    sandbox.configure('[presets.default]\nfixer = ["standin", "fake"]\nreviewer = ["standin"]')
    standin.subtask("child", "Find the totals", "--role", "fixer")
    assert sandbox.json("pane", "carry-on", "child")["harness"] == "fake"
    assert "Find the totals" in wait_until(prompts)[0]
    assert "no further model" in sandbox.run("pane", "carry-on", "child", code=1).stderr


def test_a_reload_never_holds_an_earlier_reload(sandbox, standin):
    standin.subtask("child", "Remember 42")
    for _ in range(2):
        sandbox.run("pane", "reload", "child")
        standin.wait("child")
        assert standin.prompts("child")[-1].count("<transcript>") == 1
        assert "Remember 42" in standin.prompts("child")[-1]


@pytest.mark.parametrize(
    ("text", "problem"),
    [
        ("---\n# Mine\naccess: read  # for now\n---\n", ""),
        ("---\naccess = read\n---\n", "its header needs"),
        ("---\naccess: read\nBe brief.\n", "its header needs"),
        ("---\ndescription: Mine\n  access: read\n---\n", "line 3 is not"),
    ],
)
def test_a_header_that_takes_editing_away_is_never_passed_over(sandbox, text, problem):
    user_file(sandbox, "roles/fixer.md", text)
    role = all_roles(None)["fixer"]
    assert problem in role.problem if problem else (role.access, role.problem) == ("read", "")
