"""Decoding what harnesses write, whose fields change from version to version."""

from datetime import datetime
from typing import Any, TypeVar

import msgspec

Shape = TypeVar("Shape")
Json = dict[str, Any]

# What a record of a known kind raises when its fields are not what they used to be.
MISSHAPEN = (ValueError, TypeError, LookupError, AttributeError, OverflowError, RecursionError)
# No real count of tokens, cost in dollars or time in seconds comes near this.
LARGEST_FIGURE = 10**11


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
    return figure(datetime.fromisoformat(timestamp).timestamp()) if timestamp else 0.0


def figure(value: Any) -> float:
    """A number that later sums, dates and databases can take; 0 for none."""
    if not 0 <= (number := float(value or 0)) < LARGEST_FIGURE:
        raise ValueError(f"{value} is out of range")
    return number


def count(value: Any) -> int:
    return int(figure(value))


def text_of(content: object) -> str:
    """The text of a string, or of a list of content blocks."""
    if isinstance(content, list):
        return "\n".join(filter(None, map(text_of, content)))
    if isinstance(content, dict):
        return text_of(content.get("text"))
    return content if isinstance(content, str) else ""
