import pytest

from state.types.text import MASK, capped, redacted


@pytest.mark.parametrize("text", ["Add basic pagination", "Basic CSV export, with bearer tokens."])
def test_prose_on_its_way_to_a_commit_or_a_pull_request_is_not_masked(text):
    assert redacted(text) == text


@pytest.mark.parametrize("lead", ["Authorization: Bearer", '"authorization": "Basic'])
def test_even_a_plain_word_is_masked_in_a_header(lead):
    assert "hunter" not in redacted(f"{lead} hunter")


def test_a_credential_is_masked_without_its_header():
    assert redacted("sent Basic dXNlcg== and Bearer hunter2").count(MASK) == 2


def test_a_capped_list_counts_only_what_it_leaves_out():
    assert [capped("abc", most) for most in (1, 3)] == [["a", "and 2 more"], ["a", "b", "c"]]


def test_a_variable_that_is_set_to_a_secret_is_masked_in_prose_too():
    said = redacted("Run `DB_PASSWORD=hunter2 make test`, sorted with key=len", prose=True)
    assert said == f"Run `DB_PASSWORD={MASK} make test`, sorted with key=len"
