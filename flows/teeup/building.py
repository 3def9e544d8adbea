"""From the fixer's edits to a commit that passes the checks, and that the test shows is needed."""

from functools import partial
from itertools import count
from pathlib import Path

from flows.prompts import render_prompt
from flows.runs.checking import check, checks_of
from flows.runs.checkouts import snapshot
from flows.shipping.public import output_block
from flows.shipping.workshop import MOST_ATTEMPTS, Stopped, Workshop, quoted
from flows.teeup.commands import proposed_checks, runners_of
from flows.teeup.proof import Proof, ask_for_waiver, reproduce, run_test, run_without_change
from state.git.checkout import Checkout
from state.git.snapshots import tree_changes
from state.types.markdown import block_quote
from state.types.runs import Query

_NO_CHECKS = 'Put checks = ["make test"] in .wipdeck.toml, and run `wipdeck trust`.'


def agree_on_checks(shop: Workshop) -> None:
    """With none in config, the user approves some for this run, or it ends."""
    run = shop.run
    if run.step("checks", "", lambda: bool(checks_of(run)), bool):
        return
    found = run.step("checks/found", "", partial(proposed_checks, Path(shop.directory)), list[str])
    offer = "Its CI or Makefile has these:\n\n" + output_block("\n".join(found), len(found))
    offer = offer if found else "Its CI and Makefile show none."
    query = Query(
        title="No checks are set. Which ones must pass?",
        body=f"{offer}\n\nTo keep some: {_NO_CHECKS}",
        approve="run these" if found else "end the run",
        changes="give your own, one to a line",
    )
    decision = run.decision("checks/answer", query)
    chosen = found if decision.approved else decision.text.split("\n")
    run.approved_checks = tuple(filter(None, map(str.strip, chosen)))
    if not run.approved_checks:
        raise Stopped("no checks", f"With no checks, nothing can be green. {_NO_CHECKS}")


class Build:
    def __init__(self, shop: Workshop) -> None:
        self._shop, self._run = shop, shop.run
        self.base = shop.place.base_commit
        self.proof: Proof | None = None  # from `begin` on, None means that the user has waived it
        self.checks: tuple[str, ...] = ()
        self.tree = ""  # the last that was proven

    def begin(self) -> None:
        """The test first, and then the change."""
        shop, run = self._shop, self._run
        found = partial(runners_of, Path(shop.directory), checks_of(run))
        self.proof = proof = reproduce(shop, run.step("runners", "", found, list[str]))
        told = f"`{proof.command}` must then pass, with its test as strict as now." if proof else ""
        shop.ask(
            "change", "Make the change", render_prompt(run.project, "teeup-change", proof=told)
        )

    def settle(self, key: str) -> None:
        """Afterwards the worktree is clean, and `tree` is its last commit's."""
        shop, run = self._shop, self._run
        now = snapshot(run, f"{key}/now", shop.directory)
        if (now.head, now.tree) == (shop.head, self.tree):
            return
        for attempt in count(1):
            step = f"{key}/{attempt}"
            self._require_change(step)
            checked = check(run, f"{step}/check", shop.directory)
            if not checked.commands:
                raise Stopped("no checks", f"There are no checks any more. {_NO_CHECKS}")
            tested = checked
            if self.proof and checked.passed and self.proof.command not in checked.commands:
                tested = run_test(shop, f"{step}/test", "Run the test", self.proof.command)
            if tested.failed:
                shop.mend(f"{step}/mend", attempt, tested)
            elif shop.commit(f"{step}/commit", checked.snapshot):
                self.checks, self.tree = checked.commands, checked.snapshot.tree
                if self._is_needed(step, attempt):
                    return
            elif attempt >= MOST_ATTEMPTS:
                raise Stopped("stuck", "The files change at each commit; see your git hooks.")

    def _require_change(self, key: str) -> None:
        shop = self._shop
        tree = snapshot(self._run, f"{key}/any", shop.directory).tree
        if not tree_changes(Checkout.at(shop.directory), self.base, tree):
            said = shop.last.reply if shop.last else ""
            raise Stopped("unchanged", "The fixer changed nothing, and says:", block_quote(said))

    def _is_needed(self, key: str, attempt: int) -> bool:
        """If the test does not show that, the fixer is asked to mend it."""
        shop, proof = self._shop, self.proof
        if proof is None:
            return True
        ran = run_without_change(shop, f"{key}/without", proof, self.base, self.tree)
        if proof.shows_in(ran):
            return True
        fields = {
            "command": proof.command,
            "expected": proof.expected,
            "output": quoted(ran.output),
        }
        prompt = render_prompt(self._run.project, "teeup-unproven", **fields)
        if attempt >= MOST_ATTEMPTS:
            fault = f'Without the change, `{proof.command}` does not fail with "{proof.expected}".'
            hint = ask_for_waiver(shop, key, "The change is not proven", fault, ran.output)
            if hint is None:
                self.proof = None
                return True
            prompt += f"\n\nThe user says: {hint}"
        shop.ask(f"{key}/retest", "Mend the test", prompt)
        return False
