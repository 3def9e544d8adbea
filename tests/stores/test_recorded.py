"""The same conversation must read alike from every harness, live and as recorded."""

import msgspec
import pytest

from state.types.sessions import Todo, Tokens
from tests.stores.recorded import NAMES, RECORDED, restore
from tests.stores.recording import CHILD, FAILING, FORK, PARENT, REPLY, TODO, Recording
from tests.support.harnesses import model  # noqa: F401

SERVED = msgspec.json.decode(
    (RECORDED / "served.json").read_bytes(), type=dict[str, dict[str, Tokens]]
)


def by_last_prompt(store):
    found = {}
    for each in store.stamps([]):
        transcript = store.transcript(each)
        prompt = [entry.text for entry in transcript.entries if entry.kind == "user"][-1]
        found[prompt.splitlines()[-1]] = transcript
    assert len(found) == len(store.stamps([]))
    return found


def check_store(store, sandbox, served):
    found = by_last_prompt(store)
    assert found.keys() == {PARENT, CHILD, FORK, FAILING}
    parent, child, fork, failed = (found[each] for each in (PARENT, CHILD, FORK, FAILING))
    rows = {row["id"]: row for row in sandbox.json("sessions", "list")}
    assert {each: Tokens(**rows[found[each].session.id]["tokens"]) for each in served} == served
    parents = {id: row["parent_id"] for id, row in rows.items() if row["parent_id"]}
    assert parents == {child.session.id: parent.session.id}
    assert [each.id for each in store.family(parent.session.id)] == [*parents.values(), *parents]
    assert store.children(fork.session.id) == []

    assert (parent.session.state, parent.entries[-1].text) == ("idle", REPLY)
    assert parent.session.todos == (Todo(TODO, "completed"),)
    assert parent.session.context_tokens > 400
    edits = {entry.edited: entry.diff for entry in parent.entries if entry.edited}
    assert edits[(str(sandbox.project / "cart.py"),)].endswith("-total = 0\n+total = 1\n")
    assert edits[(str(sandbox.project / "notes.md"),)].endswith("+# Notes\n")
    assert any(e.text == "echo checked" and "checked" in e.output for e in parent.entries)
    assert fork.entries[: len(parent.entries)] == parent.entries
    assert (failed.session.state, failed.entries[-1].kind) == ("failed", "error")
    assert "scripted failure 400" in failed.entries[-1].text
    assert not any(each.session.problem for each in found.values())


@pytest.mark.parametrize("name", NAMES)
def test_a_recorded_store(name, sandbox):
    check_store(restore(name, sandbox), sandbox, SERVED[name])


@pytest.mark.real
@pytest.mark.parametrize("name", NAMES)
def test_tokens_of_a_real_run_equal_the_servers_count(name, sandbox, model):  # noqa: F811
    recording = Recording(name, sandbox, model)
    check_store(recording.run(), sandbox, recording.served())


@pytest.mark.parametrize(
    ("name", "variable", "inside"),
    [
        ("claude", "CLAUDE_CONFIG_DIR", "projects"),
        ("codex", "CODEX_HOME", "sessions"),
        ("omp", "PI_CODING_AGENT_DIR", "sessions"),
        ("omp", "PI_CODING_AGENT_SESSION_DIR", ""),
        ("opencode1", "XDG_DATA_HOME", "opencode/opencode.db"),
        ("opencode2", "OPENCODE_DB", ""),
    ],
)
def test_a_moved_home(name, variable, inside, sandbox):
    env = {variable: str(sandbox.folder / "moved")}
    assert restore(name, sandbox, env=env).location == sandbox.folder / "moved" / inside
    assert len(sandbox.json("sessions", "list", env=env)) == 4


def test_reading_changes_nothing(sandbox):
    def everything():
        files = (path for path in sandbox.home.rglob("*") if "wipdeck" not in path.parts)
        return {path: path.read_bytes() for path in files if path.is_file()}

    for name in ("claude", "codex", "omp", "opencode2"):
        restore(name, sandbox)
    before = everything()
    assert len(sandbox.json("search", "Rounded")) == 4
    assert len(sandbox.json("sessions", "export")) == 16
    assert everything() == before
    assert list(sandbox.project.iterdir()) == []


def test_a_claude_fork_costs_only_what_it_added(sandbox):
    fork = by_last_prompt(restore("claude", sandbox))[FORK].session
    used = SERVED["claude"][FORK]
    assert fork.cost == pytest.approx(
        (4 * used.input + 20 * used.output + used.cache_read / 5) / 1e6
    )


def test_archived_and_compressed_codex_threads(sandbox):
    import zstandard

    store = restore("codex", sandbox)
    before = by_last_prompt(store)
    archive = store.location.with_name("archived_sessions")
    archive.mkdir()
    for path in list(store.location.rglob("*.jsonl")):
        (archive / f"{path.name}.zst").write_bytes(zstandard.compress(path.read_bytes()))
        path.unlink()
    assert by_last_prompt(store) == before
