"""Every session store in use: those that the environment names, and those of earlier panes."""

import os
from contextlib import suppress
from itertools import filterfalse

from flows.members import MEMBERS, store_of
from state.errors import WipdeckError
from state.search.origins import Origin, Sessions
from state.search.scope import Scope
from state.stores.known import STORES
from state.types.project import Project


def session_scope(project: Project, *, everywhere: bool = False) -> Scope:
    members = [each for each in MEMBERS.all(None if everywhere else project.key) if each.harness]
    stores = [make(os.environ) for make in STORES.values()]
    for member in {(m.harness, *sorted(m.store_env.items())): m for m in members}.values():
        if make := STORES.get(member.harness or ""):
            stores.append(make(member.store_env))
        else:
            with suppress(WipdeckError):  # a harness that config no longer describes
                stores += filter(None, [store_of(member)])
    origins: dict[str, Origin] = {}
    for origin in map(Sessions, stores):
        origins.setdefault(origin.name, origin)
    directories = frozenset(filterfalse(os.path.isdir, {each.directory for each in members}))
    return Scope(list(origins.values()), None if everywhere else project, directories)
