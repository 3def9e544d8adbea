"""The policy, kept ready for the hook: reading config and trust takes longer than all the rest."""

import marshal
import os
from contextlib import suppress

from harness.guard.policy import Policy, Rule

Stamps = dict[str, tuple[int, ...]]


def cached_policy(checkout: str, cache: str) -> Policy:
    with suppress(OSError, EOFError, ValueError, TypeError), open(cache, "rb") as file:
        stamps, fields = marshal.loads(file.read())
        if stamps == _stamps(list(stamps)):
            for name in ("allow", "confirm", "deny"):
                fields[name] = [Rule(*rule) for rule in fields[name]]
            return Policy(**fields)
    return _rebuild(checkout, cache)


def _rebuild(checkout: str, cache: str) -> Policy:
    from pathlib import Path

    from harness.guard.settings import load_policy, policy_sources
    from state.files import write_atomic
    from state.project import find_project

    project = find_project(Path(checkout))
    stamps = _stamps([str(path) for path in policy_sources(project)])  # first, to miss no change
    policy = load_policy(project)
    fields = policy._asdict()
    for name in ("allow", "confirm", "deny"):
        fields[name] = [tuple(rule) for rule in fields[name]]
    with suppress(OSError):  # only speed is lost
        write_atomic(Path(cache), marshal.dumps((stamps, fields)))
    return policy


def _stamps(paths: list[str]) -> Stamps:
    stamps: Stamps = dict.fromkeys(paths, ())
    for path in paths:
        with suppress(FileNotFoundError):
            status = os.stat(path)
            stamps[path] = (status.st_ino, status.st_size, status.st_ctime_ns)
    return stamps
