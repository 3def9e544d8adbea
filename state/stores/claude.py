"""Claude Code: `projects/<folder>/<id>.jsonl`, with subagents under `<id>/subagents/`."""

import os
import re
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Annotated, Any

import msgspec
from msgspec import Struct

from state.stores import entries
from state.stores.decoding import (
    LARGEST_FIGURE,
    MISSHAPEN,
    Json,
    count,
    decode,
    figure,
    seconds,
    text_of,
)
from state.stores.entries import Call
from state.stores.jsonl import JsonlStore, Log, file_stamp, files_under, listing
from state.stores.store import home
from state.types.sessions import Entry, Session, Tokens

_CHILD = "agent-"
_EDITING = ("Edit", "MultiEdit", "Write", "NotebookEdit")
_INJECTED = (
    *("<task-notification>", "<system-reminder>", "<local-command-", "<bash-stdout>"),
    *("<bash-stderr>", "<ide_", "<user-prompt-submit-hook>"),
)


_Count = Annotated[int, msgspec.Meta(ge=0, lt=LARGEST_FIGURE)]


class _Usage(Struct, gc=False):
    input_tokens: _Count | None = 0
    output_tokens: _Count | None = 0
    cache_read_input_tokens: _Count | None = 0
    cache_creation_input_tokens: _Count | None = 0


class _Block(Struct, gc=False):
    type: str = ""
    text: str = ""
    id: str = ""
    name: str = ""
    input: Any = None
    tool_use_id: str = ""
    content: Any = None
    is_error: bool | None = False


class _Message(Struct, gc=False):
    content: str | list[_Block] = ""
    id: str = ""
    model: str = ""
    stop_reason: str | None = None
    usage: _Usage | None = None


class _Attachment(Struct, gc=False):
    type: str = ""
    prompt: Any = None


class _Record(Struct, rename="camel", gc=False):
    type: str
    subtype: str = ""
    timestamp: str = ""
    cwd: str = ""
    session_id: str = ""
    request_session_id: str = ""
    message: _Message | None = None
    attachment: _Attachment | None = None
    tool_use_result: Any = None
    is_meta: bool | None = False
    is_compact_summary: bool = False
    is_api_error_message: bool = False
    custom_title: str = ""
    ai_title: str = ""
    summary: str = ""
    total_cost: float | None = msgspec.field(default=None, name="totalCostUSD")
    has_unknown_model_cost: bool = False
    model_usage: Any = None


class _Bill(Struct, frozen=True):
    """A running total of cost, which includes subagents and what a fork inherited."""

    cost: float
    is_estimate: bool
    output_tokens: int
    calls: int  # how many of the session's own it covers
    at: float


class _Meta(Struct, rename="camel"):
    """What stands beside a subagent's file."""

    description: str = ""
    parent_agent_id: str | None = None
    finished: bool = False


_RECORD = msgspec.json.Decoder(_Record)
_META = msgspec.json.Decoder(_Meta)


class ClaudeLog(Log):
    kinds = frozenset(
        (
            *("user", "assistant", "attachment", "system", "summary", "ai-title", "custom-title"),
            *("agent-name", "last-prompt", "cost-state", "mode", "permission-mode", "atis-latch"),
            *("queue-operation", "file-history-snapshot", "api-request-route"),
        )
    )

    def __init__(self, path: str) -> None:
        super().__init__(path)
        self.root_id = self.custom_title = self.title = ""
        # One reply is several lines that repeat its usage, the last of them in full.
        self.calls: dict[str | int, Call] = {}
        self.latest: Call | None = None
        self.source_id, self.forked_at = "", 0.0
        self.bills: list[_Bill] = []
        self.todos: dict[str, Json] = {}
        self._cwd = ""
        self._open_tools: dict[str, tuple[int, Any]] = {}

    def feed(self, line: bytes) -> None:
        record = decode(_RECORD, line)
        if record.type not in self.kinds:
            return
        self.recognised = True
        if record.cwd:
            self._cwd = record.cwd
            if not self.directory:
                self.directory, self.root_id = record.cwd, record.session_id
        if record.message is None:
            self._aside(record)
            return
        self.seen(at := seconds(record.timestamp))
        content = record.message.content
        blocks = [_Block("text", content)] if isinstance(content, str) else content
        if record.type == "assistant":
            self._reply(record, record.message, blocks, at)
        elif record.type == "user":
            self._user(record, blocks, at)

    def _aside(self, record: _Record) -> None:
        self.custom_title = record.custom_title or self.custom_title
        self.title = record.ai_title or self.title or record.summary
        if record.total_cost is not None:
            output = sum(
                count(each["outputTokens"]) for each in (record.model_usage or {}).values()
            )
            estimate, calls = record.has_unknown_model_cost, len(self.calls)
            cost = figure(record.total_cost)
            self.bills.append(_Bill(cost, estimate, output, calls, self.updated_at))
        elif record.subtype == "compact_boundary":
            self.entries.append(Entry(kind="compaction", text="", at=seconds(record.timestamp)))
            self.latest = None
        elif record.attachment and record.attachment.type == "queued_command":
            self._prompt([text_of(record.attachment.prompt)], seconds(record.timestamp))

    def _reply(self, record: _Record, message: _Message, blocks: list[_Block], at: float) -> None:
        if record.is_api_error_message:
            text = "\n".join([block.text for block in blocks])
            self.entries.append(Entry(kind="error", text=text, at=at))
            self.state = "failed"
            return
        if message.model == "<synthetic>":
            return
        self.state = "working" if message.stop_reason in (None, "tool_use") else "idle"
        if usage := message.usage:
            tokens = Tokens(
                usage.input_tokens or 0,
                usage.output_tokens or 0,
                usage.cache_read_input_tokens or 0,
                usage.cache_creation_input_tokens or 0,
            )
            self.latest = Call(message.model, tokens, at)
            if record.request_session_id in ("", record.session_id):
                self.calls[message.id or self.offset] = self.latest
            else:
                self.source_id, self.forked_at = record.request_session_id, at
        for block in blocks:
            if block.type == "text" and block.text:
                self.entries.append(Entry(kind="assistant", text=block.text, at=at))
            elif block.type == "tool_use":
                self._open_tools[block.id] = (len(self.entries), block.input)
                self.entries.append(entries.tool_call(block.name, block.input, at))

    def _user(self, record: _Record, blocks: list[_Block], at: float) -> None:
        texts = []
        for block in blocks:
            if block.type == "text":
                texts.append(block.text)
            elif block.tool_use_id in self._open_tools:
                self._result(block, record.tool_use_result)
        if record.is_compact_summary:
            if self.entries and self.entries[-1].kind == "compaction":
                self.entries.pop()
            self.entries.append(Entry(kind="compaction", text="\n".join(texts), at=at))
        elif not record.is_meta:
            self._prompt(texts, at)

    def _prompt(self, texts: list[str], at: float) -> None:
        text = "\n".join([_as_typed(each) for each in texts if not each.startswith(_INJECTED)])
        if text.startswith("[Request interrupted by user"):
            self.entries.append(Entry(kind="error", text=entries.INTERRUPTED, at=at))
            self.state = "idle"
        elif text:
            self.entries.append(Entry(kind="user", text=text, at=at))
            if text[0] not in "/!":  # those may never reach the model
                self.state = "working"

    def _result(self, block: _Block, details: object) -> None:
        index, arguments = self._open_tools.pop(block.tool_use_id)
        call, failed = self.entries[index], bool(block.is_error)
        details = details if isinstance(details, dict) else {}
        changes = _change(arguments, details) if call.tool in _EDITING and not failed else None
        self.entries[index] = entries.finished(
            call, text_of(block.content), failed, changes, self._cwd, details.get("agentId", "")
        )
        if not failed:
            self._track_todos(call.tool, arguments, details)

    def _track_todos(self, tool: str, arguments: Json, details: Json) -> None:
        if tool == "TodoWrite":
            self.todos = {
                str(number): {"subject": item["content"], **item}
                for number, item in enumerate(arguments["todos"])
            }
        elif tool == "TaskCreate":
            number = details.get("task", {}).get("id", len(self.todos) + 1)
            self.todos[str(number)] = {"subject": arguments["subject"]}
        elif tool == "TaskUpdate":
            self.todos.get(str(arguments["taskId"]), {}).update(arguments)


class ClaudeStore(JsonlStore[ClaudeLog]):
    harness = "claude"
    variables = ("CLAUDE_CONFIG_DIR",)
    log_type = ClaudeLog

    def __init__(self, env: Mapping[str, str]) -> None:
        super().__init__()
        self.location = Path(env.get("CLAUDE_CONFIG_DIR") or home(env) / ".claude") / "projects"

    def folders(self, session_ids: Iterable[str]) -> set[Path]:
        with self._lock:
            paths = [self._path(each) for each in session_ids]
        folders = {Path(p) for path in paths if path for p in (os.path.dirname(path), _nest(path))}
        if not all(paths):  # its file comes with its first prompt, in a folder that we cannot name
            projects = listing(str(self.location), [])
            folders |= {self.location, *(Path(each.path) for each in projects if each.is_dir())}
        return folders

    def _scan(self, problems: list[str]) -> dict[str, str]:
        paths = {}
        for project in listing(str(self.location), problems):
            for entry in listing(project.path, problems):
                if (name := entry.name)[-6:] == ".jsonl" and entry.is_file():
                    paths[name[:-6].removeprefix(_CHILD)] = entry.path
                elif entry.is_dir():
                    below = _subagent_files(f"{entry.path}/subagents", problems)
                    paths |= {_id(path): path for path in below}
        return paths

    def _relatives(self, path: str) -> dict[str, str]:
        return {_id(each): each for each in _subagent_files(_nest(path), [])}

    def _stamp(self, session_id: str, path: str) -> str:
        return file_stamp(path) + (file_stamp(_meta_path(path)) if "/agent-" in path else "")

    def _session(self, session_id: str, log: ClaudeLog) -> Session:
        meta = _meta(log.path) if _is_child(log.path) else None
        calls = list(log.calls.values())
        bill = self._own_bill(log)
        return Session(
            id=session_id,
            harness=self.harness,
            parent_id=(meta.parent_agent_id or log.root_id or None) if meta else None,
            title=(meta.description if meta else log.custom_title or log.title)
            or entries.title_of(log.entries),
            directory=log.directory,
            created_at=log.created_at,
            updated_at=log.updated_at,
            state="idle" if meta and meta.finished and log.state == "working" else log.state,
            model=log.latest.model if log.latest else calls[-1].model if calls else "",
            tokens=entries.tokens_of(calls),
            cost=bill.cost if bill else None,
            cost_is_estimate=bool(bill and bill.is_estimate),
            unpriced=entries.by_model(calls[bill.calls if bill else 0 :]),
            cost_covers_until=bill.at if bill else 0.0,
            context_tokens=log.latest.tokens.total if log.latest else 0,
            todos=entries.todos_of(log.todos.values(), "subject"),
            problem=log.problem,
        )

    def _own_bill(self, log: ClaudeLog) -> _Bill | None:
        """The last bill, less what a fork inherited. None if that part cannot be told."""
        if not log.bills or not log.bills[-1].cost:
            return None
        bill = log.bills[-1]
        if not log.source_id:
            return bill
        own = entries.tokens_of(list(log.calls.values())[: bill.calls]).output
        source = self._source(log.source_id)
        for earlier in reversed(source.bills if source else ()):
            if earlier.at <= log.forked_at and earlier.output_tokens + own <= bill.output_tokens:
                return msgspec.structs.replace(bill, cost=max(bill.cost - earlier.cost, 0))
        return bill if bill.output_tokens == own else None


def _as_typed(text: str) -> str:
    if text.startswith(("<command-name>", "<command-message>")):
        name = text.partition("<command-name>")[2].partition("</command-name>")[0]
        arguments = text.partition("<command-args>")[2].rpartition("</command-args>")[0]
        text = f"{name} {arguments}".strip()
    elif text.startswith("<bash-input>"):
        text = "!" + text.removeprefix("<bash-input>").removesuffix("</bash-input>")
    if "<pasted_content" in text:
        text = re.sub(r"<pasted_content[^<>\n]*>\n?|\n?</pasted_content[^<>\n]*>", "", text).strip()
    return text


def _change(arguments: Json, details: Json) -> dict[str, str]:
    path = details.get("filePath") or arguments.get("file_path") or arguments["notebook_path"]
    hunks = "".join(
        "@@ -{oldStart},{oldLines} +{newStart},{newLines} @@\n".format_map(hunk)
        + "".join(f"{line}\n" for line in hunk["lines"])
        for hunk in details.get("structuredPatch") or ()
    )
    if not hunks and "content" in arguments:
        hunks = entries.whole_file(arguments["content"])
    return {path: hunks}


def _is_child(path: str) -> bool:
    return path.startswith(_CHILD, path.rfind("/") + 1)


def _id(path: str) -> str:
    return path[path.rfind("/") + 1 : -len(".jsonl")].removeprefix(_CHILD)


def _nest(path: str) -> str:
    """The folder that holds the subagents of this file's root session, at every depth."""
    return os.path.dirname(path) if _is_child(path) else f"{path.removesuffix('.jsonl')}/subagents"


def _subagent_files(folder: str, problems: list[str]) -> list[str]:
    return [path for path in files_under(folder, ".jsonl", problems) if _is_child(path)]


def _meta_path(path: str) -> str:
    return f"{path.removesuffix('.jsonl')}.meta.json"


def _meta(path: str) -> _Meta:
    with suppress(OSError, *MISSHAPEN):
        return decode(_META, Path(_meta_path(path)).read_bytes())
    return _Meta()
