"""Dated file names, and finding the files that carry them."""

import os
import re
import unicodedata
from collections.abc import Callable
from datetime import date, datetime, timedelta
from itertools import count
from pathlib import Path

from state.errors import WipdeckError
from state.plans.location import inside

DAY_STARTS_AT = timedelta(hours=6)
MAX_SLUG_BYTES = 120

_DATED = re.compile(r"(\d{4})(?:[-_. ](\d\d?)[-_. ](\d\d?)|(\d\d)(\d\d))(?!\d)[-_. ]*")


def working_day(now: datetime | None = None) -> date:
    """Work before 06:00 belongs to the day before."""
    return ((now or datetime.now()) - DAY_STARTS_AT).date()


def day_in(name: str) -> date | None:
    """The date that starts a file name, year first, with any or no separators."""
    if not (match := _DATED.match(name)):
        return None
    try:
        return date(int(match[1]), int(match[2] or match[4]), int(match[3] or match[5]))
    except ValueError:
        return None


def day_of(path: Path) -> date:
    """The date in the file's name, else the day on which it last changed."""
    return day_in(path.name) or working_day(datetime.fromtimestamp(path.lstat().st_mtime))


def title_in(name: str) -> str:
    """A file name as words, less its date."""
    stem = name.rpartition(".")[0]
    return (_DATED.sub("", stem, 1) if day_in(stem) else stem).replace("-", " ") or stem


def dated_stem(title: str) -> str:
    """Today's date, then the letters and digits of `title` in whatever script."""
    text = unicodedata.normalize("NFC", title).lower().removesuffix(".md")
    words = "".join(each if unicodedata.category(each)[0] in "LMN" else " " for each in text)
    slug = "-".join(words.split()).encode()[:MAX_SLUG_BYTES].decode(errors="ignore").rstrip("-")
    if not slug:
        raise WipdeckError(f"{title!r} has no letter or digit to name a file with")
    return f"{working_day()}-{slug}"


def free_path(folder: Path, stem: str, taken: Callable[[Path], bool] = os.path.lexists) -> Path:
    """`stem.md`, or `stem-2.md` and so on when that is taken."""
    paths = (folder / (f"{stem}-{n}.md" if n > 1 else f"{stem}.md") for n in count(1))
    return next(path for path in paths if not taken(path))


def move_under_day(plans: Path, path: Path, folder: str, day: date, dry_run: bool = False) -> Path:
    """Move a file to `folder/YYYY/MM/DD/`, replacing nothing."""
    target = free_path(inside(plans, f"{folder}/{day:%Y/%m/%d}"), path.stem)
    if not dry_run:
        target.parent.mkdir(parents=True, exist_ok=True)
        path.rename(target)
    return target


def is_markdown(name: str) -> bool:
    return name[-3:].lower() == ".md" and name[0] != "."


def markdown_files(root: Path, folder: str, *, deep: bool = False) -> list[Path]:
    """The `.md` files in a folder of `root`, unsorted. Hidden ones are left out.

    A symlinked file is listed, for `read_inside` to judge; a symlinked folder is not entered.
    """
    found: list[Path] = []
    for parent, folders, files in os.walk(inside(root, folder)):
        folders[:] = [name for name in folders if deep and not name.startswith(".")]
        base = Path(parent)
        found += (base / name for name in files if is_markdown(name))
    return found


def newest_first(paths: list[Path]) -> list[Path]:
    return sorted(paths, key=lambda path: (day_of(path), path.name), reverse=True)
