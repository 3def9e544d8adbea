"""The user's changes to a handoff that has not been returned yet."""

from flows.hosting import announce
from state.errors import Refused, WipdeckError
from state.files import locked, read_text, write_atomic
from state.plans.location import HANDOFFS, plans_dir
from state.types.markdown import split_front_matter
from state.types.plans import Handoff
from state.types.project import Project


def revise_handoff(project: Project, handoff: Handoff, body: str) -> None:
    """Replace its text, unless it has been returned or changed since it was read."""
    if not body.strip():
        raise WipdeckError("the handoff is empty; give it some text")
    with locked(plans_dir(project) / HANDOFFS):
        if not handoff.path.exists():
            raise Refused(f"{handoff.name} has been returned meanwhile")
        text = read_text(handoff.path)
        old = split_front_matter(text)[1]
        if old.strip() != handoff.body:
            raise Refused(f"{handoff.name} has changed meanwhile; copy your text and open it again")
        write_atomic(handoff.path, f"{text.removesuffix(old)}{body.strip()}\n")
    announce(project.key)
