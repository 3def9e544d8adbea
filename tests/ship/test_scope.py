"""scope, and unslop's rewriting, with scripted models."""

import pytest

from tests.ship.support import SPEC, TICKETS, UNSLOP, Cart

FINDINGS = "1. **FIX:** Nobody can test speed.\n\nDECIDE: Round or cut? I would round."
SLOPPY = "We leverage `in order to` in order to [go](http://a.example).\n\n    keep  this\n"
PLAIN = "We use `in order to` to [go](http://a.example).\n\n    keep  this\n"


def test_an_idea_becomes_tickets_only_once_they_are_approved(sandbox):
    cart = Cart(sandbox)
    models = cart.models
    models.on(UNSLOP, SPEC + "\n" + TICKETS.partition("\n")[2])
    models.on("Cut this spec", TICKETS.replace("gives", "seamlessly gives"))
    models.on("Review this draft spec", FINDINGS)
    models.on("A reviewer has read your spec", SPEC)
    models.on("could not be read", f"Here it is.\n\n{SPEC}Be fast.")
    models.on("Draft the spec", "# Totals\n\nNo criteria.")
    models.on("one open decision", "With tax? Recommendation: yes.")

    run = sandbox.json("scope", "Carts should add up", code=3)
    assert run["question"]["title"] == "Where should the tickets go?"
    assert "is no tracker" in cart.answer(run, "changes", "jira", code=3)["question"]["body"]
    assert "With tax?" in cart.answer(run, "approve", code=3)["question"]["body"]
    cart.answer(run, "changes", "Tax comes later", code=3)
    assert "Round or cut?" in cart.answer(run, "changes", "done", code=3)["question"]["body"]
    plan = cart.answer(run, "changes", "Cut the cents", code=3)["question"]
    [review], [revision] = models.calls("Review this draft"), models.calls("A reviewer has read")
    assert review["model"] == "sol" and "Tax comes later" in review["prompt"]
    assert "test speed" in revision["prompt"] and "Cut the cents" in revision["prompt"]
    assert "seamlessly" not in plan["body"] and cart.tracker.items() == []

    with open(plan["file"], "w") as file:
        file.write(plan["body"].replace("Add tax", "Add VAT"))
    assert cart.answer(run, "approve")["outcome"] == "published"
    spec, first, second, third = cart.tracker.items()
    assert "Acceptance criteria" in spec.body and second.title == "Add VAT"
    assert (third.parent, third.blockers) == (spec.id, (first.id, second.id))
    assert sandbox.git("status", "--porcelain") == "?? .scratch/\n"


def test_fix_rewrites_a_file_as_it_was_saved_and_shows_the_diff(sandbox):
    Cart(sandbox).models.on(UNSLOP, f"<text>\n{PLAIN}</text>")
    file = sandbox.write("notes.md", "\ufeff" + SLOPPY.replace("\n", "\r\n"))
    shown = sandbox.run("unslop", "notes.md", "--fix").stdout
    assert "\n-We leverage" in shown and "\n+We use" in shown
    assert file.read_bytes().decode() == "\ufeff" + PLAIN.replace("\n", "\r\n")
    piped = sandbox.run("unslop", "--fix", stdin=SLOPPY)
    assert piped.stdout == PLAIN and "+We use" in piped.stderr


@pytest.mark.parametrize(
    "old, new", [("`in order to`", "`to`"), ("a.ex", "b.ex"), ("  this", " this")]
)
def test_a_rewrite_of_code_or_links_is_not_used(sandbox, old, new):
    models = Cart(sandbox).models
    models.on(UNSLOP, f"<text>{PLAIN.replace(old, new)}</text>")
    file = sandbox.write("notes.md", SLOPPY)
    assert "which is not prose" in sandbox.run("unslop", "notes.md", "--fix", code=1).stderr
    assert file.read_text() == SLOPPY and len(models.calls()) == 2
