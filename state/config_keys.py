"""Comparing a config file with the Structs that declare its keys."""

import json
import re
from collections.abc import Iterator, Mapping
from itertools import chain
from typing import Any, Literal, get_args, get_origin

import msgspec
from msgspec.structs import FieldInfo, fields

from state.types.text import nearest

Key = tuple[str, ...]
Fields = Mapping[str, FieldInfo]


def fields_of(shape: Any) -> dict[str, FieldInfo]:
    """Empty for anything but a Struct."""
    is_struct = isinstance(shape, type) and issubclass(shape, msgspec.Struct)
    return {field.encode_name: field for field in fields(shape)} if is_struct else {}


def entry_type(shape: Any) -> Any:
    """What each entry is, in a table whose names the user chooses. None for anything else."""
    return get_args(shape)[1] if get_origin(shape) is dict else None


def dotted(key: Key) -> str:
    """As it is written in TOML."""
    quoted = (json.dumps(part, ensure_ascii=False) for part in key)
    return ".".join(re.sub(r'^"([A-Za-z0-9_-]+)"$', r"\1", part) for part in quoted)


def mistakes(table: dict[str, Any], known: Fields, at: Key = ()) -> Iterator[str]:
    """One line for each unknown key and each bad value."""
    for name, value in table.items():
        if name in known:
            yield from _in_value(value, known[name].type, (*at, name))
        else:
            yield f"unknown key `{dotted((*at, name))}`; {nearest(name.casefold(), known)}"


def first_mistake(table: dict[str, Any], shape: Any, error: msgspec.ValidationError) -> str:
    """Why `table` is no `shape`, leaving aside the keys of other features."""
    known = fields_of(shape)
    own = {name: value for name, value in table.items() if name in known}
    return next(chain(mistakes(own, known), _missing(own, shape, ())), str(error))


def _missing(value: Any, shape: Any, key: Key) -> Iterator[str]:
    """A file may leave out what an earlier one gives, so this is asked only of all together."""
    known = fields_of(shape)
    for name in (name for name in known if known[name].required and name not in value):
        yield f"`{dotted(key)}` lacks the key `{name}`"
    for name, each in value.items() if isinstance(value, dict) else ():
        yield from _missing(each, known[name].type if known else entry_type(shape), (*key, name))


def _in_value(value: Any, shape: Any, key: Key) -> Iterator[str]:
    if isinstance(value, dict) and (known := fields_of(shape)):
        yield from mistakes(value, known, key)
    elif isinstance(value, dict) and (entry := entry_type(shape)):
        for name, each in value.items():
            yield from _in_value(each, entry, (*key, name))
    else:
        try:
            msgspec.convert(value, shape)
        except msgspec.ValidationError as error:
            cause = str(error).partition(" - at ")[0].replace("`object`", "`table`")
            cause = cause.replace(" | null", "")
            if (word := re.fullmatch(r"Invalid enum value '(.*)'", cause)) and _choices(shape):
                cause = f"`{word[1]}` is no choice; {nearest(word[1].casefold(), _choices(shape))}"
            yield f"`{dotted(key)}`: {cause[0].lower()}{cause[1:]}"


def _choices(shape: Any) -> list[str]:
    if get_origin(shape) is Literal:
        return list(map(str, get_args(shape)))
    return [choice for inner in get_args(shape) for choice in _choices(inner)]
