"""OpenCode's database: its layouts, and reading it beside its writers."""

import json
import os
import threading

import pytest

from flows.sessions import SessionTrees, list_sessions
from state.project import find_project
from state.stores import database
from state.stores.opencode import OpenCodeStore
from state.types.sessions import Tokens
from state.types.workspace import Member
from tests.stores.made import (
    ClaudeSession,
    connected,
    opencode_path,
    opencode_session,
    opencode_tables,
)
from tests.stores.recorded import restore


@pytest.fixture
def path(sandbox):
    with connected(opencode_path(sandbox)) as writer:
        writer.execute("PRAGMA journal_mode = WAL")
        opencode_tables(writer, "opencode2")
        opencode_session(writer, sandbox, "ses_a", "first")
    return opencode_path(sandbox)


def titles():
    listing = list_sessions(find_project())
    return sorted(each.title for each in listing.sessions), listing.problems


def test_old_tables_still_count_beside_empty_new_ones_and_copies_count_once(sandbox):
    store = restore("opencode1", sandbox)
    before = set(store.stamps([]))
    with connected(store.location) as writer:
        opencode_tables(writer, "opencode2")
        assert set(store.stamps([])) == before
        opencode_session(writer, sandbox, copied := min(before), "carried on")
    assert set(store.stamps([])) == before
    assert [entry.text for entry in store.transcript(copied).entries] == ["carried on"]


def test_the_json_files_of_early_versions(sandbox):
    reply = {"role": "assistant", "finish": "stop", "tokens": {"input": 5, "output": 2}, "cost": 1}
    times = {"time": {"created": 1000, "updated": 2000}}
    info = {"title": "Early", "directory": str(sandbox.project), **times}
    files = {
        "session/p/ses_a": info,
        "session/p/ses_b": info | {"parentID": "ses_a"},
        "message/ses_a/msg_1": reply | times,
        "part/msg_1/prt_1": {"type": "text", "text": "Hello"},
    }
    for name, content in files.items():
        file = opencode_path(sandbox).parent / f"storage/{name}.json"
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(json.dumps(content))
    store = OpenCodeStore(os.environ)
    found = store.transcript("ses_a")
    assert (found.entries[-1].text, found.session.tokens, found.session.cost) == (
        "Hello",
        Tokens(5, 2),
        1,
    )
    assert store.children("ses_a") == ["ses_b"]


def test_an_unknown_layout_is_never_an_empty_list(sandbox):
    with connected(opencode_path(sandbox)) as writer:
        writer.execute("CREATE TABLE conversation_v9 (id)")
    assert "not an OpenCode layout" in sandbox.run("sessions", "list", code=2).stderr


def test_a_corrupt_database_is_named_and_other_stores_still_show(sandbox, path):
    path.write_bytes(b"not a database" * 100)
    ClaudeSession(sandbox, "a").user("fine")
    assert titles() == (["fine"], [f"cannot read {path}: file is not a database"])
    found = sandbox.run("search", "fine")
    assert "fine" in found.stdout
    assert "file is not a database" in found.stderr


def test_a_closed_database_gets_no_side_files_and_a_later_commit_is_seen(sandbox, path):
    before = path.read_bytes()
    path.parent.chmod(0o555)
    assert titles() == (["first"], [])
    assert (list(path.parent.iterdir()), path.read_bytes()) == ([path], before)
    path.parent.chmod(0o755)
    with connected(path) as writer:
        opencode_session(writer, sandbox, "ses_b", "second")
        assert titles() == (["first", "second"], [])
        assert path.read_bytes() == before


def test_a_locked_database_shows_its_last_data_as_stale(sandbox, path, monkeypatch):
    monkeypatch.setattr(database, "LOCK_WAIT_SECONDS", 0)
    facts = {"project": "", "name": "", "kind": "pane", "directory": "", "created_at": 0}
    member = Member(id="p", harness="opencode", session_id="ses_a", **facts)
    trees = SessionTrees(find_project())
    assert (titles(), trees.read([member])["p"].session.problem) == ((["first"], []), "")
    with connected(path) as writer:
        writer.executescript("PRAGMA locking_mode = EXCLUSIVE; BEGIN EXCLUSIVE")
        cause = f"cannot read {path}: database is locked"
        assert titles() == (["first"], [f"{cause}; its sessions are stale"])
        stale = trees.read([member])["p"].session
        assert (stale.title, stale.problem) == ("first", f"stale: {cause}")


def test_reading_neither_fails_writers_nor_holds_up_a_checkpoint(sandbox, path):
    def write(name):
        with connected(path) as writer:
            writer.execute("PRAGMA synchronous = OFF")
            for seq in range(10):
                opencode_session(writer, sandbox, name, "more", seq)

    store = OpenCodeStore(os.environ)
    with connected(path) as keeper:
        keeper.execute("SELECT * FROM session_v2").fetchall()
        writers = [threading.Thread(target=write, args=[f"ses_{n}"]) for n in range(10)]
        for each in writers:
            each.start()
        while any(each.is_alive() for each in writers):
            store.summaries(list(store.stamps([])), [])
        assert [len(store.transcript(f"ses_{n}").entries) for n in range(10)] == [10] * 10
        assert keeper.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone() == (0, 0, 0)


def test_a_damaged_row_is_skipped_and_named(sandbox, path):
    with connected(path) as writer:
        opencode_session(writer, sandbox, "ses_a", "second", 1)
        writer.execute("UPDATE session_message SET data = '{' WHERE seq = 0")
    found = OpenCodeStore(os.environ).transcript("ses_a")
    assert [entry.text for entry in found.entries] == ["second"]
    assert "row ses_a-0 is damaged" in found.session.problem
