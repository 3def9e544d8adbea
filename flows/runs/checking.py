"""The project's `checks`, as a step."""

from msgspec import Struct

from flows.runs.checkouts import Snapshot, add_litter, snapshot_now
from flows.runs.run import Halt, Run
from flows.tasks.checks import run_checks
from flows.tasks.gates import check_settings
from state.errors import Refused
from state.git.checkout import Checkout
from state.git.snapshots import tree_changes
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
    before = snapshot_now(run, checkout)
    if not commands:
        return Checked(before)
    for _ in range(2):
        try:
            result = _run(run, checkout, commands)
        finally:  # checks that are stopped leave files too
            after = _less_litter(run, checkout, before)
        if after.tree == before.tree:
            failed = tuple(each.command for each in result.failed)
            return Checked(after, commands, failed, redacted(result.output[-KEPT_CHARACTERS:]))
        before, path = after, tree_changes(checkout, before.tree, after.tree)[0].path
        run.say(f"  {path} changed while they ran")
    raise Refused(
        f"{path} changes whenever the checks run, so they prove nothing; "
        "have git ignore it, then resume the run"
    )


def _less_litter(run: Run, checkout: Checkout, before: Snapshot) -> Snapshot:
    after = snapshot_now(run, checkout)
    moved = tree_changes(checkout, before.tree, after.tree)
    if made := [each.path for each in moved if not each.old]:
        add_litter(run, made)
        return snapshot_now(run, checkout)
    return after


def _run(run: Run, checkout: Checkout, commands: tuple[str, ...]) -> CheckRun:
    def show(lines: list[str]) -> None:
        run.say("\n".join(f"  {line}" for line in lines).rstrip())

    try:
        return run_checks(run.project, checkout.path, show, run.cancelling, commands)
    except Refused:
        if run.cancelling.is_set():
            raise Halt from None
        raise
