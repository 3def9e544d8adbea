"""A flow's request as named fields of text, the way forms, tools and slash commands give it."""

import shlex
from collections.abc import Mapping, Sequence
from typing import Any, Literal, NamedTuple

import msgspec
from msgspec import Struct, inspect

from flows.runs import flow_named
from state.errors import WipdeckError
from state.types.text import misfit, nearest

Kind = Literal["text", "lines", "list", "number", "flag", "choice"]

_KINDS: dict[type, Kind] = {
    inspect.BoolType: "flag",
    inspect.IntType: "number",
    inspect.FloatType: "number",
    inspect.LiteralType: "choice",
    inspect.VarTupleType: "list",
    inspect.ListType: "list",
}


class RequestField(NamedTuple):
    name: str
    kind: Kind
    description: str
    required: bool
    default: object
    choices: tuple[str, ...]


def request_fields(flow: str) -> list[RequestField]:
    shape = inspect.type_info(flow_named(flow).request)
    assert isinstance(shape, inspect.StructType)
    return [_field(each) for each in shape.fields]


def described(flow: str) -> str:
    fields = (f"{each.name} ({each.kind}): {each.description}" for each in request_fields(flow))
    return "\n".join([flow_named(flow).description, *fields])


def _field(field: inspect.Field) -> RequestField:
    shape = field.type
    notes: dict[str, Any] = {}
    while isinstance(shape, (inspect.Metadata, inspect.UnionType)):
        if isinstance(shape, inspect.Metadata):
            notes |= (shape.extra_json_schema or {}) | (shape.extra or {})
            shape = shape.type
        else:
            shape = next(each for each in shape.types if not isinstance(each, inspect.NoneType))
    return RequestField(
        name=field.encode_name,
        kind=_KINDS.get(type(shape), "lines" if notes.get("lines") else "text"),
        description=notes.get("description", ""),
        required=field.required,
        default=None if field.default is msgspec.NODEFAULT else field.default,
        choices=tuple(map(str, shape.values)) if isinstance(shape, inspect.LiteralType) else (),
    )


def make_request(flow: str, values: Mapping[str, object]) -> Struct:
    """A blank value leaves the default. A list has one item to a line."""
    fields, given = {each.name: each for each in request_fields(flow)}, {}
    for name, value in values.items():
        if name not in fields:
            raise WipdeckError(f"{flow} takes no {name!r}; {nearest(name, fields)}")
        if value not in ("", None):
            is_list = fields[name].kind == "list" and isinstance(value, str)
            given[name] = list(filter(str.strip, str(value).split("\n"))) if is_list else value
    for each in fields.values():
        if each.required and each.name not in given:
            raise WipdeckError(f"{flow} needs `{each.name}`: {each.description}")
    try:
        return msgspec.convert(given, flow_named(flow).request, strict=False)
    except msgspec.ValidationError as error:
        raise WipdeckError(f"{flow}: {misfit(error)}") from None


def title_of(request: Struct) -> str:
    """The first text in it."""
    texts = (each for each in msgspec.structs.astuple(request) if isinstance(each, str))
    return next(filter(str.strip, texts), "")


def named_values(words: Sequence[str]) -> dict[str, str]:
    for word in words:
        if "=" not in word:
            raise WipdeckError(f"{word!r} is not of the form FIELD=VALUE")
        name, _, value = word.partition("=")
        if not value:  # as from an unset variable, which must not mean the default
            raise WipdeckError(f"`{name}` is empty; give it a value, or leave it out")
    return {name: value for name, _, value in (word.partition("=") for word in words)}


def typed_values(flow: str, text: str) -> dict[str, str]:
    """What follows a slash command: FIELD=VALUE words, else the first field's value."""
    names = [each.name for each in request_fields(flow)]
    if not text.startswith(tuple(f"{name}=" for name in names)):
        return dict(zip(names, [text], strict=False))
    try:
        return named_values(shlex.split(text))
    except ValueError as error:
        raise WipdeckError(f"cannot read {text!r}: {str(error).lower()}") from None
