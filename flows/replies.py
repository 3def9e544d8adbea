"""What a pane's model last said, exactly as its store has it."""

from flows.members import transcript_of
from state.errors import Refused
from state.types.markdown import fences
from state.types.workspace import Member


def last_replies(member: Member) -> list[str]:
    """Each reply of the last turn that has any, in order."""
    transcript, said = transcript_of(member), []
    for entry in reversed(transcript.entries if transcript else ()):
        if entry.kind == "assistant" and entry.text.strip():
            said.append(entry.text)
        elif entry.kind == "user" and said:
            break
    if not said:
        raise Refused(f"{member.name} has no stored reply yet")
    return said[::-1]


def last_code_blocks(member: Member) -> list[tuple[str, str]]:
    """The language and code of each block in those replies, less the indent of its fence."""
    blocks = []
    for lines in (reply.split("\n") for reply in last_replies(member)):
        for start, end, language in fences(lines):
            indent = lines[start][: -len(lines[start].lstrip())]
            code = "\n".join(line.removeprefix(indent) for line in lines[start + 1 : end])
            blocks.append((language, code))
    if not blocks:
        raise Refused(f"the last reply of {member.name} has no code block")
    return blocks
