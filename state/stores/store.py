"""What every session store offers. Stores belong to their harnesses and are never written."""

from abc import ABC, abstractmethod
from pathlib import Path

from state.types.sessions import Transcript


class Store(ABC):
    harness: str
    location: Path

    @abstractmethod
    def transcript(self, session_id: str) -> Transcript | None:
        """The session as it stands now, or None if the store has no such session yet.

        Raises WipdeckError, naming the cause, if the store cannot be read.
        """

    @abstractmethod
    def children(self, session_id: str) -> list[str]:
        """The ids of the subagents that this session started."""
