"""Flows, and running them so that they can stop at any point and carry on later.

A flow is a function of a `Run` and its request. To carry on, it is called again from the top, and
each step that has finished gives its recorded result. So whatever a flow does to the world, and
whatever it reads that could change, goes inside a step.

To add a flow, give a module a `FLOW` and name it in `MODULES`.
"""

from collections.abc import Callable
from importlib import import_module
from typing import TYPE_CHECKING, Any, NamedTuple

from msgspec import Struct

from state.errors import WipdeckError
from state.types.project import Project
from state.types.runs import Outcome
from state.types.text import nearest

if TYPE_CHECKING:
    from flows.runs.run import Run

MODULES: dict[str, str] = {
    "loop": "flows.loop",
    "review": "flows.reviews.rounds",
    "lean": "flows.reviews.lean",
    "intent": "flows.reviews.intent",
    "council": "flows.reviews.council",
    "vet": "flows.reviews.vet",
    "scope": "flows.scope",
    "tee-up": "flows.teeup",
    "babysit": "flows.babysit",
}


class Flow(NamedTuple):
    description: str  # all that it may do without asking again
    request: type[Struct]  # its fields, with their descriptions, make the form that starts it
    function: Callable[["Run", Any], Outcome]
    # Raises WipdeckError for a request that cannot work, so that no run is recorded for it.
    precheck: Callable[[Project, Any], object] = lambda project, request: None


def flow_named(name: str) -> Flow:
    if name not in MODULES:
        raise WipdeckError(f"there is no flow {name!r}; {nearest(name, MODULES)}")
    flow: Flow = import_module(MODULES[name]).FLOW
    return flow
