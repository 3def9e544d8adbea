"""One entry in someone else's JSON or TOML file, changed without touching the rest of its text."""

import json
import re
import textwrap
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from state.errors import WipdeckError
from state.toml import parse_toml

Key = tuple[str, ...]

_STRING = r'("(?:\\.|[^"\\])*")'
_COMMENTS = r"//[^\n]*|/\*.*?\*/"
_COMMENT = re.compile(f"{_STRING}|{_COMMENTS}", re.DOTALL)
_LAST_COMMA = re.compile(_STRING + r"|,(?=\s*[]}])")
_TOKEN = re.compile(rf'{_COMMENTS}|{_STRING}|[][{{}},:]|[^][{{}},:"/\s]+', re.DOTALL)


class _Member(NamedTuple):
    name: str
    start: int
    value: int
    end: int
    comma: int | None  # where the one after it is


def parse_json(text: str, source: str) -> dict[str, Any]:
    """JSON with comments and trailing commas."""
    try:
        return dict(json.loads(_LAST_COMMA.sub(r"\1", _COMMENT.sub(r"\1", text))))
    except (ValueError, TypeError, RecursionError) as error:
        raise WipdeckError(f"{source} is not a JSON object: {error}") from None


def entries_at(path: Path, text: str, key: Key) -> dict[str, Any]:
    """The table under `key` in `text`, which is that of the file at `path`."""
    try:
        is_toml = path.suffix == ".toml" or not text.strip()
        table = parse_toml(text) if is_toml else parse_json(text, str(path))
    except ValueError as error:
        raise WipdeckError(f"{path}: {error}") from None
    for name in key:
        if not isinstance(table := table.get(name, {}), dict):
            raise WipdeckError(f"{path}: `{name}` is not a table")
    return table


def with_entry(path: Path, text: str, key: Key, value: Any) -> str:
    """None removes the entry, and with it any table that held nothing else."""
    if value is None and key[-1] not in entries_at(path, text, key[:-1]):
        return text
    while value is None and key[1:] and len(entries_at(path, text, key[:-1])) == 1:
        key = key[:-1]
    expected = _changed(entries_at(path, text, ()), key, value)
    if path.suffix == ".toml":
        # Among dotted keys, a new table would take in the keys that follow it.
        attempts = [_with_toml(text, key, value, inline) for inline in (False, True)]
    else:
        text = text if text.strip() else "{}\n"
        attempts = [_with_json(text, next(_tokens(text, 0)).start(), key, value)]
    for attempt in attempts:
        with suppress(WipdeckError):
            if entries_at(path, attempt, ()) == expected:
                return attempt
    raise WipdeckError(f"{path}: `{'.'.join(key)}` cannot be changed without harm to the rest")


def _changed(table: dict[str, Any], key: Key, value: Any) -> dict[str, Any]:
    if key[1:]:
        return table | {key[0]: _changed(table.get(key[0], {}), key[1:], value)}
    others = {name: each for name, each in table.items() if name != key[0]}
    return others if value is None else others | {key[0]: value}


def _with_toml(text: str, key: Key, value: Any, inline: bool) -> str:
    import tomlkit

    document = tomlkit.parse(text)
    table: Any = document
    while key[1:] and key[0] in table:
        table, key = table[key[0]], key[1:]
    if value is None:
        del table[key[0]]
    elif inline:
        table[key[0]] = entry = tomlkit.inline_table()
        entry.update(_nested(key[1:], value))
    else:
        table[key[0]] = _nested(key[1:], value)
    return (tomlkit.dumps(document).rstrip("\n") + "\n").lstrip("\n")


def _with_json(text: str, opening: int, key: Key, value: Any) -> str:
    members, closing = _members(text, opening)
    member = next((each for each in reversed(members) if each.name == key[0]), None)
    if member and key[1:]:
        return _with_json(text, member.value, key[1:], value)
    if member and value is None:
        return _without(text, member, members)
    outer = _indent_at(text, opening)
    indent = _indent_at(text, (member or members[-1]).start) if members else f"{outer}  "
    dumped = json.dumps(_nested(key[1:], value), indent=2, ensure_ascii=False)
    written = textwrap.indent(dumped, indent, lambda line: line[0] in " }]")
    if member:
        return text[: member.value] + written + text[member.end :]
    # The new member goes first, so that no comma has to be put in front of a comment.
    rest = text[opening + 1 :]
    ending = "," if members else "" if text[opening + 1 : closing] else f"\n{outer}"
    return f"{text[: opening + 1]}\n{indent}{json.dumps(key[0])}: {written}{ending}{rest}"


def _without(text: str, member: _Member, members: list[_Member]) -> str:
    start = member.start
    line_break = text.rfind("\n", 0, start)
    if not text[line_break + 1 : start].strip():
        # The line break stays if it ends a comment that would swallow what follows.
        comments = (each for each in _TOKEN.finditer(text, 0, start) if each[0][:2] == "//")
        follows_comment = any(each.end() == line_break for each in comments)
        ends_line = text.startswith(("\n", ",\n"), member.end)
        start = line_break + (follows_comment and not ends_line)
    if member.comma is not None:
        return text[:start] + text[member.end : member.comma] + text[member.comma + 1 :]
    if len(members) > 1 and (comma := members[-2].comma):
        return text[:comma] + text[comma + 1 : start] + text[member.end :]
    return text[:start] + text[member.end :]


def _members(text: str, opening: int) -> tuple[list[_Member], int]:
    """Those of the object that opens there, and where it closes."""
    members: list[_Member] = []
    pending: list[re.Match[str]] = []
    depth = 0
    for token in _tokens(text, opening + 1):
        if depth or token[0] not in (",", "}"):
            depth += (token[0] in ("{", "[")) - (token[0] in ("}", "]"))
            pending.append(token)
            continue
        if pending:
            name, _, first = pending[:3]
            comma = token.start() if token[0] == "," else None
            place = name.start(), first.start(), pending[-1].end()
            members.append(_Member(json.loads(name[0]), *place, comma))
            pending = []
        if token[0] == "}":
            return members, token.start()
    raise WipdeckError("a JSON object was expected")


def _tokens(text: str, start: int) -> Iterator[re.Match[str]]:
    return (each for each in _TOKEN.finditer(text, start) if each[0][0] != "/")


def _indent_at(text: str, position: int) -> str:
    line = text[text.rfind("\n", 0, position) + 1 : position]
    return line[: len(line) - len(line.lstrip())]


def _nested(key: Key, value: Any) -> Any:
    return {key[0]: _nested(key[1:], value)} if key else value
