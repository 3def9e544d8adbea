"""Comparing what should be in each home with what is there, and with what wipdeck left there."""

import difflib
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Literal, NamedTuple

from msgspec import Struct

from flows.deploy.ledger import Owned, all_owned, last_backup
from flows.deploy.rendering import Piece, render
from flows.deploy.slots import Slot, digest, read_slot, text_with
from flows.deploy.source import Bundle, File, as_saved_on_unix
from harness.home import Home
from state.errors import WipdeckError
from state.types.text import redacted

MAX_DIFF_BYTES = 200_000

# `edited`: wipdeck's, and changed by hand since. `yours`: never wipdeck's, and so left alone.
Status = Literal["same", "add", "change", "remove", "edited", "yours", "unreadable"]
LEFT_ALONE = ("yours", "unreadable")


class Difference(Struct, frozen=True):
    harness: str
    item: str
    path: str
    status: Status
    diff: str


class Step(NamedTuple):
    after: Owned  # the record, once the step is taken
    status: Status
    found: File | None
    wanted: File | None
    problem: str = ""

    def shown(self) -> Difference:
        path = self.after.slot.label
        diff = self.problem or _diff(path, self.found, self.wanted)
        return Difference(self.after.harness, self.after.item, path, self.status, diff)


def plan_deploy(bundle: Bundle, homes: dict[str, Home]) -> list[Step]:
    """Where homes share a file by a link, it is written once."""
    owned = all_owned()
    steps: list[Step] = []
    seen: set[tuple[Path, tuple[str, ...]]] = set()

    def is_first(slot: Slot) -> bool:
        place = slot.file, slot.key
        if place in seen or bundle.comes_from(place[0]):
            return False
        seen.add(place)
        return True

    for harness, home in homes.items():
        pieces = [each for each in render(bundle, home) if is_first(each.slot)]
        steps += _steps(harness, pieces, owned, _has_rules(home, bundle.rules))
    for slot, record in owned.items():
        if record.harness in homes and is_first(slot):
            steps.append(_step(Owned(record.harness, record.item, slot, ""), record.digest, None))
    return steps


def plan_undo() -> list[Step]:
    steps = []
    for replaced, before in last_backup():
        left = replaced.after
        restored = Owned(left.harness, left.item, left.slot, replaced.owned_before)
        step = _step(restored, left.digest, before)
        steps.append(step._replace(status="edited") if step.status == "yours" else step)
    return steps


def _steps(
    harness: str, pieces: list[Piece], owned: dict[Slot, Owned], has_rules: bool
) -> Iterator[Step]:
    steps = []
    for item, slot, value in pieces:
        known = owned[slot].digest if slot in owned else ""
        step = _step(Owned(harness, item, slot, digest(value)), known, value)
        if slot.kind == "block" and step.status == "yours":  # by its marks, it is ours
            step = step._replace(status="edited")
        is_there = step.status == "same" and not known and slot.kind != "block"
        if not (is_there or (slot.kind == "block" and step.status == "add" and has_rules)):
            steps.append(step)
    # Nothing is mixed into a skill that is the user's own.
    theirs = {step.after.item for step in steps if step.status == "yours"}
    for step in steps:
        if step.after.item not in theirs or step.status == "yours" or step.after.slot in owned:
            yield step


def _step(after: Owned, known: str, wanted: File | None) -> Step:
    try:
        found = read_slot(after.slot, known)
        if after.slot.kind == "entry" and digest(found) != digest(wanted):
            text_with(after.slot, found, wanted)  # fails now, rather than half way through
    except (WipdeckError, OSError) as error:
        return Step(after, "unreadable", None, wanted, str(error))
    status: Status
    if digest(found) == digest(wanted):
        status = "same"
    elif found is None:
        status = "add"
    elif digest(found) == known:
        status = "change" if wanted else "remove"
    else:
        status = "edited" if known else "yours"
    return Step(after, status, found, wanted)


def _diff(path: str, found: File | None, wanted: File | None) -> str:
    old, new = (as_saved_on_unix(each.content) if each else b"" for each in (found, wanted))
    if old == new:
        return f"{path}: only its mode differs" if found and wanted else ""
    if b"\0" in old + new or len(old) + len(new) > MAX_DIFF_BYTES:
        return f"{path}: {len(old):,} bytes become {len(new):,}"
    sides = (redacted(side.decode(errors="replace")).splitlines() for side in (old, new))
    lines = difflib.unified_diff(next(sides), next(sides), path, path, lineterm="")
    return "\n".join(lines) or f"{path}: only a masked value, or the last line's end, differs"


def _has_rules(home: Home, rules: str) -> bool:
    """Whether it reads them already, as from a file that its own imports."""
    with suppress(WipdeckError, OSError):
        return " ".join(rules.split()) in " ".join(home.rules_text().split())
    return False
