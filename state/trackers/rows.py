"""Files with one JSON object to a line, as dex and Beads keep them."""

from pathlib import Path
from typing import TypeVar

import msgspec

from state.files import read_text
from state.types.trackers import Item

Row = TypeVar("Row")


def read_rows(path: Path, shape: type[Row]) -> tuple[list[Row], list[Item]]:
    """The rows, and a broken item for each line that is none."""
    rows, broken, decoder = [], [], msgspec.json.Decoder(shape, strict=False)
    for number, line in enumerate(read_text(path).split("\n") if path.exists() else [], 1):
        try:
            rows += [decoder.decode(line)] if line.strip() else []
        except (msgspec.DecodeError, RecursionError) as error:
            place, why = f"{path.name}:{number}", f"{error}; repair that line"
            broken.append(Item(id=place, title="", body=why, state="broken", location=str(path)))
    return rows, broken
