from pathlib import Path

import pytest

from state.errors import WipdeckError
from state.plans.handoffs import create_handoff, file_handoff, pending_handoffs
from state.plans.location import COMPLETED, PENDING, plans_dir
from state.plans.names import working_day
from state.project import find_project


@pytest.fixture
def project():
    return find_project()


def test_handoffs_come_oldest_first_with_their_facts(project):
    create_handoff(project, "zebra", "# Zebra\n\nFirst.", {"orchestrator": "p1"})
    create_handoff(project, "ant", "Second.")
    assert [(h.title, h.body, h.facts) for h in pending_handoffs(project)] == [
        ("Zebra", "# Zebra\n\nFirst.", {"orchestrator": "p1"}),
        ("ant", "Second.", {}),
    ]


def test_a_name_is_never_used_twice_even_after_filing(project):
    first = create_handoff(project, "csv", "One.")
    filed = file_handoff(project, first.name)
    assert filed == plans_dir(project) / COMPLETED / f"{working_day():%Y/%m/%d}" / first.name
    assert create_handoff(project, "csv", "Two.").name == f"{working_day()}-csv-2.md"
    assert file_handoff(project, first.name) == filed


def test_one_key_makes_one_handoff_wherever_it_has_gone(project):
    first = create_handoff(project, "csv", "One.", once="m1")
    assert create_handoff(project, "csv", "One.", once="m1") == first
    filed = file_handoff(project, first.name)
    assert create_handoff(project, "csv", "One.", once="m1") == filed
    assert pending_handoffs(project) == []


@pytest.mark.parametrize(
    ("slug", "name"),
    [
        ("../../etc/x", "etc-x"),
        ("Café menu", "café-menu"),
        ("導出 報表", "導出-報表"),
        ("a" * 999, "a" * 120),
    ],
)
def test_any_title_gets_a_name_inside_the_folder(project, slug, name):
    path = create_handoff(project, slug, "Text.")
    assert path == plans_dir(project) / PENDING / f"{working_day()}-{name}.md"


def test_a_fact_cannot_forge_another(project):
    create_handoff(project, "a", "Text.", {"subtask": "x\norchestrator: other"})
    assert list(pending_handoffs(project)[0].facts) == ["subtask"]


def test_links_and_paths_that_lead_outside_are_not_followed(project, sandbox):
    secret = sandbox.write("secret.md", "private")
    good = create_handoff(project, "good", "Fine.")
    good.with_name("link.md").symlink_to(secret)
    said = sandbox.run("handoff", "consume").stdout
    assert "Fine." in said and "private" not in said and "leads outside" in said
    for name in ("link.md", str(secret), "../../../secret.md"):
        with pytest.raises(WipdeckError, match="leads outside"):
            file_handoff(project, name)


def test_a_handoff_to_fill_in_waits_until_it_is_written(sandbox):
    path = Path(sandbox.json("handoff", "create", "csv")["path"])
    assert sandbox.json("handoff", "consume") == []
    path.write_bytes("\ufeff# CSV\r\n\r\nRéglé.\r\n".encode())
    (taken,) = sandbox.json("handoff", "consume")
    assert taken["body"] == "# CSV\n\nRéglé." and COMPLETED in taken["path"]
    assert sandbox.json("handoff", "list") == []
    assert [each["title"] for each in sandbox.json("handoff", "list", "--completed")] == ["CSV"]


def test_move_files_one_and_names_what_is_unknown(sandbox):
    path = sandbox.json("handoff", "create", "csv", "-", stdin="Done.")["path"]
    assert "no pending handoff" in sandbox.run("handoff", "move", "nope", code=2).stderr
    assert (
        Path(sandbox.json("handoff", "move", path)["path"]).read_text().endswith("# csv\n\nDone.\n")
    )
