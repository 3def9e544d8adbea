"""`config show` and `config check`, and who is given which tool and skill."""

import os
import time

import pytest

from flows.team.equipment import equip
from flows.team.roles import role_named
from harness.adapters import BUILT_IN, adapter_for
from harness.adapters.servers import described
from state.errors import WipdeckError
from state.project import find_project
from tests.config.support import SOURCE, put, source_of


def test_show_gives_each_value_with_its_file_and_no_secret(sandbox):
    sandbox.configure("""
        checks = ["mine"]
        guard.deny = ["a"]
        routing.retries = 5
        snapshots.days = "many"
        hosts.box.ssh_args = ["-p", "22"]
        models.m = {harness = "claude", args = ["--api-key", "hunter2"]}
        tools.t = {command = ["t"], env = {PLAIN = "hunter3", NAMED = "${HOME}"}}
    """)
    sandbox.write(".wipdeck.toml", '\ufeffchecks = ["theirs"]\r\nguard.deny = ["b"]\r\n')
    sandbox.run("trust")
    user, project = str(source_of(sandbox) / "config.toml"), str(sandbox.project / ".wipdeck.toml")
    shown = {
        each["key"]: (each["value"], each["source"]) for each in sandbox.json("config", "show")
    }
    assert shown["checks"] == (["theirs"], project)
    assert shown["guard.deny"] == (["a", "b"], f"{user}, {project}")
    assert shown["routing.retries"] == (5, user)
    assert shown["routing.retry_delay"] == (2.0, "default")
    assert shown["guard.enabled"] == (True, "default")
    assert shown["hosts.box.ssh_args"][0] == ["-p", "22"]
    assert shown["tools.t.env.NAMED"][0] == "${HOME}"
    assert "hunter2" not in str(shown) and "hunter3" not in str(shown)

    done = sandbox.run("config", "show", "routing")
    assert done.stdout.count("\n") == 3 and "`snapshots.days`: expected `float`" in done.stderr
    assert "did you mean `routing`" in sandbox.run("config", "show", "routng", code=2).stderr


def test_check_passes_no_config_and_names_every_unknown_key(sandbox):
    assert sandbox.json("config", "check") == {"problems": [], "notes": []}
    sandbox.configure("""
        Preset = "deep"
        styles = ["terce"]
        routing.retrys = 1
        guard.alow = []
        models."gpt-6.1" = {harness = "codex", famly = "openai"}
    """)
    file = source_of(sandbox) / "config.toml"
    assert sandbox.json("config", "check", code=1)["problems"] == [
        f"{file}: unknown key `Preset`; did you mean `preset`?",
        f"{file}: `styles`: `terce` is no choice; did you mean `terse`?",
        f"{file}: unknown key `routing.retrys`; did you mean `retries`?",
        f"{file}: unknown key `guard.alow`; did you mean `allow`?",
        f'{file}: unknown key `models."gpt-6.1".famly`; did you mean `family`?',
    ]
    assert (
        "`routing.retrys`; did you mean `retries`" in sandbox.run("preset", "list", code=2).stderr
    )


def test_check_follows_names_and_finds_conflicts_and_unused_roles(sandbox):
    sandbox.configure("""
        theme = "nope"
        auto_delegate = ["fixr"]
        models.opus.harness = "claud"
        presets.default = {fixer = ["opuss"], explorr = "codex"}
        guard = {allow = ["npm *"], deny = ["npm publish"]}
        tools.t = {command = ["no-such-tool"], roles = ["committer"]}
    """)
    put(source_of(sandbox), {"roles/old.md": "Old", "roles/new.md": "New"})
    long_ago = time.time() - 40.5 * 86400
    os.utime(source_of(sandbox) / "roles/old.md", (long_ago, long_ago))
    found = sandbox.json("config", "check", code=1)
    causes = [
        "`models.opus.harness`: there is no harness `claud`; did you mean `claude`?",
        "`auto_delegate`: there is no role `fixr`; did you mean `fixer`?",
        "`presets.default.fixer`: no model in config is named 'opuss'; did you mean `opus`?",
        "`presets.default.explorr`: there is no role `explorr`; did you mean `explorer`?",
        "the committer may use no tool",
        "would defeat the deny `npm publish`",
        "no theme `nope`",
    ]
    assert all(cause in line for cause, line in zip(causes, found["problems"], strict=True))
    assert "no-such-tool is not on PATH" in found["notes"][0]
    assert ["`old` has not been used for 40 days" in note for note in found["notes"][1:]] == [True]


@pytest.mark.parametrize(
    ("toml", "cause"),
    [
        ("models.m.id = 'x'", "`models.m` lacks the key `harness`"),
        ("routing = 3", "`routing`: expected `table`, got `int`"),
        ("a = ", "line 1"),
        ("a = " + "[" * 5000, "nested too deeply"),
    ],
    ids=["missing", "type", "syntax", "depth"],
)
def test_one_mistake_is_one_line(sandbox, toml, cause):
    sandbox.configure(toml)
    (problem,) = sandbox.json("config", "check", code=1)["problems"]
    assert "config.toml: " in problem and cause in problem


def test_the_workspace_opens_and_names_a_key_that_nothing_reads(sandbox):
    sandbox.configure('preest = "deep"')
    sandbox.terminal().wait_for("Sessions", "`preest`", "`preset`")
    assert "did you mean `preset`" in sandbox.run("doctor", code=1).stdout


def test_who_gets_which_tool_and_skill(sandbox):
    put(source_of(sandbox), SOURCE)
    sandbox.configure("""
        tools.common.command = ["a"]
        tools.index = {command = ["b"], roles = ["Explorer"]}
        tools.all = {command = ["c"], roles = ["*"]}
        tools.broken.roles = ["oracle"]
    """)

    def given(role, in_pane):
        project = find_project()
        role = role and role_named(project, role)
        adapter = adapter_for("claude", project, os.environ)
        equipment, text = equip(project, role, adapter, os.environ, in_pane=in_pane)
        return {*equipment.servers, *["knots"] * ("knots" in text)}, set(equipment.unasked)

    assert given(None, True) == ({"common", "knots"}, set())
    assert given("fixer", True) == ({"common", "all", "knots"}, {"all"})
    assert given("fixer", False) == ({"all"}, {"all"})
    assert given("explorer", True) == given("explorer", False) == ({"index", "all"},) * 2
    assert given("committer", False) == (set(), set())
    with pytest.raises(WipdeckError, match=r"tools\.broken"):
        given("oracle", False)

    put(sandbox.home, {".claude.json": '{"mcpServers": {"common": {}}}'})
    put(sandbox.home, {".claude/skills/knots/SKILL.md": "Its own"})
    assert given(None, True) == (set(), set())


@pytest.mark.parametrize("adapter", BUILT_IN, ids=lambda each: each.id)
def test_a_launch_has_keys_only_in_its_environment(sandbox, adapter):
    sandbox.configure("""
        tools.a = {command = ["a", "--token", "hunter1"], env.KEY = "hunter2"}
        tools.b = {url = "https://b.test", headers.X-Key = "hunter3"}
    """)
    equipment, _ = equip(find_project(), None, adapter, os.environ, in_pane=True)
    entries, env = described(equipment, adapter.home(os.environ))
    assert entries.keys() == {"a", "b"} and "hunter" not in str(entries)
    assert str(env).count("hunter") == 3


def test_a_projects_skill_path_starts_at_the_project(sandbox):
    sandbox.write("tools/knots/SKILL.md", "Tie.")
    sandbox.write(".wipdeck.toml", 'skills.knots.path = "tools/knots"')
    sandbox.run("trust")
    assert sandbox.json("config", "check")["problems"] == []
