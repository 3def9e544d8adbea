import pytest

from state.errors import WipdeckError
from state.project import find_project
from state.trackers.github import NEWEST_OF_ANY_STATE, GitHubTracker
from state.types.trackers import NewItem
from tests.support.github import github  # noqa: F401

pytestmark = [pytest.mark.real, pytest.mark.usefixtures("github")]

WANTED = [
    NewItem(key="epic", title="Epic"),
    NewItem(key="a", title="A", parent="epic"),
    NewItem(key="b", title="B", body="Text", parent="epic", blockers=("a",)),
]


@pytest.fixture
def fake(request):
    return request.getfixturevalue("github")


@pytest.fixture
def tracker():
    return GitHubTracker(find_project())


def test_publishing_that_keeps_failing_halfway_makes_no_duplicate(fake, tracker):
    fake.fail("IssueCreate", after=True, times=2)
    fake.fail("AddSubIssue")
    fake.fail("AddBlockedBy", after=True)
    for _ in range(4):
        with pytest.raises(WipdeckError, match="502"):
            tracker.create(*WANTED)
    assert tracker.read_back(WANTED, tracker.create(*WANTED)) == []
    assert [(each.title, each.parent, each.blockers) for each in fake.issues.values()] == [
        ("Epic", None, []),
        ("A", 1, []),
        ("B", 1, [2]),
    ]


def test_a_gh_without_links_writes_them_in_the_text(fake, tracker):
    tracker._has_links = False
    assert tracker.read_back(WANTED, tracker.create(*WANTED)) == []
    assert fake.issues[3].body.endswith("Parent: #1\n\nBlocked by: #2")
    assert [item.title for item in GitHubTracker(find_project()).ready("1")] == ["A"]


def test_a_long_list_is_paged_and_old_blockers_are_looked_up(fake, tracker):
    fake.issues.add("Done long ago", state="CLOSED")
    for number in range(NEWEST_OF_ANY_STATE + 20):
        fake.issues.add(f"Filler {number}")
    linked = fake.issues.add("Linked", blockers=[1])
    written = fake.issues.add("Written", body="Blocked by: #1\r\n")
    dangling = fake.issues.add("Dangling", body="## Blocked by\n\n- #999")
    ready = {int(item.id) for item in tracker.ready()}
    assert {2, linked.number, written.number} <= ready
    assert dangling.number not in ready
    assert tracker.show(linked.url).id == tracker.show(f"#{linked.number}").id == str(linked.number)


def test_a_rate_limit_and_a_missing_login_are_named(fake, tracker, monkeypatch):
    fake.issues.add("One")
    fake.fail("IssueClose", 403, "API rate limit exceeded")
    with pytest.raises(WipdeckError, match="rate limit"):
        tracker.close("1", "Done")
    assert fake.issues[1].state == "OPEN"
    tracker.close("1", "Done")
    assert (fake.issues[1].state, fake.issues[1].comments) == ("CLOSED", ["Done"])
    monkeypatch.delenv("GH_TOKEN")
    fake.fail("IssueList", 401, "Requires authentication")
    with pytest.raises(WipdeckError, match="auth"):
        tracker.items()
