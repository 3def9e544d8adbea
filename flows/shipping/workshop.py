"""One fixer in a worktree of the run's own, and the commits that come of its edits."""

import re
from functools import partial

from flows.prompts import render_prompt
from flows.reviews.subject import Author
from flows.runs.checking import Checked
from flows.runs.checkouts import Place, Snapshot
from flows.runs.committing import commit_exactly
from flows.runs.run import Run, in_session_of
from flows.shipping.public import output_block, published
from flows.team.routing import Answer, Question
from state.types.markdown import paragraphs
from state.types.runs import Outcome

MOST_ATTEMPTS = 3


class Stopped(Exception):
    """The flow ends here, and pushes nothing more."""

    def __init__(self, name: str, *parts: str) -> None:
        self.outcome = Outcome(name, paragraphs(*parts), ok=False)


class Workshop:
    def __init__(self, run: Run, place: Place, intent: str) -> None:
        self.run, self.place, self.directory, self.intent = run, place, place.directory, intent
        self.head = place.base_commit  # where the run last left the branch
        self.last: Answer | None = None

    @property
    def whereabouts(self) -> str:
        return f"The work is on `{self.place.branch}`, in {self.directory}."

    @property
    def author(self) -> Author:
        """The fixer, for a review of its work."""
        assert self.last
        model = self.last.model
        return Author(family=model.family, model=model.name, session=self.last.session_id)

    def question(self, prompt: str) -> Question:
        """Every turn quotes the intent, so that the fixer never works from its own summary."""
        intent = render_prompt(self.run.project, "ship-intent", intent=quoted(self.intent))
        question = Question(role="fixer", prompt=f"{intent}\n\n{prompt}", directory=self.directory)
        return in_session_of(self.last, question)

    def ask(self, key: str, title: str, prompt: str) -> str:
        self.last = self.run.ask(key, title, self.question(prompt))
        return self.last.reply

    def mend(self, key: str, attempt: int, failing: Checked) -> None:
        """Hand a failure back, unless that has been tried often enough."""
        if attempt >= MOST_ATTEMPTS:
            why = f"`{failing.failed[0]}` still fails after {attempt} attempts."
            raise Stopped("stuck", why, output_block(failing.output), self.whereabouts)
        prompt = render_prompt(self.run.project, "loop-failed", output=quoted(failing.output))
        self.ask(key, "Fix again", prompt)

    def commit(self, key: str, seen: Snapshot) -> bool:
        """Exactly what was seen. False if the files have changed since."""
        head = seen.head
        if seen.files:
            polish = partial(published, self.run, f"{key}/unslop")
            made = commit_exactly(
                self.run, key, self.directory, seen, intent=quoted(self.intent), polish=polish
            )
            head = made.id if made else None
        self.head = head or self.head
        return bool(head)


def quoted(text: str) -> str:
    """Text from elsewhere, which then cannot end the tag that a prompt puts around it."""
    return re.sub(r"(?i)</(?=\s*(?:intent|item|comment|output|failure)\b)", r"<\\/", text)
