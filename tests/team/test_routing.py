"""Which model answers for a role, and what happens when one fails."""

import subprocess
import time
import tomllib
from concurrent.futures import ThreadPoolExecutor

import pytest
from msgspec.structs import replace

from flows.agent_tools import parse_call, tools
from flows.members import MEMBERS
from flows.panes import new_member
from flows.team.calls import calls_of
from flows.team.seating import next_model, seated
from state.project import find_project
from tests.support.sandbox import WIPDECK
from tests.support.scripted_models import ScriptedModels
from tests.support.waiting import wait_until

PRESETS = """
[presets.default]
default = ["opus", "sol", "sonnet"]
reviewer = ["opus", "sol", "muse"]
[presets.cheap]
default = "sonnet"
"""


@pytest.fixture
def models(sandbox):
    sandbox.commit({"a.py": "total = 0\n"})
    families = {"opus": "anthropic", "sonnet": "anthropic", "sol": "openai", "muse": "meta"}
    scripted = ScriptedModels(sandbox, **families)
    sandbox.configure(PRESETS)
    return scripted


def asked(models):
    return [call["model"] for call in models.calls()]


def test_a_failing_model_is_tried_three_times_and_then_the_next_answers(sandbox, models):
    models.on("", "overloaded, key sk-ant-api03-abcdefghijklmnopqrstuvwx", model="opus", code=1)
    answer = sandbox.json("ask", "explorer", "Where?")
    assert (answer["reply"], answer["model"], answer["attempts"]) == ("Done.", "sol", 4)
    assert asked(models) == ["opus"] * 3 + ["sol"]

    records = sandbox.json("calls")
    assert [each["state"] for each in records] == ["done"] + ["failed"] * 3
    assert "overloaded" in records[1]["error"] and "abcdefgh" not in str(records)


def test_an_editing_role_never_falls_back_to_the_reviewers_family(sandbox, models):
    models.on("", model="opus", code=1)
    assert sandbox.json("ask", "fixer", "Fix it")["model"] == "sonnet"
    assert "sol" not in asked(models)


def test_a_call_that_has_edited_is_not_repeated(sandbox, models):
    models.on("", write={"a.py": "half"}, code=1)
    assert "not repeated" in sandbox.run("ask", "fixer", "Fix it", code=1).stderr
    assert asked(models) == ["opus"] and (sandbox.project / "a.py").read_text() == "half"


def test_a_reviewer_is_of_another_family_and_is_never_substituted(sandbox, models):
    assert sandbox.json("ask", "paladin", "Look", "--author", "sol")["model"] == "opus"
    models.on("", model="sol", code=1)
    assert "no model answered" in sandbox.run("ask", "reviewer", "Look", code=1).stderr
    assert asked(models) == ["opus", "sol", "sol", "sol"]


def test_with_one_family_the_result_says_so(sandbox):
    ScriptedModels(sandbox)
    assert "one family" in sandbox.json("ask", "reviewer", "Look")["notes"][0]


@pytest.mark.parametrize("in_git", [True, False])
def test_a_read_only_role_that_changes_the_tree_fails(sandbox, in_git):
    if in_git:
        sandbox.commit({})
    ScriptedModels(sandbox).on("", write={"new.txt": "x"})
    assert "the tree changed" in sandbox.run("ask", "oracle", "Why?", code=1).stderr


def test_with_another_writer_at_work_the_tree_is_reported_to_have_moved(sandbox, models):
    models.on("Why?", hold=sandbox.folder / "go")
    models.on("Fix it", write={"a.py": "total = 1\n"})
    with ThreadPoolExecutor() as pool:
        asking = pool.submit(sandbox.json, "ask", "oracle", "Why?")
        wait_until(models.calls)
        sandbox.run("ask", "fixer", "Fix it")
        (sandbox.folder / "go").touch()
    assert asking.result()["tree_moved"] and "fixer was at work" in asking.result()["notes"][0]


def test_a_silent_model_is_cut_off_at_the_deadline(sandbox, models):
    config = sandbox.home / ".config/wipdeck/config.toml"
    config.write_text(config.read_text().replace("[routing]", "[routing]\ndeadline = 1"))
    models.on("", hold=sandbox.folder / "never")
    assert "no model answered" in sandbox.run("ask", "reviewer", "Look", code=1).stderr
    assert len(sandbox.json("calls")) == 1


def test_presets_switch_and_save(sandbox, models):
    assert sandbox.json("preset", "switch") == {"preset": "cheap"}
    assert sandbox.json("ask", "explorer", "Where?")["model"] == "sonnet"
    assert "did you mean `cheap`" in sandbox.run("preset", "switch", "chep", code=2).stderr

    sandbox.run("preset", "save", "mine")
    saved = tomllib.loads((sandbox.home / ".config/wipdeck/config.toml").read_text())["presets"]
    assert saved["mine"]["fixer"] == ["sonnet"] and saved["mine"]["hunter"] == [
        "opus",
        "sol",
        "muse",
    ]
    sandbox.run("preset", "save", "mine", code=2)


def delegate(*calls):
    arguments = {"calls": [{"role": role, "prompt": prompt} for role, prompt in calls]}
    return parse_call(tools()["delegate"], arguments).run(find_project())


def test_delegate_runs_readers_together_and_proposes_editors(sandbox, models):
    models.on("first", "One.", hold=sandbox.project / ".git/second-began")
    models.on("second", "Two.", write={".git/second-began": ""})
    report = delegate(("explorer", "first"), ("oracle", "second"), ("fixer", "third"), ("x", "y"))
    assert "One." in report and "Two." in report and "there is no role 'x'" in report
    assert models.calls("third") == []

    (proposal,) = sandbox.json("proposal", "list")
    sandbox.run("proposal", "accept", proposal["id"])
    assert len(models.calls("third")) == 1


def test_auto_delegate_lets_an_editor_run_but_attaches_no_outside_file(sandbox, models):
    config = sandbox.home / ".config/wipdeck/config.toml"
    config.write_text('auto_delegate = ["Fixer"]\n' + config.read_text())
    assert "Done." in delegate(("fixer", "Fix it"))
    agent = {"WIPDECK_AGENT": "p1"}
    sandbox.run("ask", "observer", "Read it", "--attach", config, env=agent, code=3)


@pytest.mark.parametrize(
    "older", ['presets = { quick = { fixer = "scripted" } }', 'presets.quick.fixer = "scripted"']
)
def test_a_preset_is_saved_however_the_others_are_written(sandbox, older):
    sandbox.configure(f"# Mine\n{older}")
    ScriptedModels(sandbox)
    sandbox.run("preset", "save", "cheap")
    assert [each["name"] for each in sandbox.json("preset", "list")] == [
        "default",
        "quick",
        "cheap",
    ]
    assert (sandbox.home / ".config/wipdeck/config.toml").read_text().startswith("# Mine")
    sandbox.run("preset", "switch", "cheap")
    assert sandbox.run("ask", "explorer", "Hi").stdout == "Done.\n"


def test_a_call_is_under_way_as_long_as_its_process_whatever_the_clock_says(
    sandbox, models, monkeypatch
):
    models.on("", hold=sandbox.folder / "go")
    with subprocess.Popen([WIPDECK, "ask", "explorer", "Where?"], env=sandbox.env) as process:
        try:
            wait_until(models.calls, 60)
            with monkeypatch.context() as later:
                later.setattr(time, "time", lambda: 1e11)
                assert [call.state for call in calls_of(None)] == ["working"]
        finally:
            process.kill()
            (sandbox.folder / "go").touch()
    assert [call.error for call in calls_of(None)] == ["it was cut off"]


def test_an_agent_that_may_not_edit_has_no_editor_run_unasked(sandbox, models):
    sandbox.write(".wipdeck.toml", 'auto_delegate = ["fixer"]')
    sandbox.run("trust")
    for role, code in (("explorer", 3), ("orchestrator", 0)):
        member = replace(new_member(find_project(), role, "subtask"), role=role)
        MEMBERS.put(member.project, member.id, member)
        sandbox.run("ask", "fixer", role, env={"WIPDECK_AGENT": member.id}, code=code)
    assert len(models.calls()) == 1


CHAIN = """
presets.default.fixer = ["claude:opus", "direct", "proxied", "omp"]
models.direct = { harness = "codex", id = "sol" }
models.proxied = { harness = "codex", id = "sol", args = ["--profile", "proxy"] }
presets.default.reviewer = "opencode"
"""


@pytest.fixture
def seat(sandbox, monkeypatch):
    monkeypatch.setattr("flows.team.models.Team.can_run", lambda team, harness: True)
    sandbox.configure(CHAIN)
    member = replace(new_member(project := find_project(), "a", "subtask"), role="fixer")
    return lambda harness, model: seated(project, member, harness, model)


@pytest.mark.parametrize(
    ("wanted", "got"),
    [
        ((None, None), ("claude", "opus")),
        (("Codex", None), ("codex", "sol")),
        (("opencode", None), ("opencode", None)),
        ((None, "codex:luna"), ("codex", "luna")),
        (("omp", "qwen:7b"), ("omp", "qwen:7b")),
    ],
)
def test_a_pane_gets_the_model_named_or_its_roles_on_the_harness_named(seat, wanted, got):
    member = seat(*wanted)
    assert (member.harness, member.model) == got


def test_a_pane_moves_down_its_chain_and_never_to_the_model_that_failed(sandbox, seat):
    project = find_project()
    names = ["claude:opus", "direct", "proxied", "omp"]
    following = [next_model(project, seat(None, name)) for name in names]
    assert [each and each.name for each in following] == [*names[1:], None]
    sandbox.configure('presets.default.designer = ["claude", "omp"]')
    assert next_model(project, replace(seat("claude", "opus"), role="designer")).name == "omp"


def test_an_unknown_model_is_named_with_its_file_and_key(sandbox, models):
    sandbox.write(".wipdeck.toml", 'presets.default.Oracle = ["opsu"]')
    sandbox.run("trust")
    said = sandbox.run("ask", "oracle", "Why?", code=2).stderr
    assert ".wipdeck.toml: `presets.default.Oracle`" in said and "did you mean `opus`" in said
    assert len(sandbox.json("config", "check", code=1)["problems"]) == 1


def test_a_saved_preset_holds_nothing_that_only_one_project_knows(sandbox, models):
    sandbox.write(".wipdeck/roles/scout.md", "Scout.")
    sandbox.run("trust")
    sandbox.run("preset", "save", "mine")
    assert "scout" not in (sandbox.home / ".config/wipdeck/config.toml").read_text()
    sandbox.write(".wipdeck.toml", 'models.own.harness = "scripted"\npresets.default.fixer = "own"')
    sandbox.run("trust")
    assert "[models.own]" in sandbox.run("preset", "save", "other", code=2).stderr


def test_a_harness_from_config_gets_only_the_work_that_it_has_a_command_for(sandbox):
    sandbox.configure('harness = "screen"\nharnesses.screen.command = ["cat"]')
    ScriptedModels(sandbox)
    assert {model for role in sandbox.json("roles") for model in role["models"]} == {"scripted"}
    member = replace(new_member(project := find_project(), "a", "subtask"), role="reviewer")
    assert seated(project, member, None).harness == "screen"
    assert next_model(project, replace(member, role="fixer", harness="screen")) is None

    sandbox.configure('[presets.default]\nexplorer = ["screen", "scripted"]')
    assert "no `headless`" in sandbox.json("ask", "explorer", "Where?")["notes"][0]
