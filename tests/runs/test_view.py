"""The Runs view, and starting and answering runs by keys."""

from typing import Annotated, Literal

from msgspec import Meta, Raw, Struct

from flows.runs import hosted
from flows.runs.control import drive as drive_run
from flows.runs.journal import RUNS, STEPS, change_status, output_path
from flows.runs.report import run_report
from flows.team.calls import record_call
from state.project import find_project
from state.types.runs import Limits, Outcome, Query, RunRecord, Step
from state.types.workspace import RoleCall
from tests.runs.support import Shop, register
from tests.support.snapshots import (  # noqa: F401
    NOW,
    both_sizes,
    clock,
    drive,
    make_app,
    matches_snapshot,
    press,
    see,
    settle,
)
from tests.support.terminal import ENTER, TAB
from tests.support.waiting import wait_until
from tui.views.runs.reading import read_runs

BODY = "The checks pass.\n\n- `shop/report.py`\n\nThe fixer says:\n\n> I added the [b]header[/b]."


def put_run(id, flow, title, status, minutes_ago, **fields):
    project = find_project()
    record = RunRecord(
        id=id,
        project=project.key,
        flow=flow,
        title=title,
        request=Raw(b"{}"),
        directory=project.key,
        created_at=NOW - minutes_ago * 60,
        since=NOW - minutes_ago * 60,
        status=status,
        **fields,
    )
    return RUNS.put(project.key, id, record)


def scenery():
    put_run("r1", "review", "Round totals", "done", 200, outcome=Outcome("approved"))
    put_run("r2", "tee-up", "#12", "failed", 30, note="no model answered")
    query = Query(
        title="Commit “Add a header”?", body=BODY, approve="commit and close it", diff_in="."
    )
    items = {"Items": "- [x] 2 “Write the rows”\n- [ ] 3 “Add a header”"}
    run = put_run("r3", "loop", "Export orders as CSV", "paused", 5, seconds=95, sections=items)
    change_status(run, "waiting", query=query, limits=Limits(dollars=2))
    for at, title in enumerate(["Fix", "Run the checks", query.title]):
        step = Step(key=title, title=title, began_at=NOW, ended_at=(NOW + 41 - 34 * at) * (at < 2))
        STEPS.put(run.id, title, step)
    where = {"project": run.project, "directory": run.directory, "asked_by": run.id}
    who = {"role": "fixer", "model": "haiku", "harness": "claude", "edits": True, "title": ""}
    record_call(RoleCall(id="c", started_at=0, state="done", cost=0.14, **where, **who))
    output_path(run).write_text("Fix\n  fixer: asking haiku\nRun the checks\n  $ make test\n")


@both_sizes
def test_a_run_that_waits(snap_compare, clock, size):  # noqa: F811
    scenery()
    assert matches_snapshot(snap_compare, make_app("runs"), size, keys=["o"])


def test_the_step_under_way_comes_before_those_that_are_done():
    run = put_run("r1", "tee-up", "Totals", "running", 1)
    steps = [Step(key=f"{n}", title=f"Step {n}", began_at=NOW, ended_at=NOW) for n in range(20)]
    steps.append(Step(key="push", title="Push", began_at=NOW))
    assert run_report(run, steps, []).split("\n")[4] == "- ● Push"


def test_the_answers_name_every_key_that_they_take():
    run = put_run("r1", "scope", "Totals", "paused", 1)
    change_status(run, "waiting", query=Query(title="Tax?", shortcuts={"done": "end them"}))

    async def script(pilot):
        await see(pilot, "A 1 end them", "x cancel", "J read on")

    drive(make_app("runs"), script, (80, 24))


def test_the_report_is_drawn_over_output_that_was_hidden_while_the_layout_was_stale():
    scenery()
    app = make_app("runs")

    async def script(pilot):
        view, drawn = app.stage.views["runs"], set()
        await press(pilot, "o")
        app._display = lambda _, update: drawn.update(s[:2] for s in getattr(update, "spans", ()))
        view.action_output()
        app.screen._compositor._full_map_invalidated = True  # as repainting a hidden widget does
        assert view._report in app.screen._compositor.full_map  # as any look at a region does
        await settle(pilot, lambda: (view._report.region.bottom - 1, 0) in drawn)

    drive(app, script, (80, 24))


class Request(Struct):
    ticket: Annotated[str, Meta(description="What to build")]
    rounds: Annotated[int, Meta(description="How many rounds", le=5)] | None = None
    depth: Literal["quick", "deep"] = "quick"
    post: Annotated[bool, Meta(description="Post it")] = False
    files: tuple[str, ...] = ()


def test_the_form_of_any_flow_comes_from_its_request(sandbox, monkeypatch):
    Shop(sandbox)
    got = []
    name = register(monkeypatch, lambda _, request: got.append(request) or Outcome("ok"), Request)
    monkeypatch.setattr(hosted, "drive_in_pane", lambda record: None)

    async def script(pilot):
        await see(pilot, "No flow has run here yet. n starts one.")
        await press(pilot, "n", *name, "enter")
        await see(pilot, "The roles get these models", "fixer")
        await press(pilot, "g")
        await see(pilot, "Does a thing.", "What to build", "How many rounds")
        await press(pilot, "x", "tab", "9", "enter")
        await see(pilot, "<= 5")
        await press(pilot, "backspace", "4", "tab", "right", "tab", "space", "tab", "a", "tab", "2")
        await press(pilot, "enter")
        await see(pilot, "limit $2")

    drive(make_app("runs"), script)
    drive_run(*RUNS.all())
    assert got == [Request("x", 4, "deep", True, ("a",))]


def test_a_loop_by_keys_with_a_line_comment(sandbox):
    shop, go = Shop(sandbox, checks="echo all is well"), sandbox.folder / "go"
    shop.models.on("Count from zero", "From zero now.", write={"rows.py": "rows = 0\n"})
    shop.builds("rows", hold=go)
    shop.epic("rows")
    sandbox.write("cart.py", "total = 5\n")
    terminal = sandbox.terminal()
    terminal.wait_for("Nothing is open")
    terminal.prefixed("F")
    terminal.wait_for("Start a flow")
    terminal.send(f"loop{ENTER}")
    terminal.wait_for("The roles get these models")
    terminal.send("g")
    terminal.wait_for("Max cost")
    terminal.send(f"{TAB}1{ENTER}")
    terminal.wait_for("fixer: asking scripted", "● Fix")
    terminal.prefixed("1")
    terminal.wait_gone("● Fix")
    go.touch()
    terminal.wait_for("1 needs you", "Nothing is open")
    terminal.prefixed(".")
    terminal.wait_for("Commit “Add rows”?", "commit and close it")
    terminal.send("d")
    terminal.wait_for("rows = 1")
    terminal.send("Gc")
    terminal.wait_for("cancel")
    terminal.send(f"Count from zero{ENTER}")
    terminal.wait_for("1 unsent")
    terminal.send("S")
    terminal.wait_for("With 1 line comment")
    terminal.send(ENTER)
    terminal.wait_for("From zero now.", "commit and close it")
    terminal.send("a")
    terminal.wait_for("Closed 1 item")
    terminal.wait_gone("needs you")
    wait_until(lambda: not sandbox.json("pane", "list"))
    assert sandbox.git("show", "wipdeck/export:rows.py") == "rows = 0\n"
    assert not (sandbox.home / ".local/state/wipdeck/workspace.log").exists()


def test_a_run_that_was_just_started_is_shown_though_the_list_moved_under_it():
    scenery()
    app = make_app("runs")

    async def script(pilot):
        await see(pilot, "The checks pass")
        view = app.stage.views["runs"]
        put_run("r9", "review", "The newest", "done", 0, outcome=Outcome("approved", "All well"))
        view._show("r3", read_runs(app.project, "r3"))
        view.reveal("r9")
        await see(pilot, "All well", "review The newest")

    drive(app, script, (80, 24))


def test_a_flow_starts_from_a_tracker_item_with_its_id_filled_in(sandbox):
    epic = Shop(sandbox).epic("rows")
    scenery()

    async def script(pilot):
        await press(pilot, "t", "F", "enter")
        assert pilot.app.screen.entered()["epic"] == epic
        await press(pilot, "escape", "j", "F", "enter")
        assert "add-rows" in pilot.app.screen.entered()["ticket"]

    drive(make_app("tasks"), script)
