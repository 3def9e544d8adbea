"""Search over sessions, plans and tasks."""

import os
import sqlite3
from collections.abc import Callable, Collection, Mapping
from functools import partial
from typing import TypeVar

from msgspec.structs import replace

from flows.stores import session_scope
from state.errors import WipdeckError
from state.paths import data_dir
from state.search import database, finding
from state.search.hits import Condition, problems_in
from state.search.origins import Files
from state.search.scope import Scope
from state.search.updating import Report, update
from state.types.project import Project
from state.types.search import SOURCES, Found, Passage, Progress, Query, Source
from state.types.text import printable

Answer = TypeVar("Answer")

MAX_QUERY_CHARACTERS = 2000


def find(project: Project, query: Query, report: Report | None = None) -> Found:
    """Bring the index up to date, then ask it. For any thread."""
    return _find(project, query, report or _quietly)


def find_indexed(project: Project, query: Query) -> Found:
    """As `find`, with the index as it stands."""
    return _find(project, query, None)


def _find(project: Project, query: Query, report: Report | None) -> Found:
    if not query.text.strip():
        raise WipdeckError("the query is empty; give it some text")
    if len(query.text) > MAX_QUERY_CHARACTERS:
        raise WipdeckError(f"the query is over the limit of {MAX_QUERY_CHARACTERS:,} characters")
    seek = finding.find
    if query.regex:
        from flows.search.children import find_in_child, is_main_thread
        from state.search import patterns

        if not is_main_thread():
            return find_in_child(project, query, update=bool(report))
        seek = patterns.find
    text, problems = printable(query.text), list[str]()

    def question(index: sqlite3.Connection, condition: Condition) -> Found:
        problems.extend(problems_in(index, condition))
        return seek(index, condition, text, query.limit)

    found = _ask(project, query, report, problems, question)
    return replace(found, problems=list(dict.fromkeys(problems)))


def passages(
    project: Project,
    words: Mapping[str, float],
    *,
    sources: tuple[Source, ...] = SOURCES,
    kinds: Collection[str] | None = None,
    everywhere: bool = False,
    limit: int = 20,
) -> list[Passage]:
    """Whole entries and files in which a word starts with any of the weighted `words`."""
    from state.search.passages import passages as seek

    query = Query("", everywhere=everywhere, sources=sources)
    words = {printable(word): weight for word, weight in words.items()}
    return _ask(project, query, _quietly, [], partial(seek, words=words, kinds=kinds, limit=limit))


def words_starting(starts: Collection[str]) -> list[str]:
    """The words of the index, as it stands, that start with any of these."""
    from state.search.passages import words_starting as seek

    return database.use(partial(seek, starts=starts), [])


def update_index(project: Project, report: Report | None = None) -> list[str]:
    """Read all that has changed, and return what could not be read."""
    problems: list[str] = []
    _ask(project, Query("", everywhere=True), report or _quietly, problems, lambda *_: None)
    return list(dict.fromkeys(problems))


def condition_for(project: Project, query: Query) -> Condition:
    return _ask(project, query, None, [], lambda _, condition: condition)


def index_in_background(project: Project) -> None:
    """Have a child process update the index. Returns at once, and a burst of calls costs one."""
    from flows.search.children import start_indexer

    start_indexer(project)


def _quietly(progress: Progress) -> None:
    """Update the index, and tell nobody how that goes."""


def _ask(
    project: Project,
    query: Query,
    report: Report | None,
    problems: list[str],
    question: Callable[[sqlite3.Connection, Condition], Answer],
) -> Answer:
    """The index is updated first if there is a `report` to tell how that goes."""

    def work(index: sqlite3.Connection) -> Answer:
        scope = session_scope(project, everywhere=query.everywhere)
        if query.sources != ("sessions",):
            scope.origins.extend(_folders(index, project, scope, problems))
        if report:
            wanted = [each for each in scope.origins if each.source in query.sources]
            update(index, wanted, problems, report)
        index.execute("BEGIN")
        return question(index, scope.condition(index, query))

    missing = not database.index_path().exists()
    answer = database.use(work, problems)
    if not report and (missing or database.REPLACED in problems):
        index_in_background(project)
    return answer


def _folders(
    index: sqlite3.Connection, project: Project, scope: Scope, problems: list[str]
) -> list[Files]:
    """The project's plans and tasks, or also those of every project that the index knows."""
    from state.plans.location import plans_dir

    found: dict[str, Source] = {}
    if scope.project is None:
        found |= index.execute("SELECT name, source FROM origins WHERE source != 'sessions'")
        found |= {str(each): "plans" for each in data_dir().glob("plans/*/")}
        places = index.execute("SELECT DISTINCT place FROM documents WHERE place != ''")
        found |= {folder: "tasks" for (place,) in places for folder in _task_folders(place)}
    found |= dict.fromkeys(_task_folders(project.key), "tasks")
    try:
        found[str(plans_dir(project))] = "plans"
    except WipdeckError as error:
        problems.append(str(error))
    return [Files(source, folder) for folder, source in found.items()]


def _task_folders(root: str) -> list[str]:
    """Of open and archived tasks, unless a link takes them outside the project."""
    folders = filter(os.path.isdir, (os.path.join(root, ".wip", n) for n in ("tasks", "archive")))
    return [each for each in folders if os.path.realpath(each).startswith(os.path.join(root, ""))]
