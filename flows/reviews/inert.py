"""A copy of a commit's files from which a harness can load nothing.

A harness reads its config, hooks and plugins from the folder that it starts in, so the files go in
a folder below that. It reads rules and skills from any folder that it looks into, so those, and all
hidden names, get a suffix. Links become plain files, and no git filter runs.
"""

import os
import re
import shutil
from collections.abc import Iterator
from functools import cache, partial
from pathlib import Path

from state.errors import WipdeckError
from state.git.checkout import Checkout, fields

FOLDER = "pinned"
SUFFIX = ".inert"
MAX_FILE_BYTES = 2 << 20
MAX_TOTAL_BYTES = 2 << 30
BATCH_BYTES = 32 << 20

_LOADED = re.compile(
    r"(?is)\..*|.*\.inert|opencode\.jsonc?|mcp\.json"
    r"|(agents?|claude|gemini|qwen|context|skill|rules|(append_)?system)(\..+)?\.md"
)


def copy_inert(checkout: Checkout, commit: str, directory: Path) -> None:
    shutil.rmtree(directory, ignore_errors=True)
    make_folder = cache(partial(os.makedirs, exist_ok=True))
    make_folder(directory / FOLDER)
    for path, content in _files(checkout, commit):
        name = f"{directory}/{_inert_name(path)}"  # a `Path` for each would take as long again
        make_folder(os.path.dirname(name))
        with open(name, "wb") as file:
            file.write(content)


def inert_path(directory: Path, path: str) -> Path:
    return directory / _inert_name(path)


def _inert_name(path: str) -> str:
    """Always inside the copy, since `..` is a hidden name too."""
    names = (name + SUFFIX * bool(_LOADED.fullmatch(name)) for name in path.split("/"))
    return "/".join([FOLDER, *names])


def original_path(directory: Path, written: str) -> str:
    """The repository's name for a file that a model named by either."""
    inside = written.removeprefix(f"{directory}/").removeprefix("./")
    paths = (inside, inside.removeprefix(f"{FOLDER}/"), re.sub("^[ab]/", "", inside))
    plain = ["/".join(name.removesuffix(SUFFIX) for name in each.split("/")) for each in paths]
    return next((each for each in (*paths, *plain) if has_file(directory, each)), inside)


def has_file(directory: Path, path: str) -> bool:
    try:
        return inert_path(directory, path).is_file()
    except OSError:  # a name that is too long
        return False


def _files(checkout: Checkout, commit: str) -> Iterator[tuple[str, bytes]]:
    records = (each.split("\t", 1) for each in fields(checkout.read("ls-tree", "-rlz", commit)))
    rows = ((*about.split()[1:], path) for about, path in records)
    blobs = [(id, int(size), path) for kind, id, size, path in rows if kind == "blob"]
    if sum(size for _, size, _ in blobs if size <= MAX_FILE_BYTES) > MAX_TOTAL_BYTES:
        raise WipdeckError(f"its files are over the limit of {MAX_TOTAL_BYTES >> 30} GB")
    batch, waiting = [], 0
    for id, size, path in blobs:
        if size > MAX_FILE_BYTES:
            yield path, f"[{size:,} bytes, which are not copied]\n".encode()
            continue
        batch.append((id, size, path))
        if (waiting := waiting + size) > BATCH_BYTES:
            yield from _contents(checkout, batch)
            batch, waiting = [], 0
    yield from _contents(checkout, batch)


def _contents(checkout: Checkout, blobs: list[tuple[str, int, str]]) -> Iterator[tuple[str, bytes]]:
    ids = "".join(f"{id}\n" for id, _, _ in blobs).encode()
    output, at = checkout.read("cat-file", "--batch", stdin=ids), 0
    for _, size, path in blobs:
        at = output.index(b"\n", at) + 1
        yield path, output[at : at + size]
        at += size + 1
