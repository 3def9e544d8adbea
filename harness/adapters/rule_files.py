"""Rule files that pull in others with `@path`."""

import os
import re
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from state.errors import WipdeckError
from state.files import read_text

MAX_HOPS = 4
_CODE = re.compile(r"(?s)```.*?```|`[^`\n]*`")
_IMPORT = re.compile(r"(?<!\S)@(\S+)")


def with_imports(files: Iterable[Path], home: Path, within: Path = Path("/")) -> list[Path]:
    """Those of `files` that can be read, and what they import from `within`."""
    found: list[Path] = []
    for _ in range(MAX_HOPS + 1):
        imported: list[Path] = []
        for file in files:
            with suppress(OSError, ValueError, WipdeckError):
                if (real := file.resolve()) not in found:
                    names = _IMPORT.findall(_CODE.sub("", read_text(file)))
                    found.append(real)
                    imported += [home / n[2:] if n[:2] == "~/" else file.parent / n for n in names]
        files = [each for each in imported if Path(os.path.normpath(each)).is_relative_to(within)]
    return found
