import pytest
from hypothesis import given
from hypothesis import strategies as st

from state.errors import WipdeckError
from state.project import find_project
from state.trackers.finding import find_tracker, project_tracker
from state.types.trackers import NewItem
from wipdeck.demo.project import install_stand_in


def ticket(sandbox, name, text):
    return sandbox.write(f".scratch/tickets/{name}.md", text)


def tickets():
    return project_tracker(find_project())


@pytest.mark.parametrize(
    "text",
    [
        '---\nstatus: in-progress\nparent: "[[1-epic]]"\nblocked_by: [2, "3-b"]\n---\n'
        "# Café\n\nText",
        "\ufeff---\r\nStatus: In Progress\r\nEpic: 1\r\nDepends-On:\r\n  - '[[02-a|A]]'\r\n"
        "  - 3\r\ntitle: Café\r\n---\r\n\r\nText\r\n\r\n",
        "# Café\n\n**Status:** doing\n**Parent:** [Epic](./1-epic.md)\n"
        "**Blocked by:** #2, 03\n\nText",
    ],
)
def test_a_ticket_reads_the_same_however_it_is_typed(sandbox, text):
    for name in ("1-epic", "02-a", "3-b"):
        ticket(sandbox, name, "# Other\nBlocked by: none, can start now\n")
    path = ticket(sandbox, "4-cafe", text)
    item = tickets().show("4")
    assert (item.title, item.body, item.state) == ("Café", "Text", "in_progress")
    assert (item.parent, item.blockers) == ("1-epic", ("02-a", "3-b"))
    tickets().close("4", "Shipped")
    closed = tickets().show("4")
    assert (closed.state, closed.blockers) == ("closed", item.blockers)
    assert closed.body == "Text\n\n## Result\n\nShipped"
    assert path.read_text().lower().count("status") == 1
    assert [each.id for each in tickets().ready()] == ["1-epic", "02-a", "3-b"]


@given(
    st.text(min_size=1, max_size=30).filter(str.split),
    st.lists(st.text(max_size=9) | st.sampled_from(["---", "Status: done", "# H", "Parent: 1"])),
)
def test_any_text_reads_back_as_it_was_given(sandbox, title, lines):
    for path in sandbox.project.glob(".scratch/tickets/*"):
        path.unlink()
    new = NewItem(key="k", title=title, body="\n".join(lines))
    made = tickets().create(new)
    assert (tickets().read_back([new], made), made[0].state) == ([], "open")


def test_blockers_may_be_listed_under_a_heading(sandbox):
    ticket(sandbox, "1-a", "# A\n\n## Blocked by\n\nNone - can start immediately\n")
    ticket(sandbox, "2-b", "# B\n\n## Blocked by\n\n- 01: A\n\n## Notes\n\n- 7 things\n")
    assert [item.blockers for item in tickets().items()] == [(), ("1-a",)]


def test_a_broken_ticket_hides_no_other_blocks_its_dependants_and_is_left_alone(sandbox):
    odd = ticket(sandbox, "1-odd", "---\nstatus: maybe\n---\n")
    ticket(sandbox, "2-latin", b"# Caf\xe9")
    (sandbox.folder / "secret.md").write_text("# Secret")
    odd.with_name("3-link.md").symlink_to(sandbox.folder / "secret.md")
    ticket(sandbox, "4-after", "Blocked by: 1")
    ticket(sandbox, "5-free", "# Free")
    assert [item.state for item in tickets().items()] == ["broken"] * 3 + ["open"] * 2
    assert [item.id for item in tickets().ready()] == ["5-free"]
    with pytest.raises(WipdeckError, match="status 'maybe' is unknown"):
        tickets().claim("1")
    assert odd.read_text() == "---\nstatus: maybe\n---\n"


@pytest.mark.parametrize(
    ("second", "cause"),
    [
        ({"blockers": ("a",)}, "wait for each other: '[AB]' → '[AB]' → '[AB]'"),
        ({"parent": "nope"}, "has no item 'nope'"),
        ({"body": "x" * 50_001}, "over the limit"),
    ],
)
def test_nothing_is_created_unless_all_is_sound(sandbox, second, cause):
    wanted = [NewItem(key="a", title="A", blockers=("b",)), NewItem(key="b", title="B", **second)]
    with pytest.raises(WipdeckError, match=cause):
        tickets().create(NewItem(key="free", title="Free"), *wanted)
    assert tickets().items() == []


def test_a_cycle_in_an_epic_is_named(sandbox):
    ticket(sandbox, "epic", "# Epic")
    ticket(sandbox, "a", "Parent: epic\nBlocked by: b")
    ticket(sandbox, "b", "Blocked by: a")
    said = sandbox.run("item", "list", "--ready", "--parent", "epic", code=2).stderr
    assert "a → b → a" in said or "b → a → b" in said


def test_the_tracker_is_found_in_order(sandbox):
    def found():
        tracker = find_tracker(find_project())
        return tracker and (tracker.id, *tracker.folders())

    sandbox.commit({})
    (sandbox.bin / "gh").touch(0o755)
    sandbox.git("remote", "add", "mirror", "https://example.com/github.com/shop.git")
    assert found() is None
    sandbox.git("remote", "add", "origin", "git@github.com:acme/shop.git")
    assert found() == ("github",)
    (sandbox.home / "notes").mkdir()
    sandbox.configure('vault = "~/notes"')
    assert found() == ("markdown", sandbox.home / "notes/shop/tickets")
    sandbox.write(".dex/tasks.jsonl", "")
    assert found() == ("dex", sandbox.project / ".dex")
    sandbox.write("AGENTS.md", "# Notes\n\n**Issue tracker:** GitHub Issues\n")
    assert found() == ("github",)
    sandbox.configure('tracker = "Beads"')
    assert found() == ("beads",)


def test_only_the_user_closes_starts_or_adds_an_item(sandbox):
    sandbox.run("item", "new", "Dark mode")
    for words in (["close", "1"], ["start", "1"], ["new", "More"]):
        sandbox.run("item", *words, env={"WIPDECK_AGENT": "p1"}, code=3)
    (item,) = sandbox.json("item", "list", env={"WIPDECK_AGENT": "p1"})
    assert (item["id"], item["ready"]) == ("001-dark-mode", True)


def test_an_item_is_in_progress_only_if_its_subtask_started(sandbox):
    ticket(sandbox, "1-first", "# First")
    ticket(sandbox, "2-second", "# Second\nBlocked by: 1")
    assert "no harness" in sandbox.run("item", "start", "1", code=2).stderr
    install_stand_in(sandbox.bin)
    assert "waits for 1-first" in sandbox.run("item", "start", "2", code=1).stderr
    assert [item.state for item in tickets().items()] == ["open", "open"]
    assert sandbox.json("item", "start", "2", "--anyway")["name"] == "second"
    started = tickets().show("2")
    assert (started.state, started.blockers) == ("in_progress", ("1-first",))


@pytest.mark.parametrize(
    "text",
    [
        "Blocked by: #1 and #2",
        "Blocked by: #1 #2",
        "Blocked by: 1 & 2.",
        "Blocked on: Ticket 1, ticket #2",
        "Blocked by: 01 (the schema, and rows), 02",
        "Dependencies: task-1, task-2\nRequires: Python 3, 2 GB of memory, 3.11",
        "Blocked by: 1-a and 2-b",
        "Blocked by: 1\nBlocked by: 2",
        "Blocked by:\n\n- 1\n- 2",
        "**Blocked by:**\n* 1\n* 2",
        "## Depends on\n\n- [ ] #1\n- [ ] #2",
        "## Blocked by\n\n#1 (the encoder) and #2",
    ],
)
def test_no_blocker_is_passed_over(sandbox, text):
    ticket(sandbox, "1-a", "# A")
    ticket(sandbox, "2-b", "# B")
    ticket(sandbox, "3-c", f"# C\n\n{text}\n")
    assert tickets().show("3").blockers == ("1-a", "2-b")


def test_a_blockers_title_may_hold_the_word_and(sandbox):
    ticket(sandbox, "1-a", "# Read and write")
    ticket(sandbox, "2-b", "# B\nBlocked by: Read and write")
    ticket(sandbox, "3-c", "# C\nBlocked by: 1: Read and write")
    assert [item.blockers for item in tickets().items()] == [(), ("1-a",), ("1-a",)]


def test_blocked_with_no_blocker_named_is_not_ready(sandbox):
    ticket(sandbox, "1-a", "# A\nStatus: done")
    ticket(sandbox, "2-b", "# B\nStatus: blocked\nBlocked by: 1")
    ticket(sandbox, "3-c", "# C\nStatus: blocked")
    assert [item.id for item in tickets().ready()] == ["2-b"]


def test_a_status_may_stand_under_a_heading(sandbox):
    ticket(sandbox, "1-a", "# A\n\n## Status\n\nDone\n")
    ticket(sandbox, "2-b", "# B\n\n## Status\n\nWe have talked it over.\n")
    ticket(sandbox, "3-c", "# C\n\n## Status\n\nTodo\n")
    tickets().close("3", "Shipped")
    assert [item.state for item in tickets().items()] == ["closed", "open", "closed"]


def test_a_header_may_have_comments_and_an_empty_file_is_no_work(sandbox):
    ticket(sandbox, "1-a", "\n")
    ticket(sandbox, "2-b", "---\n# Mine\nstatus: done # today\nblocked_by: #1 # soon\n---\n# B")
    empty, done = tickets().items()
    assert (empty.state, done.state, done.title, done.blockers) == (
        "broken",
        "closed",
        "B",
        ("1-a",),
    )


@pytest.mark.parametrize(
    "text",
    [
        "# A\nStatus: Done (2027-01-02)",
        "# A\nStatus: done - merged in #4",
        "# A\nStatus: Won't fix",
        "# A\n\n| Field | Value |\n|---|---|\n| **Status** | Done |",
        "# A\n\n> Status: done",
        "# A\n\n### Status: Done",
        "---\ncompleted: true\n---\n# A",
    ],
)
def test_what_is_done_is_not_built_again(sandbox, text):
    ticket(sandbox, "1-a", text)
    assert tickets().show("1").state == "closed"
