"""The project's `checks`, as a step."""

import json
from pathlib import Path

from msgspec import Struct

from flows.runs.checkouts import Snapshot, add_litter, snapshot_now
from flows.runs.run import Halt, Run
from flows.tasks.checks import run_checks
from flows.tasks.gates import check_settings
from state.errors import Refused
from state.files import path_key, read_text, write_atomic
from state.git.checkout import Checkout
from state.git.snapshots import is_bookkeeping, tree_changes
from state.git.status import read_status
from state.types.tasks import CheckRun
from state.types.text import redacted

KEPT_CHARACTERS = 12_000


class Checked(Struct, frozen=True):
    snapshot: Snapshot  # what the checks saw
    commands: tuple[str, ...] = ()
    failed: tuple[str, ...] = ()
    output: str = ""  # its end

    @property
    def passed(self) -> bool:
        """Having no checks is no pass."""
        return bool(self.commands) and not self.failed


def check(run: Run, key: str, directory: str) -> Checked:
    commands = checks_of(run)
    title = "Run the checks" if commands else ""
    return run.step(key, title, lambda: check_now(run, Checkout.at(directory), commands), Checked)


def checks_of(run: Run) -> tuple[str, ...]:
    """Those in config, else those that the user has approved for this run."""
    return check_settings(run.project).checks or run.approved_checks


def check_now(run: Run, checkout: Checkout, commands: tuple[str, ...]) -> Checked:
    """For inside a step. Checks that rewrite files, as a formatter does, run once more."""
    note = run.folder / f"checking-{path_key(checkout.path)}.json"
    if note.exists():  # an earlier process was killed while they ran
        _sweep_up(run, checkout, note)
    before = snapshot_now(run, checkout)
    if not commands:
        return Checked(before)
    for _ in range(2):
        write_atomic(note, json.dumps(list(read_status(checkout))))
        try:
            result = _run(run, checkout, commands)
        finally:  # checks that are stopped leave files too
            _sweep_up(run, checkout, note)
        after = snapshot_now(run, checkout)
        if after.tree == before.tree:
            failed = tuple(each.command for each in result.failed)
            return Checked(after, commands, failed, redacted(result.output[-KEPT_CHARACTERS:]))
        before, path = after, tree_changes(checkout, before.tree, after.tree)[0].path
        run.say(f"  {path} changed while they ran")
    raise Refused(
        f"{path} changes whenever the checks run, so they prove nothing; "
        "have git ignore it, then resume the run"
    )


def _sweep_up(run: Run, checkout: Checkout, note: Path) -> None:
    """`note` lists the paths that differed from HEAD before the checks began."""
    older = set(json.loads(read_text(note)))
    new = (path for path, each in read_status(checkout).items() if not (each.head or each.index))
    if made := [path for path in new if path not in older and not is_bookkeeping(path)]:
        add_litter(run, made)
    note.unlink()


def _run(run: Run, checkout: Checkout, commands: tuple[str, ...]) -> CheckRun:
    def show(lines: list[str]) -> None:
        run.say("\n".join(f"  {line}" for line in lines).rstrip())

    try:
        return run_checks(run.project, checkout.path, show, run.cancelling, commands)
    except Refused:
        if run.cancelling.is_set():
            raise Halt from None
        raise
