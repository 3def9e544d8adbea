"""The store of the demo's stand-in agent: a file of transcript entries per session."""

from pathlib import Path

import msgspec

from state.stores.jsonl import file_stamp
from state.stores.store import Store
from state.types.sessions import Entry, Session, Transcript


class StandInStore(Store):
    harness = "standin"

    def __init__(self, location: Path) -> None:
        self.location = location

    def path(self, session_id: str) -> Path:
        return self.location / f"{Path(session_id).name}.jsonl"

    def transcript(self, session_id: str) -> Transcript | None:
        if not self.path(session_id).is_file():
            return None
        header, *lines, _unfinished = self.path(session_id).read_bytes().split(b"\n")
        entries = tuple(msgspec.json.decode(line, type=Entry) for line in lines)
        session = msgspec.structs.replace(
            msgspec.json.decode(header, type=Session),
            created_at=min((entry.at for entry in entries), default=0.0),
            updated_at=max((entry.at for entry in entries), default=0.0),
        )
        return Transcript(session, entries)

    def stamps(self, problems: list[str]) -> dict[str, str]:
        return {path.stem: file_stamp(path) for path in self.location.glob("*.jsonl")}

    def children(self, session_id: str) -> list[str]:
        return []
