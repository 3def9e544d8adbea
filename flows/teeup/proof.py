"""Seeing a test fail before the change, and again once the change is taken back out."""

import re
import time
from collections.abc import Iterable
from functools import partial
from itertools import count

from msgspec import Struct

from flows.prompts import render_prompt
from flows.runs.checking import Checked, check_now, checks_of
from flows.runs.checkouts import snapshot_now
from flows.shipping.public import output_block
from flows.shipping.workshop import MOST_ATTEMPTS, Stopped, Workshop, quoted
from flows.team.routing import Answer, Unreadable
from flows.teeup.commands import permission
from harness.guard.verdict import Verdict
from state.git.checkout import Checkout
from state.git.snapshots import make_tree, tree_changes
from state.git.worktree_files import write_version
from state.types.markdown import block_quote, paragraphs
from state.types.runs import Query
from state.types.text import one_line, printable, redacted

STOP = "stop"

_FIELD = r"(?im)^[ *_>-]{0,9}%s[*_]{0,2}:[*_]{0,2} *(\S.*)"
_CANNOT = re.compile(r"(?im)^[ *_>-]{0,9}cannot reproduce\b")
_NOT_STARTED = re.compile(r"(?m)^✗ exit 12[67] ")
_TEST_PATH = re.compile(
    r"(?:^|/)(?:(?:tests?|specs?|__tests__|testdata|fixtures)/|(?:test[_.]|conftest\.)[^/]*$)"
    r"|(?:[_.-](?:test|spec)|Tests?)\.\w+$"
)


class Proof(Struct, frozen=True):
    command: str
    expected: str
    failing: Checked  # before the change

    def shows_in(self, ran: Checked) -> bool:
        """The command is echoed in the output, and the mark of its exit follows: neither counts."""
        output = re.sub(
            r"(?m)^✗ exit .*", "", ran.output.replace(f"$ {redacted(self.command)}", "")
        )
        texts = (one_line(each).casefold() for each in (redacted(self.expected), output))
        is_expected = next(texts) in next(texts)
        return bool(ran.failed) and is_expected and not _NOT_STARTED.search(ran.output)


def reproduce(shop: Workshop, runners: list[str]) -> Proof | None:
    """None only if the user has waived the proof."""
    run, project = shop.run, shop.run.project
    listed = "\n".join(f"    {each}" for each in [*checks_of(run), *(f"{r} TEST" for r in runners)])
    prompt, tries = render_prompt(project, "teeup-test", runners=listed), 0
    for number in count(1):
        key, output = f"test/{number}", ""
        named, shop.last = run.ask_and_read(key, "Write a test", shop.question(prompt), _named_in)
        fault = _refusal(shop, key, named[0], runners) if named else "The fixer found no fault."
        if named and not fault:
            ran = run_test(shop, f"{key}/run", "Run the test before the change", named[0])
            if (proof := Proof(*named, ran)).shows_in(ran):
                return proof
            fault, output = f'`{named[0]}` fails, but not with "{named[1]}".', ran.output
            if not ran.failed:  # asking again would invite a test that is made to fail
                fault, named = f"`{named[0]}` passes before any change.", None
        if not named or (tries := tries + 1) >= MOST_ATTEMPTS:
            hint = ask_for_waiver(shop, key, "The problem was not reproduced", fault, output)
            if hint is None:
                return None
            fault, tries = f"{fault} The user says: {hint}", 0
        prompt = render_prompt(project, "teeup-retest", fault=fault, output=quoted(output))
    raise AssertionError


def run_test(shop: Workshop, key: str, title: str, command: str) -> Checked:
    action = partial(check_now, shop.run, Checkout.at(shop.directory), (command,))
    return shop.run.step(key, title, action, Checked)


def run_without_change(shop: Workshop, key: str, proof: Proof, base: str, tree: str) -> Checked:
    """In the worktree itself, where the project's tools are set up. `tree` has been committed."""
    checkout = Checkout.at(shop.directory)

    def run_it() -> Checked:
        bare = _without_change(checkout, proof, base, tree)
        paths = {each.path for each in tree_changes(checkout, bare, tree)}
        try:
            _take_files(shop, checkout, bare, paths)
            return check_now(shop.run, checkout, (proof.command,))
        finally:
            _take_files(shop, checkout, tree, paths)

    return shop.run.step(key, "Run the test without the change", run_it, Checked)


def mixed_files(checkout: Checkout, proof: Proof, tree: str) -> list[str]:
    """Those that hold part of the test and part of the change, as a Rust module does."""
    changed = tree_changes(checkout, proof.failing.snapshot.tree, tree)
    paths = (each.path for each in changed if not _TEST_PATH.search(each.path))
    return [each for each in paths if printable(each) in proof.failing.snapshot.files]


def ask_for_waiver(shop: Workshop, key: str, title: str, fault: str, output: str) -> str | None:
    """What the user tells the fixer, or None if they waive the proof."""
    said = f"The fixer says:\n\n{block_quote(shop.last.reply)}" if shop.last else ""
    evidence = [fault, output and output_block(output), said]
    query = Query(
        title=title,
        body=paragraphs(*evidence, "Nothing has been pushed."),
        approve="waive the proof, which the pull request will say",
        changes="tell the fixer how to show it",
        shortcuts={STOP: "end the run"},
        diff_in=shop.directory,
    )
    decision = shop.run.decision(f"{key}/waiver", query)
    if not decision.approved and decision.text.strip().casefold() == STOP:
        raise Stopped("not proven", f"{title}.", *evidence, shop.whereabouts)
    return None if decision.approved else decision.text


def _named_in(answer: Answer) -> tuple[str, str] | None:
    commands, expected = (
        re.findall(_FIELD % n, answer.reply) for n in ("command", "expect(?:ed)?")
    )
    if commands and expected and _bare(commands[-1]) and _bare(expected[-1]):
        return _bare(commands[-1]), _bare(expected[-1])
    if _CANNOT.search(answer.reply):
        return None
    raise Unreadable("it needs the lines `COMMAND:` and `EXPECT:`, or `CANNOT REPRODUCE:`")


def _bare(text: str) -> str:
    wrapped = re.fullmatch(r'`([^`]*)`|"([^"]*)"', text.strip())
    return printable((wrapped[1] or wrapped[2] or "") if wrapped else text).strip()


def _refusal(shop: Workshop, key: str, command: str, runners: list[str]) -> str:
    """Why the command does not run, or nothing. It is a model's text until somebody allows it."""
    run = shop.run
    judged = partial(permission, run.project, shop.directory, command, checks_of(run), runners)
    verdict = run.step(f"{key}/guard", "", judged, Verdict)
    if verdict.decision in ("allow", "deny"):
        return f"The guard denies `{command}`: {verdict.reason}." * (verdict.decision == "deny")
    query = Query(
        title="Run the fixer's command?",
        body=f"{output_block(command)}\n\nIt would run in {shop.directory}, before the change and "
        f"after it. It is not one of your checks, and the guard says: {verdict.reason}.",
        approve="run it",
        changes="have it name another",
        needs_text=False,
        diff_in=shop.directory,
    )
    decision = run.decision(f"{key}/command", query)
    return "" if decision.approved else f"The user will not run `{command}`. {decision.text}"


def _without_change(checkout: Checkout, proof: Proof, base: str, tree: str) -> str:
    """The tests as they are now. Any other file is as it was when the test first failed."""
    first = proof.failing.snapshot
    old = {each.path: each.old for each in tree_changes(checkout, base, tree)}
    old |= {
        each.path: each.new
        for each in tree_changes(checkout, first.head, first.tree)
        if each.path in old
    }
    return make_tree(checkout, {p: v for p, v in old.items() if not _TEST_PATH.search(p)}, tree)


def _take_files(shop: Workshop, checkout: Checkout, tree: str, paths: set[str]) -> None:
    changes = tree_changes(checkout, snapshot_now(shop.run, checkout).tree, tree)
    changes = tuple(each for each in changes if each.path in paths)
    _outlast(checkout, (each.path for each in changes if each.old))
    for each in sorted(changes, key=lambda each: bool(each.new)):
        write_version(checkout, each.path, each.old, each.new)


def _outlast(checkout: Checkout, paths: Iterable[str]) -> None:
    """Caches such as Python's take a file for unchanged if its size and second are the same."""
    newest = max(((checkout.path / each).lstat().st_mtime for each in paths), default=0)
    time.sleep(min(1.05, max(0, int(newest) + 1.05 - time.time())))
