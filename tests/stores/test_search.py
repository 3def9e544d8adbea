import random
import shutil
import stat
from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from flows import search
from flows.search.children import progress_path, read_progress
from state.errors import WipdeckError
from state.plans.location import plans_dir
from state.project import find_project
from state.search import patterns, reading, text
from state.search.database import index_path
from state.search.origins import Sessions
from state.types.search import Query
from tests.stores.made import (
    ClaudeSession,
    connected,
    opencode_path,
    opencode_session,
    opencode_tables,
)
from tests.support.waiting import wait_until


def find(words, **filters):
    return search.find(find_project(), Query(words, **filters))


def ids(words, **filters):
    return [hit.id.rpartition("/")[2] for hit in find(words, **filters).hits]


def say(sandbox, **texts):
    for at, (id, said) in enumerate(texts.items()):
        ClaudeSession(sandbox, id, at=10 * at).user("Start").reply(said)


@pytest.mark.parametrize(
    ("query", "having", "lacking"),
    [
        ("parse_config", "call parse_config()", "parse config"),
        ("config", "call parse_config()", "reconfig"),
        ("getUser", "getUserName", "get user"),
        ("src/app.py", "in /work/src/app.py:12", "src app py"),
        ("--no-daemon", "pass --no-daemon", "no daemon"),
        ("C++", "in c++ too", "in C too"),
        ("=>", "x => y", "x = > y"),
        ('print("hi")', 'print("hi")', "print hi"),
        ('"red fox"', "a Red fox", "fox red"),
        ("fox red", "red, then a fox", "only a fox"),
        ("a* OR", "use a* OR b", "a OR b"),
        ("100%", "at 100% load", "at 100 load"),
        ("据库", "连接数据库失败", "数据 库"),
        ("ファイル", "設定ファイルを開く", "ファン"),
        ("베이스", "데이터베이스를", "베타"),
        ("sql", "用SQL查询", "用查询"),
        ("ÉCOLE", "l’école—demain", "lecole"),
        ("café", "a cafe\u0301", "a cafe"),
        ("cafe", "a cafe", "a café"),
        ("cafe zebra", "zebra at a cafe", "zebra at a café"),
        ("zebra cafe", "zebra at a cafe", "zebra at a café"),
        ("zebra café", "zebra at a café", "zebra at a cafe"),
        ("zebra caf", "zebra at a café", "zebra at a çaf"),
        ('"a cafe"', "zebra at a cafe", "zebra at a café"),
        ("🎉", "done🎉now", "done now"),
    ],
)
def test_text_is_found_as_typed(sandbox, query, having, lacking):
    say(sandbox, having=having, lacking=lacking)
    assert ids(query) == ["having"]


@settings(max_examples=25)
@given(st.text(st.characters(exclude_categories=["Cs", "Cc", "Cf"]), min_size=1, max_size=12))
def test_any_text_between_spaces_is_found(sandbox, typed):
    shutil.rmtree(sandbox.home / ".claude", ignore_errors=True)
    say(sandbox, a=f"İ before {typed} after")
    if typed.strip():
        assert ids(typed) == ["a"]


def test_a_phrase_then_frequency_then_the_start_of_a_word(sandbox):
    filler = " other" * 30
    say(
        sandbox,
        phrase=f"cache key {filler}",
        often=f"key, key or key for cache, cache, cache {filler}",
        once=f"key for cache {filler}",
        started="caches keyed",
    )
    assert ids("cache key") == ["phrase", "often", "once", "started"]


def test_a_snippet_leaves_out_the_delivery_marker(sandbox):
    ClaudeSession(sandbox, "a").user("Export the orders\n\n[wd-0123abcd]").reply("Done")
    assert [hit.snippet for hit in find("orders").hits] == ["Export the orders"]


def test_one_hit_for_a_session_whose_words_are_far_apart(sandbox):
    session = ClaudeSession(sandbox, "a").user("alpha")
    for _ in range(8):
        session.reply("alpha filler " * 1000)
    session.user("before").tool("make", "error: \x1b[1momega\x1b[m is missing").reply("after")
    say(sandbox, b="alpha")
    (hit,) = find("alpha omega").hits
    assert (hit.id, hit.kind, hit.position) == ("a", "tool", 10)
    assert hit.snippet == "make error: omega is missing"
    assert [each.text for each in (*hit.before, *hit.after)] == ["before", "after"]


def test_plans_tasks_and_filters(sandbox):
    ClaudeSession(sandbox, "old").user("quota")
    ClaudeSession(sandbox, "new", at=10 * 86400).user("quota")
    ClaudeSession(sandbox, "elsewhere", sandbox.home).user("quota")
    sandbox.write(".wip/tasks/t/plan.MD", "\ufeff# Plan\r\n\r\nRaise the quota\r\n")
    sandbox.write(".wip/tasks/t/task.json", '{"title": "Limits", "status": "quota"}')
    (plans := plans_dir(find_project())).mkdir(parents=True)
    (plans / "QUIRKS.md").write_text("The quota is per day")
    (sandbox.home / "private.md").write_text("quota")
    (plans / "link.md").symlink_to(sandbox.home / "private.md")

    def found(*flags):
        return {hit["id"].rpartition("/")[2] for hit in sandbox.json("search", "quota", *flags)}

    assert found() == {"old", "new", "plan.MD", "QUIRKS.md"}
    assert found("--all", "--in", "sessions") == {"old", "new", "elsewhere"}
    assert found("--harness", "claude", "--since", "2026-03-10") == {"new"}
    assert found("--until", "2026/3/8") == {"old"}
    assert ids("quota", sources=("plans",)) == ["QUIRKS.md"]
    assert ids("quota", harness="codex") == []
    assert ids("limits") == ["task.json"]
    assert find("raise").hits[0].position == 3
    assert "is no date" in sandbox.run("search", "x", "--since", "01/02/26", code=2).stderr
    assert search.find(find_project(sandbox.home), Query("raise", everywhere=True)).hits


def test_the_limit_says_that_there_is_more(sandbox):
    say(sandbox, a="word", b="word", c="word")
    assert [(len(f.hits), f.more) for f in (find("word", limit=n) for n in (2, 3))] == [
        (2, True),
        (3, False),
    ]


def test_a_regex_matches_within_one_message_from_any_thread(sandbox):
    say(sandbox, a="see getUserName", b="user\nname: E1234")
    assert ids(r"username", regex=True) == ["a"]
    assert ids(r"start\s+\W*\s*see", regex=True) == []
    with ThreadPoolExecutor(1) as thread:
        (hit,) = thread.submit(find, r"^name: e\d{4}$", regex=True).result().hits
        assert (hit.id, hit.match) == ("b", "name: E1234")
        with pytest.raises(WipdeckError, match=r"^not a regular expression: missing \)"):
            thread.submit(find, "(", regex=True).result()


def test_a_regex_that_would_never_end_is_stopped(sandbox, monkeypatch):
    monkeypatch.setattr(patterns, "CHUNK_CPU_SECONDS", 0.05)
    say(sandbox, a="a" * 60 + "!")
    with pytest.raises(WipdeckError, match="takes too long"):
        find("(a+)+$", regex=True)


@pytest.mark.parametrize("query", [" ", "x" * 3000, "w " * 100])
def test_an_empty_or_huge_query_is_refused(query):
    with pytest.raises(WipdeckError, match="the query is"):
        find(query)


def test_only_the_session_that_changed_is_read_again(sandbox, monkeypatch):
    say(sandbox, a="one", b="two")
    with connected(opencode_path(sandbox)) as writer:
        opencode_tables(writer, "opencode2")
        for id in ("ses_a", "ses_b"):
            opencode_session(writer, sandbox, id, "three")
        find("one")
        keys, read = [], Sessions.read
        monkeypatch.setattr(Sessions, "read", lambda self, key: keys.append(key) or read(self, key))
        opencode_session(writer, sandbox, "ses_b", "fresh", 1)
        ClaudeSession(sandbox, "b").user("fresh")
        assert sorted(ids("fresh")) == sorted(ids("fresh")) == sorted(keys) == ["b", "ses_b"]


def test_an_index_kept_up_through_random_changes_answers_like_a_plain_scan(sandbox, monkeypatch):
    monkeypatch.setattr(text, "CHUNK_CHARACTERS", 20)
    chance, words = random.Random(1), ["red", "green", "blue", "青", "a.b"]
    sessions = [ClaudeSession(sandbox, id) for id in "abcd"]
    holds = {each.id: set() for each in sessions}
    for _ in range(40):
        session = chance.choice(sessions)
        if chance.random() < 0.25:
            session.path.unlink(missing_ok=True)
            holds[session.id].clear()
        if chance.random() < 0.8:
            session.user(word := chance.choice(words))
            holds[session.id].add(word)
        asked = chance.sample(words, chance.randint(1, 2))
        assert sorted(ids(" ".join(asked))) == [id for id in holds if holds[id].issuperset(asked)]


def test_a_deleted_or_damaged_index_is_made_anew_and_kept_private(sandbox):
    say(sandbox, a="word")
    assert ids("word") == ["a"]
    shutil.rmtree(sandbox.home / ".cache")
    assert ids("word") == ["a"]
    for kept in (0, 100):
        index_path().write_bytes(index_path().read_bytes()[:kept] + b"junk" * 50_000)
        found = find("word")
        assert (len(found.hits), found.problems) == (
            1,
            ["the search index was damaged, and is made anew"],
        )
    assert stat.S_IMODE(index_path().stat().st_mode) == 0o600


def test_a_file_that_cannot_be_read_is_named_every_time_and_hides_nothing(sandbox):
    sandbox.write(".wip/tasks/t/good.md", "word")
    sandbox.write(".wip/tasks/t/bad.md", "wörd".encode("utf-16"))
    for _ in range(2):
        found = find("word")
        assert [hit.title for hit in found.hits] == ["t/good.md"]
        assert "bad.md is not UTF-8" in found.problems[0]


def test_damage_is_named_only_in_its_own_project(sandbox):
    path = ClaudeSession(sandbox, "a", sandbox.home).user("word").path
    path.write_text(path.read_text() + '{"type": "us')
    assert (search.update_index(find_project()), find("word").problems) == ([], [])
    assert find("word", everywhere=True).problems == [f"{path}: the last line is cut short"]


def test_commands_at_once_share_one_index(sandbox):
    say(sandbox, **{f"s{n}": "word" for n in range(20)})
    commands = [("search", "word"), ("sessions", "list")] * 2
    with ThreadPoolExecutor(4) as threads:
        assert list(threads.map(lambda words: len(sandbox.json(*words)), commands)) == [20] * 4


def test_a_child_process_builds_the_index(sandbox):
    say(sandbox, a="word")
    search.index_in_background(find_project())
    wait_until(lambda: progress_path().exists() and not read_progress().running)
    assert len(search.find_indexed(find_project(), Query("word")).hits) == 1


def test_passages_have_any_word_and_rare_words_weigh_more(sandbox):
    say(sandbox, a="the cache is warm", b="the cache is cold", c="evicting", d="cache eviction")
    ClaudeSession(sandbox, "e").user("nothing").tool("evict", "cache")
    found = search.passages(find_project(), {"cache": 1, "evict": 1}, kinds=["assistant"], limit=3)
    assert [(each.id, each.position) for each in found] == [("d", 1), ("c", 1), ("b", 1)]


def test_an_index_of_many_batches_is_whole_and_leaves_no_log(sandbox, monkeypatch):
    monkeypatch.setattr(reading, "BATCH_DOCUMENTS", 2)
    monkeypatch.setattr(reading, "LOG_CHARACTERS", 150)
    said = {f"s{number}": f"common word{number}x" for number in range(45)}
    say(sandbox, **said)
    assert search.update_index(find_project()) == []
    assert [each.name for each in index_path().parent.iterdir()] == [index_path().name]
    assert sorted(ids("common")) == sorted(said)
    assert ids("word17x") == ["s17"]


def test_the_command_loads_no_slow_module_that_it_has_no_use_for(sandbox):
    say(sandbox, one="zebra")
    sandbox.run("search", "zebra")
    done = sandbox.run("search", "zebra", env={"PYTHONPROFILEIMPORTTIME": "1"})
    loaded = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "msgspec" in loaded
    assert not loaded & {"inspect", "shutil", "tomllib", "subprocess"}


def test_an_index_of_another_version_is_removed(sandbox):
    (old := index_path().with_name("index-0.db")).write_text("")
    sandbox.run("search", "anything", code=None)
    assert index_path().exists() and not old.exists()
