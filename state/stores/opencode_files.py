"""OpenCode before 1.2: one JSON file for each session, message and part, under `storage/`."""

import os
from pathlib import Path

import msgspec
from msgspec.structs import replace

from state.errors import WipdeckError
from state.stores import opencode_messages as messages
from state.stores.decoding import MISSHAPEN, Json, decode, figure, text_of
from state.stores.jsonl import file_stamp, files_under, opened
from state.stores.opencode_messages import Piece
from state.stores.store import Store
from state.types.sessions import Transcript

_JSON = msgspec.json.Decoder(Json)


class OpenCodeFiles(Store):
    harness = "opencode"

    def __init__(self, location: Path) -> None:
        self.location = location
        self._paths: dict[str, str] = {}

    def stamps(self, problems: list[str]) -> dict[str, str]:
        return {
            each: file_stamp(path) + file_stamp(f"{self.location}/message/{each}")
            for each, path in self._scan(problems).items()
        }

    def directory(self, session_id: str) -> str:
        return str(self._info(session_id).get("directory") or "")

    def children(self, session_id: str) -> list[str]:
        if not (path := self._path(session_id)):
            return []
        siblings = _records(os.path.dirname(path), [])
        return [each["id"] for each in siblings if each.get("parentID") == session_id]

    def transcript(self, session_id: str) -> Transcript | None:
        try:
            return self._transcript(info) if (info := self._info(session_id)) else None
        except MISSHAPEN:
            raise WipdeckError(f"{self._path(session_id)}: the session is damaged") from None

    def _transcript(self, info: Json) -> Transcript:
        problems: list[str] = []
        said = _records(f"{self.location}/message/{info['id']}", problems)
        pieces = []
        for message in said:
            parts = _records(f"{self.location}/part/{message['id']}", problems)
            pieces += [messages.part(part, message, info["directory"]) for part in parts]
            pieces.append(Piece(messages.errors_of(message)))
        content = messages.joined(pieces)
        created = messages.time_of(info)
        calls = [call for call in map(messages.call_of, said) if call.tokens.total]
        own = [call for call in calls if call.at >= created]  # a fork's copies are older than it
        session = replace(
            messages.usage(info["id"], own, calls[-1] if calls else None),
            parent_id=text_of(info.get("parentID")) or None,
            title=str(info.get("title") or ""),
            directory=text_of(info["directory"]),
            created_at=created,
            updated_at=figure(info["time"]["updated"] / 1000),
            state=messages.state_after(said[-1]["role"], said[-1]) if said else "unknown",
            todos=content.todos or (),
            problem=problems[0] if problems else "",
        )
        return Transcript(session, content.entries)

    def _scan(self, problems: list[str]) -> dict[str, str]:
        paths = files_under(f"{self.location}/session", ".json", problems)
        self._paths = {os.path.basename(path).removesuffix(".json"): path for path in paths}
        return self._paths

    def _path(self, session_id: str) -> str | None:
        return self._paths.get(session_id) or self._scan([]).get(session_id)

    def _info(self, session_id: str) -> Json:
        return _record(path) if (path := self._path(session_id)) else {}


def _record(path: str) -> Json:
    with opened(path) as file:
        try:
            return {"id": os.path.basename(path).removesuffix(".json")} | decode(_JSON, file.read())
        except MISSHAPEN:
            raise WipdeckError(f"{path} is damaged") from None


def _records(folder: str, problems: list[str]) -> list[Json]:
    records = []
    for path in sorted(files_under(folder, ".json", problems)):
        try:
            records.append(_record(path))
        except WipdeckError as error:
            problems.append(str(error))
    return records
