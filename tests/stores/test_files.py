"""Stores of JSON lines: counting, what is left out, and damage."""

import json
import os

import pytest

from state.errors import WipdeckError
from state.stores.claude import ClaudeLog, ClaudeStore
from state.stores.codex import CodexStore
from state.stores.omp import OmpStore
from state.types.sessions import Tokens
from tests.stores.made import ClaudeSession, append, codex_thread, stamp


@pytest.fixture
def store():
    return ClaudeStore(os.environ)


def said(store, id="a"):
    return [(entry.kind, entry.text) for entry in store.transcript(id).entries]


def test_a_reply_in_several_lines_counts_once(sandbox, store):
    session = ClaudeSession(sandbox, "a")
    for output in (1, 1, 80):
        session.reply("part", (100, output), id="same")
    assert store.summary("a").tokens == Tokens(100, 80)


def test_a_repeated_running_total_counts_once(sandbox):
    codex_thread(sandbox, "a", [500, 500, 500, 900])
    assert CodexStore(os.environ).summary("a").tokens == Tokens(900)


def test_forks_that_replay_their_source_count_only_their_own(sandbox):
    codex_thread(sandbox, "a", [400, 1000])
    for fork in "bc":
        codex_thread(sandbox, fork, [400, 1000, 1200], at=100, forked_from_id="a")
    store = CodexStore(os.environ)
    assert [store.summary(each).tokens.input for each in "abc"] == [1000, 200, 200]


def test_a_codex_child_skips_the_history_that_it_copied(sandbox):
    path = codex_thread(sandbox, "b", [], parent_thread_id="a", subagent_history_start_ordinal=3)
    for ordinal, text in ((2, "copied"), (3, "own")):
        item = {"type": "AgentMessage", "content": [{"text": text}]}
        payload = {"type": "item_completed", "item": item}
        append(path, {"type": "event_msg", "ordinal": ordinal, "payload": payload})
    assert said(CodexStore(os.environ), "b") == [("assistant", "own")]


def test_only_what_the_user_typed_is_a_prompt(sandbox, store):
    session = ClaudeSession(sandbox, "a")
    session.user("<system-reminder>be brief</system-reminder>").user("noise", isMeta=True)
    session.user("<command-name>/go</command-name><command-args>far</command-args>")
    session.user('<pasted_content id="1">\none\ntwo\n</pasted_content>')
    session.add("system", subtype="compact_boundary").user("so far", isCompactSummary=True)
    session.add("a-kind-of-the-future", message=7).user("[Request interrupted by user]")
    assert said(store) == [
        ("user", "/go far"),
        ("user", "one\ntwo"),
        ("compaction", "so far"),
        ("error", "Interrupted"),
    ]
    assert store.summary("a").problem == ""


def test_omp_shows_the_branch_that_it_is_on_and_its_newest_title(sandbox):
    def message(id, parent, text):
        body = {"role": "user", "content": text}
        return {"type": "message", "id": id, "parentId": parent, "message": body}

    path = sandbox.home / ".omp/agent/sessions/any/2026-03-08T20-00-00-000Z_a.jsonl"
    header = {"type": "session", "id": "a", "cwd": "/", "timestamp": stamp(0)}
    append(path, {"type": "title", "title": "old"}, header, message("1", None, "first"))
    append(path, message("2", "1", "abandoned"), message("3", "1", "second"))
    store = OmpStore(os.environ)
    assert said(store) == [("user", "first"), ("user", "second")]
    with path.open("r+") as file:
        file.write(json.dumps({"type": "title", "title": "new"}))
    assert store.transcript("a").session.title == "new"


def test_only_new_lines_are_read(sandbox, store, monkeypatch):
    session = ClaudeSession(sandbox, "a").user("one").reply("two")
    store.transcript("a")
    fed, feed = [], ClaudeLog.feed
    monkeypatch.setattr(ClaudeLog, "feed", lambda log, line: fed.append(line) or feed(log, line))
    session.user("three")
    assert (len(said(store)), len(fed)) == (3, 1)


def test_a_cut_last_line_is_named_and_read_once_it_is_whole(sandbox, store):
    path = ClaudeSession(sandbox, "a").user("one").reply("two").path
    whole = path.read_bytes()
    path.write_bytes(whole[:-30])
    assert said(store) == [("user", "one")]
    assert store.summary("a").problem.endswith("the last line is cut short")
    with path.open("ab") as file:
        file.write(whole[-30:])
    assert (len(said(store)), store.summary("a").problem) == (2, "")


def test_a_50_mb_record_is_skipped_and_named(sandbox):
    ClaudeSession(sandbox, "a").user("before").user("x" * 50_000_000).reply("after")
    shown = sandbox.run("sessions", "show", "a")
    assert "before\n\n## Assistant\n\nafter" in shown.stdout
    assert "a.jsonl: line 2 is over the limit of 32 MB" in shown.stderr


@pytest.mark.parametrize("by_renaming", [True, False])
def test_a_replaced_file_is_read_from_its_start(sandbox, store, by_renaming):
    path = ClaudeSession(sandbox, "a").user("old").path
    store.transcript("a")
    other = ClaudeSession(sandbox, "b").user("new and longer").reply("too").path
    other.replace(path) if by_renaming else path.write_bytes(other.read_bytes())
    assert said(store) == [("user", "new and longer"), ("assistant", "too")]


def test_a_file_replaced_in_mid_read_gives_one_version_and_then_the_other(
    sandbox, store, monkeypatch
):
    path = ClaudeSession(sandbox, "a").user("old").reply("older").path
    other, feed = ClaudeSession(sandbox, "b").user("new").path, ClaudeLog.feed

    def replacing(log, line):
        if other.exists():
            other.replace(path)
        feed(log, line)

    monkeypatch.setattr(ClaudeLog, "feed", replacing)
    assert said(store) == [("user", "old"), ("assistant", "older")]
    assert said(store) == [("user", "new")]


def test_a_bom_crlf_blank_lines_and_half_an_emoji(sandbox, store):
    path = ClaudeSession(sandbox, "a").user("cut \ud83d").reply("fine").path
    path.write_bytes(b"\xef\xbb\xbf" + path.read_bytes().replace(b"\n", b"\r\n\r\n"))
    assert said(store) == [("user", "cut ?"), ("assistant", "fine")]
    assert store.summary("a").problem == ""


def test_an_unknown_layout_is_reported_and_hides_nothing(sandbox, store):
    path = ClaudeSession(sandbox, "a").path
    append(path, {"v": 9, "turn": "hello"})
    with pytest.raises(WipdeckError, match="not a session layout"):
        store.transcript("a")
    assert "not a session layout" in sandbox.run("sessions", "list", code=2).stderr
    ClaudeSession(sandbox, "b").user("fine")
    listed = sandbox.run("sessions", "list")
    assert "fine" in listed.stdout
    assert "a.jsonl: not a session layout" in listed.stderr
