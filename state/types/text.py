"""Text from users, models and files, made safe to show."""

import os
import re
from collections.abc import Iterable, Sequence

# Control characters become their visible pictures; C1 and bidi overrides have none.
_VISIBLE = {
    **{code: 0x2400 + code for code in range(0x20) if chr(code) not in "\n\t"},
    0x7F: 0x2421,
    **dict.fromkeys((*range(0x80, 0xA0), *range(0x202A, 0x202F), *range(0x2066, 0x206A)), 0xFFFD),
    **dict.fromkeys(range(0xDC80, 0xDD00), 0xFFFD),  # bytes of a file name that is not UTF-8
}

MASK = "•••"
_SECRET_NAME = r"(?i)pass(?!es|ed|ing)|pwd|secret|token|key|auth(?!or\b)|credential|cookie|dsn"
_VALUE = r"""(?:"[^"]*"?|'[^']*'?|[^\s"';&|])+"""
_WORD = r"[\w+/-]{8,}\(?"
_CAMEL_CASE = r"[a-z]*(?:[A-Z]{1,2}[a-z]{2,})+"
# Each mask keeps its first group. It is tried only if the text holds one of its hints.
_BY_SHAPE = (
    ("-----begin", r"(?s)(-----BEGIN [A-Z ]{0,30}-----).*"),
    ("://", r"(://)[^/\s]{1,512}(?=@)"),
    (
        "=",
        r"((?:PASS(?:WORD|WD)?|SECRET|TOKEN|_KEY|_PW|_PAT)=)(?:'[^']*'|\"[^\"]*\"|[^\s`;&|\"']+)",
    ),
    (
        "sk- sk_ gh github_ glpat xox akia aiza",
        r"\b()(?:sk[-_]|gh[pousr]_|github_pat_|glpat-|xox\w-|AKIA|AIza)[\w-]{8,}",
    ),
    # These may have no digit to show that they are random.
    ("hf_ npm_ rk_ hvs. pypi-", r"\b()(?:hf_|npm_|rk_(?:live|test)_|hvs\.|pypi-)[^\W_]{20}[\w-]*"),
    ("hook", r"(/(?:hooks\.slack\.com|api/webhooks)/)[\w/-]{20,}"),
)
_BY_CONTEXT = (
    ("://", r"(://[^\s?]{1,512}\?)[^\s\"']+"),
    ("authorization", r"(?i)(\bauthorization\W{1,5}(?:bearer|basic|token) )[^\s\"']+"),
    # Not a plain word, as in "add basic pagination".
    ("bearer basic", r"(\b(?i:bearer|basic) )(?!(?:[A-Z]?[a-z-]+|[A-Z]+)\W?(?!\S))[^\s\"']+"),
    (
        "pass pwd secret token key auth credential cookie dsn",
        r"(?i)((?:pass(?:word|wd|phrase)?|pwd|secret|token|key|auth(?:orization)?|credentials?"
        rf"""|cookie|dsn)(?:[_-][\w-]{{0,40}})?\\?["']?[ \t]{{0,3}}[=:][ \t]{{0,3}}){_VALUE}""",
    ),
    (
        "pass secret token key auth",
        r"(?i)((?:(?:--|[\w/][_.:-]_?)(?:auth|api|access)?-?(?:pass|password|passphrase|secret|token"
        rf"|key)|--auth) ){_VALUE}",
    ),
    (
        "curl mysql maria sshpass login redis mongo secret zip",
        r"(\b(?:curl|mysql\w*|mariadb|sshpass|login|redis-cli|mongo\w*|secrets?|(?:un)?zip)\b"
        rf"[^;&|\n]{{0,300}}? (?:-[pPuab] ?|--(?:user|body|value|from-literal)[ =]))"
        rf"(?! ?{MASK}){_VALUE}",
    ),
    (
        "login secret passw",
        r"(\b(?:echo|printf) )[^|\n]{1,512}(?=\|.{0,200}(?:login|secret|passw))",
    ),
)
# What wipdeck adds to a message, to find it again in the harness's store.
MARKER = re.compile(r"\s*\[wd-([0-9a-f]{8})\]")


def printable(text: str) -> str:
    """`text` with nothing left in it that a terminal would act on."""
    return text if text.isprintable() else text.translate(_VISIBLE)


def one_line(text: str) -> str:
    return printable(" ".join(text.split()))


def counted(count: int, noun: str) -> str:
    return f"{count} {noun}{'s' * (count != 1)}"


def capped(items: Sequence[str], most: int) -> list[str]:
    """The first of them, then how many more there are."""
    return [*items[:most], *[f"and {len(items) - most} more"] * (len(items) > most)]


def excerpt(text: str, most: int) -> str:
    """Its start, then how much is left out."""
    extra = len(text) - most
    return f"{text[:most]}\n… {extra:,} more characters" if extra > 0 else text


def json_mistake(error: Exception, text: str) -> str:
    """As `misfit`, with a line's number in place of a byte's."""

    def line(byte: re.Match[str]) -> str:
        before = text.encode()[: int(byte[1])].count(b"\n")
        return f"(line {before + 1})"

    return re.sub(r"\(byte (\d+)\)", line, misfit(error))


def misfit(error: Exception) -> str:
    """What msgspec says of a value, with its place spelled as the user wrote it."""
    return str(error).replace("`$.", "`")


def nearest(word: str, valid: Iterable[str]) -> str:
    """The end of an error about an unknown word: the likeliest one meant, else all of them."""
    from difflib import get_close_matches

    choices = list(valid)
    close = get_close_matches(word, choices, 1)
    return f"did you mean `{close[0]}`?" if close else f"choose from {', '.join(choices)}"


def redacted(text: str, *, prose: bool = False) -> str:
    """`text` less what looks like a key, token or password, or is one in the environment.

    In `prose`, the word after "basic" or "token:" is just a word.
    """
    for name, value in os.environ.items():
        is_path = value.startswith("/")
        if len(value) >= 6 and value in text and not is_path and re.search(_SECRET_NAME, name):
            text = text.replace(value, MASK)
    text = _masked(text, _BY_SHAPE if prose else _BY_SHAPE + _BY_CONTEXT)
    return re.sub(r"[\w+=-]{20,}", _masked_if_random, text)


def keys_in(document: str) -> list[str]:
    """The keys that are written out in it. Narrower than `redacted`, for text that must still work.

    Placeholders, variables and calls are no keys. Nor is a hash or an id, unless it has a known
    prefix or its paragraph speaks of keys. A heading or a lead-in counts with what follows.
    """
    keys = []
    for part in re.split(r"\n\s*\n", re.sub(r"(?m)(^#.*\n|:[* \r]*\n)\s+", r"\1", document)):
        is_named = re.search(_SECRET_NAME, part) or ".eyJ" in part  # the middle of a JWT
        kept = set(re.findall(_WORD, redacted(part) if is_named else _masked(part, _BY_SHAPE)))
        hidden = (word for word in re.findall(_WORD, part) if word not in kept)
        keys += [word for word in hidden if _is_literal(word)]
    return keys


def _is_literal(word: str) -> bool:
    runs = (run for run in re.findall(r"[^\W_]{8,}", word) if len(set(run)) > 5)
    return not word.endswith("(") and any(
        not re.fullmatch(_CAMEL_CASE, run)
        if len(run) >= (20 if run.isupper() else 24)
        else not (run.isalpha() or run.isdigit())
        for run in runs
    )


def _masked(text: str, masks: Iterable[tuple[str, str]]) -> str:
    lowered = text.lower()
    for hints, pattern in masks:
        if any(hint in lowered for hint in hints.split()):
            for _ in range(3):  # one command may have several such options
                text = re.sub(pattern, rf"\1{MASK}", text)
    return text


def _masked_if_random(word: re.Match[str]) -> str:
    """Names are made of short words; keys have a long run with letters and digits mixed."""
    for run in word[0].replace("_", "-").split("-"):
        if len(run) >= 12 and sum(map(str.isdigit, run)) >= 2 and not run.isdigit():
            return MASK
    return word[0]


def money(dollars: float | None, estimate: bool = False) -> str:
    """Blank when unknown, never zero for what cost something, and `~` in front of an estimate."""
    if dollars is None:
        return ""
    return "<$0.01" if 0 < dollars < 0.005 else f"{'~' * estimate}${dollars:,.2f}"
