"""A model's words on their way to GitHub, where some words make things happen."""

import re

from flows.runs.run import Run
from flows.unslop.fixing import unslopped
from state.types.markdown import fenced, fences
from state.types.text import one_line, redacted

_ISSUE = r"(?:[\w.-]+/[\w.-]+)?#\d|GH-\d|https?://\S+/issues/\d"
_CLOSING = re.compile(rf"(?i)\b(close[sd]?|fix(?:e[sd])?|resolve[sd]?):?\s+(?={_ISSUE})")
_SUMMONS = re.compile(r"`[^`]*`|((?<![\w/])@\w[\w/@-]*|^\s*(?:/[a-z][\w-]*(?!\S)|bors\b))")


def published(run: Run, key: str, text: str, directory: str = "") -> str:
    return inert(unslopped(run, key, redacted(text, prose=True), directory))


def inert(text: str) -> str:
    """With nothing left that would close an issue, call a person or command a bot."""
    lines = _CLOSING.sub(r"\1 issue ", text).split("\n")
    code = {n for start, end, _ in fences(lines) for n in range(start, end)}
    return "\n".join(
        line if number in code else _SUMMONS.sub(_as_code, line)
        for number, line in enumerate(lines)
    )


def _as_code(found: re.Match[str]) -> str:
    return f"`{found[1].strip()}`" if found[1] else found[0]


def output_block(text: str, lines: int = 30) -> str:
    """Its last lines."""
    return fenced("\n".join(text.strip().split("\n")[-lines:]))


def code_span(text: str) -> str:
    """For a command or its output, which are no prose."""
    return "`" + one_line(redacted(text)).replace("`", "'") + "`"
