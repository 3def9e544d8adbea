"""The passages of sessions, plans, tasks and the vault that bear on a question."""

from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from msgspec.structs import replace

from flows import search
from flows.members import calling_member
from flows.memory.passages import cited, file_passages, pieces, ranked, said_in
from flows.memory.words import (
    SYNONYM_WEIGHT,
    Term,
    finder,
    folded,
    respellings,
    stem_of,
    stems,
    terms,
)
from state.errors import WipdeckError
from state.plans.location import QUIRKS
from state.plans.names import markdown_files
from state.plans.reading import text_or_problem
from state.plans.vault import vault_dir
from state.types.memory import Passage, Recalled
from state.types.project import Project

DEFAULT_BUDGET = 2000
SMALLEST_BUDGET = 100
# Code and paths take fewer bytes to a token than prose does, so this errs on the safe side.
BYTES_PER_TOKEN = 3
MOST_STEMS = 32
CANDIDATES = 60
MOST_FROM_ONE = 3
NOTHING_RECALLED = "Nothing in this project's sessions, plans, tasks or notes matches that."

Notes = dict[Path, str]


def recall(project: Project, question: str, budget: int = DEFAULT_BUDGET) -> Recalled:
    """The best passages whose text and citations fit in `budget` tokens."""
    if budget < SMALLEST_BUDGET:
        raise WipdeckError(f"the budget must be at least {SMALLEST_BUDGET} tokens")
    if not (wanted := stems(question)[:MOST_STEMS]):
        raise WipdeckError("the question has only common words; name what it is about")
    problems: list[str] = []
    sought, notes = terms(wanted), vault_notes(project, problems)
    found = [*candidates(project, sought, notes)]
    if meant := _meant(sought, found, notes):
        sought = meant | sought
        found = [*candidates(project, sought, notes)]
    return Recalled(_within(ranked(sought, found), budget * BYTES_PER_TOKEN), problems)


def _meant(sought: dict[str, Term], found: list[Passage], notes: Notes) -> dict[str, Term]:
    """Known words that are one slip away from a word of the question that nothing has."""
    text = folded("\n".join(f"{each.title}\n{each.text}" for each in found))
    matched = {sought[stem].stands_for for stem, _ in finder(sought).findall(text)}
    unmatched = [stem for stem, term in sought.items() if term.weight == 1 and stem not in matched]
    near = {other: stem for stem in unmatched for other in respellings(stem)}
    if not near:
        return {}
    noted = {word for note in notes.values() for word in note.split()}
    known = {*map(stem_of, search.words_starting(near)), *stems(" ".join(noted))}
    return {each: Term(near[each], SYNONYM_WEIGHT) for each in sorted(known & near.keys())}


def recalled_text(recalled: Recalled) -> str:
    left_out = [f"(Left out: {problem})" for problem in recalled.problems[:3]]
    return "\n\n".join([cited(recalled.passages) or NOTHING_RECALLED, *left_out])


def candidates(project: Project, sought: dict[str, Term], notes: Notes) -> Iterator[Passage]:
    """Files come first: of two equal passages, the one that was written down is the one to cite."""
    weights = {stem: term.weight for stem, term in sought.items()}
    hits = search.passages(project, weights, sources=("plans", "tasks"), limit=CANDIDATES)
    for hit in hits:
        if (path := Path(hit.id)).suffix.lower() == ".md":
            yield from file_passages(hit.source, path, hit.text, items=path.name == QUIRKS)
    yield from _from_vault(notes, weights)
    yield from _from_sessions(project, weights)


def _from_sessions(project: Project, weights: dict[str, float]) -> Iterator[Passage]:
    caller = calling_member(project)
    speakers = ("user", "assistant")
    for hit in search.passages(
        project, weights, sources=("sessions",), kinds=speakers, limit=CANDIDATES
    ):
        # The asker's own session would answer with the question.
        if not caller or hit.id != caller.session_id:
            # A session is often titled with the start of its first prompt.
            own = "" if hit.asked.startswith(hit.title.rstrip("….")) else hit.title
            title = ": ".join(filter(None, [own, hit.asked])) or hit.title
            for _, _, piece in pieces(hit.text):
                yield said_in(hit.id, title, hit.kind, hit.updated_at, piece)


def vault_notes(project: Project, problems: list[str]) -> Notes:
    if (vault := vault_dir(project)) is None:
        return {}
    if not vault.is_dir():
        problems.append(f"the vault {vault} is not a folder")
    notes = {}
    for path in markdown_files(vault, "", deep=True):
        notes[path], problem = text_or_problem(vault, path)
        problems += [problem] if problem else []
    return notes


def _from_vault(vault: Notes, weights: dict[str, float]) -> Iterator[Passage]:
    find, notes = finder(weights).findall, []
    for path, text in vault.items():
        plain = folded(f"{path.stem}\n{text}")
        if any(stem in plain for stem in weights) and (found := {s for s, _ in find(plain)}):
            notes.append((found, path, text))
    having = Counter(stem for found, _, _ in notes for stem in found)
    notes.sort(key=lambda note: -sum(weights[stem] / having[stem] for stem in note[0]))
    for _, path, text in notes[:CANDIDATES]:
        yield from file_passages("vault", path, text)


def _within(passages: list[Passage], room: int) -> list[Passage]:
    kept: list[Passage] = []
    taken: Counter[str] = Counter()
    for passage in passages:
        over = len(cited([passage]).encode(errors="replace")) + len("\n\n") - room
        if over > 0 and not kept:
            start = passage.text.encode()[: -over - len("…".encode())].decode(errors="ignore")
            return [replace(passage, text=f"{start}…")]
        if over <= 0 and taken[passage.id] < MOST_FROM_ONE:
            kept.append(passage)
            taken[passage.id] += 1
            room = -over
    return kept
