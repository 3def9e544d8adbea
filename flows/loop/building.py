"""One item, from a fresh fixer to a commit of exactly what was checked and approved."""

from functools import partial
from itertools import count

from flows.prompts import render_prompt
from flows.runs.checking import Checked, check
from flows.runs.checkouts import litter_of, snapshot, work_in
from flows.runs.committing import Commit, commit_exactly
from flows.runs.run import Run, in_session_of
from flows.team.routing import Answer, Question
from state.errors import Refused
from state.git.checkout import Checkout
from state.git.snapshots import read_working
from state.trackers.tracker import Tracker
from state.types.markdown import block_quote, fenced, paragraphs
from state.types.runs import Outcome, Query
from state.types.text import capped, printable
from state.types.trackers import Item

FIXES_BEFORE_ORACLE = 2
MOST_FAILED_FIXES = 3
MOST_RECHECKS = 3
LISTED_FILES = 30
SHOWN_OUTPUT_LINES = 30


class Stopped(Exception):
    """The loop ends here. The item stays in progress, and the edits stay in the checkout."""

    def __init__(self, name: str, item: Item, why: str, detail: str = "") -> None:
        summary = f"{item.id} is not closed: {why}.\n\n{detail}".strip()
        self.outcome = Outcome(name, summary, ok=False)


def build(
    run: Run, key: str, tracker: Tracker, item: Item, directory: str, *, auto: bool
) -> Commit:
    run.step(f"{key}/clean", "", partial(_require_clean, run, directory), None)
    fixer = Fixer(run, tracker, item, directory)
    checked, rechecks = fixer.fix_until_green(f"{key}/0", ""), 0
    for number in count(1):
        step = f"{key}/{number}"
        if auto and not checked.passed:
            why = "the checks keep failing" if checked.failed else "there are no checks any more"
            raise Stopped("stuck", item, f"{why}, and its edits are not committed", _told(checked))
        decision = None if auto else run.decision(f"{step}/answer", fixer.approval(checked))
        if decision and not decision.approved:
            wishes = render_prompt(run.project, "loop-changes", changes=decision.text)
            checked = fixer.fix_until_green(step, wishes)
            continue
        seen = checked.snapshot
        if commit := commit_exactly(run, f"{step}/commit", directory, seen, intent=fixer.intent):
            return commit
        if auto and (rechecks := rechecks + 1) == MOST_RECHECKS:
            raise Stopped("stuck", item, "its files change at each commit; see your git hooks")
        fixer.note = "The files changed before they could be committed, so this is asked again."
        checked = fixer.checked(f"{step}/check")
    raise AssertionError


class Fixer:
    """One item's fixer. Where its harness keeps a session, later rounds go on in it."""

    def __init__(self, run: Run, tracker: Tracker, item: Item, directory: str) -> None:
        self._run, self._item, self._directory = run, item, directory
        self.intent = f"# {item.title}\n\n{item.body}".replace("</item", "<\\/item").strip()
        self.note = ""  # for the user, with the next approval
        fields = {"tracker": tracker.label, "id": item.id, "item": self.intent}
        self._brief = render_prompt(run.project, "loop-item", **fields)
        self._wishes: list[str] = []
        self._last: Answer | None = None
        self._tree = ""

    def fix_until_green(self, key: str, wishes: str) -> Checked:
        """Or until it has failed often enough, the oracle's advice included."""
        project, before, feedback = self._run.project, self._tree, ""
        self._wishes += filter(None, [wishes])
        for attempt in range(1, MOST_FAILED_FIXES + 1):
            self._fix(f"{key}/fix/{attempt}", feedback, wishes * (attempt == 1))
            checked = self.checked(f"{key}/check/{attempt}")
            if not checked.failed:
                break
            feedback = render_prompt(project, "loop-failed", output=checked.output)
            if attempt == FIXES_BEFORE_ORACLE:
                advice = self._ask_oracle(f"{key}/oracle", checked)
                feedback += f"\n\n{render_prompt(project, 'loop-advice', advice=advice)}" * bool(
                    advice
                )
        self.note = "The fixer changed nothing this time." * (self._tree == before)
        return checked

    def checked(self, key: str) -> Checked:
        if not snapshot(self._run, f"{key}/any", self._directory).files:
            raise Stopped("unchanged", self._item, "there is no change to commit", self._said())
        checked = check(self._run, key, self._directory)
        self._tree = checked.snapshot.tree
        return checked

    def approval(self, checked: Checked) -> Query:
        files = [f"`{path}`" for path in checked.snapshot.files]
        listed = [f"- {each}" for each in capped(files, LISTED_FILES)]
        litter = sorted(map(printable, litter_of(self._run)))
        left_out = f"By-products, not committed: {', '.join(litter[:5])}" * bool(litter)
        parts = [self.note, _told(checked), "\n".join(listed), left_out + " …" * (len(litter) > 5)]
        return Query(
            title=f"Commit “{self._item.title}”?",
            body=paragraphs(*parts, self._said()),
            approve="commit and close it" + " although checks fail" * bool(checked.failed),
            diff_in=self._directory,
        )

    def _fix(self, key: str, feedback: str, wishes: str) -> None:
        remembers = self._last and self._last.session_id
        parts = [wishes, feedback] if remembers else [self._brief, *self._wishes, feedback]
        prompt = paragraphs(*parts)
        question = Question(role="fixer", prompt=prompt, directory=self._directory)
        question = in_session_of(self._last, question)
        self._last = self._run.ask(key, "Fix again" if self._last else "Fix", question)

    def _ask_oracle(self, key: str, checked: Checked) -> str:
        """Without its advice the fixer still has its last try."""
        prompt = render_prompt(
            self._run.project,
            "loop-oracle",
            item="\n\n".join([self.intent, *self._wishes]),
            files="\n".join(checked.snapshot.files[:LISTED_FILES]),
            output=checked.output,
        )
        question = Question(role="oracle", prompt=prompt, directory=self._directory)
        answer = self._run.try_ask(key, "Ask the oracle", question).answer
        return answer.reply if answer else ""

    def _said(self) -> str:
        reply = self._last.reply if self._last else ""
        return reply and f"The fixer says:\n\n{block_quote(reply)}"


def _require_clean(run: Run, directory: str) -> None:
    """Or the user's own edits would be committed with the item's."""
    if work := work_in(run, read_working(Checkout.at(directory))):
        raise Refused(f"{work[0].path} has uncommitted changes; commit or stash them, then resume")


def _told(checked: Checked) -> str:
    if not checked.failed:
        return "The checks pass." if checked.passed else "No checks are set, so none ran."
    end = checked.output.strip().splitlines()[-SHOWN_OUTPUT_LINES:]
    names = ", ".join(f"`{each}`" for each in checked.failed)
    return paragraphs(f"**Failing:** {names}", fenced("\n".join(end)))
