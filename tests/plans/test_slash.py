import pytest

from flows import slash
from flows.delivery import open_messages
from state.errors import WipdeckError
from state.plans.handoffs import completed_handoffs, pending_handoffs
from state.plans.progress import recent_logs
from state.project import find_project
from tests.support.plans import write_plans
from tests.support.waiting import wait_until

OWN = ["context", "progress", "subtask-complete", "subtask-resume", "session-reload"]
PUBLISHED = [
    "task",
    "switch",
    "load-task",
    "dashboard",
    "research",
    "plan",
    "execute",
    "commit",
    "review",
    "readme",
]


@pytest.fixture
def project():
    return find_project()


def test_every_command_is_injected_unless_the_plugin_has_it(project):
    injected = slash.injected_commands(project)
    names = {each.name for each in injected}
    assert names >= {*OWN, *PUBLISHED}
    assert all(f"`{each.name}`" in each.prompt and "$ARGUMENTS" in each.prompt for each in injected)
    beside_plugin = {each.name for each in slash.injected_commands(project, workflow=False)}
    assert names - beside_plugin == set(PUBLISHED)


def test_typed_outside_a_pane(sandbox, project):
    write_plans({"current-focus.md": "Ship $name."})
    sandbox.run("task", "new", "Fix login")
    assert "Ship $name." in slash.run_typed(project, "/context")
    assert "`handoff_create`" in slash.run_typed(project, "subtask-complete")
    assert "a slow page" in slash.run_typed(project, "task", "a slow page")
    assert "`fix-login` (active) Fix login, next: research" in slash.run_typed(project, "dashboard")
    assert "mind the cookie" in slash.run_typed(project, "research", "mind the cookie")
    sandbox.run("task", "new", "Other")
    assert "/fix-login/" in slash.run_typed(project, "wipdeck:research", "fix-login:\nbe brief")
    sandbox.run("task", "switch", "fix-login")
    with pytest.raises(WipdeckError, match="gate of 'fix-login' is shut"):
        slash.run_typed(project, "execute")
    with pytest.raises(WipdeckError, match="use one of: context"):
        slash.run_typed(project, "nope")


def test_typed_in_panes_the_commands_make_a_whole_handoff(sandbox, standin, monkeypatch):
    sandbox.run("orchestrator")
    standin.subtask("child")
    project = find_project()

    def type_in(pane, name):
        monkeypatch.setenv("WIPDECK_PANE", standin.member(pane).id)
        return slash.run_typed(project, name)

    for pane, name in (("child", "subtask-resume"), ("orchestrator", "subtask-complete")):
        with pytest.raises(WipdeckError, match=f"{pane} is a"):
            type_in(pane, name)
    assert "queued" in type_in("child", "progress") and "queued" in type_in(
        "child", "subtask-complete"
    )
    (handoff,) = wait_until(lambda: pending_handoffs(project))
    assert handoff.facts["orchestrator"] == standin.member("orchestrator").id
    assert [each.title for each in recent_logs(project, 1)[0].entries] == ["CSV export"]
    type_in("orchestrator", "subtask-resume")
    wait_until(lambda: completed_handoffs(project))
    assert sum("No file was changed." in each for each in standin.prompts("orchestrator")) == 1


def test_a_topic_reaches_the_model_and_names_the_handoff(sandbox, standin, monkeypatch):
    standin.subtask("child")
    project = find_project()
    assert "the $5 fee" in slash.run_typed(project, "subtask-complete", "the $5 fee")  # no pane
    monkeypatch.setenv("WIPDECK_PANE", standin.member("child").id)
    slash.run_typed(project, "progress", "the dead end")
    slash.run_typed(project, "subtask-complete", "CSV ../quoting\nrules")
    slash.run_typed(project, "subtask-complete", "the $5 fee")
    wait_until(lambda: not open_messages(project.key), 90)
    first, second = pending_handoffs(project)
    assert (first.title, second.title) == ("child: CSV ../quoting rules", "child: the $5 fee")
    assert first.name.endswith("-child-csv-quoting-rules.md")
    _, progress, _, complete = standin.prompts("child")
    assert "the dead end" in progress and "the $5 fee" in complete


def test_the_palette_sends_the_same_to_a_harness_that_takes_no_commands(sandbox, standin):
    for title in ("Fix login", "Other"):
        sandbox.run("task", "new", title)
    write_plans({"current-focus.md": "Ship it."})
    standin.subtask("child")
    project = find_project()
    for name, arguments in (
        ("context", ""),
        ("switch", "fix-login"),
        ("load-task", ""),
        ("research", "be brief"),
        ("session-reload", ""),
    ):
        slash.send(project, standin.member("child"), name, arguments)
    wait_until(lambda: not open_messages(project.key), 90)
    _, context, loaded, research, reloaded = standin.prompts("child")
    assert "Ship it." in context and "fix-login" in loaded and "hello" in reloaded
    assert "fix-login/research_" in research and "be brief" in research
