"""Whether a pull request is green and ready, or what blocks it."""

from collections.abc import Iterator

from flows.babysit.watching import News
from state.types.markdown import paragraphs
from state.types.pulls import Pull
from state.types.runs import Outcome

LISTED_THREADS = 10

_DECISIONS = {
    "changes_requested": "A reviewer has asked for changes, and has not approved since.",
    "review_required": "It needs an approving review.",
}
_MERGE_STATES = {
    "dirty": "It conflicts with {base}, which has moved. Bring {base} into it, and babysit again.",
    "behind": "It must be up to date with {base}, which has moved. Update it, and babysit again.",
    "unknown": "GitHub cannot tell yet whether it conflicts with {base}.",
}


def verdict(pull: Pull, news: News, *notes: str) -> Outcome:
    standing = news.standing
    if standing.state != "open":
        return Outcome(
            standing.state, f"{pull.url} is {standing.state}.", standing.state == "merged"
        )
    blockers = [*_of_checks(pull, news), *_of_people(news)]
    if said := _MERGE_STATES.get(standing.merge_state):
        blockers.append(said.format(base=f"`{pull.base_branch}`"))
    if standing.merge_state == "blocked" and not blockers:
        blockers.append(f"A rule of `{pull.base_branch}` blocks it; see its page.")
    counted = standing.counted("failed")
    optional = [c.name for c in standing.checks if c.state == "failed" and c not in counted]
    parts = [
        f"{pull.url} is not ready:" if blockers else f"{pull.url} is green and ready for you.",
        "\n".join(f"- {each}" for each in blockers),
        f"Failing, but not required: {', '.join(optional)}." * bool(optional),
        f"Comments of people and bots that it does not act on: {news.ignored}."
        * bool(news.ignored),
        *notes,
    ]
    return Outcome("blocked" if blockers else "ready", paragraphs(*parts), not blockers)


def _of_checks(pull: Pull, news: News) -> Iterator[str]:
    if not news.standing.checks:
        yield "It has no checks, so nothing shows it to be green."
    for each in news.standing.counted("failed", "cancelled", "pending"):
        how = {"failed": "fails", "cancelled": "did not run to its end"}.get(
            each.state, "is pending"
        )
        also = f", as it does on `{pull.base_branch}`" * (each.name in news.inherited)
        yield f"`{each.name}` {how}{also}. {each.url}".strip()


def _of_people(news: News) -> Iterator[str]:
    standing = news.standing
    threads = [*standing.threads, *(each for each in news.threads if not each.id)]
    for each in (thread for thread in threads[:LISTED_THREADS] if thread.remarks):
        what = f"The thread on `{each.place}` is open" if each.id else "A comment has no answer"
        yield f"{what}. {each.remarks[-1].url}"
    if len(threads) > LISTED_THREADS:
        yield f"{len(threads) - LISTED_THREADS} more threads are open."
    if standing.decision in _DECISIONS:
        yield _DECISIONS[standing.decision]
    if standing.is_draft:
        yield "It is a draft."
