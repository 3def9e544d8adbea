"""Codex: one `rollout-<time>-<id>.jsonl` for each thread, perhaps archived or compressed."""

import io
import os
import re
import time
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any, BinaryIO

import msgspec
from msgspec import Struct

from state.errors import WipdeckError
from state.stores import entries
from state.stores.decoding import MISSHAPEN, Json, count, decode, seconds, text_of
from state.stores.entries import Call
from state.stores.jsonl import JsonlStore, Log, file_stamp, files_under, opened
from state.stores.store import home
from state.types.sessions import Entry, Session, Todo, Tokens
from state.types.text import MARKER

MAX_FORK_DEPTH = 100
# A plan's steps, in JSON or in the JavaScript of code mode.
_STEP = (
    r"""step["']?\s*:\s*(["'])((?:\\.|(?!\1)[^\\]){1,999})\1"""
    r"""\s*,\s*["']?status["']?\s*:\s*["'](\w+)"""
)


class _Record(Struct, gc=False):
    type: str
    timestamp: str = ""
    ordinal: int | None = None
    payload: msgspec.Raw = msgspec.Raw(b"{}")


class _Item(Struct, gc=False):
    """The little that we take from a `response_item`, most of which repeats the events."""

    type: str = ""
    name: str | None = ""
    input: Any = None
    arguments: Any = None


class _Base(Struct):
    thread_id: str = ""
    end_ordinal_exclusive: int = 0


class _Meta(Struct):
    id: str = ""
    history_mode: str = ""
    parent_thread_id: str | None = None
    agent_path: str | None = None
    agent_nickname: str | None = None
    subagent_history_start_ordinal: int = 0
    forked_from_id: str | None = None
    history_base: _Base | None = None


_RECORD = msgspec.json.Decoder(_Record)
_ITEM = msgspec.json.Decoder(_Item)
_JSON = msgspec.json.Decoder(Json)


class CodexLog(Log):
    kinds = frozenset(
        ("session_meta", "turn_context", "event_msg", "response_item", "token_usage_record")
    )

    def __init__(self, path: str) -> None:
        super().__init__(path)
        self.meta = _Meta()
        self.model = ""
        self.context_tokens = self.context_window = 0
        self.todos: tuple[Todo, ...] = ()
        self.responses: dict[object, Call] = {}
        # Older versions record only running totals, and repeat them: one call for each total.
        self.totals: dict[object, Call] = {}
        self.ordinals: list[int] = []  # of each entry
        self._total = Tokens()
        self._ordinal = 0

    @property
    def calls(self) -> dict[object, Call]:
        return self.responses or self.totals

    def continues_in(self, file: BinaryIO) -> bool:
        return self.path.endswith(".zst") or super().continues_in(file)

    def read(self, file: BinaryIO, enough: Callable[[], object] | None = None) -> None:
        if not self.path.endswith(".zst"):
            super().read(file, enough)
        elif not self.offset:  # a compressed file never grows
            import zstandard

            reader = zstandard.ZstdDecompressor().stream_reader(file, read_across_frames=True)
            try:
                self.take_lines(io.BufferedReader(reader), enough)
            except zstandard.ZstdError as error:
                raise WipdeckError(f"cannot read {self.path}: {error}") from None

    def feed(self, line: bytes) -> None:
        record = decode(_RECORD, line)
        if record.type not in self.kinds:
            return
        self.recognised = True
        self._ordinal = self._ordinal + 1 if record.ordinal is None else record.ordinal
        if self._ordinal < self.meta.subagent_history_start_ordinal:
            return  # the parent's history, copied
        self.seen(at := seconds(record.timestamp))
        if record.type == "response_item":
            self._response_item(record.payload, at)
            return
        payload = decode(_JSON, bytes(record.payload))
        if record.type == "event_msg":
            self._event(payload, at)
        elif record.type == "turn_context":
            self.model = str(payload.get("model") or self.model)
        elif record.type == "token_usage_record":
            self._usage(payload, at)
        elif not self.meta.id:
            self._header(payload)

    def _header(self, payload: Json) -> None:
        source = payload.get("source")
        subagent = source.get("subagent") if isinstance(source, dict) else None
        spawn = subagent.get("thread_spawn", {}) if isinstance(subagent, dict) else {}
        self.directory = text_of(payload.get("cwd"))
        given = {key: value for key, value in payload.items() if value is not None}
        self.meta = msgspec.convert(spawn | given, _Meta)

    def _add(self, entry: Entry) -> None:
        self.entries.append(entry)
        self.ordinals.append(self._ordinal)

    def _usage(self, payload: Json, at: float) -> None:
        if payload.get("thread_id") in (None, self.meta.id):
            call = Call(text_of(payload.get("model")) or self.model, _tokens(payload["usage"]), at)
            self.responses[payload.get("response_id") or self.offset] = call
            self.context_tokens = call.tokens.total

    def _running_total(self, info: Json, at: float) -> None:
        total = _tokens(info["total_token_usage"])
        last = _tokens(info["last_token_usage"]) if info.get("last_token_usage") else None
        # A fork's first total starts from its source's, and a resumed thread's may start anew.
        grows = self.totals and total.total >= self._total.total
        spent = total - self._total if grows else last or total
        self.totals.setdefault(total, Call(self.model, spent, at))
        self._total, self.context_tokens = total, (last or spent).total

    def _event(self, payload: Json, at: float) -> None:
        match payload.get("type"):
            case "item_completed":
                if entry := self._item(payload["item"], at):
                    self._add(entry)
            case "user_message" | "agent_message" if self.meta.history_mode != "paginated":
                said = payload["type"] == "user_message"
                text = text_of(payload["message"])
                self._add(Entry(kind="user" if said else "assistant", text=text, at=at))
            case "token_count" if payload.get("info"):
                self._running_total(payload["info"], at)
            case "task_started":
                self.state = "working"
                self.context_window = count(payload.get("model_context_window"))
            case "task_complete" if error := payload.get("error"):
                self.state = "failed"
                self._add(Entry(kind="error", text=text_of(error["message"]), at=at))
            case "task_complete":
                self.state = "idle"
            case "turn_aborted":
                self.state = "idle"
                self._add(Entry(kind="error", text=entries.INTERRUPTED, at=at))

    def _item(self, item: Json, at: float) -> Entry | None:
        failed = item.get("status") in ("failed", "declined") or bool(item.get("exit_code"))
        match item["type"]:
            case "UserMessage":
                return Entry(kind="user", text=text_of(item["content"]).rstrip(" "), at=at)
            case "AgentMessage":
                return Entry(kind="assistant", text=text_of(item["content"]), at=at)
            case "ContextCompaction":
                return Entry(kind="compaction", text="", at=at)
            case "CommandExecution":
                call = entries.tool_call("shell", _command(item["command"]), at)
                return entries.finished(call, item.get("aggregated_output") or "", failed)
            case "FileChange":
                changes = _changes(item["changes"])
                names = " ".join(path.removeprefix(f"{self.directory}/") for path in changes)
                call = entries.tool_call("apply_patch", names, at)
                output = (item.get("stdout") or "") + (item.get("stderr") or "")
                return entries.finished(call, output, failed, changes, self.directory)
            case "SubAgentActivity" if item.get("kind") == "started":
                call = entries.tool_call("spawn_agent", item.get("agent_path"), at)
                return entries.finished(call, "", False, child=item["agent_thread_id"])
            case "McpToolCall" | "CollabAgentToolCall" | "WebSearch":
                name = item.get("tool", "web_search")
                call = entries.tool_call(name, item.get("arguments") or item.get("query"), at)
                output = text_of((item.get("result") or {}).get("content"))
                return entries.finished(call, output, failed)
        return None

    def _response_item(self, payload: msgspec.Raw, at: float) -> None:
        item = decode(_ITEM, bytes(payload))
        if item.type == "agent_message" and self.meta.parent_thread_id:  # a subagent's brief
            self._add(Entry(kind="user", text=_brief(decode(_JSON, bytes(payload))), at=at))
        code = text_of(item.input or item.arguments)
        if item.name == "update_plan" or "tools.update_plan(" in code:
            steps = [{"step": m[2], "status": m[3]} for m in re.finditer(_STEP, code)]
            self.todos = entries.todos_of(steps, "step") or self.todos


class CodexStore(JsonlStore[CodexLog]):
    harness = "codex"
    variables = ("CODEX_HOME", "CODEX_SQLITE_HOME")
    log_type = CodexLog

    def __init__(self, env: Mapping[str, str]) -> None:
        super().__init__()
        self._home = Path(env.get("CODEX_HOME") or home(env) / ".codex")
        self.location = self._home / "sessions"
        self._names: dict[str, str] = {}
        self._names_stamp = ""

    def folders(self, session_ids: Iterable[str]) -> set[Path]:
        with self._lock:
            paths = [self._path(each) for each in session_ids]
        today = self.location / time.strftime("%Y/%m/%d")
        return {today, today.parent, *(Path(path).parent for path in paths if path)}

    def _scan(self, problems: list[str]) -> dict[str, str]:
        paths = [
            path
            for folder in (self._home / "archived_sessions", self.location)
            for path in files_under(str(folder), (".jsonl", ".jsonl.zst"), problems)
        ]
        return {_id(path): path for path in sorted(paths, key=lambda path: -len(path))}

    def _relatives(self, path: str) -> dict[str, str]:
        # Names hold the local time, which can step back, so only the date rules a file out.
        day = os.path.basename(path)[: len("rollout-YYYY-MM-DD")]
        parents = {}
        self._paths = self._scan([])
        for each, other in self._paths.items():
            if os.path.basename(other) >= day:
                with suppress(WipdeckError):
                    parents[each] = self._head(other).meta.parent_thread_id
        family = {_id(path)}
        while more := {each for each in parents if parents[each] in family} - family:
            family |= more
        return {each: self._paths[each] for each in family if each in self._paths}

    def _stamp(self, session_id: str, path: str) -> str:
        return file_stamp(path) + self._name(session_id)

    def _session(self, session_id: str, log: CodexLog) -> Session:
        copied = self._replayed(log)
        calls = [call for key, call in log.calls.items() if key not in copied]
        nickname = (log.meta.agent_path or "").rpartition("/")[2]
        return Session(
            id=session_id,
            harness=self.harness,
            parent_id=log.meta.parent_thread_id,
            title=self._name(session_id)
            or (log.meta.parent_thread_id and (nickname or log.meta.agent_nickname))
            or entries.title_of(log.entries),
            directory=log.directory,
            created_at=log.created_at,
            updated_at=log.updated_at,
            state=log.state,
            model=log.model,
            tokens=entries.tokens_of(calls),
            unpriced=entries.by_model(calls),
            context_tokens=log.context_tokens,
            context_window=log.context_window,
            todos=log.todos,
            problem=log.problem,
        )

    def _entries(self, log: CodexLog) -> tuple[Entry, ...]:
        """A fork copies nothing, so its history is read from its sources."""
        history = list(log.entries)
        for _ in range(MAX_FORK_DEPTH):
            base = log.meta.history_base or _Base()
            if not (source := self._source(base.thread_id)) or source is log:
                break
            end = base.end_ordinal_exclusive
            pairs = zip(source.entries, source.ordinals, strict=True)
            history[:0] = [entry for entry, ordinal in pairs if ordinal < end]
            log = source
        return tuple(history)

    def _replayed(self, log: CodexLog) -> set[object]:
        """The calls that an older kind of fork repeats from its source, under new times."""
        if log.meta.history_base or log.meta.subagent_history_start_ordinal:
            return set()
        if not (source := self._source(log.meta.forked_from_id)):
            return set()
        return {key for key, call in source.calls.items() if call.at <= log.created_at}

    def _name(self, session_id: str) -> str:
        """What the user or Codex has called the thread. The last line for it wins."""
        path = f"{self._home}/session_index.jsonl"
        if (stamp := file_stamp(path)) != self._names_stamp:
            self._names, self._names_stamp = {}, stamp
            with suppress(WipdeckError), opened(path) as file:
                for line in file:
                    with suppress(*MISSHAPEN):
                        record = decode(_JSON, line)
                        self._names[record["id"]] = MARKER.sub("", text_of(record["thread_name"]))
        return self._names.get(session_id, "")


def _id(path: str) -> str:
    name = os.path.basename(path).partition(".jsonl")[0]
    return name[len("rollout-YYYY-MM-DDThh-mm-ss-") :] or name


def _brief(message: Json) -> str:
    """Some providers encrypt its payload, which leaves only the heading to show."""
    payloads = [text_of(block.get("encrypted_content")) for block in message["content"]]
    readable = [text for text in payloads if " " in text]
    return "\n".join(readable) or text_of(message["content"]).strip()


def _tokens(usage: Json) -> Tokens:
    read = count(usage.get("cached_input_tokens"))
    written = count(usage.get("cache_write_input_tokens"))
    fresh = max(count(usage.get("input_tokens")) - read - written, 0)
    return Tokens(fresh, count(usage.get("output_tokens")), read, written)


def _command(words: list[str] | str) -> str:
    if isinstance(words, str):
        return words
    return words[2] if len(words) == 3 and words[1] in ("-c", "-lc") else " ".join(words)


def _changes(changes: Json) -> dict[str, str]:
    hunks = {}
    for path, change in changes.items():
        sign = "-" if change.get("type") == "delete" else "+"
        diff = change.get("unified_diff") or entries.whole_file(change.get("content", ""), sign)
        hunks[path] = ""
        hunks[change.get("move_path") or path] = diff
    return hunks
