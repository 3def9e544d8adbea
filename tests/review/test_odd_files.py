"""Every kind of change shows, stages, unstages, discards and comes back, under odd settings."""

import os
import subprocess

import pytest

from flows.changes.discarding import discard, plan_discard, undo_discard
from flows.changes.staging import stage, unstage
from state.errors import Refused, WipdeckError
from state.git import snapshots
from state.git.checkout import Checkout
from state.git.patches import Differ
from tests.review.support import changed_lines, numbered, part, read, staged, whole
from tests.support.repository import files_and_times
from widgets.diff_rows import FileRows, Look, file_facts

ODD_NAMES = ["-rf", "a b\tc", 'q"uo\\te', "new\nline", "日本語.txt", "[/]*.py", ":(top)x"]
ODD_NAMES += [os.fsdecode(b"caf\xe9")] * (os.uname().sysname == "Linux")
ODD_SETTINGS = {
    "diff.noprefix": "true",
    "diff.mnemonicPrefix": "true",
    "diff.context": "9",
    "diff.interHunkContext": "20",
    "diff.renames": "copies",
    "diff.suppressBlankEmpty": "true",
    "color.ui": "always",
    "color.diff": "always",
    "color.status": "always",
    "status.showUntrackedFiles": "no",
    "core.quotePath": "true",
    "apply.whitespace": "error",
}


@pytest.fixture
def zoo(sandbox):
    (sandbox.project / "link").symlink_to("one")
    files = {
        "moved.txt": numbered(),
        "run.sh": "echo\n",
        "image.bin": b"\0\1",
        "crlf.txt": b"a\r\nb\r\n",
        "bare.txt": "a\nb",
        "latin.txt": b"caf\xe9\n",
        "gone.txt": "bye\n",
        "to-link": "text\n",
        "to-folder": "flat\n",
        "to-file/inner": "deep\n",
    }
    sandbox.commit(files | dict.fromkeys(ODD_NAMES, "old\n"))
    for key, value in ODD_SETTINGS.items():
        sandbox.git("config", key, value)
    for name in ("moved.txt", "link", "gone.txt", "to-link", "to-folder", "to-file/inner"):
        (sandbox.project / name).unlink()
    (sandbox.project / "to-file").rmdir()
    (sandbox.project / "link").symlink_to("two")
    (sandbox.project / "to-link").symlink_to("/etc/hostname")
    (sandbox.project / "run.sh").chmod(0o755)
    changed = {
        "sub/renamed.txt": numbered(l3="three"),
        "image.bin": b"\0\2",
        "crlf.txt": b"a\r\nB\r\n",
        "bare.txt": "a\nb\nc",
        "latin.txt": b"th\xe9\n",
        "empty": "",
        "to-folder/inner": "flat\n",
        "to-file": "shallow\n",
    }
    for name, content in (changed | dict.fromkeys(ODD_NAMES, "new\n")).items():
        sandbox.write(name, content)
    return sandbox


def on_disk(folder):
    files = (each for each in folder.rglob("*") if ".git" not in each.parts)
    return {
        each: (each.lstat().st_mode, os.readlink(each) if each.is_symlink() else each.read_bytes())
        for each in files
        if each.is_symlink() or each.is_file()
    }


def status(sandbox):
    command = ["git", "status", "--porcelain", "-z", "-uall", "--no-renames"]
    return subprocess.check_output(command, cwd=sandbox.project).split(b"\0")[:-1]


def test_they_show(zoo):
    review = read()
    files = {file.path: file for file in review.files}
    renamed = files["sub/renamed.txt"]
    assert (renamed.status, renamed.old_path, renamed.added) == ("renamed", "moved.txt", 1)
    assert {path: file_facts(file) for path, file in files.items() if file_facts(file)} == {
        "run.sh": ["file → executable"],
        "image.bin": ["binary"],
        "link": ["symlink"],
        "to-link": ["file → symlink"],
        "empty": ["empty"],
    }
    lines = changed_lines(review)
    assert all(lines[name] == ["-old", "+new"] for name in ODD_NAMES)
    assert lines["to-link"] == ["-text", "+/etc/hostname"]
    assert lines["bare.txt"] == ["-b", "+b", "+c"]
    assert (lines["to-folder"], lines["to-folder/inner"]) == (["-flat"], ["+flat"])
    for rows in (FileRows(file, Look(beside)) for file in review.files for beside in (False, True)):
        assert len(rows) == len(rows.rows)
        drawn = "".join(each.text for row in range(len(rows)) for each in rows.draw(row, 90))
        assert drawn.isprintable()
    listed = {each["path"]: each for each in zoo.json("diff")}
    assert len(listed) == len(files)
    assert listed["gone.txt"].items() >= {"status": "deleted", "added": 0, "removed": 1}.items()
    assert "+three" in zoo.run("diff", "--patch").stdout


def test_a_preview_shows_them_alike(zoo):
    checkout = Checkout.at(zoo.project)
    changes = snapshots.read_working(checkout).unstaged()
    expected = list(read().files)
    assert Differ(checkout).few_unstaged(changes) == expected
    zoo.write("bare.txt", "changed since\n")
    assert Differ(checkout).few_unstaged(changes) == expected


def test_modes_that_the_file_system_cannot_keep_stay_as_in_the_index(sandbox):
    sandbox.write("run.sh", "old\n").chmod(0o755)
    (sandbox.project / "link").symlink_to("old")
    sandbox.commit({"plain": "old\n"})
    for key in ("core.fileMode", "core.symlinks"):
        sandbox.git("config", key, "false")
    for name, mode in (("run.sh", 0o644), ("link", 0o644), ("plain", 0o755)):
        (sandbox.project / name).unlink()
        sandbox.write(name, "new\n").chmod(mode)
    modes = {file.path: file.change.new.mode for file in read().files}
    assert modes == {"run.sh": "100755", "link": "120000", "plain": "100644"}


def test_they_stage_and_unstage(zoo):
    before, files = status(zoo), on_disk(zoo.project)
    review = read()
    stage(review, whole(review))
    assert all(record[1:2] == b" " for record in status(zoo))
    review = read("staged")
    unstage(review, whole(review))
    assert (status(zoo), on_disk(zoo.project)) == (before, files)


def test_they_are_discarded_and_brought_back(zoo):
    (zoo.project / "empty").chmod(0o600)
    files, review = on_disk(zoo.project), read()
    discard(plan_discard(review, whole(review)))
    assert status(zoo) == []
    undo_discard(Checkout.at(zoo.project))
    assert on_disk(zoo.project) == files


def test_single_lines_of_them_stage_byte_for_byte(zoo):
    review = read()
    picks = {
        "crlf.txt": "+B\r",
        "bare.txt": "+c",
        "latin.txt": r"+th\xe9",
        "sub/renamed.txt": "+three",
    }
    picks |= dict.fromkeys(ODD_NAMES, "+new")
    stage(review, [part(review, path, text) for path, text in picks.items()])
    assert staged(zoo, "crlf.txt") == b"a\r\nb\r\nB\r\n"
    assert staged(zoo, "bare.txt") == b"a\nb\nc"
    assert staged(zoo, "latin.txt") == b"caf\xe9\nth\xe9\n"
    assert staged(zoo, "sub/renamed.txt").decode() == numbered(l3="line 3\nthree")
    assert all(staged(zoo, name) == b"old\nnew\n" for name in ODD_NAMES)
    zoo.git("fsck", "--no-dangling")


def test_reading_writes_nothing_and_runs_no_program_of_the_repository(zoo):
    spy = zoo.bin / "spy"
    spy.write_text(f"#!/bin/sh\ntouch {zoo.folder}/ran\n")
    spy.chmod(0o755)
    for key in (
        "core.fsmonitor",
        "core.pager",
        "diff.external",
        "diff.x.textconv",
        "diff.x.command",
    ):
        zoo.git("config", key, spy)
    (zoo.project / ".git/hooks/post-index-change").symlink_to(spy)
    zoo.write(".gitattributes", "* diff=x\n")
    before = files_and_times(zoo.project / ".git")
    for scope in (["unstaged"], ["uncommitted"], ["branch"], ["unseen"], ["commit", "HEAD"]):
        assert read(*scope).files
    working = snapshots.read_working(Checkout.at(zoo.project))
    assert working.snapshot()
    assert Differ(working.checkout).few_unstaged(working.unstaged())
    assert files_and_times(zoo.project / ".git") == before
    assert not (zoo.folder / "ran").exists()


def test_converted_line_endings_stay_on_disk_and_out_of_the_index(sandbox):
    sandbox.commit({".gitattributes": "* text=auto\n", "a.txt": numbered()})
    file = sandbox.write("a.txt", numbered(l2="two", l25="more").replace("\n", "\r\n"))
    review = read()
    assert changed_lines(review) == {"a.txt": ["-line 2", "+two", "-line 25", "+more"]}
    stage(review, [part(review, "a.txt", "-line 2", "+two")])
    assert staged(sandbox, "a.txt").decode() == numbered(l2="two")
    review = read()
    discard(plan_discard(review, [part(review, "a.txt", "-line 25", "+more")]))
    assert file.read_bytes().decode() == numbered(l2="two").replace("\n", "\r\n")


def test_a_submodule(sandbox):
    inner = sandbox.project / "vendor"
    sandbox.git("init", "-q", inner)
    sandbox.git("commit", "-q", "--allow-empty", "-m", "One", cwd=inner)
    sandbox.commit({"a": "a\n"})
    sandbox.write("vendor/new", "x\n")
    assert file_facts(read().files[0]) == ["submodule", "has uncommitted changes"]
    sandbox.git("commit", "-q", "--allow-empty", "-m", "Two", cwd=inner)
    tip, review = sandbox.git("rev-parse", "HEAD", cwd=inner).strip(), read()
    assert changed_lines(review)["vendor"][1] == f"+Subproject commit {tip}"
    with pytest.raises(Refused, match="a submodule"):
        plan_discard(review, whole(review))
    stage(review, [part(review, "vendor", f"+Subproject commit {tip}")])
    assert tip in sandbox.git("ls-files", "--stage")


def test_a_conflict_is_staged_once_it_is_resolved(sandbox):
    sandbox.commit({"a": "base\n"})
    sandbox.git("checkout", "-qb", "side")
    sandbox.commit({"a": "theirs\n"})
    sandbox.git("checkout", "-q", "main")
    sandbox.commit({"a": "ours\n"})
    subprocess.run(["git", "merge", "side"], capture_output=True)
    review = read()
    assert (review.files[0].status, changed_lines(review)["a"][0]) == (
        "conflicted",
        "+<<<<<<< HEAD",
    )
    with pytest.raises(Refused, match="conflict markers"):
        stage(review, whole(review))
    assert "in conflict" in sandbox.run("commit", "--all", "-m", "Merge", code=1).stderr
    sandbox.write("a", "ours\n")
    review = read()
    stage(review, whole(review))
    sandbox.run("commit", "-m", "Merge")
    assert len(sandbox.git("log", "-1", "--format=%P").split()) == 2


def test_a_line_of_five_megabytes(sandbox):
    sandbox.commit({"big.js": "a\n"})
    long = "x = 1; " * 750_000
    sandbox.write("big.js", f"{long}\nb\n")
    review = read()
    rows = FileRows(review.files[0], Look(beside=True))
    assert "".join(each.text for each in rows.draw(2, 140, shift=64)).endswith("›")
    stage(review, [part(review, "big.js", f"+{long}")])
    assert staged(sandbox, "big.js").decode() == f"a\n{long}\n"


def test_a_file_too_large_to_copy_is_staged_but_never_discarded(sandbox, monkeypatch):
    monkeypatch.setattr(snapshots, "MAX_FILE_BYTES", 100)
    sandbox.commit({"a": "a\n"})
    sandbox.write("data.csv", numbered())
    review = read()
    assert file_facts(review.files[0]) == ["too large to show, or unreadable"]
    with pytest.raises(Refused, match="too large"):
        plan_discard(review, whole(review))
    stage(review, whole(review))
    assert staged(sandbox, "data.csv").decode() == numbered()


def test_too_many_files_are_refused_by_name_of_the_fix(sandbox, monkeypatch):
    monkeypatch.setattr(snapshots, "MAX_CHANGED_FILES", 2)
    sandbox.commit({})
    for name in "abc":
        sandbox.write(name, "")
    with pytest.raises(WipdeckError, match=r"3 changed files .* \.gitignore"):
        read()


def test_outside_git_and_before_the_first_commit(sandbox):
    sandbox.write("a", "1\n2\n")
    assert "git init" in sandbox.run("diff", code=2).stderr
    sandbox.git("init", "-q")
    review = read()
    stage(review, [part(review, "a", "+2")])
    assert sandbox.json("diff", "--staged")[0]["added"] == 1
    sandbox.run("commit", "--message", "First")
    assert sandbox.git("show", "HEAD:a") == "2\n"
