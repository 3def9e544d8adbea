"""What the right side shows for a row."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from state.plans.quirks import LEVELS
from state.plans.reading import text_or_problem
from state.types.markdown import block_quote
from state.types.memory import Learning, Passage
from state.types.plans import Item


class Shown(NamedTuple):
    title: str
    text: str
    line: int = 1
    problem: str = ""


def of_item(plans: Path, item: Item) -> Shown:
    text, problem = text_or_problem(plans, item.path)
    return Shown(str(item.path.relative_to(plans)), text, item.line, item.problem or problem)


def of_learning(learning: Learning) -> Shown:
    if learning.kind == "decisions":
        source = f"From {_source(learning.evidence[0])}"
        return Shown("proposed for the vault", f"# {learning.title}\n\n{learning.text}\n\n{source}")
    entry = f"{LEVELS[learning.level]} **{learning.level.capitalize()}**: {learning.text}"
    return Shown("proposed for QUIRKS.md", f"{entry}\n\n## Evidence\n\n{quoted(learning.evidence)}")


def quoted(passages: Sequence[Passage]) -> str:
    def one(passage: Passage) -> str:
        return "\n".join([f"### {passage.title}", _source(passage), block_quote(passage.text)])

    return "\n\n".join(map(one, passages))


def _source(passage: Passage) -> str:
    """A file by its name: its folder would fill the line."""
    is_file = passage.source != "sessions"
    return f"`{Path(passage.citation).name if is_file else passage.citation}`"
