"""TOML from users' files. tomllib has no limits of its own."""

import re
import tomllib
from typing import Any

MAX_KEY_PARTS = 100  # tomllib's time and memory grow with the square of this

_PART = r"""(?:[\w-]++|"(?:[^"\\\n]|\\.)*+"|'[^'\n]*+')[ \t]*+\.[ \t]*+"""
_DEEP_KEY = rf"(?m)(?:^[ \t\[]*+|[{{,][ \t]*+)(?:{_PART}){{{MAX_KEY_PARTS}}}"


def parse_toml(text: str) -> dict[str, Any]:
    """Raises ValueError, with the cause."""
    if text.count(".") >= MAX_KEY_PARTS and re.search(_DEEP_KEY, text):
        raise ValueError(f"a key has more than {MAX_KEY_PARTS} parts")
    try:
        return tomllib.loads(text)
    except RecursionError:
        raise ValueError("its values are nested too deeply") from None
