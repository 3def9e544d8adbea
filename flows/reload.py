"""Giving a session its own transcript back, after a compaction has cut it down."""

from msgspec.structs import replace

from flows.delivery import enqueue
from flows.members import project_of, transcript_of
from flows.prompts import render_prompt
from state.errors import Refused
from state.stores.export import markdown
from state.types.sessions import Transcript
from state.types.workspace import Member, Message

# About 100,000 tokens: more would only set off the next compaction.
MAX_RELOAD_CHARACTERS = 400_000
CARRIES_A_TRANSCRIPT = "</transcript>"


def reload_session(member: Member) -> Message:
    transcript = transcript_of(member)
    if transcript is None or not transcript.entries:
        raise Refused(f"{member.name} has no transcript to reload")
    text = transcript_text(transcript)
    return enqueue(member, render_prompt(project_of(member), "reload", transcript=text))


def transcript_text(transcript: Transcript) -> str:
    """Earlier reloads are left out, so that a transcript never holds a copy of itself."""
    entries = transcript.entries
    own = (e for at, e in enumerate(entries) if at == 0 or CARRIES_A_TRANSCRIPT not in e.text)
    text = markdown(replace(transcript, entries=tuple(own)))
    if (cut := len(text) - MAX_RELOAD_CHARACTERS) > 0:
        start = MAX_RELOAD_CHARACTERS // 4
        text = f"{text[:start]}\n\n[{cut:,} characters are left out]\n\n{text[start + cut :]}"
    return text
