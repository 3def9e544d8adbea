"""Comments on lines of a task's files. They are kept until they go to its agent as one message."""

import os
import re
from pathlib import Path

from msgspec.structs import replace

from flows.delivery import record
from flows.hosting import announcing
from flows.prompts import render_prompt
from flows.tasks.binding import bind
from flows.tasks.recording import COMMENTS, artefact_text
from flows.tasks.steps import Destination, Sent, recipient
from state.errors import Refused
from state.records import transaction
from state.types.markdown import block_quote
from state.types.project import Project
from state.types.tasks import LineComment, Task


def add_comment(
    project: Project, task_id: str, file: Path, source: str, lines: range, text: str
) -> LineComment:
    """Comment on `lines` of `source`, the file's text as the user saw it."""
    quote = "\n".join(source.split("\n")[lines.start - 1 : lines.stop - 1])
    comment = LineComment(
        id=os.urandom(4).hex(),
        task=task_id,
        file=file.name,
        line=lines.start,
        quote=quote,
        text=text.strip(),
    )
    return COMMENTS.put(project.key, comment.id, comment)


def edit_comment(project: Project, comment: LineComment, text: str) -> None:
    """Without text, it is removed."""
    if text.strip():
        COMMENTS.update(project.key, comment.id, text=text.strip())
    else:
        COMMENTS.delete(project.key, comment.id)


def comments_on(project: Project, task: Task) -> list[LineComment]:
    """In the order of their files and lines, each at the place to which its lines have moved."""
    own = [each for each in COMMENTS.all(project.key) if each.task == task.id]
    texts = {name: artefact_text(project, task, name) for name in {each.file for each in own}}
    moved = (_followed(each, texts[each.file]) for each in own)
    return sorted(moved, key=lambda each: (each.file, each.line))


def send_comments(project: Project, task: Task, destination: Destination | None = None) -> Sent:
    if not (comments := comments_on(project, task)):
        raise Refused(f"'{task.id}' has no comments to send")
    listed = "\n\n".join(_described(task, comment) for comment in comments)
    text = render_prompt(project, "task-comments", id=task.id, title=task.label, comments=listed)
    member = recipient(project, task, destination or Destination())
    bind(member, task.id)
    with announcing(project.key), transaction():
        message = record(member, text)
        for comment in comments:
            COMMENTS.delete(project.key, comment.id)
    return Sent(member, message)


def _followed(comment: LineComment, source: str) -> LineComment:
    lines, quote = _unticked(source), _unticked(comment.quote)
    starts = [
        at + 1
        for at, line in enumerate(lines)
        if line == quote[0] and lines[at : at + len(quote)] == quote
    ]
    nearest = min(starts, key=lambda start: abs(start - comment.line), default=comment.line)
    return replace(comment, line=nearest)


def _unticked(text: str) -> list[str]:
    return re.sub(r"\[[xX]\]", "[ ]", text).split("\n")


def _described(task: Task, comment: LineComment) -> str:
    span = f"-{comment.last_line}" if comment.last_line > comment.line else ""
    quoted = block_quote(comment.quote)
    return f"{task.folder / comment.file}:{comment.line}{span}\n{quoted}\n\n{comment.text}"
