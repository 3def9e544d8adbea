"""Who answers the findings: the pane that wrote the change while it lives, else a fixer."""

from collections.abc import Callable
from contextlib import suppress

from flows.delivery import MESSAGES, cancel, enqueue, find_message
from flows.hosting import connect
from flows.keeper.evidence import find_evidence
from flows.members import MEMBERS, store_of
from flows.panes import seat_of
from flows.prompts import render_prompt
from flows.purposes import REVIEW_PURPOSE
from flows.reviews.ledger import Ledger, listed
from flows.reviews.quoting import quoted_intent
from flows.reviews.subject import Subject
from flows.reviews.verdicts import Mark, parse_answers
from flows.runs.journal import STEPS
from flows.runs.run import Halt, Run
from flows.team.models import Model, Team
from flows.team.roles import role_named
from flows.team.routing import Question, Unreadable
from state.errors import Refused
from state.types.markdown import paragraphs
from state.types.workspace import Member, Message

# How soon a pause is noticed while a pane works.
GLANCE_SECONDS = 0.5


class Responder:
    def __init__(self, run: Run, subject: Subject) -> None:
        self._run, self._subject = run, subject
        self._model, self._session = subject.author.model, subject.author.session

    def answer(self, key: str, ledger: Ledger, reviewer: Model) -> list[Mark]:
        owed = [each.finding.id for each in ledger.open]
        nits = [each for each in ledger.standing("noted") if not each.exchange]
        prompt = render_prompt(
            self._run.project, "review-answer", findings=listed([*ledger.open, *nits])
        )

        def read(reply: str) -> list[Mark]:
            return parse_answers(reply, owed)

        from_pane = self._from_pane(f"{key}/pane", prompt, read)
        return from_pane or self._from_fixer(f"{key}/fixer", prompt, read, reviewer)

    def _from_fixer(
        self, key: str, prompt: str, read: Callable[[str], list[Mark]], reviewer: Model
    ) -> list[Mark]:
        project, subject = self._run.project, self._subject
        intent = quoted_intent(project, subject.intent)
        brief = render_prompt(
            project, "review-fixer", base=subject.base or "nothing", intent=intent
        )
        question = Question(
            role="fixer",
            prompt=prompt if self._session else paragraphs(brief, prompt),
            directory=subject.directory,
            model=self._model if self._session else self._outside(reviewer.family),
            resume=self._session,
        )
        title = "Have a fixer answer"
        marks, answer = self._run.ask_and_read(key, title, question, lambda a: read(a.reply))
        self._model, self._session = answer.model.name, answer.session_id
        return marks

    def _outside(self, family: str) -> str | None:
        """A model to use if the fixer's own would have the reviewer judge its family's fixes."""
        chain = Team(self._run.project).chain(role_named(self._run.project, "fixer"))
        others = (each.name for each in chain if each.family != family)
        return next(others, None) if chain[0].family == family else None

    def _from_pane(
        self, key: str, prompt: str, read: Callable[[str], list[Mark]]
    ) -> list[Mark] | None:
        """None if there is no pane to ask."""
        for step in (key, f"{key}/again"):
            reply = self._ask_pane(step, prompt)
            if reply is None:
                return None
            try:
                return read(reply)
            except Unreadable as error:
                fault = str(error)
                prompt = render_prompt(self._run.project, "unreadable", fault=fault)
        STEPS.delete(self._run.id, step)  # so that resuming asks again
        if message := self._sent(step):
            MESSAGES.update(message.project, message.id, details={})
        raise Unreadable(f"the author's reply cannot be read: {fault}")

    def _ask_pane(self, key: str, prompt: str) -> str | None:
        member = MEMBERS.get(self._run.project.key, self._subject.author.pane)
        is_live = bool(member and not member.closed and store_of(member))

        def converse() -> str | None:
            message = self._sent(key)
            if not member or not is_live:
                return None
            if seat_of(member).state == "exited" and not (message and message.status == "done"):
                _take_back(message)
                return None
            details = {"run": self._run.id, "step": key}
            return self._reply_to(
                member, message or enqueue(member, prompt, REVIEW_PURPOSE, details)
            )

        title = f"Have {member.name} answer" if member and is_live else ""
        return self._run.step(key, title, converse, str | None)

    def _sent(self, key: str) -> Message | None:
        """What an earlier process queued, which must not be typed twice."""
        messages = (
            each for each in MESSAGES.all(self._run.project.key) if each.status != "dropped"
        )
        return next((m for m in messages if m.details == {"run": self._run.id, "step": key}), None)

    def _reply_to(self, member: Member, message: Message) -> str:
        note = ""
        with connect() as host:
            host.follow()
            while (message := find_message(message.project, message.id)).is_open:
                if message.note != note and (note := message.note):
                    self._run.say(f"  waiting: {note}")
                try:
                    self._run.wait(0)
                except Halt:
                    _take_back(message)
                    raise
                host.next_event(GLANCE_SECONDS)
        evidence = find_evidence(member, message) if message.status == "done" else None
        if not evidence or not evidence.ending:
            MESSAGES.update(message.project, message.id, details={})
            raise Refused(f"the author did not answer the findings: {message.note}")
        return evidence.ending.text


def _take_back(message: Message | None) -> None:
    """Findings that are still queued must not be typed into a pane when no run listens."""
    if message and message.status == "held":
        with suppress(Refused):
            cancel(message)
