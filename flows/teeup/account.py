"""The pull request's title and body. Code writes what was shown and what was not checked."""

from functools import partial
from typing import NamedTuple

from flows.reviews.lean import Lean
from flows.reviews.rounds import Reviewed
from flows.reviews.subject import commit_messages
from flows.shipping.public import code_span, inert, published
from flows.shipping.workshop import Workshop
from flows.teeup.building import Build
from flows.teeup.proof import mixed_files
from flows.teeup.ticket import Ticket
from state.git.checkout import Checkout
from state.types.markdown import block_quote, paragraphs
from state.types.text import one_line, redacted

TITLE_CHARACTERS = 200


class Reviews(NamedTuple):
    loop: Reviewed
    lean: Lean
    council: str  # its section, if one has scored these files


def describe(
    shop: Workshop, key: str, ticket: Ticket, build: Build, reviews: Reviews, *gaps: str
) -> tuple[str, str]:
    """A model rewrites only what a model or the ticket said, and never the evidence."""
    run, checkout = shop.run, Checkout.at(shop.directory)
    public = partial(published, run)
    change = "".join(each.text for each in commit_messages(checkout, build.base, shop.head))
    title = one_line(public(f"{key}/title", ticket.title or change.partition("\n")[0]))
    lean = [each.claim for each in reviews.lean.findings if each.severity == "should"]
    unchecked = [*_unproven(checkout, build), *gaps]
    unchecked += [public(f"{key}/unchecked", one_line(reviews.lean.not_checked))]
    body = paragraphs(
        _request(ticket),
        _section("Change", public(f"{key}/change", change)),
        _section("What was shown", _listed([*_shown(build), reviews.loop.line, reviews.lean.line])),
        _section("Left open by the lean review", public(f"{key}/lean", _listed(lean))),
        _section("Not checked", _listed([*unchecked, "Whatever the commands above do not cover."])),
        inert(reviews.council),
    )
    return title[:TITLE_CHARACTERS], body


def _request(ticket: Ticket) -> str:
    if ticket.url:
        return f"Request: {ticket.url}"
    if ticket.title:
        return inert(f'Request: {ticket.name}, "{ticket.title}"')
    return "Request:\n\n" + block_quote(inert(redacted(ticket.text, prose=True)))


def _shown(build: Build) -> list[str]:
    shown = [f"These checks pass: {', '.join(map(code_span, build.checks))}."]
    if proof := build.proof:
        failed = f"{code_span(proof.command)} failed with {code_span(proof.expected)}"
        shown.insert(0, f"{failed} before the change. It passes with it, and fails without it.")
    return shown


def _unproven(checkout: Checkout, build: Build) -> list[str]:
    if build.proof is None:
        return ["**The proof was waived by the user.** No test shows that this change is needed."]
    return [
        f"The test shares {code_span(path)} with the change, so its first version is what failed."
        for path in mixed_files(checkout, build.proof, build.tree)
    ]


def _section(heading: str, text: str) -> str:
    return text and f"## {heading}\n\n{text}"


def _listed(lines: list[str]) -> str:
    return "\n".join(f"- {one_line(each)}" for each in lines if each)
