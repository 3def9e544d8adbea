"""The planner's conversation with the user: one decision at a time, until the user ends it."""

import re
from collections.abc import Callable
from itertools import count
from typing import TypeVar

from flows.prompts import render_prompt
from flows.runs.run import Run, in_session_of
from flows.team.routing import Answer, Question
from state.errors import WipdeckError
from state.types.markdown import paragraphs
from state.types.runs import Decision, Query

Value = TypeVar("Value")

DONE = "done"
_NOTHING_LEFT = re.compile(r"(?im)^\W*no more questions\W*$")


class Planner:
    """One planner's session, and what the user has decided in it."""

    def __init__(self, run: Run, idea: str) -> None:
        self._run = run
        self._settled = [f"## The idea\n\n{idea.strip()}"]
        self._told = 0  # how much of that its session has heard
        self._last: Answer | None = None

    @property
    def decisions(self) -> str:
        return "\n\n".join(self._settled)

    @property
    def family(self) -> str | None:
        return self._last.model.family if self._last else None

    def ask(
        self,
        key: str,
        title: str,
        prompt: str,
        read: Callable[[Answer], Value] = lambda answer: answer.reply,  # type: ignore[assignment,return-value]
    ) -> Value:
        """It first hears the decisions that are new to it: with no session to resume, all."""
        news = "\n\n".join(self._settled[self._told :])
        told = render_prompt(self._run.project, "plan-decisions", decisions=news) if news else ""
        question = Question(role="planner", prompt=f"{told}\n\n{prompt}".strip())
        question = in_session_of(self._last, question)
        value, self._last = self._run.ask_and_read(key, title, question, read)
        self._told = len(self._settled) if self._last.session_id else 0
        return value

    def put(self, key: str, question: str, *, may_end: bool = False) -> bool:
        """Have the user decide one thing. False if they end the questions instead."""
        query = Query(
            title="The planner asks",
            body=question,
            approve="take the recommendation",
            changes="answer in your own words",
            shortcuts={DONE: "end the questions"} if may_end else {},
        )
        decision = self._run.decision(key, query)
        if may_end and _ends(decision):
            return False
        answer = "As recommended." * decision.approved
        self.note(f"## Question\n\n{question}\n\n## The user's answer", answer, decision.text)
        return True

    def note(self, heading: str, *texts: str) -> None:
        self._settled.append(paragraphs(heading, *map(str.strip, texts)))


def interview(run: Run, idea: str) -> Planner:
    if not idea.strip():
        raise WipdeckError("the idea is empty; say what is to be planned")
    planner, prompt = Planner(run, idea), render_prompt(run.project, "plan-question")
    for number in count(1):
        key = f"interview/{number}"
        question = planner.ask(key, "The planner thinks", prompt, lambda answer: answer.reply)
        if not _NOTHING_LEFT.search(question):
            if not planner.put(f"{key}/answer", question, may_end=True):
                break
            continue
        query = Query(
            title="The planner has no more questions",
            body=_NOTHING_LEFT.sub("", question).strip(),
            approve="end the questions",
            changes="add something",
        )
        decision = run.decision(f"{key}/answer", query)
        if decision.text.strip() and not _ends(decision):
            planner.note("## The user adds", decision.text)
        if decision.approved or _ends(decision):
            break
    return planner


def _ends(decision: Decision) -> bool:
    return decision.text.strip().rstrip(".!").casefold() == DONE
