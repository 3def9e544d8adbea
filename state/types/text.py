"""Text from users, models and files, made safe to show."""

from collections.abc import Iterable

# Control characters become their visible pictures; C1 and bidi overrides have none.
_VISIBLE = {
    **{code: 0x2400 + code for code in range(0x20) if chr(code) not in "\n\t"},
    0x7F: 0x2421,
    **dict.fromkeys((*range(0x80, 0xA0), *range(0x202A, 0x202F), *range(0x2066, 0x206A)), 0xFFFD),
    **dict.fromkeys(range(0xDC80, 0xDD00), 0xFFFD),  # bytes of a file name that is not UTF-8
}


def printable(text: str) -> str:
    """`text` with nothing left in it that a terminal would act on."""
    return text if text.isprintable() else text.translate(_VISIBLE)


def one_line(text: str) -> str:
    return printable(" ".join(text.split()))


def nearest(word: str, valid: Iterable[str]) -> str:
    """The end of an error about an unknown word: the likeliest one meant, else all of them."""
    from difflib import get_close_matches

    choices = list(valid)
    close = get_close_matches(word, choices, 1)
    return f"did you mean `{close[0]}`?" if close else f"choose from {', '.join(choices)}"
