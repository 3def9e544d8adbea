"""What the new-subtask form offers to add to a brief."""

from collections.abc import Iterable, Iterator

from msgspec.structs import replace

from flows.memory.passages import cited, file_passages, ranked
from flows.memory.recall import MOST_STEMS, candidates, vault_notes
from flows.memory.words import stems, terms
from flows.prompts import render_prompt
from state.plans.documents import list_documents
from state.plans.location import QUIRKS, plans_dir
from state.plans.quirks import without_label
from state.plans.reading import text_or_problem
from state.types.memory import Passage
from state.types.project import Project
from state.types.text import one_line

MOST_QUIRKS = 3
MOST_ARCHITECTURE = 2
MOST_IN_ALL = 7
# From this many stems on, a brief shares one of them with almost anything.
LONG_BRIEF = 4


def suggest(project: Project, text: str) -> list[Passage]:
    """Quirks, architecture notes and recalled passages that match a name and a brief."""
    if not (wanted := stems(text)[:MOST_STEMS]):
        return []
    least = 2 if len(wanted) >= LONG_BRIEF else 1
    sought = terms(wanted)
    notes = ranked(sought, _architecture(project), least=least)
    found = [*ranked(sought, _quirks(project))[:MOST_QUIRKS], *_one_each(notes)[:MOST_ARCHITECTURE]]
    offered = {each.id for each in found}
    rest = _one_each(
        ranked(sought, candidates(project, sought, vault_notes(project, [])), least=least)
    )
    return [*found, *(each for each in rest if each.id not in offered)][:MOST_IN_ALL]


def with_passages(project: Project, brief: str, ticked: Iterable[Passage]) -> str:
    if not (passages := cited(ticked)):
        return brief
    return render_prompt(project, "recalled", brief=brief.strip(), passages=passages)


def _quirks(project: Project) -> Iterator[Passage]:
    plans = plans_dir(project)
    text = text_or_problem(plans, QUIRKS)[0]
    for each in file_passages("quirks", plans / QUIRKS, text, items=True):
        yield replace(each, title=one_line(without_label(each.text)).removeprefix("- ")[:80])


def _architecture(project: Project) -> Iterator[Passage]:
    plans = plans_dir(project)
    for path in list_documents(project, "arch"):
        yield from file_passages("architecture", path, text_or_problem(plans, path)[0])


def _one_each(passages: list[Passage]) -> list[Passage]:
    """The best of each file or session."""
    best: dict[str, Passage] = {}
    for passage in passages:
        best.setdefault(passage.id, passage)
    return [*best.values()]
