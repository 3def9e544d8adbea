"""Decoding what harnesses write, whose fields change from version to version."""

from datetime import datetime
from typing import Any, TypeVar

import msgspec

Shape = TypeVar("Shape")
Json = dict[str, Any]

# What a record of a known kind raises when its fields are not what they used to be.
MISSHAPEN = (ValueError, TypeError, KeyError, IndexError, AttributeError, RecursionError)


def decode(decoder: msgspec.json.Decoder[Shape], raw: bytes | str) -> Shape:
    """JavaScript cuts strings inside surrogate pairs, which strict JSON parsers refuse."""
    try:
        return decoder.decode(raw)
    except msgspec.ValidationError:
        raise
    except ValueError:
        import json

        text = raw if isinstance(raw, str) else raw.decode("utf-8-sig", "replace")
        mended = json.dumps(json.loads(text), ensure_ascii=False)
        return decoder.decode(mended.encode(errors="replace"))


def seconds(timestamp: str) -> float:
    """An ISO time as seconds since the epoch; 0 for none."""
    return datetime.fromisoformat(timestamp).timestamp() if timestamp else 0.0


def text_of(content: object) -> str:
    """The text of a string, or of a list of content blocks."""
    if isinstance(content, list):
        return "\n".join(filter(None, map(text_of, content)))
    if isinstance(content, dict):
        return text_of(content.get("text"))
    return content if isinstance(content, str) else ""
