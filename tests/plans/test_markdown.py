from state.types.markdown import blocks, split_front_matter


def test_front_matter_is_told_from_a_rule():
    assert split_front_matter("---\nTask: 'a: b'\n---\n\nText") == ({"task": "a: b"}, "Text")
    assert split_front_matter("---\nJust text.\n---\n") == ({}, "---\nJust text.\n---\n")


def test_blocks_are_items_and_paragraphs_under_their_heading():
    text = "# A\n\n- one\n  more\n- two\n\n## B\nA paragraph,\nwrapped."
    assert blocks(text) == [("A", "one more"), ("A", "two"), ("B", "A paragraph, wrapped.")]
