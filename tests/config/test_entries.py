"""Changing one entry in a file that belongs to someone else."""

import json
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from state.config_entries import entries_at, with_entry

JSON, TOML = Path("a.json"), Path("a.toml")
ENTRY = {"command": ["x", 'a "b" // c'], "env": {"A": "é}"}}
words = st.text('ab{}[],:"\\/* \né', max_size=5)
values = st.recursive(
    words | st.integers() | st.booleans(),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(words, inner, max_size=3),
    max_leaves=6,
)
tables = st.dictionaries(words, values, min_size=1, max_size=3)


@given(tables, tables, st.sampled_from([None, 0, 2, "\t"]), st.data())
def test_any_json_keeps_everything_else(outer, inner, indent, data):
    text = json.dumps(outer | {"mcp": inner}, indent=indent)
    added = with_entry(JSON, text, ("mcp", "new"), ENTRY)
    assert json.loads(added) == outer | {"mcp": inner | {"new": ENTRY}}
    assert with_entry(JSON, added, ("mcp", "new"), None) == text

    name = data.draw(st.sampled_from(sorted(inner)))
    assert json.loads(with_entry(JSON, added, ("mcp", name), 1))["mcp"][name] == 1
    inner.pop(name)
    assert json.loads(with_entry(JSON, added, ("mcp", name), None))["mcp"] == inner | {"new": ENTRY}


@pytest.mark.parametrize(
    ("path", "text"),
    [
        (JSON, '// top {\n{\n  "a": 1, // one, "\n  /* } */\n}\n'),
        (JSON, '{\n  "mcp": { // mine\n    "own": {"url": "http://x"}, // kept\n  },\n}\n'),
        (TOML, "# top\nmodel = 'x' # one\n\n[other]\na = 1\n"),
        (TOML, "[mcp.own] # mine\ncommand = 'x'\n\n[other]\na = 1\n\n[mcp.second]\nurl = 'y'\n"),
        (TOML, "mcp.own.command = 'x'\nmodel = 'y'\n"),
        (TOML, "mcp = {own = {command = 'x'}}\n"),
    ],
)
def test_comments_and_layout_stay(path, text):
    before = entries_at(path, text, ())
    added = with_entry(path, text, ("mcp", "new"), ENTRY)
    assert entries_at(path, added, ()) == before | {"mcp": before.get("mcp", {}) | {"new": ENTRY}}
    assert with_entry(path, added, ("mcp", "new"), None).split() == text.split()


def test_a_comment_before_a_removed_entry_swallows_nothing():
    text = '{"mcp": { // mine\n "a": 1, "b": 2}}'
    assert entries_at(JSON, with_entry(JSON, text, ("mcp", "a"), None), ("mcp",)) == {"b": 2}
