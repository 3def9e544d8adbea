"""Asking for a reply as data, and taking it as text if that is how it comes."""

from collections.abc import Callable
from typing import Any, TypeVar

import msgspec
from msgspec import Struct, inspect
from msgspec.structs import replace

from flows.reviews.findings import OURS
from flows.team.routing import Answer, Question, Unreadable

Shape = TypeVar("Shape", bound=Struct)

_SCALARS: dict[type, str] = {
    inspect.StrType: "string",
    inspect.IntType: "integer",
    inspect.FloatType: "number",
    inspect.BoolType: "boolean",
}


def shaped(question: Question, shape: type[Struct]) -> Question:
    return replace(question, schema=_schema(inspect.type_info(shape)))


def read_shape(answer: Answer, shape: type[Shape], parse: Callable[[str], Shape]) -> Shape:
    if answer.data is None:
        return parse(answer.reply)
    try:
        return msgspec.convert(answer.data, shape)
    except msgspec.ValidationError as error:
        raise Unreadable(str(error)) from None


def _schema(shape: inspect.Type) -> dict[str, Any]:
    """The strict kind that providers ask for: no references, and every field required."""
    match shape:
        case inspect.StructType(fields=fields):
            asked = [each for each in fields if getattr(each.type, "extra", None) != OURS.extra]
            return {
                "type": "object",
                "properties": {each.name: _schema(each.type) for each in asked},
                "required": [each.name for each in asked],
                "additionalProperties": False,
            }
        case inspect.VarTupleType(item_type=item):
            return {"type": "array", "items": _schema(item)}
        case inspect.LiteralType(values=values):
            return {"type": "string", "enum": list(values)}
    return {"type": _SCALARS[type(shape)]}
