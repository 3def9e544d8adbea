"""What every session store offers. Stores belong to their harnesses and are never written."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import ClassVar

from state.errors import WipdeckError
from state.types.sessions import Session, Transcript


class Store(ABC):
    """Keep one for as long as you can: a repeated read costs only what has changed.

    Safe to share between threads. Every method raises WipdeckError, naming the cause, if the
    store cannot be read.
    """

    harness: str
    location: Path
    # The environment variables that say where the store is.
    variables: ClassVar[tuple[str, ...]] = ()
    # Whether a summary costs much less than a transcript.
    has_quick_summaries: ClassVar[bool] = False

    @abstractmethod
    def transcript(self, session_id: str) -> Transcript | None:
        """The session as it stands now, or None if the store has no such session yet."""

    @abstractmethod
    def children(self, session_id: str) -> list[str]:
        """The ids of the subagents that this session started."""

    def stamps(self, problems: list[str]) -> dict[str, str]:
        """Every session's id, with a text that changes whenever the session does.

        Parts of the store that cannot be listed are named in `problems`.
        """
        return {}

    def version(self) -> str | None:
        """A text that changes whenever `stamps` would, if there is a cheaper way to tell."""
        return None

    def summary(self, session_id: str) -> Session | None:
        transcript = self.transcript(session_id)
        return transcript.session if transcript else None

    def summaries(self, session_ids: list[str], problems: list[str]) -> list[Session]:
        """Many at once. Those that cannot be read are named in `problems`."""
        found = []
        for each in session_ids:
            try:
                found.append(self.summary(each))
            except WipdeckError as error:
                problems.append(str(error))
        return [session for session in found if session]

    def directory(self, session_id: str) -> str:
        """The folder that the session's records name, for less than reading them all."""
        session = self.summary(session_id)
        return session.directory if session else ""

    def family(self, session_id: str) -> list[Session]:
        """The session, then its subagents at any depth. Empty if there is no such session."""
        found: dict[str, Session] = {}
        pending = [session_id]
        while pending:
            if (each := pending.pop()) not in found and (session := self.summary(each)):
                found[each] = session
                pending += self.children(each)
        return list(found.values())

    def folders(self, session_ids: Iterable[str]) -> set[Path]:
        """Where a change to these sessions or their subagents shows. Some may not exist yet."""
        return {self.location}


def home(env: Mapping[str, str]) -> Path:
    return Path(env.get("HOME") or Path.home())
