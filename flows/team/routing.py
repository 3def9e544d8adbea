"""Asking a role: its models in turn, with retries, a deadline, and a record of each call."""

import os
import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from threading import Event
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from flows.delivery import check_prompt
from flows.team.calls import record_call, under_way
from flows.team.equipment import equip
from flows.team.models import Model, Team, family_of
from flows.team.roles import Role, role_named
from flows.team.rules import instructions
from flows.team.stillness import TreeWatch
from harness import headless
from harness.adapter import Adapter, HeadlessRequest, Reply
from harness.adapters import adapter_for
from harness.guard.launch import guard_command
from state.errors import Refused, WipdeckError
from state.stores.prices import estimate_cost
from state.types.project import Project
from state.types.text import one_line, redacted
from state.types.workspace import RoleCall

TITLE_LENGTH = 60


class Question(Struct, frozen=True, kw_only=True):
    role: str
    prompt: str
    directory: str = ""  # by default, the project's checkout
    # Who wrote what is to be reviewed; by default, the fixer's first model.
    author_family: str | None = None
    model: str | None = None  # this one by name and no other: a seat, or a session to resume
    resume: str | None = None
    schema: dict[str, Any] | None = None
    attachments: tuple[str, ...] = ()
    task: str = ""  # text that follows the role's
    asked_by: str = ""  # a pane's or a run's id


class Answer(Struct, frozen=True, kw_only=True):
    reply: str
    model: Model
    attempts: int = 1
    data: Any = None  # where a schema was given, and the harness filled it
    session_id: str | None = None
    cost: float | None = None  # of all attempts
    notes: tuple[str, ...] = ()  # what the user should know beside the reply
    tree_moved: bool = False  # another writer changed the checkout under a read-only call


class CallFailed(Refused):
    """No model answered. Whatever an editing role changed is still there."""


class Unreadable(WipdeckError):
    """Raised by a reader of replies, saying what is missing."""

    exit_code = 1


def ask(
    project: Project,
    question: Question,
    *,
    cancel: Event | None = None,
    tell: Callable[[str], None] = lambda line: None,
    watch: Callable[[str, str], None] = lambda model, news: None,
    read: Callable[[Answer], object] | None = None,
) -> Answer:
    """Blocks until a model answers. `tell` gets a line for each attempt, for showing progress.

    `watch` gets what the model says and does, as it comes. What a reviewer has written when its
    time is up counts as its reply, if `read` is given and does not find it Unreadable.
    """
    check_prompt(question.prompt)
    for path in question.attachments:
        if not os.path.isfile(path):
            raise WipdeckError(f"{path} is no file, so it cannot be attached")
    question = replace(question, directory=question.directory or str(project.checkout))
    return _Asking(project, question, cancel or Event(), tell, watch, read).answer()


class _Asking:
    def __init__(
        self,
        project: Project,
        question: Question,
        cancel: Event,
        tell: Callable[[str], None],
        watch: Callable[[str, str], None],
        read: Callable[[Answer], object] | None,
    ) -> None:
        self._project, self._question, self._cancel = project, question, cancel
        self._tell, self._watch, self._read = tell, watch, read
        self._team = Team(project)
        self._role: Role = role_named(project, question.role)
        self._calls: list[RoleCall] = []
        self._failures: dict[str, str] = {}
        self._tree = TreeWatch(project, question.directory)

    def answer(self) -> Answer:
        for model in self._models():
            if reply := self._with_retries(model):
                return self._accept(model, reply)
        causes = "; ".join(f"{name}: {cause}" for name, cause in self._failures.items())
        raise CallFailed(f"no model answered for the {self._role.name} ({causes})")

    def _models(self) -> list[Model]:
        if self._question.model:
            return [self._team.model(self._question.model)]
        models = self._team.models_for(self._role, self._question.author_family)
        return models if self._role.route == "chain" else models[:1]

    def _with_retries(self, model: Model) -> Reply | None:
        """None if the model's provider, or its harness, is not to be had."""
        adapter = adapter_for(model.harness, self._project, os.environ)
        if not self._team.can_run(model.harness):
            lack = "is not installed" if adapter.runs_headless else "has no `headless` in config"
            self._failures[model.name] = f"{adapter.title} {lack}"
            return None
        routing = self._team.settings.routing
        for retry in range(routing.retries + 1):
            if self._cancel.wait(routing.retry_delay * 2 ** (retry - 1) if retry else 0):
                raise CallFailed(f"the call to the {self._role.name} was cancelled")
            self._tell(f"{self._role.name}: asking {model.name}{' again' * bool(retry)}")
            reply = self._call(model)
            if not reply.error:
                return reply
            self._failures[model.name] = reply.error
            self._tell(f"{self._role.name}: {model.name} failed: {reply.error}")
            self._check_repeatable(model, reply)
            if reply.timed_out:  # a retry would take as long again
                break
        return None

    def _check_repeatable(self, model: Model, reply: Reply) -> None:
        failed = f"the {self._role.name} failed on {model.name}: {reply.error}"
        if self._role.access != "edit":
            self._others_moved_the_tree(model)
        elif reply.may_have_edited or self._tree.has_moved():
            raise CallFailed(f"{failed}; it had begun to edit, so the call was not repeated")
        if not reply.provider_trouble:
            raise CallFailed(failed)

    def _call(self, model: Model) -> Reply:
        question = self._question
        adapter = adapter_for(model.harness, self._project, os.environ)
        equipment, skills = equip(self._project, self._role, adapter, os.environ, in_pane=False)
        role = f"{self._role.prompt}\n\n{skills}".strip()
        told = instructions(
            self._project, adapter, question.directory, role=role, task=question.task
        )
        prefix = "" if adapter.takes_instructions or question.resume else f"{told}\n\n"
        request = HeadlessRequest(
            prompt=prefix + question.prompt,
            directory=question.directory,
            env=dict(os.environ),
            access=self._role.access,
            model=model.id,
            effort=model.effort,
            arguments=model.args,
            instructions=told,
            attachments=tuple(map(os.path.abspath, question.attachments)),
            resume=question.resume,
            schema=question.schema,
            guard_command=guard_command(question.directory),
            equipment=equipment,
        )
        call, reply = self._new_call(model), Reply(error="it could not be started")
        with under_way(call):
            try:
                reply = self._reply_to(request, adapter, model)
            finally:
                self._end(call, model, reply)
        return reply

    def _reply_to(self, request: HeadlessRequest, adapter: Adapter, model: Model) -> Reply:
        deadline, watch = self._team.settings.routing.deadline, partial(self._watch, model.name)
        reply = headless.call(adapter, request, timeout=deadline, cancel=self._cancel, watch=watch)
        if reply.timed_out and self._is_verdict(model, reply):
            reply.error, reply.provider_trouble = "", False
        is_silent = not reply.text.strip() and reply.data is None
        if is_silent and not reply.error and self._role.access != "edit":
            reply.error, reply.provider_trouble = "its reply was empty", True
        reply.error = redacted(one_line(reply.error))
        return reply

    def _is_verdict(self, model: Model, reply: Reply) -> bool:
        if self._read and self._role.route == "review":
            with suppress(Unreadable):
                self._read(Answer(reply=reply.text.strip(), model=model, data=reply.data))
                return True
        return False

    def _new_call(self, model: Model) -> RoleCall:
        return RoleCall(
            id=os.urandom(6).hex(),
            project=self._project.key,
            role=self._role.name,
            model=model.name,
            harness=model.harness,
            directory=self._question.directory,
            edits=self._role.access == "edit",
            asked_by=self._question.asked_by,
            title=redacted(one_line(self._question.prompt[: TITLE_LENGTH * 10]))[:TITLE_LENGTH],
            started_at=time.time(),
        )

    def _end(self, call: RoleCall, model: Model, reply: Reply) -> None:
        cost = reply.cost
        if cost is None and reply.tokens.total:
            cost = estimate_cost(self._project, reply.model or model.id or "", reply.tokens)
        ended = replace(
            call,
            state="failed" if reply.error else "done",
            error=reply.error,
            ended_at=time.time(),
            session_id=reply.session_id,
            requests=reply.requests,
            tokens=reply.tokens,
            cost=cost,
        )
        self._calls.append(record_call(ended))

    def _others_moved_the_tree(self, model: Model) -> list[str]:
        """Who changed the checkout under this read-only call. If nobody else can have, it fails."""
        if not self._tree.has_moved():
            return []
        if writers := self._tree.other_writers(self._question.asked_by):
            return writers
        raise CallFailed(
            f"the tree changed while the read-only {self._role.name} ran on {model.name}, so its "
            "reply does not count; see `git status`"
        )

    def _accept(self, model: Model, reply: Reply) -> Answer:
        writers = [] if self._role.access == "edit" else self._others_moved_the_tree(model)
        notes = [f"{name} failed: {cause}" for name, cause in self._failures.items()]
        notes += [f"the tree moved meanwhile: {', '.join(writers)} was at work"] * bool(writers)
        notes += [f"not allowed: {redacted(one_line(each))}" for each in reply.refused]
        notes += ["its time ran out after it had written this verdict"] * reply.timed_out
        if self._role.route == "review":
            author = self._question.author_family or self._team.author().family
            if author in (model.family, family_of(reply.model)):
                notes.append(f"reviewer and author are of one family, {author}: no other is set up")
        costs = [call.cost for call in self._calls if call.cost is not None]
        return Answer(
            reply=reply.text.strip(),
            model=model,
            attempts=len(self._calls),
            data=reply.data,
            session_id=reply.session_id,
            cost=sum(costs) if costs else None,
            notes=tuple(notes),
            tree_moved=bool(writers),
        )
