"""What a flow works through: steps that happen once, calls to roles, and questions to the user."""

import time
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from threading import Event
from typing import TypeVar

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from flows.hosting import announce
from flows.prompts import render_prompt
from flows.runs.journal import RUNS, STEPS, change_run, cost_of, output_path, run_folder
from flows.team.roles import role_named
from flows.team.routing import Answer, CallFailed, Question, Unreadable, ask
from state.errors import Refused, WipdeckError
from state.project import find_project
from state.records import transaction
from state.types.runs import Decision, Query, RunRecord, Step
from state.types.text import excerpt, one_line, redacted

Value = TypeVar("Value")
Reader = Callable[[Answer], object] | None

TITLE_LENGTH = 60
NEWS_CHARACTERS = 8000
ECHOED_CHARACTERS = 100
SPEAKS = " │ "  # in the output, between a model's name and its words


class Halt(BaseException):
    """Ends the run's process, but not the run. A flow never catches it."""


class Waiting(Halt):
    def __init__(self, step: str, query: Query) -> None:
        self.step, self.query = step, query


class Attempt(Struct, frozen=True):
    answer: Answer | None = None
    error: str = ""


class Run:
    """Keys name steps for good: each is unique within the run, and the same on every replay."""

    def __init__(self, record: RunRecord, echo: Callable[[str], None]) -> None:
        self.record = record
        self.id = record.id
        self.project = find_project(Path(record.directory))
        self.folder = run_folder(record)
        self.pausing = Event()  # stop before the next step
        self.cancelling = Event()  # also cut short the calls under way
        self.approved_checks: tuple[str, ...] = ()  # which count where config has none
        self._echo = echo
        self._replaying = bool(STEPS.all(record.id))

    def step(
        self,
        key: str,
        title: str,
        action: Callable[[], Value],
        result: object,
        *,
        reconcile: Callable[[], Value | None] | None = None,
    ) -> Value:
        """Do `action` once. `result` is the type of what it gives, which must fit in JSON.

        If an earlier process began it and left no result, `reconcile` looks whether it took
        effect, and gives its result or None. Without `reconcile`, it must be safe to repeat.
        A step with no title is bookkeeping, and is not shown.
        """
        earlier = STEPS.get(self.id, key)
        if earlier and earlier.is_done:
            return _decoded(earlier, result)  # type: ignore[return-value]
        self._replaying = False
        self._check_may_go_on()
        step = self._note(Step(key=key, title=title, began_at=time.time()))
        self.say(title)
        clock = time.monotonic()
        try:
            found = reconcile() if earlier and reconcile else None
            value = action() if found is None else found
        except (WipdeckError, OSError) as error:
            self._end(replace(step, error=redacted(str(error))), clock)
            raise
        encoded = msgspec.Raw(msgspec.json.encode(value))
        return _decoded(self._end(replace(step, result=encoded), clock), result)  # type: ignore[return-value]

    def ask(self, key: str, title: str, question: Question, read: Reader = None) -> Answer:
        """If no model answers, the run fails here, and asks again when it is resumed."""
        question = self._informed(key, question)
        return self.step(key, title, lambda: self._ask(question, read), Answer)

    def try_ask(self, key: str, title: str, question: Question) -> Attempt:
        """As `ask`, but a failure is a result like any other."""
        question = self._informed(key, question)

        def attempt() -> Attempt:
            try:
                return Attempt(self._ask(question))
            except CallFailed as error:
                return Attempt(error=str(error))

        return self.step(key, title, attempt, Attempt)

    def ask_and_read(
        self, key: str, title: str, question: Question, read: Callable[[Answer], Value]
    ) -> tuple[Value, Answer]:
        """If `read` raises Unreadable, the same model is asked once more. Then the run fails."""
        answer = self.ask(key, title, question, read)
        try:
            return read(answer), answer
        except Unreadable as error:
            again = self.once_more(question, answer, str(error))
        answer = self.ask(f"{key}/again", f"{title}, again", again, read)
        try:
            return read(answer), answer
        except Unreadable as error:
            STEPS.delete(self.id, f"{key}/again")  # so that resuming is not doomed
            raise Unreadable(f"the {question.role}'s reply cannot be read: {error}") from None

    def once_more(self, question: Question, answer: Answer, fault: str) -> Question:
        """The question that has an unreadable answer put right."""
        prompt = render_prompt(self.project, "unreadable", fault=fault)
        if not answer.session_id:
            prompt = f"{question.prompt}\n\n<your-reply>\n{answer.reply}\n</your-reply>\n\n{prompt}"
        return replace(question, prompt=prompt, model=answer.model.name, resume=answer.session_id)

    def decision(self, key: str, query: Query) -> Decision:
        """The user's answer. Until there is one, the run waits, with no process."""
        earlier = STEPS.get(self.id, key)
        if earlier and earlier.is_done:
            return msgspec.json.decode(earlier.result, type=Decision)
        self._note(earlier or Step(key=key, title=query.title, began_at=time.time()))
        raise Waiting(key, query)

    def together(self, actions: Iterable[Callable[[], Value]]) -> list[Value]:
        """Run steps in parallel. All of them end before any one's error is raised."""
        with ThreadPoolExecutor(8) as pool:
            futures = [pool.submit(action) for action in actions]
        return [future.result() for future in futures]

    def hold_checkout(self, directory: str | Path) -> None:
        """Call before editing there. No other run may, until this one ends or fails."""
        path = str(Path(directory).resolve())
        with transaction():
            if holder := self.holder_of(path):
                raise Refused(f"run {holder.id} ({holder.flow}) is editing {path}; end it first")
            held = tuple(dict.fromkeys([*self.record.edits_in, path]))
            self.record = RUNS.update(self.record.project, self.id, edits_in=held) or self.record

    def holder_of(self, directory: str | Path) -> RunRecord | None:
        """The other run that holds this checkout, if any."""
        path = str(Path(directory).resolve())
        others = (run for run in RUNS.all(self.record.project) if run.id != self.id)
        return next((run for run in others if path in run.edits_in), None)

    def wait(self, seconds: float) -> None:
        """Sleep, unless the user stops the run meanwhile."""
        self.pausing.wait(seconds)
        self._check_may_go_on()

    def say(self, line: str) -> None:
        """Add to the run's output, unless an earlier process has been this far."""
        if line and not self._replaying:
            line = redacted(line.rstrip("\n"))
            self._log(line)
            self._echo(line)

    def show(self, heading: str, markdown: str) -> None:
        """Keep a section of the run's page, such as its ledger, up to date."""
        sections = self.record.sections | {heading: markdown}
        self.record = change_run(self.record, sections=sections)

    def retitle(self, title: str) -> None:
        """For a run that was started from a bare id."""
        self.record = change_run(self.record, title=one_line(title)[:TITLE_LENGTH])

    def _informed(self, key: str, question: Question) -> Question:
        """An editing call that was cut off is not repeated blindly."""
        earlier = STEPS.get(self.id, key)
        if (
            earlier
            and not earlier.is_done
            and role_named(self.project, question.role).access == "edit"
        ):
            note = render_prompt(self.project, "cut-off")
            question = replace(question, prompt=f"{question.prompt}\n\n{note}")
        return replace(question, asked_by=self.id)

    def _ask(self, question: Question, read: Reader = None) -> Answer:
        try:
            answer = ask(
                self.project,
                question,
                cancel=self.cancelling,
                tell=self._detail,
                watch=self._relay,
                read=read,
            )
        except CallFailed:
            if self.cancelling.is_set():
                raise Halt from None
            raise
        for note in answer.notes:
            self._detail(note)
        return answer

    def _relay(self, model: str, news: str) -> None:
        """The terminal gets only its start, since a question or a report will quote the reply."""
        lines = excerpt(redacted(news), NEWS_CHARACTERS).splitlines()
        self._log("\n".join(f"  {model}{SPEAKS}{line}" for line in lines))
        is_cut = len(lines) > 1 or len(lines[0]) > ECHOED_CHARACTERS
        self._echo(f"  {model}{SPEAKS}{lines[0][:ECHOED_CHARACTERS]}{' …' * is_cut}")

    def _log(self, text: str) -> None:
        with output_path(self.record).open("a", encoding="utf-8", errors="replace") as output:
            output.write(f"{text}\n")

    def _detail(self, line: str) -> None:
        self.say(f"  {one_line(line)}")

    def _check_may_go_on(self) -> None:
        limits, record = self.record.limits, self.record
        if self.pausing.is_set():
            raise Halt
        if limits.dollars is not None and (cost_of(record) or 0) >= limits.dollars:
            raise Halt(f"it has reached its limit of ${limits.dollars:g}")
        if limits.minutes is not None and record.spent >= limits.minutes * 60:
            raise Halt(f"it has reached its limit of {limits.minutes:g} minutes")

    def _end(self, step: Step, clock: float) -> Step:
        """The time so far is recorded too, so that a kill does not wipe it from the limit."""
        if step.title:
            spent, now = self.record.spent, time.monotonic()
            RUNS.update(self.record.project, self.id, seconds=spent, clock=now)
        return self._note(replace(step, ended_at=step.began_at + time.monotonic() - clock))

    def _note(self, step: Step) -> Step:
        STEPS.put(self.id, step.key, step)
        if step.title:
            announce(self.record.project)
        return step


def in_session_of(last: Answer | None, question: Question) -> Question:
    """The question as the next turn of the session that gave `last`, if it has one."""
    if last and last.session_id:
        return replace(question, model=last.model.name, resume=last.session_id)
    return question


def _decoded(step: Step, result: object) -> object:
    """Also on the first pass, so that a flow sees exactly what it would see on a replay."""
    return msgspec.json.decode(step.result, type=result)
