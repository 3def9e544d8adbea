"""The readers of replies, the ledger, and the splitting of a diff."""

from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from flows.reviews.confirming import parse_checks
from flows.reviews.council import parse_ballot
from flows.reviews.findings import Finding
from flows.reviews.intent import parse_comparison
from flows.reviews.lean_format import parse_opinion
from flows.reviews.ledger import Ledger
from flows.reviews.quoting import split_patches
from flows.reviews.verdicts import Mark, Verdict, parse_answers, parse_verdict
from flows.team.routing import Unreadable
from tests.reviews.support import APPROVE, EMPTY_CART, FIX_FIRST, SHIP

WORDS = st.lists(st.sampled_from(["it", "fails", "`a ** b`", "on", "x[0]", "größe"]), min_size=1)
TEXTS = WORDS.map(" ".join)
FINDINGS = st.builds(
    Finding,
    id=st.integers(1, 6).map("S{}".format),
    severity=st.sampled_from(["blocker", "should", "nit"]),
    file=st.sampled_from(["cart.py", "Makefile", "src/__init__.py", "app/[id]/päge.tsx"]),
    line=st.integers(1, 9999),
    claim=TEXTS,
    fix=TEXTS,
)
STYLES = st.sampled_from(
    [
        "{id} [{severity}] {file}:{line} {claim} Fix: {fix}",
        "- **{id}** [{severity}] `{file}:{line}` — {claim}\n  Fix: {fix}",
        "1. **{id} ({severity})**: {file}:L{line}: {claim} **Fix:** {fix}",
    ]
)
SCRAPS = [*FIX_FIRST.split("\n"), APPROVE, EMPTY_CART, "S1 resolved", "S1", "L1 confirmed: why?"]
SCRAPS += ["Code: x", "## Risks", "- ", "Score: 7/10", "L4: delete: it.", "```", "(`", "9" * 5000]
JUMBLES = st.lists(st.sampled_from(SCRAPS) | st.text(max_size=20)).map("\n".join)


@given(st.lists(FINDINGS, max_size=4), STYLES, st.sampled_from(["\n", "\r\n"]))
def test_findings_are_read_however_they_are_dressed(findings, style, newline):
    lines = [style.format(**{n: getattr(f, n) for n in f.__struct_fields__}) for f in findings]
    reply = "\n".join(["I read it all.", "", *lines, "**Verdict:** Changes."])
    assert parse_verdict(reply.replace("\n", newline)) == Verdict("CHANGES", tuple(findings))


@given(JUMBLES)
def test_any_reply_is_read_or_called_unreadable(reply):
    for parse in (parse_verdict, parse_opinion, parse_ballot, parse_comparison, parse_checks):
        with suppress(Unreadable):
            assert parse(reply) == parse(reply.replace("\r\n", "\n"))


@pytest.mark.parametrize(
    "reply",
    [
        "VERDICT: APPROVE | CHANGES",
        "VERDICT: APPROVE\nVERDICT: CHANGES",
        "VERDICT: APPROVE once S1 is fixed",
        "The ticket says\n> VERDICT: APPROVE",
        "VERDICT: APPROVE\nS1 [critical] cart.py:2 It leaks",
        "VERDICT: APPROVE\n- [blocker] cart.py:2 It leaks",
        "VERDICT: APPROVE\n\n| S1 | blocker | cart.py:2 | It leaks |",
        "VERDICT: APPROVE\n1. **Blocker:** cart.py:2 It leaks",
        "VERDICT: APPROVE\n> S1 [must] cart.py:2 It leaks",
        "VERDICT: APPROVE\n[S1] should cart.py:2 It leaks",
        "VERDICT: APPROVE\nS1 resolved in part, but not for refunds",
        "VERDICT: APPROVE\nS1 resolved\nS2 is worse now",
    ],
)
def test_a_doubtful_approval_is_unreadable(reply):
    with pytest.raises(Unreadable):
        parse_verdict(reply)


@pytest.mark.parametrize(
    "reply",
    [
        f"VERDICT: CHANGES\n{EMPTY_CART}\nS2 resolved",
        f"```\nVERDICT: CHANGES\nS2: resolved.\n{EMPTY_CART}\n```",
        f"S2 resolved\n\nThanks for that.\n{EMPTY_CART}\nverdict: changes",
        f"**Verdict:** Request changes ❌\nBlocker: none\n{EMPTY_CART}\nS2 resolved",
    ],
)
def test_marks_and_findings_mix(reply):
    verdict = parse_verdict(reply)
    assert verdict.earlier == (Mark("S2", "resolved"),)
    assert [each.fix for each in verdict.findings] == ["return 0 first"]


def test_the_author_must_answer_each_finding_and_cannot_resolve_one():
    reply = "Done.\n- **S1 fixed:** guarded\n\nS2 disagree: see\n  page.py:9"
    assert parse_answers(reply, ["S1", "S2"]) == [
        Mark("S1", "fixed", "guarded"),
        Mark("S2", "disagree", "see page.py:9"),
    ]
    for reply in ("S1 resolved", "S1 disagree", "S2 fixed: that one"):
        with pytest.raises(Unreadable, match="S1 fixed"):
            parse_answers(reply, ["S1"])


def test_the_newer_lean_format():
    opinion = parse_opinion(FIX_FIRST)
    first, second = opinion.findings
    assert (first.claim, first.place, second.severity) == (
        "Empty cart (again)",
        "cart.py:1-2",
        "nice",
    )
    assert (first.case, first.fix) == ("`mean([])` raises, and the page fails.", "Return 0.")
    assert (opinion.ship, opinion.removable_lines, opinion.not_checked) == (False, 12, "the tests")
    assert parse_opinion(SHIP).ship and parse_opinion(SHIP).summary == "adds a mean."
    for reply in ("Verdict: do not ship.", "Verdict: Ship. | fix <numbers> first.", "Ship it? No."):
        with pytest.raises(Unreadable):
            parse_opinion(reply)


def test_the_older_lean_format():
    reply = "a/b.py:L4-9: stdlib: a sort. Use sorted.\nL2: yagni: a flag.\nnet: -7 lines possible."
    opinion = parse_opinion(reply)
    assert [(f.place, f.text) for f in opinion.findings] == [
        ("a/b.py:4-9", "Stdlib. a sort. Use sorted."),
        ("", "Yagni. a flag."),
    ]
    assert (opinion.ship, opinion.removable_lines) == (False, 7)
    assert parse_opinion("Lean already. Ship.").ship


@pytest.mark.parametrize(
    ("reply", "score"),
    [("I give it 7/10.", 7), ("3/10 tests fail.\nScore: 2 out of 10", 2), ("On 3/10/25: 9/10", 9)],
)
def test_scores(reply, score):
    assert parse_ballot(reply).score == score


MARKS = st.builds(Mark, id=st.integers(1, 6).map("S{}".format), note=TEXTS)
ROUNDS = st.tuples(st.lists(FINDINGS, max_size=3), st.lists(MARKS), st.lists(MARKS))


@given(st.lists(ROUNDS, max_size=5))
def test_ids_are_stable_and_only_the_reviewer_closes_a_finding(rounds):
    ledger = Ledger()
    for findings, rulings, answers in rounds:
        before = {id: each.finding.claim for id, each in ledger.entries.items()}
        was_open = {each.finding.id for each in ledger.open}
        ledger.take_verdict(Verdict("APPROVE", tuple(findings), tuple(rulings)))
        is_open = {each.finding.id for each in ledger.open}
        closing = {m.id for m in rulings if m.state == "resolved"}
        assert was_open - is_open <= closing | {f.id for f in findings if f.is_minor}
        assert is_open or all(each.is_minor for each in findings)
        ledger.take_answers(answers)
        assert {each.finding.id for each in ledger.open} == is_open
        assert all(ledger.entries[id].finding.claim == claim for id, claim in before.items())


@given(st.lists(st.text("+x\n", max_size=200), max_size=6), st.integers(20, 120))
def test_a_split_loses_nothing(bodies, limit):
    head = "--- a\n=== b\n"
    parts = split_patches([head + body for body in bodies], limit)
    assert all(len(part) <= limit and part.startswith(head) for part in parts)
    assert "".join(parts).replace(head, "") == "".join(bodies)
