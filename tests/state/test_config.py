import pytest
from msgspec import Struct

from state.config import load
from state.errors import WipdeckError
from state.project import find_project
from state.trust import needs_trust, trust


class Settings(Struct):
    checks: list[str] = []
    table: dict[str, int] = {}


def test_a_projects_config_counts_only_while_it_is_as_it_was_trusted(sandbox):
    sandbox.configure('checks = ["mine"]\n[table]\na = 1')
    sandbox.write(".wipdeck.toml", b'\xef\xbb\xbfchecks = ["theirs"]\r\n[table]\r\nb = 2\r\n')
    project = find_project()
    assert needs_trust(project) and load(project, Settings) == Settings(["mine"], {"a": 1})

    trust(project)
    assert load(project, Settings) == Settings(["theirs"], {"a": 1, "b": 2})

    sandbox.write(".wipdeck/prompts/complete.md", "New words")
    assert needs_trust(project) and load(project, Settings).checks == ["mine"]


@pytest.mark.parametrize(("toml", "cause"), [("checks = 3", "`checks`"), ("checks", "line 1")])
def test_an_error_names_the_file_and_the_place(sandbox, toml, cause):
    sandbox.configure(toml)
    with pytest.raises(WipdeckError, match=f"config.toml: .*{cause}"):
        load(None, Settings)


def test_worktrees_and_subfolders_belong_to_the_main_checkout(sandbox):
    sandbox.commit({"src/a.py": ""})
    worktree = sandbox.folder / "elsewhere"
    sandbox.git("worktree", "add", "-q", worktree)
    project = find_project(worktree / "src")
    assert (project.root, project.checkout) == (sandbox.project, worktree)
    assert find_project(sandbox.project / "src").key == project.key


@pytest.mark.parametrize(
    ("link", "file"), [("roles", "fixer.md"), ("skills", "a/SKILL.md"), ("skills/a", "SKILL.md")]
)
def test_trust_covers_what_a_linked_folder_holds(sandbox, link, file):
    sandbox.write(f"elsewhere/{file}", "Old words")
    path = sandbox.project / ".wipdeck" / link
    path.parent.mkdir(parents=True)
    path.symlink_to(sandbox.project / "elsewhere")
    trust(project := find_project())
    sandbox.write(f"elsewhere/{file}", "New words")
    assert needs_trust(project)


def test_running_a_skills_script_does_not_end_trust(sandbox):
    sandbox.write(".wipdeck/skills/a/tie.py", "")
    trust(project := find_project())
    sandbox.write(".wipdeck/skills/a/__pycache__/tie.cpython-311.pyc", "")
    sandbox.write(".wipdeck/.DS_Store", "")
    assert not needs_trust(project)
