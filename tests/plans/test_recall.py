import pytest
from hypothesis import given
from hypothesis import strategies as st

from flows.memory.passages import PASSAGE_CHARACTERS, pieces
from flows.memory.recall import BYTES_PER_TOKEN, recall, recalled_text
from flows.memory.suggestions import suggest, with_passages
from state.errors import WipdeckError
from state.project import find_project
from tests.support.plans import write_plans, write_session


def texts(question):
    return [each.text for each in recall(find_project(), question).passages]


@pytest.fixture
def vault(sandbox):
    sandbox.configure('vault = "~/vault"')
    return sandbox.home / "vault"


def test_every_source_is_recalled_and_cited(sandbox, vault):
    plans = write_plans({"research/2020-01-01-a.md": "# A\n\nOther.\n\n## B\n\nWe quote fields."})
    write_plans({"deep/formats.md": "---\r\ntags: x\r\n---\r\nExcel needs quoted fields."}, vault)
    sandbox.run("task", "new", "Quoting of fields")
    sandbox.write(".wip/tasks/quoting-of-fields/plan_0.md", "Each field gets quotes.")
    write_session(sandbox, "s1", "hello", "I chose quoting every field.")
    found = sandbox.json("recall", "why are fields quoted?")
    cited = {each["source"]: each["citation"] for each in found}
    assert cited["plans"] == f"{plans}/research/2020-01-01-a.md:7"
    assert cited["vault"] == f"{vault}/deep/formats.md:4"
    assert cited["sessions"].startswith("session s1, assistant, 2026-05-2")
    assert "/quoting-of-fields/" in cited["tasks"]
    assert "Other." not in str(found)


def test_the_passage_with_more_and_rarer_words_comes_first(sandbox):
    noise = {f"features/{n}.md": f"The export, export and export {n}." for n in range(80)}
    write_plans(noise | {"features/x.md": "The export retries on a timeout."})
    assert texts("does the export retry after timeouts?") == ["The export retries on a timeout."]


@pytest.mark.parametrize(
    ("question", "note"),
    [
        ("cafe menus", "The Café menu."),
        ("résumé parsing", "We parse each resume."),
        ("sécurité", "La Sécurité d'abord."),
        ("securite", "La sécurité d'abord."),
        ("prüfung", "Die Prufung."),
        ("настройка", "Настройка кэша."),
        ("ασφάλειας", "Θέμα ΑΣΦΑΛΕΙΑΣ."),
        ("설정은", "배포 설정을 바꿨다."),
        ("ฐานข้อมูล", "เราเปลี่ยนฐานข้อมูลแล้ว"),
        ("导出报表的原因", "我们决定导出报表时使用逗号。"),
        ("what does parse_config do", "`parse_config` reads TOML."),
        ("caching policies", "The cache policy."),
        ('" OR NEAR( * [x] db', "One db only."),
    ],
)
def test_questions_as_people_type_them(question, note):
    write_plans({"features/a.md": note, "features/b.md": "Something else, about dbus."})
    assert texts(question) == [note]


@pytest.mark.parametrize(
    "typed", ["migartions", "migraton", "migrattion", "mygration", "migratoin"]
)
def test_a_word_with_one_slip_is_found_in_the_index_and_in_the_vault(vault, typed):
    write_plans({"a.md": "Migrations run first."}, vault)
    assert texts(typed) == ["Migrations run first."]
    (vault / "a.md").unlink()
    write_plans({"features/a.md": "One migration failed."})
    assert texts(typed) == ["One migration failed."]


def test_a_word_that_is_found_or_short_is_taken_as_typed():
    write_plans({"features/a.md": "The string.", "features/b.md": "The spring cart."})
    assert texts("spring") == ["The spring cart."]
    assert texts("card") == []


def test_a_task_with_only_a_title_is_recalled(sandbox):
    sandbox.run("task", "new", "Add CSV export")
    assert texts("csv") == ["Add CSV export"]


def test_a_question_finds_the_answer_that_it_got_before(sandbox):
    answer = "`COPY . .` came before the install step, so any edit threw away that layer."
    write_session(sandbox, "s1", "hi", "Hello.", "why is the docker build slow?", answer)
    write_session(sandbox, "docker")  # a title, and nothing else
    first, *_ = recall(find_project(), "what made docker builds sluggish").passages
    assert first.text == answer and "why is the docker build slow?" in first.title


def test_a_passage_is_found_by_its_task_or_its_documents_title(sandbox):
    write_plans({"research/a.md": "# Mail providers\n\n## Outcome\n\nPostmark it is."})
    sandbox.run("task", "new", "Upload photos")
    sandbox.write(".wip/tasks/upload-photos/plan_0.md", "# Plan\n\nStraight to S3.")
    assert texts("which email provider?") == ["Postmark it is."]
    assert "Straight to S3." in texts("how are photos uploaded?")
    sandbox.run("task", "archive", "upload-photos")
    assert "Straight to S3." in texts("how are photos uploaded?")


def test_a_word_beats_its_synonym_and_a_longer_word(sandbox):
    notes = ["The repo is large.", "The repository is large.", "The report is large."]
    write_plans({f"features/{n}.md": note for n, note in enumerate(reversed(notes))})
    assert texts("repo")[:2] == notes[:2]


@pytest.mark.parametrize("budget", [100, 300, 2000])
def test_the_text_keeps_to_its_budget(budget):
    write_plans({f"features/{n}.md": f"Invoices {n} " + "é and more " * 300 for n in range(30)})
    found = recall(find_project(), "invoices", budget)
    assert found.passages and len(recalled_text(found).encode()) <= budget * BYTES_PER_TOKEN


def test_nothing_comes_from_another_project_or_through_a_link(sandbox, vault):
    (other := sandbox.folder / "other").mkdir()
    write_session(sandbox, "theirs", "the walrus password", directory=other)
    secret = write_plans({"secret.md": "the walrus password"}, other) / "secret.md"
    for folder in (write_plans({"QUIRKS.md": ""}), write_plans({"ok.md": "a walrus"}, vault)):
        (folder / "link.md").symlink_to(secret)
        (folder / "linked").symlink_to(other)
    assert texts("walrus password") == ["a walrus"]


def test_bad_questions_and_a_missing_vault_are_named(vault):
    with pytest.raises(WipdeckError, match="only common words"):
        recall(find_project(), "what is it?")
    assert "is not a folder" in recalled_text(recall(find_project(), "walrus"))


def test_a_brief_is_offered_the_matching_quirk_note_and_session(sandbox):
    write_plans(
        {
            "QUIRKS.md": "# Q\n- 🟢 **Note** (2020-01-01): report dates are UTC.\n- Use pnpm.",
            "architecture/a.md": "# Reports\n\nA report is built by `export`.\n\n# Login\n\nOAuth.",
        }
    )
    write_session(sandbox, "s1", "hi", "The export of a report needs a header row.")
    project = find_project()
    found = suggest(project, "csv-export Add a CSV export to the report")
    assert [each.source for each in found] == ["quirks", "architecture", "sessions"]
    assert found[0].title == "report dates are UTC."
    brief = with_passages(project, "Do it.", found[:1])
    assert brief.startswith("Do it.") and "QUIRKS.md:2" in brief and "pnpm" not in brief
    assert suggest(project, "") == [] and with_passages(project, "Do it.", []) == "Do it."


@given(st.lists(st.sampled_from(["", "# Title", "- item", "word " * 100, "x" * 1500, "end"])))
def test_pieces_are_short_and_lose_no_text(lines):
    found = [piece for _, _, piece in pieces("\n".join(lines))]
    assert all(0 < len(piece) <= PASSAGE_CHARACTERS for piece in found)
    body = "".join(line for line in lines if line != "# Title")
    assert "".join("".join(found).split()) == "".join(body.split())
