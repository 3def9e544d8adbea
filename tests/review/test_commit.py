import json

import pytest

from flows.commit import MOST_DIFF_CHARACTERS, commit, draft_message, plan_commit, waiting_message
from state.errors import Refused
from state.git.checkout import Checkout
from state.project import find_project
from state.wip.writing import update_task
from tests.review.support import Agent
from tests.support.scripted_models import ScriptedModels
from tests.tasks.support import write_task


@pytest.fixture
def models(sandbox):
    sandbox.commit({"a": "old\n", ".gitignore": ".wip/\n"})
    sandbox.write("a", "staged\n")
    sandbox.git("add", "a")
    sandbox.write("b", "untracked\n")
    sandbox.configure('harness = "scripted"')
    scripted = ScriptedModels(sandbox)
    scripted.on("commit message", reply="```\nfeat: stage a\n\n#1 is why\n```")
    return scripted


def last_commit(sandbox):
    return sandbox.git("show", "--format=%B", "--name-only").split()


def install(sandbox, path, script):
    path.write_text(f"#!/bin/sh\n{script}\n")
    path.chmod(0o755)


def test_the_model_sees_what_is_staged_and_nothing_is_pushed(sandbox, models):
    remote = sandbox.folder / "remote"
    sandbox.git("init", "-q", "--bare", remote)
    sandbox.git("remote", "add", "origin", remote)
    sandbox.git("config", "commit.cleanup", "strip")
    assert "feat: stage a" in sandbox.run("commit", code=3).stderr
    assert sandbox.json("commit", "--yes")["message"] == "feat: stage a\n\n#1 is why"
    assert last_commit(sandbox) == ["feat:", "stage", "a", "#1", "is", "why", "a"]
    [call] = models.calls()
    assert "+staged" in call["prompt"] and "untracked" not in call["prompt"]
    assert sandbox.git("for-each-ref", cwd=remote) == ""
    assert "--all" in sandbox.run("commit", "--yes", code=1).stderr
    sandbox.run("commit", "--all", "--message", "-", stdin="Rest\r\n")
    assert last_commit(sandbox) == ["Rest", "b"]
    assert "nothing to commit" in sandbox.run("commit", "--all", code=1).stderr


@pytest.mark.parametrize("name", [".env", "deploy/id_rsa", "private/notes.txt"])
def test_the_model_gets_the_name_of_a_secret_file_but_not_its_text(sandbox, models, name):
    sandbox.configure('[guard]\nsecrets = ["private/"]')
    sandbox.write(name, "hunter2\n")
    sandbox.run("commit", "--all", code=3)
    [call] = models.calls()
    assert name in call["prompt"] and "+untracked" in call["prompt"]
    assert "hunter2" not in call["prompt"]


def test_a_failed_hook_keeps_the_message(sandbox, models):
    hook = sandbox.project / ".git/hooks/pre-commit"
    install(sandbox, hook, "echo 'a: line too long'; echo 'lint failed'; exit 1")
    failure = sandbox.run("commit", "--message", "My own words", code=1).stderr
    assert "line too long" in failure and "lint failed; the message is kept" in failure
    hook.unlink()
    sandbox.run("commit", "--yes")
    assert (last_commit(sandbox), models.calls()) == (["My", "own", "words", "a"], [])


def test_on_a_terminal_all_is_offered_and_the_draft_is_edited(sandbox, models):
    sandbox.git("reset", "-q")
    terminal = sandbox.terminal("commit", env={"EDITOR": "sed -i.bak s/feat/fix/"})
    terminal.wait_for("Commit all 2 changed files?")
    terminal.send("y\r")
    assert terminal.wait_exit() == 0
    assert last_commit(sandbox) == ["fix:", "stage", "a", "#1", "is", "why", "a", "b"]


def test_only_the_changes_that_were_collected_are_committed(sandbox, models):
    plan = plan_commit(Checkout.at(sandbox.project), everything=True)
    sandbox.write("b", "written meanwhile\n")
    with pytest.raises(Refused, match="no longer those that you saw"):
        commit(plan, "Late")
    assert last_commit(sandbox)[0] == "Start"


def test_an_agent_can_only_propose_a_commit(sandbox, models):
    sandbox.run("commit", "-m", "Mine", env={"WIPDECK_AGENT": Agent("ann").id}, code=3)
    assert last_commit(sandbox)[0] == "Start"


def test_a_huge_file_does_not_crowd_out_the_others(sandbox, models):
    sandbox.write("0-lock", "entry\n" * MOST_DIFF_CHARACTERS)
    draft_message(plan_commit(Checkout.at(sandbox.project), everything=True))
    prompt = models.calls()[0]["prompt"]
    assert "+untracked" in prompt and "more characters" in prompt
    assert len(prompt) < MOST_DIFF_CHARACTERS * 1.1


def test_the_task_whose_turn_made_the_change_is_updated(sandbox, models):
    def committed(task):
        record = json.loads((sandbox.project / f".wip/tasks/{task}/task.json").read_text())
        return record["commit"]["committed"]

    for task in ("export", "other"):
        write_task(sandbox, task, "executed")
        with (agent := Agent(task, task=task)).turn():
            agent.edit(task, "", "work")
    sandbox.git("add", "export")
    sandbox.run("commit", "-m", "Export")
    assert (committed("export"), committed("other")) == (True, False)


def test_each_round_of_a_task_is_offered_its_own_draft_once(sandbox, models):
    write_task(sandbox, "export", "executed")
    sandbox.run("task", "switch", "export")
    for message in ("feat: export", "fix: add the header"):
        sandbox.write("a", message)
        assert waiting_message(plan_commit(Checkout.at(sandbox.project), everything=True)) == ""
        update_task(find_project(), "export", {"add_commit_draft": {"message": message}})
        assert sandbox.json("commit", "--all", "--yes")["message"] == message


def test_a_failed_commit_of_everything_leaves_what_was_staged(sandbox, models):
    install(sandbox, sandbox.project / ".git/hooks/pre-commit", "exit 1")
    before = sandbox.git("ls-files", "--stage")
    sandbox.run("commit", "--all", "-m", "All", code=1)
    assert sandbox.git("ls-files", "--stage") == before


def test_a_range_is_no_commit(sandbox, models):
    assert "no commit is named" in sandbox.run("diff", "--commit", "HEAD..HEAD", code=2).stderr


def test_gitbutler_repositories_use_their_own_command(sandbox, models):
    sandbox.git("checkout", "-qb", "gitbutler/workspace")
    assert "but was not found" in sandbox.run("commit", "-m", "Text", code=2).stderr
    install(sandbox, sandbox.bin / "but", f'printf "%s|" "$@" >{sandbox.folder}/said')
    sandbox.configure('[commit]\ngitbutler = ["but", "commit", "-b", "x", "-m", "{message}"]')
    sandbox.run("commit", "-m", "feat: $(two) words")
    assert (sandbox.folder / "said").read_text() == "commit|-b|x|-m|feat: $(two) words|"
    assert last_commit(sandbox)[0] == "Start"


def test_a_kept_message_is_not_given_to_another_change(sandbox, models):
    hook = sandbox.project / ".git/hooks/pre-commit"
    install(sandbox, hook, "exit 1")
    sandbox.run("commit", "--message", "My own words", code=1)
    hook.unlink()
    sandbox.git("reset", "-q")
    sandbox.git("add", "b")
    sandbox.run("commit", "--yes")
    assert last_commit(sandbox)[0] == "feat:"
