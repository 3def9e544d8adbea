import pytest
from hypothesis import given
from hypothesis import strategies as st

from flows.unslop import find_slop, rules
from flows.unslop.prose import BLANK, prose_only

SLOP = [
    ("We cache it In Order To save time.", "filler", "In Order To"),
    ("We cache it in order\nto save time.", "filler", "in order to"),
    ("This is _crucial_.", "stock-word", "crucial"),
    ("İİ it leverages a cache.", "fancy-word", "leverages"),
    ("The file serves as a lock.", "inflated-is", "serves as"),
    ("Speed is our north star.", "metaphor", "north star"),
    ("I hope this helps.", "chatbot", "I hope this helps"),
    ("You're absolutely right.", "flattery", "You're absolutely right"),
    ("It could potentially fail.", "stacked-hedges", "could potentially"),
    ("It is not just fast but safe.", "not-just", "not just fast but"),
    ("The catch: it leaks.", "colon-connector", "The catch:"),
    ("It works—mostly.", "dash", "—"),
    ("It works – mostly.", "dash", "–"),
    ("She said “a crucial — step”.", "curly-quote", "“"),
    ("- 🚀 fast", "emoji", "🚀"),
    ("## How the Cache Works", "title-case", "How the Cache Works"),
    ("- **Performance:** performance is better.", "bold-label", "**Performance:**"),
    ("- one\n\n    a crucial detail", "stock-word", "crucial"),
    ('A 5" disk is crucial, as is a 3" one.', "stock-word", "crucial"),
    ("It's crucial, and it's late.", "stock-word", "crucial"),
    ("A stray ` tick.\n\nA crucial ` one.", "stock-word", "crucial"),
]


@pytest.mark.parametrize(("text", "rule", "matched"), SLOP)
def test_finds(text, rule, matched):
    assert [(each.rule, each.text) for each in find_slop(text)] == [(rule, matched)]


def test_every_rule_has_a_case():
    assert {rule for _, rule, _ in SLOP} == set(rules())


@pytest.mark.parametrize(
    "text",
    [
        "Call `leverage()` or ``a ` crucial — b``.",
        "```\ncrucial — 🚀\n# Title Case Here\n```",
        "~~~\ncrucial, and never closed",
        "Text.\n\n    leverage = 1\n    crucial = 2",
        "See [a crucial guide](https://example.com/leverage_(x)-delve) and [Robust][crucial].",
        "At https://example.com/?q=crucial, or <mailto:robust@example.com>.",
        "[guide]: ./crucial 'A Seamless Guide'",
        "> A crucial step — they\nsaid, in order to help.",
        "The ticket says \"leverage the\ncache\", and 'it's crucial' too.",
        "---\ntitle: crucial\n---\n<!-- leverage -->",
        "Edit leverage_ratio in src/robust.py and enhance.js.",
        "Pages 3–5, or 3 – 5. Pass --robustness; reorder to taste.",
        "# Using Claude Code\n\nStart Claude, and pick Code.\n\n## Step 1: Install the CLI\n## API",
        "- **Speed:** twice as fast.\n\n| a | -- | b |\n\n✓ → ©",
        "",
    ],
)
def test_leaves_alone(text):
    assert find_slop(text) == []


@given(
    st.lists(st.sampled_from([*"`\"'“”‘’[]()<>\n .é", "```", "crucial", "    ", "://"])).map(
        "".join
    )
)
def test_blanking_moves_nothing_and_findings_point_at_their_text(text):
    assert all(a in (b, BLANK) for a, b in zip(prose_only(text), text, strict=True))
    for each in find_slop(text):
        assert text.split("\n")[each.line - 1][each.column - 1 :].startswith(each.text)


def test_the_command_gives_line_rule_and_text(sandbox):
    sandbox.write("pr.md", "\ufeffFine.\r\n\r\nA crucial fix.\r\n")
    (found,) = sandbox.json("unslop", "pr.md", code=1)
    assert (found["line"], found["rule"], found["text"]) == (3, "stock-word", "crucial")
    assert sandbox.json("unslop", "-", stdin="Fine.") == []
    assert "missing.md" in sandbox.run("unslop", "missing.md", code=2).stderr
