"""A conversation as Markdown: what was said, without tool traffic."""

import time

from state.types.markdown import fences
from state.types.sessions import Entry, Transcript
from state.types.text import one_line

_SPEAKERS = {"user": "User", "assistant": "Assistant", "error": "Assistant"}


def markdown(transcript: Transcript) -> str:
    session = transcript.session
    started = time.strftime("%Y-%m-%d %H:%M", time.localtime(session.created_at))
    facts = (session.harness, session.model, started, f"session `{session.id}`")
    parts = [f"# {one_line(session.title) or 'Untitled session'}", " · ".join(filter(None, facts))]
    speaker = None
    for entry in transcript.entries:
        if entry.kind == "tool":
            continue
        if (following := _SPEAKERS.get(entry.kind)) and (
            following != speaker or entry.kind == "user"
        ):
            parts.append(f"## {following}")
        speaker = following
        parts.append(_body(entry))
    return "\n\n".join(parts) + "\n"


def _body(entry: Entry) -> str:
    if entry.kind == "compaction":
        return "*The conversation was compacted here.*"
    if entry.kind == "error":
        return f"> {one_line(entry.text)}"
    lines = entry.text.strip("\n").split("\n")
    # A reply cut off inside a code block would swallow all that follows.
    for start, end, info in list(fences(lines)):
        if end == len(lines):
            lines.append(lines[start].rstrip().removesuffix(info).rstrip())
    return "\n".join(lines)
