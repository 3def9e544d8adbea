"""One round of the fixer on a pull request: its edits, their push, and its replies."""

import re
from functools import partial
from typing import NamedTuple

from flows.babysit.watching import HEARD, Heard, News, failure_key
from flows.prompts import render_prompt
from flows.reviews.rounds import review_loop
from flows.reviews.subject import Source, Subject
from flows.runs.checking import check
from flows.runs.checkouts import snapshot, snapshot_now
from flows.runs.run import Run
from flows.shipping.public import published
from flows.shipping.workshop import MOST_ATTEMPTS, Stopped, Workshop, quoted
from flows.team.routing import Answer, Unreadable
from state.errors import Refused
from state.git.checkout import Checkout
from state.pulls.github import comment_once
from state.pulls.remote import fetch_branch, push
from state.pulls.standing import log_of, reply_once, resolve_thread
from state.types.pulls import Pull, Thread
from state.types.text import one_line, printable, redacted

MOST_THREADS = 30  # in one round, as are the next two
MOST_FAILURES = 5
LOG_CHARACTERS = 8000
REMARK_CHARACTERS = 4000

_REPLY = re.compile(r"(?im)^[ *_>-]{0,9}C(\d{1,3})[ *_:.]{1,6}(fixed|answer|skip)\b[ *_:.]{0,6}")
_LOG_NOISE = re.compile(r"(?m)^\ufeff?\d{4}-\d\d-\d\dT[\d:.]+Z |(?:\x1b|\^\[)\[[\d;]*m")


class Reply(NamedTuple):
    kind: str
    text: str


def answer(shop: Workshop, key: str, pull: Pull, remote: str, news: News) -> str:
    """What the fixer said. Nothing, if somebody else pushed meanwhile and the round is void."""
    run, head, threads = shop.run, news.standing.head, news.threads[:MOST_THREADS]
    shop.head = run.step(f"{key}/sync", "", partial(_sync, shop, pull, remote), str)
    if shop.head != head:
        return ""
    tree = snapshot(run, f"{key}/before", shop.directory).tree
    asked = run.step(f"{key}/news", "", partial(_asked, run, pull, news), str)
    prompt = render_prompt(run.project, "babysit-fix", news=asked)
    read = partial(_replies_in, len(threads))
    replies, shop.last = run.ask_and_read(f"{key}/fix", "Fix", shop.question(prompt), read)
    said = shop.last.reply or "Nothing."
    if snapshot(run, f"{key}/any", shop.directory).tree != tree:
        _commit_when_approved(shop, key, asked)
    push_it = partial(_push, shop, pull, remote, head)
    if shop.head != head and not run.step(f"{key}/push", "Push", push_it, bool):
        return ""
    commit = shop.head if shop.head != head else ""
    for number, (thread, reply) in enumerate(zip(threads, replies, strict=True), 1):
        _post(run, f"{key}/reply/{number}", pull, thread, reply, commit)
    dealt_with = [failure_key(head, each) for each in news.failures[:MOST_FAILURES]]
    dealt_with += [remark.id for thread in threads for remark in thread.remarks]
    run.step(f"{key}/heard", "", partial(_remember, run, pull, dealt_with), None)
    return said


def _sync(shop: Workshop, pull: Pull, remote: str) -> str:
    """Follow what others have pushed, unless the user has work of their own in the worktree."""
    checkout = Checkout.at(shop.directory)
    there, here = fetch_branch(checkout, remote, pull.head_branch), snapshot_now(shop.run, checkout)
    if there is None:
        raise Refused(f"{remote} has no branch {pull.head_branch} any more")
    if here.files or here.head not in (shop.head, there):
        raise Refused(f"{shop.directory} has work that is not pushed; push or drop it, then resume")
    checkout.change("reset", "--quiet", "--keep", there)
    return there


def _asked(run: Run, pull: Pull, news: News) -> str:
    parts = [
        f'<failure check="{one_line(each.name)}">\n'
        f"{quoted(_failing_part(log_of(run.project, pull, each)))}\n</failure>"
        for each in news.failures[:MOST_FAILURES]
    ]
    for number, thread in enumerate(news.threads[:MOST_THREADS], 1):
        said = "\n\n".join(f"{r.author}: {r.body[:REMARK_CHARACTERS]}" for r in thread.remarks[-6:])
        place = one_line(thread.place or "the whole change")
        parts.append(
            f'<comment id="C{number}" on="{place}">\n{quoted(printable(said))}\n</comment>'
        )
    return "\n\n".join(parts)


def _failing_part(log: str) -> str:
    """Up to the last error, since a job's log ends with its cleaning up."""
    before, mark, after = _LOG_NOISE.sub("", log.replace("\r\n", "\n")).rpartition("##[error]")
    kept = before + mark + after.partition("\n")[0] if mark else after
    return redacted(printable(kept[-LOG_CHARACTERS:])) or "It left no log."


def _replies_in(wanted: int, answer: Answer) -> list[Reply]:
    _, *parts = _REPLY.split(answer.reply)
    rows = zip(parts[::3], parts[1::3], parts[2::3], strict=True)
    found = {int(n): Reply(kind.lower(), text.strip().split("\n\n")[0]) for n, kind, text in rows}
    for number in range(1, wanted + 1):
        if number not in found or not (found[number].text or found[number].kind == "skip"):
            raise Unreadable(f"it has no line `C{number} FIXED: …`, `ANSWER: …` or `SKIP: …`")
    return [found[number] for number in range(1, wanted + 1)]


def _commit_when_approved(shop: Workshop, key: str, asked: str) -> None:
    """Only files that have passed both the checks, if any are set, and a review."""
    intent = (
        Source("the failed checks and comments, which this change is to answer", asked),
        Source("the pull request's request, which its earlier commits are for", shop.intent),
    )
    approved = ""
    for attempt in range(1, 2 * MOST_ATTEMPTS + 1):
        step = f"{key}/{attempt}"
        checked = check(shop.run, f"{step}/check", shop.directory)
        if checked.failed:
            shop.mend(f"{step}/mend", attempt, checked)
            continue
        if checked.snapshot.tree != approved:
            subject = Subject(
                directory=shop.directory, base=shop.head, intent=intent, author=shop.author
            )
            reviewed = review_loop(shop.run, f"{step}/review", subject, checked=checked)
            if reviewed.name == "empty":
                return
            if not reviewed.approved:
                raise Stopped("not approved", reviewed.report)
            approved = reviewed.snapshot.tree
        if checked.snapshot.tree == approved and shop.commit(f"{step}/commit", checked.snapshot):
            return
    raise Stopped("stuck", "The files keep changing after their review; see your git hooks.")


def _push(shop: Workshop, pull: Pull, remote: str, old: str) -> bool:
    checkout = Checkout.at(shop.directory)
    there = fetch_branch(checkout, remote, pull.head_branch)
    if there == old:
        push(checkout, remote, shop.head, pull.head_branch)
    elif there != shop.head:
        shop.run.say(f"  {pull.head_branch} has moved, so {shop.head[:7]} is not pushed")
    return there in (old, shop.head)


def _post(run: Run, key: str, pull: Pull, thread: Thread, reply: Reply, commit: str) -> None:
    """Only code says that something is fixed, and only once the commit is pushed."""
    if reply.kind == "skip":
        return
    is_fixed = reply.kind == "fixed" and bool(commit)
    lead = f"Changed in {commit[:7]}." if is_fixed else "No change was made for this."
    text = f"{lead} {published(run, f'{key}/unslop', reply.text)}"
    last = [each for each in thread.remarks if not each.key][-1]
    mark = "re/" + re.sub(r"\W", "-", last.id)

    def post() -> None:
        if not thread.id:
            comment_once(run.project, pull, mark, f"In reply to {last.url}\n\n{text}")
            return
        reply_once(run.project, pull, thread.id, mark, text)
        if is_fixed:
            resolve_thread(run.project, pull, thread.id)

    run.step(key, f"Reply to {last.author}", post, None)


def _remember(run: Run, pull: Pull, keys: list[str]) -> None:
    known = HEARD.get(run.project.key, pull.url) or Heard()
    HEARD.put(run.project.key, pull.url, Heard(known.keys.union(keys)))
