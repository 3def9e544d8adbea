"""Keeping files that the guard holds secret, such as `.env`, out of the diffs that models see."""

from collections.abc import Sequence

from msgspec.structs import replace

from harness.guard.places import Places
from harness.guard.settings import load_policy
from harness.guard.verdict import Forbidden, Sensitive
from state.git.checkout import Checkout
from state.types.diff import FileDiff

WITHHELD = b"[It may hold secrets, so it is not shown. Do not open it.]\n"


def secret_paths(checkout: Checkout, files: Sequence[FileDiff]) -> set[str]:
    places, found = Places(str(checkout.path), load_policy(checkout.project)), set()
    for file in files:
        try:
            places.check_not_secret(file.path, None)
        except (Sensitive, Forbidden):
            found.add(file.path)
    return found


def withholding(paths: set[str], files: Sequence[FileDiff]) -> list[FileDiff]:
    return [replace(each, hunks=WITHHELD) if each.path in paths else each for each in files]
