"""The YAML header of a skill, agent or command file."""

import json
from contextlib import suppress
from typing import Any

from state.types.markdown import front_matter_end, split_front_matter


def read_header(text: str) -> tuple[dict[str, Any], str]:
    """Its fields, and the text after it."""
    import yaml

    plain, body = split_front_matter(text)
    lines = text.lstrip().split("\n")
    # Harnesses also take `key: any text` that is not YAML.
    with suppress(yaml.YAMLError, ValueError, RecursionError):
        if plain and isinstance(
            fields := yaml.safe_load("\n".join(lines[1 : front_matter_end(lines) - 1])), dict
        ):
            return fields, body
    return dict(plain), body


def with_header(fields: dict[str, Any], body: str) -> str:
    """Each value is written as JSON, which is YAML too."""
    lines = [
        f"{key}: {json.dumps(value, ensure_ascii=False, default=str)}"
        for key, value in fields.items()
    ]
    return "\n".join([*(["---", *lines, "---"] if lines else []), body.strip(), ""])
