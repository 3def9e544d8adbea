"""Oh My Pi: `<time>_<id>.jsonl`, with subagents in the folder of the same name."""

import os
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO

import msgspec

from state.errors import WipdeckError
from state.stores import entries
from state.stores.decoding import MISSHAPEN, Json, count, decode, figure, seconds, text_of
from state.stores.entries import Call
from state.stores.jsonl import JsonlStore, Log, files_under, listing
from state.stores.store import home
from state.types.sessions import Entry, Session, Todo, Tokens

_TITLE_SLOT_BYTES = 256
_JSON = msgspec.json.Decoder(Json)


class OmpLog(Log):
    kinds = frozenset(
        ("title", "session", "title_change", "message", "model_usage", "compaction", "custom")
    )

    def __init__(self, path: str) -> None:
        super().__init__(path)
        self.id = self.title = self.slot_title = self.model = ""
        # A file's path for a subagent, and a bare id for a fork.
        self.source = ""
        self.calls: list[Call] = []
        self.context_tokens = 0
        self.todos: tuple[Todo, ...] = ()
        # Records form a tree, since the user can go back and branch.
        self._parents: dict[str | None, str | None] = {}
        self._leaf: str | None = None
        self._origins: list[str | None] = []  # the record of each entry
        self._open_tools: dict[str, tuple[int, Json]] = {}

    @property
    def is_child(self) -> bool:
        return self.source.endswith(".jsonl")

    def current_branch(self) -> tuple[Entry, ...]:
        branch: set[str | None] = {None}
        record = self._leaf
        while record not in branch:
            if record not in self._parents:  # it was damaged, and the way back is lost
                return tuple(self.entries)
            branch.add(record)
            record = self._parents[record]
        pairs = zip(self.entries, self._origins, strict=False)
        return tuple(entry for entry, origin in pairs if origin in branch)

    def read(self, file: BinaryIO, enough: Callable[[], object] | None = None) -> None:
        super().read(file, enough)
        with suppress(*MISSHAPEN):  # the first line is overwritten in place
            slot = decode(_JSON, os.pread(file.fileno(), _TITLE_SLOT_BYTES, 0).partition(b"\n")[0])
            self.slot_title = text_of(slot["title"]) if slot["type"] == "title" else ""

    def feed(self, line: bytes) -> None:
        record = decode(_JSON, line)
        kind = record["type"]
        if "parentId" in record:
            self._leaf = text_of(record["id"])
            self._parents[self._leaf] = text_of(record["parentId"]) or None
        if kind not in self.kinds:
            return
        self.recognised = True
        self.seen(at := seconds(record.get("timestamp", "")))
        if kind == "session":
            self.id, self.directory = str(record["id"]), str(record.get("cwd") or "")
            self.source = str(record.get("parentSession") or "")
        if kind in ("session", "title_change"):
            self.title = text_of(record.get("title"))
        elif kind == "message":
            self._message(record["message"], at)
        elif kind == "model_usage":
            self._count(record, at)
        elif kind == "compaction":
            self._add(Entry(kind="compaction", text=text_of(record.get("summary")), at=at))
            self.context_tokens = count(record.get("tokensAfter"))
        elif record.get("customType") == "user_todo_edit":
            self.todos = _todos(record["data"])
        elif record.get("customType") == "session_exit" and self.state == "working":
            self.state = "idle"

    def _add(self, entry: Entry) -> None:
        self.entries.append(entry)
        self._origins.append(self._leaf)

    def _message(self, message: Json, at: float) -> None:
        role = message["role"]
        if role == "assistant":
            self._reply(message, at)
        elif role == "toolResult" and message["toolCallId"] in self._open_tools:
            self._result(message)
        elif role == "user":
            self.state = "working"
            if self.is_child or message.get("attribution") != "agent":
                self._add(Entry(kind="user", text=text_of(message["content"]), at=at))

    def _reply(self, message: Json, at: float) -> None:
        self.model = str(message.get("model") or self.model)
        self.context_tokens = self._count(message, at).total or self.context_tokens
        stop = message.get("stopReason")
        self.state = "working" if stop == "toolUse" else "failed" if stop == "error" else "idle"
        for block in message["content"]:
            if block["type"] == "text" and block["text"].strip():
                self._add(Entry(kind="assistant", text=block["text"], at=at))
            elif block["type"] == "toolCall":
                self._call(block, at)
        if stop in ("error", "aborted"):
            text = text_of(message.get("errorMessage")) if stop == "error" else ""
            self._add(Entry(kind="error", text=text or entries.INTERRUPTED, at=at))

    def _call(self, block: Json, at: float) -> None:
        arguments = block.get("arguments") or {}
        if block["name"] == "yield":  # a subagent's answer, whose result may never be written
            answer = msgspec.json.format(msgspec.json.encode(arguments.get("data", arguments)))
            self._add(Entry(kind="assistant", text=f"```json\n{answer.decode()}\n```", at=at))
            self.state = "idle"
        else:
            self._open_tools[block["id"]] = (len(self.entries), arguments)
            self._add(entries.tool_call(block["name"], arguments, at))

    def _count(self, record: Json, at: float) -> Tokens:
        usage = record.get("usage") or {}
        keys = ("input", "output", "cacheRead", "cacheWrite")
        tokens = Tokens(*(count(usage.get(key)) for key in keys))
        copied = self.source and not self.is_child and at < self.created_at
        if not copied:
            cost = figure((usage.get("cost") or {}).get("total"))
            self.calls.append(Call(str(record.get("model") or ""), tokens, at, cost or None))
        return tokens

    def _result(self, message: Json) -> None:
        index, arguments = self._open_tools.pop(message["toolCallId"])
        call, failed = self.entries[index], bool(message.get("isError"))
        details = message.get("details") or {}
        changes = _changes(call.tool, arguments, details)
        output = text_of(message.get("content"))
        self.entries[index] = entries.finished(call, output, failed, changes, self.directory)
        if call.tool == "todo" and "phases" in details:
            self.todos = _todos(details)


class OmpStore(JsonlStore[OmpLog]):
    harness = "omp"
    variables = (
        *("PI_CODING_AGENT_SESSION_DIR", "PI_CODING_AGENT_DIR", "PI_CONFIG_DIR"),
        *("OMP_PROFILE", "PI_PROFILE", "XDG_DATA_HOME"),
    )
    log_type = OmpLog

    def __init__(self, env: Mapping[str, str]) -> None:
        super().__init__()
        self.location = _sessions_folder(env)

    def file(self, session_id: str) -> str | None:
        with self._lock:
            return self._path(session_id)

    def folders(self, session_ids: Iterable[str]) -> set[Path]:
        paths = [self.file(each) for each in session_ids]
        folders = {p for f in paths if f for p in (Path(f).parent, Path(f).with_suffix(""))}
        if not all(paths):  # its file comes with its first reply
            projects = listing(str(self.location), [])
            folders |= {self.location, *(Path(each.path) for each in projects if each.is_dir())}
        return folders

    def _scan(self, problems: list[str]) -> dict[str, str]:
        return self._identified(files_under(str(self.location), ".jsonl", problems), problems)

    def _relatives(self, path: str) -> dict[str, str]:
        folder = os.path.dirname(path) if self._head(path).is_child else path.removesuffix(".jsonl")
        return self._identified(files_under(folder, ".jsonl", []), [])

    def _identified(self, paths: list[str], problems: list[str]) -> dict[str, str]:
        found: dict[str, str] = {}
        for path in sorted(paths):
            name = os.path.basename(path).removesuffix(".jsonl")
            try:
                named = name[:1].isdigit() and name.partition("Z_")[2]
                session_id = named or self._head(path).id
            except WipdeckError as error:
                problems.append(str(error))
            else:
                # A fork copies its source's subagents, ids and all: the oldest is the real one.
                found.setdefault(session_id, path)
        found.pop("", None)
        return {each: path for each, path in found.items() if not self._is_copy(each, path)}

    def _is_copy(self, session_id: str, path: str) -> bool:
        if path.endswith(f"_{session_id}.jsonl") or not (head := self._head(path)).is_child:
            return False
        folder = os.path.basename(os.path.dirname(path))
        return folder not in head.source.removesuffix(".jsonl").split("/")

    def _parent_id(self, log: OmpLog) -> str | None:
        """The store may have moved since the parent's path was written, so look nearby."""
        folder, name = os.path.dirname(log.path), os.path.basename(log.source)
        for path in (f"{folder}/{name}", f"{folder}.jsonl", log.source) if log.is_child else ():
            with suppress(WipdeckError):
                return self._head(path).id
        return None

    def _entries(self, log: OmpLog) -> tuple[Entry, ...]:
        return log.current_branch()

    def _session(self, session_id: str, log: OmpLog) -> Session:
        costs = [call.cost for call in log.calls if call.cost]
        name = Path(log.path).stem if log.is_child else ""
        return Session(
            id=session_id,
            harness=self.harness,
            parent_id=self._parent_id(log),
            title=log.slot_title or log.title or name or entries.title_of(log.entries),
            directory=log.directory,
            created_at=log.created_at,
            updated_at=log.updated_at,
            state=log.state,
            model=log.model,
            tokens=entries.tokens_of(log.calls),
            cost=sum(costs) if costs else None,
            unpriced=entries.by_model(call for call in log.calls if not call.cost),
            context_tokens=log.context_tokens,
            todos=log.todos,
            problem=log.problem,
        )


def _sessions_folder(env: Mapping[str, str]) -> Path:
    if folder := env.get("PI_CODING_AGENT_SESSION_DIR"):
        return Path(folder)
    name = env.get("OMP_PROFILE", env.get("PI_PROFILE", "")).strip()
    profile = f"profiles/{name}" if name not in ("", "default") else ""
    if not profile and (agent := env.get("PI_CODING_AGENT_DIR")):
        return Path(agent, "sessions")
    if (data := env.get("XDG_DATA_HOME")) and Path(data, "omp", profile).exists():
        return Path(data, "omp", profile, "sessions")
    return home(env) / (env.get("PI_CONFIG_DIR") or ".omp") / profile / "agent/sessions"


def _todos(details: Json) -> tuple[Todo, ...]:
    return entries.todos_of((t for phase in details["phases"] for t in phase["tasks"]), "content")


def _changes(tool: str, arguments: Json, details: Json) -> dict[str, str]:
    if tool == "write" and "://" not in (path := arguments.get("path", "://")):
        return {details.get("resolvedPath") or path: entries.whole_file(arguments["content"])}
    if tool != "edit":
        return {}
    files = details.get("perFileResults") or [{"path": arguments.get("path"), **details}]
    return {
        file["path"]: _hunks(file.get("diff") or "")
        for file in files
        if file.get("path") and not file.get("isError")
    }


def _hunks(diff: str) -> str:
    """Its diffs number every line, as in `-12|old`."""
    rows = [line.partition("|") for line in diff.split("\n")]
    rows = [row for row in rows if row[1] and row[0][1:].strip().isdigit()]
    if not rows:
        return ""
    start = int(rows[0][0][1:])
    old, new = (sum(row[0][0] != other for row in rows) for other in "+-")
    lines = (f"{number[0]}{text}\n" for number, _, text in rows)
    return "".join([f"@@ -{start},{old} +{start},{new} @@\n", *lines])
