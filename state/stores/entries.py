"""The parts of a transcript that look the same whichever harness made them."""

import os
import re
from collections.abc import Iterable

from msgspec import Struct
from msgspec.structs import replace

from state.stores.decoding import Json, text_of
from state.types.sessions import Entry, Todo, Tokens
from state.types.text import excerpt

MAX_OUTPUT = 64_000
MAX_SUMMARY = 400
MAX_TITLE = 100
INTERRUPTED = "Interrupted"

# The arguments that say most about a call, best first.
_TELLING = (
    *("command", "cmd", "file_path", "filePath", "notebook_path", "pattern", "path", "url"),
    *("query", "description", "subject", "skill", "i"),
)


class Call(Struct, frozen=True, gc=False):
    """One request to a model."""

    model: str
    tokens: Tokens
    at: float = 0.0
    cost: float | None = None


def tool_call(name: str, arguments: object, at: float) -> Entry:
    if isinstance(arguments, dict):
        values = (*map(arguments.get, _TELLING), *arguments.values())
        arguments = next((value for value in values if value and isinstance(value, str)), "")
    summary = arguments if isinstance(arguments, str) else ""
    return Entry(kind="tool", tool=text_of(name), text=_shortened(summary, MAX_SUMMARY), at=at)


def finished(
    call: Entry,
    output: str,
    failed: bool,
    changes: dict[str, str] | None = None,
    directory: str = "",
    child: str = "",
) -> Entry:
    """The call with its result. `changes` holds each file's hunks, and counts only on success."""
    changes = {} if failed or not changes else changes
    paths = {os.path.normpath(os.path.join(directory, path)): changes[path] for path in changes}
    diff = "".join(_file_diff(path, hunks, directory) for path, hunks in paths.items() if hunks)
    return replace(
        call,
        output=_uncoloured(excerpt(text_of(output), MAX_OUTPUT)),
        failed=failed,
        edited=tuple(paths),
        diff=excerpt(diff, MAX_OUTPUT),
        child=text_of(child),
    )


def whole_file(content: str, sign: str = "+") -> str:
    """The hunk that adds a file, or with `-` removes it."""
    lines = content.removesuffix("\n").split("\n") if content else []
    ranges = f"-0,0 +1,{len(lines)}" if sign == "+" else f"-1,{len(lines)} +0,0"
    return "".join([f"@@ {ranges} @@\n", *(f"{sign}{line}\n" for line in lines)])


def todos_of(items: Iterable[Json], text_key: str) -> tuple[Todo, ...]:
    """Those that were cancelled or deleted are left out."""
    return tuple(
        Todo(str(item[text_key]), status)
        for item in items
        if (status := item.get("status", "pending")) in ("pending", "in_progress", "completed")
    )


def title_of(entries: Iterable[Entry]) -> str:
    """The first prompt, for a session that has no title."""
    prompts = (entry.text for entry in entries if entry.kind == "user")
    return _shortened(next(prompts, ""), MAX_TITLE)


def tokens_of(calls: Iterable[Call]) -> Tokens:
    used = [call.tokens for call in calls]
    return Tokens(
        sum([tokens.input for tokens in used]),
        sum([tokens.output for tokens in used]),
        sum([tokens.cache_read for tokens in used]),
        sum([tokens.cache_write for tokens in used]),
    )


def by_model(calls: Iterable[Call]) -> dict[str, Tokens]:
    groups: dict[str, list[Call]] = {}
    for call in calls:
        groups.setdefault(call.model, []).append(call)
    return {model: used for model, group in groups.items() if (used := tokens_of(group)).total}


def _file_diff(path: str, hunks: str, directory: str) -> str:
    name = path.removeprefix(directory + os.sep)
    body = hunks if hunks.startswith("@@") else hunks[hunks.find("\n@@") + 1 :]
    return f"--- {name}\n+++ {name}\n{body.rstrip(chr(10))}\n"


def _shortened(text: str, limit: int) -> str:
    line = " ".join(text[: limit * 4].split())
    return line if len(line) <= limit else line[: limit - 1] + "…"


def _uncoloured(text: str) -> str:
    return re.sub(r"\x1b\[[\d;]*[mK]", "", text) if "\x1b" in text else text
