"""A progress entry as JSON: `{slug, content, nextSteps, completed}`."""

import os
import time
from pathlib import Path

import msgspec

from state.errors import WipdeckError
from state.files import read_text, write_atomic
from state.plans.progress import append_entry
from state.types.plans import ProgressEntry
from state.types.project import Project
from state.types.text import json_mistake

FORM_PREFIX = ".tmp-entry-"


class _Typed(msgspec.Struct, rename={"next_steps": "nextsteps"}):
    slug: str
    content: str | list[str]
    next_steps: str | list[str] | None = None
    completed: str | list[str] | None = None


def decode_entry(text: str, source: str) -> ProgressEntry:
    """Keys count in any letter case, and a list can also be given as lines of text."""
    try:
        fields = msgspec.json.decode(text, type=dict[str, object])
        keyed = {_plain(key): value for key, value in fields.items()}
        typed = msgspec.convert(keyed, _Typed)
    except (msgspec.MsgspecError, RecursionError) as error:
        cause = json_mistake(error, text)
        raise WipdeckError(
            f'{source}: {cause}; an entry is {{"slug": "…", "content": "…", "nextSteps": ["…"]}}'
        ) from None
    content = "\n".join(_lines(typed.content))
    return ProgressEntry(typed.slug, content, _lines(typed.next_steps), _lines(typed.completed))


def _plain(key: str) -> str:
    letters = "".join(filter(str.isalpha, key.lower()))
    return "nextsteps" if letters in ("next", "nextstep") else letters


def _lines(value: str | list[str] | None) -> tuple[str, ...]:
    return tuple(value.split("\n") if isinstance(value, str) else value or ())


def blank_form(log: Path) -> Path:
    """A file beside the log, for an agent to fill in without reading the log."""
    path = log.with_name(f"{FORM_PREFIX}{time.time_ns() // 10**6}-{os.getpid()}.json")
    write_atomic(path, '{\n  "slug": "",\n  "content": "",\n  "nextSteps": []\n}\n')
    return path


def append_file(project: Project, file: Path) -> Path:
    """Append the entry in `file`. Only one of the forms is deleted afterwards."""
    log = append_entry(project, decode_entry(read_text(file), str(file)))
    if file.name.startswith(FORM_PREFIX):
        file.unlink(missing_ok=True)
    return log
