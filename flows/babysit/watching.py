"""Polling a pull request until there is work for the fixer, or an end. No model takes part."""

import time
from functools import cache, partial
from itertools import chain
from typing import Annotated

from msgspec import Meta, Struct

from flows.runs.run import Run
from state.config import load
from state.errors import Refused, WipdeckError
from state.pulls.standing import failing_on_base, may_write, read_standing
from state.records import Table
from state.types.pulls import Check, Pull, Remark, Standing, Thread

MOST_FAILED_POLLS = 10
POLLS_TO_SETTLE = 4  # GitHub takes a moment to start checks, and to work out whether it can merge
LONGEST_BACKOFF = 16  # polls


class Heard(Struct, frozen=True):
    """The comments and failures of one pull request that the fixer has dealt with."""

    keys: frozenset[str] = frozenset()


HEARD = Table("pull-heard", Heard)


class Babysit(Struct, frozen=True, forbid_unknown_fields=True):
    bots: tuple[str, ...] = ()
    people: tuple[str, ...] = ()  # beside those with write access
    fixes: Annotated[int, Meta(ge=0)] = 3
    poll_seconds: Annotated[float, Meta(gt=0, le=3600)] = 20
    wait_minutes: Annotated[float, Meta(gt=0)] = 120


class Settings(Struct, frozen=True):
    babysit: Babysit = Babysit()


class News(Struct, frozen=True):
    standing: Standing
    since: str  # a comment outside a thread is old unless it came after this
    failures: tuple[Check, ...] = ()  # those for the fixer
    # With new remarks, and only those of people who count. A remark outside a thread has no id.
    threads: tuple[Thread, ...] = ()
    inherited: tuple[str, ...] = ()  # the checks that fail on the base too
    ignored: int = 0  # new remarks of others

    @property
    def is_final(self) -> bool:
        return self.standing.state != "open" or self.standing.merge_state == "dirty"

    @property
    def is_for_the_fixer(self) -> bool:
        return not self.is_final and bool(self.failures or self.threads)


def failure_key(head: str, check: Check) -> str:
    return f"{head}/{check.name}"


class Watcher:
    def __init__(self, run: Run, pull: Pull) -> None:
        self._run, self._pull = run, pull
        self.settings = load(run.project, Settings).babysit
        self._may_write = cache(partial(may_write, run.project, pull))
        self._inherited = cache(partial(failing_on_base, run.project, pull))

    def watch(self, since: str | None, replaced: str | None) -> News:
        """`replaced` is None at the very start; later, any head that a push has just replaced."""
        seconds, said, quiet = self.settings.poll_seconds, "", 0
        deadline = time.monotonic() + self.settings.wait_minutes * 60
        if replaced is not None:
            self._run.wait(seconds)
        while True:
            news = self._poll(since)
            standing = news.standing
            pending = "the push to show" if standing.head == replaced else _pending(standing)
            since, has_work = news.since, standing.head != replaced and news.is_for_the_fixer
            quiet = 0 if pending else quiet + 1
            is_settled = quiet >= (POLLS_TO_SETTLE if _is_unsettled(standing) else 1)
            if news.is_final or has_work or is_settled:
                return news
            if time.monotonic() > deadline:
                waited = f"{self.settings.wait_minutes:g} minutes"
                raise Refused(f"waited {waited} for {pending or 'GitHub'}; resume to wait again")
            if said != (said := pending or "GitHub"):
                self._run.say(f"  waiting for {said}")
            self._run.wait(seconds)

    def _poll(self, since: str | None) -> News:
        for failures in range(1, MOST_FAILED_POLLS):
            try:
                return self._news(since)
            except WipdeckError as error:
                if any(sign in str(error) for sign in ("gh auth login", "HTTP 401")):
                    raise
                self._run.say(f"  {error}")
                is_limited = "rate limit" in str(error).lower()
                polls = min(2**failures, LONGEST_BACKOFF) if is_limited else 1
            self._run.wait(self.settings.poll_seconds * polls)
        return self._news(since)

    def _news(self, since: str | None) -> News:
        standing = read_standing(self._run.project, self._pull)
        heard = (HEARD.get(self._run.project.key, self._pull.url) or Heard()).keys
        since = standing.pushed_at if since is None else since
        failed = standing.counted("failed")
        inherited = [each.name for each in failed if each.name in self._inherited()]
        failures = [
            each
            for each in failed
            if each.name not in inherited and failure_key(standing.head, each) not in heard
        ]
        loose = (each for each in standing.remarks if each.made_at > since)
        said = chain(standing.remarks, *(each.remarks for each in standing.threads))
        writers = {each.author for each in said if each.may_write}
        threads, ignored = [], 0
        for thread in (*standing.threads, *(Thread(id="", place="", remarks=(r,)) for r in loose)):
            kept = tuple(each for each in thread.remarks if each.key or self._counts(each, writers))
            ignored += len(thread.remarks) - len(kept)
            if any(not each.key and each.id not in heard for each in kept):
                threads.append(Thread(id=thread.id, place=thread.place, remarks=kept))
        return News(standing, since, tuple(failures), tuple(threads), tuple(inherited), ignored)

    def _counts(self, remark: Remark, writers: set[str]) -> bool:
        named = self.settings.bots if remark.is_bot else self.settings.people
        if _login(remark.author) in map(_login, named):
            return True
        return not remark.is_bot and (remark.author in writers or self._may_write(remark.author))


def _login(name: str) -> str:
    return name.lower().removeprefix("@").removesuffix("[bot]")


def _pending(standing: Standing) -> str:
    return ", ".join(each.name for each in standing.counted("pending"))


def _is_unsettled(standing: Standing) -> bool:
    is_unexplained = standing.merge_state == "blocked" and not standing.counted("failed")
    return not standing.checks or standing.merge_state == "unknown" or is_unexplained
