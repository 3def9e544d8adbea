"""OpenCode's messages as entries. Its layouts differ mostly in where they keep them."""

from msgspec import Struct

from state.stores import entries
from state.stores.decoding import Json, count, figure, text_of
from state.stores.entries import Call
from state.types.sessions import Entry, Session, SessionState, Todo, Tokens

_EDITING = ("edit", "multiedit", "write", "patch", "apply_patch")


class Piece(Struct, frozen=True):
    """What one row or file adds to a transcript."""

    entries: tuple[Entry, ...] = ()
    todos: tuple[Todo, ...] | None = None


class Listed(Struct, frozen=True, gc=False):
    stamp: str
    directory: str


def usage(session_id: str, calls: list[Call], latest: Call | None) -> Session:
    """A session with only its figures. A cost of 0 is what OpenCode writes for no known price."""
    model = latest.model if latest else ""
    unpriced = [Call(call.model or model, call.tokens) for call in calls if not call.cost]
    return Session(
        id=session_id,
        harness="opencode",
        model=model,
        tokens=entries.tokens_of(calls),
        cost=sum(call.cost or 0 for call in calls) or None,
        unpriced=entries.by_model(unpriced),
        context_tokens=latest.tokens.total if latest else 0,
    )


def call_of(message: Json) -> Call:
    used = message.get("tokens") or {}
    cache = used.get("cache") or {}
    tokens = Tokens(
        count(used.get("input")),
        count(used.get("output")) + count(used.get("reasoning")),
        count(cache.get("read")),
        count(cache.get("write")),
    )
    model = message.get("modelID") or (message.get("model") or {}).get("id") or ""
    return Call(str(model), tokens, time_of(message), figure(message.get("cost")))


def time_of(message: Json) -> float:
    return figure(((message.get("time") or {}).get("created") or 0) / 1000)


def state_after(kind: str, message: Json) -> SessionState:
    """How a turn stands when this is its last message."""
    if error := message.get("error"):
        return "idle" if _error_text(error) == entries.INTERRUPTED else "failed"
    ended = message.get("finish") not in (None, "tool-calls", "unknown")
    return "idle" if kind == "idle" or ended else "working"


def errors_of(message: Json) -> tuple[Entry, ...]:
    error = message.get("error")
    return (Entry(kind="error", text=_error_text(error), at=time_of(message)),) if error else ()


def part(item: Json, message: Json, directory: str) -> Piece:
    """One text or tool call of a message."""
    at = time_of(message)
    if item.get("type") == "tool":
        state = item.get("state") or {}
        call = entries.tool_call(item.get("tool") or item["name"], state.get("input"), at)
        if state.get("status") == "completed" and call.tool == "todowrite":
            todos = entries.todos_of(state["input"]["todos"], "content")
            return Piece((_with_result(call, state, directory),), todos)
        return Piece((_with_result(call, state, directory),))
    text = text_of(item) if item.get("type") == "text" else ""
    if not text.strip() or item.get("synthetic") or item.get("ignored"):
        return Piece()
    if message.get("summary") is True:
        return Piece((Entry(kind="compaction", text=text, at=at),))
    said = message.get("role") == "user"
    return Piece((Entry(kind="user" if said else "assistant", text=text, at=at),))


def v2_message(kind: str, message: Json, parts: list[Json], directory: str) -> Piece:
    at = time_of(message)
    if kind == "user":
        return Piece((Entry(kind="user", text=text_of(message.get("text")), at=at),))
    if kind == "compaction":
        return Piece((Entry(kind="compaction", text=text_of(message.get("summary")), at=at),))
    if kind == "idle" and message.get("outcome") == "interrupted":
        return Piece((Entry(kind="error", text=entries.INTERRUPTED, at=at),))
    if kind == "idle":
        return Piece(errors_of(message))
    if kind != "assistant":
        return Piece()
    pieces = [part(item, message, directory) for item in message.get("content") or parts]
    return joined([*pieces, Piece(errors_of(message))])


def joined(pieces: list[Piece]) -> Piece:
    found: list[Entry] = []
    for entry in (entry for piece in pieces for entry in piece.entries):
        # A failed turn is written twice: on its reply, and on the record that ends it.
        if not (entry.kind == "error" and found and found[-1].text == entry.text):
            found.append(entry)
    lists = [piece.todos for piece in pieces if piece.todos is not None]
    return Piece(tuple(found), lists[-1] if lists else None)


def _error_text(error: Json) -> str:
    name = str(error.get("name") or error.get("type") or "error")
    if "abort" in name.lower():
        return entries.INTERRUPTED
    return text_of(error.get("message") or (error.get("data") or {}).get("message")) or name


def _with_result(call: Entry, state: Json, directory: str) -> Entry:
    metadata = state.get("metadata") or {}
    error = state.get("error") or ""
    output = text_of(state.get("output") or state.get("content"))
    edited = state.get("status") == "completed" and call.tool in _EDITING
    return entries.finished(
        call,
        output or (error if isinstance(error, str) else _error_text(error)),
        state.get("status") == "error" or bool(metadata.get("exit")),
        _changes(state.get("input") or {}, metadata) if edited else None,
        directory,
        metadata.get("sessionId") or metadata.get("sessionID") or "",
    )


def _changes(arguments: Json, metadata: Json) -> dict[str, str]:
    changes = {}
    for file in metadata.get("files") or ():
        path = file.get("filePath") or file["file"]
        changes[path] = ""
        changes[file.get("movePath") or path] = file.get("patch") or file.get("diff") or ""
    if not changes and (path := arguments.get("filePath") or arguments.get("path")):
        content = arguments.get("content")
        changes[path] = metadata.get("diff") or (entries.whole_file(content) if content else "")
    return changes
