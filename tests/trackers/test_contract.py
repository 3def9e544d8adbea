"""One story for every tracker, told to its real tool."""

from contextlib import nullcontext

import pytest

from state.errors import Refused, WipdeckError
from state.project import find_project
from state.trackers.finding import tracker_for
from state.types.trackers import NewItem
from tests.support.github import github  # noqa: F401
from tests.support.trackers import beads, link_tool

AWKWARD = '--force [/] "quoted" $(true) 引用\n\n- one\n\n```\nStatus: done\n```\n\nend\\'
EPIC = [
    NewItem(key="run/docs", title="Document it", parent="run/epic", blockers=("run/flag",)),
    NewItem(key="run/epic", title="CSV export", body="Export reports as CSV"),
    NewItem(key="run/flag", title="--csv: a flag", body=AWKWARD, parent="run/epic"),
]


@pytest.fixture(
    params=[
        "markdown",
        *(pytest.param(name, marks=pytest.mark.real) for name in ("dex", "beads", "github")),
    ]
)
def tracker(request, sandbox):
    sandbox.commit({"README.md": "# Shop\n"})
    if request.param == "dex":
        link_tool(sandbox, "dex")
    if request.param == "github":
        request.getfixturevalue("github")
    with beads(sandbox) if request.param == "beads" else nullcontext():
        yield tracker_for(find_project(), request.param)


def ids(items):
    return [item.id for item in items]


def test_an_epic_from_creation_to_its_last_item(tracker, sandbox):
    assert tracker.items() == []
    docs, epic, flag = made = tracker.create(*EPIC)
    assert (flag.title, flag.body, flag.parent) == ("--csv: a flag", AWKWARD, epic.id)
    assert (docs.parent, docs.blockers) == (epic.id, (flag.id,))
    assert tracker.read_back(EPIC, made) == []
    assert ids(tracker.create(*EPIC)) == ids(made)
    assert len(tracker.items()) == 3
    assert ids(tracker.ready(epic.id)) == [flag.id]

    for _ in range(2):
        tracker.claim(flag.id)
    assert tracker.show(flag.id).state == "in_progress"
    assert tracker.ready(epic.id) == []
    with pytest.raises(Refused, match="has open children"):
        tracker.close(epic.id, "Too early")

    for _ in range(2):
        tracker.close(flag.id, "-- added", sandbox.git("rev-parse", "HEAD").strip())
    assert tracker.show(flag.id).state == "closed"
    assert ids(tracker.ready(epic.id)) == [docs.id]
    with pytest.raises(Refused, match="is closed"):
        tracker.claim(flag.id)
    with pytest.raises(WipdeckError, match="99"):
        tracker.show("99")

    # As a crash leaves it between making an item and linking it.
    (bare,) = tracker.create(NewItem(key="run/notes", title="Release notes"))
    whole = NewItem(key="run/notes", title="Release notes", parent=epic.id, blockers=(docs.id,))
    assert tracker.read_back([whole], [bare]) == [
        f"{bare.id} has the wrong parent",
        f"{bare.id} has the wrong blockers",
    ]
    assert ids(tracker.create(whole)) == [bare.id]
    assert tracker.read_back([whole], [bare]) == []
