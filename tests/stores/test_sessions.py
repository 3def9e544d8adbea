"""Which sessions are a project's, how they nest, what they cost, and their export."""

import json
import shutil

import pytest

from flows.members import MEMBERS
from flows.sessions import SessionTrees, family_of, list_sessions
from state.project import find_project
from state.stores.prices import Prices
from state.stores.tree import forest
from state.types.sessions import Session, Tokens, Totals
from state.types.workspace import Member, Seat, Workspace
from tests.stores.made import ClaudeSession
from tui.status import Status
from widgets.outline import outline

MILLION = 1_000_000


def member(sandbox, name, session_id, **fields):
    fields = {"directory": str(sandbox.project), "kind": "subtask", "harness": "claude"} | fields
    key = str(sandbox.project)
    made = Member(id=name, project=key, name=name, created_at=0, session_id=session_id, **fields)
    return MEMBERS.put(key, name, made)


def ids(folder=None):
    return sorted(each.id for each in list_sessions(find_project(folder)).sessions)


def only_tree():
    (tree,) = list_sessions(find_project()).trees
    return tree


def test_a_session_belongs_to_the_project_that_its_records_name(sandbox):
    names = ["my.app", "my_app", "my app", "my-app"]
    for name in names:
        (sandbox.folder / name).mkdir()
        ClaudeSession(sandbox, name, sandbox.folder / name).user("hello")
    assert [ids(sandbox.folder / name) for name in names] == [[name] for name in names]
    assert len(sandbox.json("sessions", "list", "--all")) == len(names)


def test_worktrees_subfolders_and_links_belong_but_other_repositories_do_not(sandbox):
    sandbox.commit({"src/a.py": "", "vendor/b.py": ""})
    sandbox.git("worktree", "add", "-q", tree := sandbox.folder / "tree")
    sandbox.git("init", "-q", "vendor")
    (link := sandbox.folder / "link").symlink_to(sandbox.project)
    places = {"tree": tree, "link": link, "shop2": sandbox.folder / "shop2"}
    places |= {name: sandbox.project / name for name in ("src", "vendor", "deleted")}
    for name, directory in places.items():
        ClaudeSession(sandbox, name, directory).user("hello")
    assert ids() == ids(tree) == ["deleted", "link", "src", "tree"]

    member(sandbox, "work", None, directory=str(tree))
    shutil.rmtree(tree)
    shutil.rmtree(sandbox.home / ".cache")
    assert "tree" in ids()


def test_a_subtask_is_below_its_orchestrator_even_in_a_moved_store(sandbox):
    moved = sandbox.folder / "moved"
    ClaudeSession(sandbox, "top").reply("a", (MILLION, 0)).add("cost-state", totalCostUSD=2)
    ClaudeSession(sandbox, "below", home=moved).reply("b", (MILLION, 0))
    member(sandbox, "orchestrator", "top", kind="orchestrator")
    member(
        sandbox, "fix", "below", parent="orchestrator", store_env={"CLAUDE_CONFIG_DIR": str(moved)}
    )
    rows = {row["id"]: (row["parent_id"], row["cost"]) for row in sandbox.json("sessions", "list")}
    assert rows == {"top": (None, 2), "below": ("top", 3)}
    assert only_tree().totals == Totals(Tokens(2 * MILLION), 5, cost_is_estimate=True)
    assert sandbox.json("sessions", "show", "fix")["id"] == "below"


def test_a_busy_grandchild_shows_at_the_root_until_it_ends(sandbox):
    ClaudeSession(sandbox, "root").user("go").reply("started")
    ClaudeSession(sandbox, "child", parent="root").user("go").reply("done")
    deepest = ClaudeSession(sandbox, "deepest", parent="root").user("go")
    deepest.path.with_suffix(".meta.json").write_text(json.dumps({"parentAgentId": "child"}))
    pane, trees = member(sandbox, "pane", "root"), SessionTrees(find_project())
    rows = [(depth, n.session.id, n.working) for depth, n in trees.read([pane])["pane"].walk()]
    assert rows == [(0, "root", True), (1, "child", True), (2, "deepest", True)]
    assert deepest.path.parent in trees.folders([pane])
    deepest.reply("done")
    assert not trees.read([pane])["pane"].working
    assert family_of(pane).totals.tokens == Tokens(30, 3)


def test_a_recorded_cost_that_covers_subagents_is_not_added_to(sandbox):
    root = ClaudeSession(sandbox, "root").user("go")
    ClaudeSession(sandbox, "child", parent="root").reply("done", (MILLION, 0))
    root.reply("done", (MILLION, 0)).add("cost-state", totalCostUSD=7)
    tree = only_tree()
    assert (tree.totals.cost, tree.totals.cost_is_estimate) == (7, False)
    assert [node.session.cost for _, node in tree.walk()] == [4, 3]

    root.reply("resumed", (MILLION, 0))
    assert (only_tree().totals.cost, only_tree().totals.cost_is_estimate) == (10, True)


def test_an_unknown_price_is_blank_until_the_user_gives_one(sandbox):
    ClaudeSession(sandbox, "a").reply("hi", (MILLION, MILLION), model="acme/Nova-1.5")
    assert sandbox.json("sessions", "list")[0]["cost"] is None
    sandbox.configure('[prices."nova-1.5"]\ninput = 2\noutput = 3\ncontext = 4_000_000')
    session = only_tree().session
    assert (session.cost, session.cost_is_estimate, session.context_window) == (
        5,
        True,
        4 * MILLION,
    )
    assert "~$5.00" in sandbox.run("sessions", "list").stdout


def test_an_override_keeps_the_other_prices_and_a_bad_one_is_named(sandbox):
    ClaudeSession(sandbox, "a").reply("hi", (MILLION, MILLION), model="claude-haiku-4-5-20251001")
    sandbox.configure("[prices.claude-haiku-4-5]\ninput = 10")
    assert only_tree().session.cost == 15
    sandbox.configure("output = -1")
    listing = list_sessions(find_project())
    assert listing.sessions[0].cost == 6
    assert "prices.claude-haiku-4-5.output" in listing.problems[0]


def test_trees_may_be_wide_deep_or_a_ring():
    def session(id, parent):
        return Session(id=str(id), harness="any", parent_id=str(parent), tokens=Tokens(1))

    deep = [session(n, n - 1) for n in range(3000)]
    wide = [session(f"w{n}", 0) for n in range(3000)]
    ring = [session("x", "y"), session("y", "x"), session("z", "z")]
    trees = forest([*deep, *wide, *ring], Prices())
    assert [tree.totals.tokens.input for tree in trees] == [6000, 2, 1]


def test_export_has_what_was_said_and_no_tool_traffic(sandbox):
    session = ClaudeSession(sandbox, "abcdef").user("Why?").tool("cat secret", "hidden")
    session.reply("Because:\n````py\ncut off").user("Thanks")
    shown = sandbox.run("sessions", "show", "abcd").stdout
    assert shown.startswith("# Why?\n\nclaude · claude-sonnet-4-5 · 2026-03-08")
    assert shown.endswith(
        "## User\n\nWhy?\n\n## Assistant\n\nBecause:\n````py\ncut off\n````\n\n## User\n\nThanks\n"
    )
    assert sandbox.run("sessions", "export").stdout == shown
    (saved,) = sandbox.json("sessions", "export", "--to", "out")
    assert (sandbox.project / saved["path"]).read_text() == shown


@pytest.mark.parametrize(("id", "cause"), [("abcd", "2 sessions"), ("../x", "no session has")])
def test_an_id_must_name_one_session(sandbox, id, cause):
    for each in ("abcd1", "abcd2"):
        ClaudeSession(sandbox, each).user("hello")
    assert cause in sandbox.run("sessions", "show", id, code=2).stderr


def test_a_panes_cost_outlasts_clearing_it_and_counts_each_conversation_once(sandbox):
    for name, cost in {"first": 1, "second": 2}.items():
        ClaudeSession(sandbox, name).reply("a", (10, 0)).add("cost-state", totalCostUSD=cost)
    trees = SessionTrees(find_project())

    def costs(*members):
        families = trees.read(members)
        roots = outline(Workspace(seats=tuple(Seat(m, None) for m in members)), (), families)
        return [root.totals.cost for root in roots], Status(families=families).totals.cost

    cleared = member(sandbox, "pane", "third", talked_in=("first", "second"))
    assert costs(cleared) == ([3], 3)
    ClaudeSession(sandbox, "third").reply("a", (10, 0)).add("cost-state", totalCostUSD=4)
    assert costs(cleared) == ([7], 7)
    assert costs(cleared, member(sandbox, "picked", "first")) == ([6, 1], 7)
