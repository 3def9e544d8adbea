"""`config import`, `deploy` and `drift`, on files as users keep them."""

import json
import os
import tomllib

import pytest

from flows.deploy.site import Request, import_into, perform
from flows.deploy.source import read_source
from state.errors import Refused
from state.types.text import keys_in
from tests.config.support import SKILL, SOURCE, homes_of, put, source_of

TOKEN = "ghp_abcdef1234567890abcdef"
OWN = {
    ".claude/CLAUDE.md": b"\xef\xbb\xbfMy own rule.\r\n",
    ".claude.json": f'{{\n  "primaryApiKey": "{TOKEN}"\n}}',
    ".codex/config.toml": "# mine\nmodel = 'x'\n",
    ".config/opencode/opencode.jsonc": '{\n // mine\n "mcp": {\n  "own": {"type": "local"}\n }\n}',
    ".omp/agent/commands/own.md": "Mine\n",
}


@pytest.fixture
def source(sandbox):
    put(sandbox.home, OWN)
    put(source_of(sandbox), SOURCE)
    sandbox.configure('[tools.index]\ncommand = ["index", "--mcp"]\nenv.KEY = "${KEY}"')
    return source_of(sandbox)


def statuses(sandbox, code=1):
    return {
        (d["harness"], d["item"]): d["status"] for d in sandbox.json("config", "drift", code=code)
    }


def test_a_deploy_is_shown_first_leaves_the_rest_and_can_be_undone(sandbox, source):
    before = homes_of(sandbox)
    assert "+Mind the otter." in sandbox.run("config", "deploy", code=3).stdout
    assert homes_of(sandbox) == before

    sandbox.run("config", "deploy", "--yes")
    first = homes_of(sandbox)
    assert first[".claude/CLAUDE.md"].startswith(OWN[".claude/CLAUDE.md"])
    assert b"\r\nMind the otter.\r\n" in first[".claude/CLAUDE.md"]
    assert b"// mine" in first[".config/opencode/opencode.jsonc"]
    assert tomllib.loads(first[".codex/config.toml"].decode())["mcp_servers"] == {
        "index": {"command": "index", "args": ["--mcp"], "env_vars": ["KEY"]}
    }
    assert statuses(sandbox, code=0) == {}

    (source / "commands/tidy.md").unlink()
    put(source, {"rules.md": "Mind the heron."})
    found = statuses(sandbox)
    assert (found["codex", "command tidy"], found["omp", "rules"]) == ("remove", "change")
    sandbox.run("config", "deploy", "--yes")
    assert not (sandbox.home / ".codex/skills/tidy").exists()

    sandbox.run("config", "deploy", "--undo", "--yes")
    assert homes_of(sandbox) == first
    # What the harness itself has written since is not taken back.
    put(sandbox.home, {".claude.json": first[".claude.json"].replace(b"ghp_", b"new_")})
    sandbox.run("config", "deploy", "--undo", "--yes")
    assert homes_of(sandbox) == before | {
        ".claude.json": before[".claude.json"].replace(b"ghp_", b"new_")
    }
    assert "no deploy to undo" in sandbox.run("config", "deploy", "--undo", code=2).stderr


def test_a_terminal_is_asked(sandbox, source):
    terminal = sandbox.terminal("config", "deploy", "--harness", "omp")
    terminal.wait_for("Write these changes?")
    terminal.send("y\r")
    terminal.wait_for("Deployed.")
    assert (sandbox.home / ".omp/agent/agents/scout.md").exists()
    assert not (sandbox.home / ".claude/agents").exists()


def test_a_hand_edit_stops_everything_until_forced_and_is_then_backed_up(sandbox, source):
    sandbox.run("config", "deploy", "--yes")
    put(sandbox.home, {".claude/agents/scout.md": "By hand"})
    put(source, {"rules.md": "Mind the heron."})
    edited = homes_of(sandbox)
    for words in ([], ["--undo"]):
        said = sandbox.run("config", "deploy", "--yes", *words, code=1).stderr
        assert "~/.claude/agents/scout.md was edited by hand" in said
    assert homes_of(sandbox) == edited

    sandbox.run("config", "deploy", "--yes", "--force")
    assert b"You scout" in homes_of(sandbox)[".claude/agents/scout.md"]
    sandbox.run("config", "deploy", "--yes", "--undo")
    assert homes_of(sandbox) == edited
    assert statuses(sandbox)["claude", "role scout"] == "edited"


def test_only_the_diff_that_was_shown_is_written(sandbox, source):
    bundle = read_source(source)
    plan = perform(Request(action="deploy", bundle=bundle))
    put(sandbox.home, {".claude/commands/tidy.md": "Made meanwhile"})
    with pytest.raises(Refused, match="changed after the diff"):
        perform(Request(action="deploy", bundle=bundle, approved=plan.fingerprint))


def test_what_is_the_users_or_broken_is_left_alone_and_the_rest_is_written(sandbox, source):
    theirs = {".claude/skills/knots/SKILL.md": b"Mine", ".claude.json": b"{broken"}
    put(sandbox.home, theirs)
    put(source, {"skills/knots/more.md": "More"})
    done = sandbox.run("config", "deploy", "--yes", "--force", code=1)
    assert ".claude.json is not a JSON object" in done.stderr
    files = homes_of(sandbox)
    assert theirs.items() <= files.items() and ".claude/skills/knots/more.md" not in files
    assert ".codex/skills/knots/more.md" in files
    assert statuses(sandbox) == {
        ("claude", "skill knots"): "yours",
        ("claude", "tool index"): "unreadable",
    }


def test_links_stay_links_and_the_source_is_never_written(sandbox, source):
    put(sandbox.home, {"dotfiles/AGENTS.md": "Shared.\n"})
    links = {".codex/AGENTS.md": sandbox.home / "dotfiles/AGENTS.md"}
    links[".omp/agent/AGENTS.md"] = links[".codex/AGENTS.md"]
    links |= {
        ".config/opencode/AGENTS.md": source / "rules.md",
        ".claude/skills": source / "skills",
    }
    for name, target in links.items():
        (sandbox.home / name).symlink_to(target)
    sandbox.run("config", "deploy", "--yes")
    assert all((sandbox.home / name).is_symlink() for name in links)
    assert (sandbox.home / "dotfiles/AGENTS.md").read_text().count("otter") == 1
    assert (source / "rules.md").read_text() == SOURCE["rules.md"]


def test_a_skill_that_lives_in_a_home_is_never_owned_there(sandbox, source):
    put(sandbox.home, {".claude/skills/mine/SKILL.md": SKILL})
    sandbox.configure('[skills.mine]\npath = "~/.claude/skills/mine"')
    sandbox.run("config", "import", "--harness", "claude")
    sandbox.run("config", "deploy", "--yes")
    (source / "config.toml").unlink()
    sandbox.run("config", "deploy", "--yes")
    assert [name for name in homes_of(sandbox) if "mine" in name] == [
        ".claude/skills/mine/SKILL.md"
    ]


def test_a_folder_saved_on_windows_deploys_like_a_clean_one(sandbox, source):
    clean = SOURCE | {"skills/knots/tie.sh": "#!/bin/sh\necho tied\n"}
    put(source, clean)
    (source / "skills/knots/tie.sh").chmod(0o755)
    sandbox.run("config", "deploy", "--yes")
    assert os.access(sandbox.home / ".codex/skills/knots/tie.sh", os.X_OK)
    clean["config.toml"] = (source / "config.toml").read_text()
    saved = {k: "\ufeff" * (k[-2:] != "sh") + v.replace("\n", "\r\n") for k, v in clean.items()}
    put(source, saved)
    assert statuses(sandbox, code=0) == {}


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ({"roles/x.md": "---\nacess: read\n---\nX"}, "x.md: unknown key `acess`; did you mean"),
        ({"config.toml": "tools.a.roles = []"}, "`tools.a`: give either `command` or `url`"),
        ({"config.toml": "skills.gone = {}"}, "the skill gone cannot be read"),
        ({"commands/a b.md": "X"}, "rename 'a b'"),
        ({"skills/knots/big": b"x" * (11 << 20)}, "over the limit of 10 MB"),
    ],
    ids=["role", "tool", "skill", "name", "size"],
)
def test_a_broken_source_writes_nothing(sandbox, source, files, cause):
    put(source, files)
    before = homes_of(sandbox)
    assert cause in sandbox.run("config", "deploy", "--yes", code=2).stderr
    assert homes_of(sandbox) == before


def test_an_import_takes_no_key_and_a_deploy_then_replaces_only_what_it_holds_in_full(sandbox):
    servers = {
        "plain": {"type": "stdio", "command": "tilth", "args": ["--mcp"], "env": {}},
        "hub": {"command": "hub", "env": {"HUB_TOKEN": TOKEN, "MODE": "fast"}},
        "web": {
            "type": "http",
            "url": "https://x.test",
            "headers": {"Authorization": f"Bearer {TOKEN}"},
        },
        "flag": {"command": "x", "args": ["--api-key", "hunter2"]},
    }
    originals = {
        ".claude/CLAUDE.md": "Be brief.\n\nUse make.\n",
        ".claude/agents/reviewer.md": "---\nname: reviewer\nmodel: opus\n---\nReview.\n",
        ".claude/commands/tidy.md": SOURCE["commands/tidy.md"],
        ".claude/skills/knots/SKILL.md": SKILL,
        ".claude/skills/knots/.env": f"KEY={TOKEN}",
        ".claude.json": json.dumps({"mcpServers": servers}),
        ".codex/AGENTS.md": "Use  make.\r\n\r\nNever push.\r\n",
        ".config/opencode/agent/spy.md": "---\npermission:\n  edit: deny\n---\nSpy.\n",
    }
    put(sandbox.home, originals)
    before, source = homes_of(sandbox), sandbox.home / "dotfiles"
    options = ("--folder", source)
    sandbox.run("config", "import", "--dry-run", *options)
    assert not source.exists()
    said = sandbox.run("config", "import", *options).stdout
    assert "set $HUB_TOKEN" in said and "the tool flag is left out" in said
    assert (source / "rules.md").read_text() == "Be brief.\n\nUse make.\n\nNever push.\n"
    bundle = read_source(source)
    assert (bundle.roles["reviewer"].access, bundle.roles["spy"].access) == ("read", "read")
    assert bundle.tools["hub"].env == {"HUB_TOKEN": "${HUB_TOKEN}", "MODE": "fast"}
    assert bundle.tools["web"].headers == {"Authorization": "Bearer ${WEB_AUTHORIZATION}"}
    assert sandbox.json("config", "import", *options)["added"] == []

    put(source, {"rules.md": "Be kind.\n", "commands/tidy.md": "Tidier.\n"})
    said += sandbox.run("config", "deploy", "--yes", *options).stdout
    said += sandbox.run("config", "drift", "--diff", *options).stdout
    files = homes_of(sandbox)
    assert b"make" not in files[".claude/CLAUDE.md"] + files[".codex/AGENTS.md"]
    assert files[".claude/commands/tidy.md"] == b"Tidier.\n"
    assert files[".claude/agents/reviewer.md"] == before[".claude/agents/reviewer.md"]
    assert json.loads(files[".claude.json"])["mcpServers"]["hub"] == servers["hub"]
    written = [*source.rglob("*"), *(sandbox.home / ".local").rglob("*")]
    assert not [f for f in written if f.is_file() and TOKEN.encode() in f.read_bytes()]
    assert TOKEN not in said

    sandbox.run("config", "deploy", "--undo", "--yes")
    assert homes_of(sandbox)[".codex/AGENTS.md"] == before[".codex/AGENTS.md"]


def test_a_key_written_in_text_is_not_imported(sandbox):
    call = f"curl -H 'Authorization: Bearer {TOKEN}' https://x.test\n"
    originals = {
        "CLAUDE.md": f"Be brief.\n\nFor the hub, use {TOKEN}.\n",
        "agents/caller.md": f"---\nname: caller\n---\n{call}",
        "commands/call.md": call,
        "skills/knots/SKILL.md": SKILL,
        "skills/knots/call.sh": call,
    }
    put(sandbox.home / ".claude", originals)
    said = sandbox.run("config", "import").stdout
    assert said.count("seems to hold a key") == 3 and "call.sh" in said
    assert (source_of(sandbox) / "rules.md").read_text() == "Be brief.\n\nFor the hub, use •••.\n"
    assert sandbox.json("config", "import")["added"] == []
    said += sandbox.run("config", "deploy", "--yes").stdout
    holders = {
        f for f in sandbox.home.rglob("*") if f.is_file() and TOKEN.encode() in f.read_bytes()
    }
    assert holders == {sandbox.home / ".claude" / k for k, v in originals.items() if TOKEN in v}
    assert TOKEN not in said


def test_a_password_with_punctuation_is_masked_whole(sandbox):
    put(sandbox.home, {".claude/CLAUDE.md": "Log in with password=p@Tr0ub4dor&3xyz! and go on.\n"})
    sandbox.run("config", "import")
    assert (source_of(sandbox) / "rules.md").read_text() == "Log in with password=••• and go on.\n"


@pytest.mark.parametrize(
    ("text", "keys"),
    [
        ("Use sk-ant-api03-Ab3dEf6hIj9-kL_mn for tests.", ["sk-ant-api03-Ab3dEf6hIj9-kL_mn"]),
        ("The API key:\n`0f3a9c1b7d2e4f6a8b0c1d2e`", ["0f3a9c1b7d2e4f6a8b0c1d2e"]),
        ("## API key\n\n0f3a9c1b7d2e4f6a8b0c1d2e", ["0f3a9c1b7d2e4f6a8b0c1d2e"]),
        ("Token:\r\n\r\n```\r\n0f3a9c1b7d2e4f6a8b0c1d2e\r\n```", ["0f3a9c1b7d2e4f6a8b0c1d2e"]),
        ("Use AKIANXAQHYOPRHLHVHYO there.", ["AKIANXAQHYOPRHLHVHYO"]),
        ("Send e30.eyJ9.9UayY20948VGZiHXJnB8dE3x", ["9UayY20948VGZiHXJnB8dE3x"]),
        ("password: Tr0ub4dor", ["Tr0ub4dor"]),
        ("psql postgres://app:s3cr3tpw9@db/shop", ["s3cr3tpw9"]),
        ("Broken since 3f786850e387550fdab836ed7e6dc881de23001b.", []),
        ("export API_KEY=$OPENAI_API_KEY TOKEN=<your-token> GH_PAT=ghp_xxxxxxxxxxxxxxxx", []),
        ("token = base64.b64encode(secret)\nkey = os.environ['SERVICE_KEY']", []),
        ("auth: OAuthAuthorizationServerProvider", []),
        ("Clone ssh://git@host/repo, and keep it sk-learn-compatible.", []),
    ],
)
def test_keys_are_told_from_talk_of_keys(text, keys):
    assert keys_in(text) == keys


def test_an_agent_cannot_deploy(sandbox, source):
    before = homes_of(sandbox)
    sandbox.run("config", "deploy", "--yes", env={"WIPDECK_AGENT": "headless"}, code=3)
    assert homes_of(sandbox) == before


@pytest.mark.parametrize(
    ("header", "access"),
    [
        ("tools: Glob, Read, TodoWrite, BashOutput", "read"),
        ("tools: Read, Grep, Bash", "read"),
        ("disallowedTools: Write, Edit", "read"),
        ("permissionMode: plan", "read"),
        ("disallowedTools: TodoWrite", "edit"),
        ("tools: [Read, MultiEdit]", "edit"),
        ('tools: "*"', "edit"),
    ],
)
def test_an_imported_agent_edits_only_if_it_had_a_tool_for_it(sandbox, header, access):
    put(sandbox.home, {".claude/agents/scout.md": f"---\n{header}\n---\nScout.\n"})
    import_into(source_of(sandbox), ("claude",), None)
    assert read_source(source_of(sandbox)).roles["scout"].access == access


def test_a_skills_keys_are_neither_imported_nor_deployed(sandbox):
    skill = dict.fromkeys([".env.local", "auth/token.json", "server.key"], TOKEN)
    skill |= {"SKILL.md": SKILL, ".env.example": "KEY=", "client_secret.py": ""}
    put(sandbox.home / ".claude/skills/knots", skill)
    assert "token.json is left out" in sandbox.run("config", "import").stdout
    imported = source_of(sandbox) / "skills/knots"
    kept = [".env.example", "SKILL.md", "client_secret.py"]
    assert sorted(os.listdir(imported)) == kept
    put(imported, skill)
    sandbox.run("config", "deploy", "--yes", "--harness", "codex")
    assert sorted(os.listdir(sandbox.home / ".codex/skills/knots")) == kept


def test_a_readme_or_an_editors_file_is_no_role_or_command(sandbox, source):
    litter = {"README.md": "# Mine", "._scout.md": b"\0\x05\x16\xff"}
    put(source / "roles", litter)
    put(source / "commands", litter)
    (source / "roles/.#scout.md").symlink_to("me@box.1")
    bundle = read_source(source)
    assert (list(bundle.roles), list(bundle.commands)) == (["scout"], ["tidy"])


def test_a_forgotten_folder_option_removes_nothing(sandbox, source):
    put(sandbox.home, {".claude/commands/own.md": "Mine\n"})
    sandbox.run("config", "import", "--folder", sandbox.home / "dotfiles")
    assert "dotfiles" in sandbox.run("config", "deploy", "--yes", code=2).stderr
    assert (sandbox.home / ".claude/commands/own.md").exists()
    sandbox.run("config", "deploy", "--yes", "--folder", source)
    assert statuses(sandbox, code=0) == {}
