"""What is committed is what was checked, whatever checks and hooks do to the files."""

import pytest

from flows.runs import committing
from flows.runs.checking import check
from flows.runs.checkouts import clean_checkout
from flows.runs.control import drive
from state.errors import Refused
from state.git import snapshots
from state.types.runs import Outcome
from tests.runs.support import MESSAGE, Shop, new_run


class Killed(BaseException):
    pass


def check_and_commit(run, _):
    directory = str(run.project.checkout)
    seen = check(run, "check", directory).snapshot
    made = committing.commit_exactly(run, "commit", directory, seen)
    return Outcome("committed" if made else "moved")


def test_what_checks_make_and_bookkeeping_stay_out_and_a_formatter_is_checked(sandbox, monkeypatch):
    shop = Shop(sandbox, checks="cat cart.py >> checks.log; echo 'total = 1' > cart.py")
    sandbox.write("cart.py", "total=1\n")
    sandbox.write(".wip/notes.md", "staged\n")
    sandbox.git("add", ".wip")
    assert drive(new_run(monkeypatch, check_and_commit)).outcome.name == "committed"
    assert shop.commits() == [["cart.py"]] and sandbox.git("show", "HEAD:cart.py") == "total = 1\n"
    assert (sandbox.project / "checks.log").read_text() == "total=1\ntotal = 1\n"


def test_checks_that_never_leave_the_files_alone_fail_the_run(sandbox, monkeypatch):
    Shop(sandbox, checks="echo more >> cart.py")
    with pytest.raises(Refused, match="changes whenever the checks run"):
        drive(new_run(monkeypatch, check_and_commit))


@pytest.mark.parametrize("ending", ["git add cart.py", "exit 1"])
def test_a_hooks_change_does_not_slip_in(sandbox, monkeypatch, ending):
    shop = Shop(sandbox)
    shop.hook("pre-commit", f"echo 'total = 9' > cart.py; {ending}")
    sandbox.write("rows.py", "rows = 1\n")
    assert drive(new_run(monkeypatch, check_and_commit)).outcome.name == "moved"
    assert not shop.commits() and (sandbox.project / "cart.py").read_text() == "total = 9\n"


def test_a_message_that_a_hook_turns_down_can_be_mended(sandbox, monkeypatch):
    shop = Shop(sandbox)
    shop.hook("commit-msg", 'grep -q SHOP- "$1" || { echo "name a ticket"; exit 1; }')
    sandbox.write("rows.py", "rows = 1\n")
    record = new_run(monkeypatch, check_and_commit)
    with pytest.raises(Refused, match="name a ticket") as refusal:
        drive(record)
    (file,) = sandbox.home.rglob("message-*.txt")
    assert str(file) in str(refusal.value)
    file.write_text("SHOP-1: add rows")
    drive(record)
    assert sandbox.git("log", "-1", "--format=%s") == "SHOP-1: add rows\n"
    assert len(shop.models.calls(MESSAGE)) == 1


@pytest.mark.parametrize("hook", ["", "echo 9 > cart.py; git add cart.py"])
def test_a_crash_just_after_the_commit_is_reconciled(sandbox, monkeypatch, hook):
    shop, commit = Shop(sandbox), committing.commit
    shop.hook("pre-commit", hook)
    monkeypatch.setattr(snapshots, "MAX_FILE_BYTES", 100)
    sandbox.write("large.bin", "x" * 200)

    def commit_and_die(*arguments):
        commit(*arguments)
        raise Killed

    monkeypatch.setattr(committing, "commit", commit_and_die)
    record = new_run(monkeypatch, check_and_commit)
    with pytest.raises(Killed):
        drive(record)
    assert drive(record).outcome.name == ("moved" if hook else "committed")
    assert shop.commits() == ([] if hook else [["large.bin"]])


def test_odd_names_deletions_and_links_are_committed_as_they_are(sandbox, monkeypatch):
    Shop(sandbox, checks="touch made$(printf '\\377')")
    (sandbox.project / "cart.py").unlink()
    for name in ("caf\udce9.py", "-a *\n.py", "cart.py/inner"):
        sandbox.write(name, b"\xff\r\n")
    (sandbox.project / "link").symlink_to("nowhere")
    assert drive(new_run(monkeypatch, check_and_commit)).outcome.name == "committed"
    assert sandbox.git("status", "--porcelain") == '?? "made\\377"\n'


def test_the_first_commit_of_a_repository(sandbox, monkeypatch):
    Shop(sandbox)
    sandbox.git("update-ref", "-d", "HEAD")
    assert drive(new_run(monkeypatch, check_and_commit)).outcome.name == "committed"
    assert sandbox.git("ls-tree", "--name-only", "HEAD") == "cart.py\n"


def test_a_second_run_gets_a_worktree_and_a_crash_makes_no_third(sandbox, monkeypatch):
    from flows.runs import checkouts
    from state.types.runs import Query

    def edit(run, _):
        run.decision("wait", Query(title=clean_checkout(run, "place", "rows").directory))

    def make_and_die(*arguments, make=checkouts.create_worktree):
        make(*arguments)
        raise Killed

    Shop(sandbox)
    assert drive(new_run(monkeypatch, edit)).query.title == str(sandbox.project)
    monkeypatch.setattr(checkouts, "create_worktree", make_and_die)
    second = new_run(monkeypatch, edit)
    with pytest.raises(Killed):
        drive(second)
    assert drive(second).query.title.endswith("/rows")
    assert len(sandbox.git("worktree", "list").splitlines()) == 2
