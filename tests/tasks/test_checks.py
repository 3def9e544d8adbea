import os
import threading

import pytest

from flows.tasks.checks import KEPT_LINES, last_checks, run_checks
from flows.tasks.gates import check_gate
from flows.tasks.standing import staleness_of, standing_of
from flows.tasks.tools import workflow_update
from state.errors import Refused
from state.project import find_project
from state.types.tasks import Staleness
from state.wip.reading import read_task
from tests.support.waiting import wait_until
from tests.tasks.support import write_task


def check(show=lambda lines: None, stop=None):
    project = find_project()
    return run_checks(project, project.root, show, stop)


def review_gate():
    project = find_project()
    return check_gate(project, read_task(project, "export"), "review").missing


def staleness():
    project = find_project()
    return staleness_of(standing_of(project, read_task(project, "export")))


def test_review_can_be_made_to_wait_for_fresh_passing_checks(sandbox):
    sandbox.commit({"code.txt": "bad"})
    write_task(sandbox, "export", "executed")
    sandbox.configure('checks = ["grep -q good code.txt"]')
    assert review_gate() == ""
    sandbox.configure("review_needs_checks = true")
    assert review_gate() == "the checks have not run"
    assert not sandbox.json("task", "check", "export", code=1)["ok"]
    assert review_gate() == "`grep -q good code.txt` failed"
    sandbox.write("code.txt", "good")
    assert review_gate() == "the code has changed since the checks ran"
    check()
    assert review_gate() == ""


def test_checks_and_approval_go_stale_with_the_code_but_not_with_a_commit(sandbox):
    sandbox.commit({"code.txt": "one"})
    sandbox.configure('checks = ["true"]')
    write_task(sandbox, "export", "executed")
    sandbox.write("code.txt", "two")
    check()
    sandbox.write(".wip/tasks/export/review.md", "Outcome: approved")
    workflow_update(find_project(), '{"add_review": {"file": "review.md"}}', "export")
    sandbox.commit({})
    assert staleness() == Staleness(False, False)
    added = sandbox.write("new.txt", "three")
    assert staleness() == Staleness(True, True)
    assert "stale: the code has changed" in sandbox.run("task", "show", "export").stdout
    added.unlink()
    assert staleness() == Staleness(False, False)
    sandbox.write("README.md", "# Shop")
    assert staleness() == Staleness(True, True)
    workflow_update(find_project(), '{"readme_updated": true}', "export")
    assert staleness() == Staleness(True, False)
    sandbox.write("readme.py", "code")
    assert staleness() == Staleness(True, True)


def test_an_untrusted_projects_checks_do_not_run(sandbox):
    sandbox.write(".wipdeck.toml", 'checks = ["touch ran"]')
    write_task(sandbox, "export")
    assert "wipdeck trust" in sandbox.run("task", "check", "export", code=2).stderr
    assert not (sandbox.project / "ran").exists()


def test_output_is_plain_and_bounded_and_every_check_runs(sandbox):
    colours = r"printf '\033[31m10%%\r100%%\033[0m \377\n'"
    sandbox.configure(f"checks = ['seq 50000; exit 3', '''{colours} ''']")
    run = check()
    assert [result.exit_code for result in run.results] == [3, 0]
    assert len(run.output.split("\n")) == KEPT_LINES
    assert "\n50000\n✗ exit 3" in run.output
    assert "\n100% \ufffd\n" in run.output


def test_output_comes_live_and_stopping_ends_the_check_and_records_nothing(sandbox):
    sandbox.configure("checks = ['echo $$; exec sleep 600']")
    stop, seen = threading.Event(), []

    def show(lines):
        seen.extend(lines)
        if lines[-1].isdigit():
            stop.set()

    with pytest.raises(Refused, match="stopped"):
        check(show, stop)
    wait_until(lambda: not os.path.exists(f"/proc/{seen[-1]}"))
    assert last_checks(find_project(), sandbox.project) is None
