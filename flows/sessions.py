"""Stored conversations: listing them, finding one, and the trees below live panes."""

import threading
import time
from collections.abc import Callable, Iterable, Iterator
from itertools import islice
from pathlib import Path
from urllib.parse import quote

from msgspec.structs import replace

from flows.members import MEMBERS, open_members, project_of, store_of
from flows.stores import session_scope
from state.errors import WipdeckError
from state.files import write_atomic
from state.search import catalogue, database
from state.search.origins import Sessions
from state.stores.export import markdown
from state.stores.prices import Prices
from state.stores.store import Store
from state.stores.tree import forest
from state.types.project import Project
from state.types.search import Query
from state.types.sessions import Listing, Session, SessionNode, Transcript
from state.types.workspace import Member

SHORTEST_PREFIX = 4


def list_sessions(project: Project, everywhere: bool = False) -> Listing:
    """Priced, newest first. A subtask has its orchestrator's session as its parent."""
    scope, problems = session_scope(project, everywhere=everywhere), list[str]()
    stored = database.use(lambda at: catalogue.current_sessions(at, scope, problems), problems)
    members = {each.id: each for each in MEMBERS.all(None if everywhere else project.key)}
    parents = {
        session: parent.session_id
        for member in members.values()
        if (parent := members.get(member.parent or ""))
        for session in member.sessions
    }
    linked = (replace(each, parent_id=each.parent_id or parents.get(each.id)) for each in stored)
    trees = forest(linked, _prices(project, problems), parents)
    priced = {node.session.id: node.session for tree in trees for _, node in tree.walk()}
    problems += [each.problem for each in stored if each.problem]
    return Listing([priced[each.id] for each in stored], trees, list(dict.fromkeys(problems)))


async def recent_sessions(project: Project, query: Query) -> list[Session]:
    """The newest that the index knows and the query's filters allow, priced. For an event loop."""
    from asyncio import to_thread

    from flows.search import condition_for

    found = await catalogue.recent_sessions(
        await to_thread(condition_for, project, query), query.limit
    )
    return [tree.session for tree in forest(found, await to_thread(_prices, project, []))]


def locate(project: Project, name: str) -> tuple[Store, str]:
    """The store and id of a session, given its id, the start of its id, or its pane's name."""
    for member in open_members(project):
        named = name in (member.id, member.name, member.session_id)
        if named and member.session_id and (store := store_of(member)):
            return store, member.session_id
    started: dict[str, Store] = {}
    problems: list[str] = []
    for store in _stores(project):
        try:
            ids = store.stamps(problems)
        except WipdeckError as error:
            problems.append(str(error))
            continue
        if name in ids:
            return store, name
        if len(name) >= SHORTEST_PREFIX:
            started |= {each: store for each in ids if each.startswith(name)}
    if len(started) > 1:
        raise WipdeckError(f"{len(started)} sessions have an id that starts with {name}; type more")
    if not started:
        cause = problems[0] if problems else "see `wipdeck sessions list --all`"
        raise WipdeckError(f"no session has the id {name!r}; {cause}")
    return next((store, each) for each, store in started.items())


def read_transcript(store: Store, session_id: str) -> Transcript:
    if transcript := store.transcript(session_id):
        return transcript
    raise WipdeckError(f"session {session_id} has no messages in {store.location}")


def find_transcript(project: Project, name: str) -> Transcript:
    return read_transcript(*locate(project, name))


def own_transcript(project: Project, name: str) -> Transcript:
    """For an agent, which may not read the sessions of other projects."""
    transcript = find_transcript(project, name)
    if all(each.id != transcript.session.id for each in list_sessions(project).sessions):
        raise WipdeckError(f"the session {name} belongs to another project")
    return transcript


def find_session(project: Project, name: str) -> Session:
    return find_transcript(project, name).session


def all_transcripts(
    project: Project, everywhere: bool, problems: list[str]
) -> Iterator[Transcript]:
    listing = list_sessions(project, everywhere)
    problems += listing.problems
    read = transcript_reader(project)
    for session in listing.sessions:
        try:
            yield from read(session)
        except WipdeckError as error:
            problems.append(str(error))


def transcript_reader(project: Project) -> Callable[[Session], Iterator[Transcript]]:
    """Gives a listed session's transcript, or none."""
    stores = _stores(project)

    def read(session: Session) -> Iterator[Transcript]:
        found = (s.transcript(session.id) for s in stores if s.harness == session.harness)
        return islice(filter(None, found), 1)

    return read


def save_markdown(transcript: Transcript, folder: Path) -> Path:
    """The name stays the same as the session goes on, so a later export replaces an earlier."""
    session = transcript.session
    day = time.strftime("%Y-%m-%d", time.localtime(session.created_at))
    path = folder / f"{day}-{session.harness}-{quote(session.id, safe='')[:150]}.md"
    write_atomic(path, markdown(transcript))
    return path


def tree_of(project: Project, store: Store, session_id: str) -> SessionNode | None:
    """The session with its subagents, priced."""
    return next(iter(forest(store.family(session_id), _prices(project, []))), None)


def family_of(member: Member, session_id: str | None = None) -> SessionNode | None:
    """The tree of the conversation that the pane holds, or of an earlier one of its own."""
    session_id = session_id or member.session_id
    store = store_of(member) if session_id else None
    return tree_of(project_of(member), store, session_id) if store and session_id else None


class SessionTrees:
    """The trees below panes. Keep one, and call it on a thread: it reads only what has changed."""

    def __init__(self, project: Project) -> None:
        self._project = project
        self._lock = threading.Lock()
        self._stores: dict[object, Store | None] = {}
        self._last: dict[str, SessionNode] = {}

    def read(self, members: Iterable[Member]) -> dict[str, SessionNode]:
        """By member id. If a store fails, the last tree, with the cause as its root's problem."""
        prices, trees = _prices(self._project, []), {}
        for member in members:
            if tree := self._tree(member, prices):
                trees[member.id] = tree
        self._last |= trees
        return trees

    def folders(self, members: Iterable[Member]) -> set[Path]:
        """Where a change to any of their trees shows."""
        sessions: dict[Store, list[str]] = {}
        for member in members:
            if member.session_id and (store := self._store(member)):
                sessions.setdefault(store, []).append(member.session_id)
        return {folder for store, ids in sessions.items() for folder in store.folders(ids)}

    def _tree(self, member: Member, prices: Prices) -> SessionNode | None:
        if not (member.session_id and (store := self._store(member))):
            return None
        last = self._last.get(member.id)
        blank = forest([Session(id=member.session_id, harness=store.harness)], prices)[0]
        # The newest is read again: a harness may record a cost after the conversation has ended.
        settled = {each.session.id: each for each in last.earlier[:-1]} if last else {}

        def read(id: str) -> SessionNode | None:
            return next(iter(forest(store.family(id), prices)), None)

        try:
            others = (id for id in member.sessions if id != member.session_id)
            earlier = tuple(filter(None, (settled.get(id) or read(id) for id in others)))
            tree = read(member.session_id)
        except WipdeckError as error:
            last = last if last and last.session.id == member.session_id else blank
            return replace(last, session=replace(last.session, problem=f"stale: {error}"))
        return replace(tree or blank, earlier=earlier) if earlier else tree

    def _store(self, member: Member) -> Store | None:
        key = (member.harness, *sorted(member.store_env.items()))
        with self._lock:
            if key not in self._stores:
                try:
                    self._stores[key] = store_of(member)
                except WipdeckError:  # a harness that config no longer describes
                    return None
            return self._stores[key]


def _stores(project: Project) -> list[Store]:
    origins = session_scope(project, everywhere=True).origins
    return [each.store for each in origins if isinstance(each, Sessions)]


def _prices(project: Project, problems: list[str]) -> Prices:
    """A mistake in config leaves the built-in table, rather than no sessions."""
    try:
        return Prices.configured(project)
    except WipdeckError as error:
        problems.append(str(error))
        return Prices()
