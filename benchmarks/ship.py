"""What babysitting an unchanged pull request costs, with the real `gh` and the default settings."""

import time
from collections.abc import Iterator
from contextlib import closing
from itertools import pairwise

from benchmarks.support.rows import Row
from tests.support.github import connect
from tests.support.github.pulls import Job
from tests.support.sandbox import Sandbox

POLLS = 4


def measure(sandbox: Sandbox) -> Iterator[Row]:
    sandbox.commit({"cart.py": "total = 0\n"})
    polls: list[float] = []
    with closing(connect(sandbox)) as github:
        pulls = github.pulls
        pulls.host(sandbox)
        pulls.git("branch", "topic", "main")
        pulls.on_poll = lambda pull: polls.append(time.monotonic())
        pulls.ci = lambda commit: [Job("test", "SUCCESS" if len(polls) == POLLS else None)]
        sandbox.configure('[harnesses.idle]\nheadless = ["false"]')
        run = sandbox.json("babysit", pulls.add("topic").number)["run"]
        names = [each.name for each in github.log]
    calls = sandbox.json("run", "show", run)["calls"]
    shortest = min(later - earlier for earlier, later in pairwise(polls))
    requests = len(names) - names.index("PullStanding")
    yield Row("babysit, unchanged PR: model calls", len(calls), "calls", target=0)
    yield Row("babysit, unchanged PR: polls in 20 s", 20 / shortest, "polls", target=1)
    yield Row("babysit, unchanged PR: requests in a poll", requests / POLLS, "requests")
