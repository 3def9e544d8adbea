"""A workspace in mid-work, made of plain data."""

from pathlib import Path

from state.project import find_project
from state.stores.prices import Prices
from state.stores.tree import forest
from state.types.panes import Pane
from state.types.plans import Handoff
from state.types.sessions import Session, Todo, Tokens
from state.types.tasks import Artefact, Task
from state.types.workspace import Alert, Member, Seat, Workspace
from tests.support.snapshots import NOW, make_app
from tui.layout import Layout
from tui.status import Status


def seat(name, state="idle", kind="subtask", harness="claude", pane=None, **fields):
    """Its id is its name. With no state, the host has lost it."""
    project = find_project().key
    common = {"id": name, "project": project, "name": name, "harness": harness}
    member = Member(**common, kind=kind, directory=project, created_at=NOW, **fields)
    return Seat(member, state and Pane(**common, state=state, pid=1, **(pane or {})))


def alert(pane, reason="waiting", since=NOW, **fields):
    fields.setdefault("project", find_project().key)
    return Alert(pane=pane, name=pane, reason=reason, since=since, **fields)


def session(id, parent=None, state="idle", cost=0.1, minutes=1, **fields):
    fields = {"title": id, "harness": "claude", "tokens": Tokens(1000, 200)} | fields
    when = NOW - 60 * minutes
    return Session(id=id, parent_id=parent, state=state, cost=cost, updated_at=when, **fields)


def family(*sessions):
    return forest(sessions, Prices())[0]


def busy_workspace():
    boss = {"parent": "orchestrator"}
    workspace = Workspace(
        seats=(
            seat("orchestrator", kind="orchestrator"),
            seat("csv-export", "working", harness="codex", task="add-csv-export", **boss),
            seat("fix-login", "waiting", harness="omp", pane={"detail": "permission"}, **boss),
            seat("schema", harness="opencode", handoff="schema.md", **boss),
            seat("shell", "unknown", "pane", None),
        ),
        alerts=(alert("fix-login", detail="permission"),),
    )
    todos = (
        Todo("Read the report module", "completed"),
        Todo("Add the --csv flag", "in_progress"),
        Todo("Test quoting", "pending"),
    )
    export = session(
        "export",
        state="working",
        cost=1.2,
        minutes=0,
        harness="codex",
        model="gpt-5.2-codex",
        tokens=Tokens(180_000, 9_000, 420_000),
        context_tokens=122_000,
        context_window=272_000,
        todos=todos,
    )
    searches = [session(f"search {n}", "export", cost=0.01, minutes=50 - n) for n in range(40)]
    task = Task(id="add-csv-export", directory="", status="planning", plans=(Artefact("plan.md"),))
    status = Status(
        branch="main",
        changes=3,
        handoffs=(Handoff("schema.md", Path("schema.md"), "schema", "# schema"),),
        tasks={task.id: task},
        families={
            "orchestrator": family(session("boss", cost=2.0, minutes=12, model="claude-opus-4-5")),
            "csv-export": family(export, *searches, session("explore", "export", "working")),
            "fix-login": family(session("login", cost=None, minutes=3, harness="omp")),
            "schema": family(session("tables", cost=0.42, minutes=130, harness="opencode")),
        },
    )
    return {"workspace": workspace, "status": status}


def busy_app(**layout):
    return make_app(layout=Layout(**{"pane": "csv-export"} | layout), **busy_workspace())
