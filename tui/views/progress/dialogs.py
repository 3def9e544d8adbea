"""What the Progress view asks before it writes."""

from functools import partial
from pathlib import Path
from typing import Any, get_args

from flows.memory import learnings
from flows.memory.recall import NOTHING_RECALLED, recall
from state.plans.documents import create_document
from state.plans.progress import append_entry
from state.types.memory import Learning, Level
from state.types.plans import ProgressEntry
from state.types.project import Project
from tui.dialogs import Area, Dialog, Form, Line, Pick, TextEditor
from tui.views.progress.pages import Shown, quoted

USUAL_FOLDERS = ("features", "architecture", "research")


def entry_form(project: Project) -> Form:
    def submit(values: dict[str, Any]) -> Path:
        steps = tuple(values["steps"].split("\n"))
        return append_entry(project, ProgressEntry(values["slug"], values["content"], steps))

    fields = [
        Line("slug", "Title", required=True),
        Area("content", "Entry", required=True),
        Area("steps", "Next steps", hint="one to a line; leave empty to keep the last"),
    ]
    return Form("Write a progress entry", fields, submit=submit)


def document_form(project: Project, folders: list[str]) -> Form:
    def submit(values: dict[str, Any]) -> Path:
        return create_document(project, values["folder"], values["slug"])

    fields = [
        Line("slug", "Title", required=True),
        Pick("folder", "Folder", [*dict.fromkeys([*USUAL_FOLDERS, *folders])]),
    ]
    return Form("New document", fields, submit=submit)


def accept_form(project: Project, learning: Learning) -> Dialog[Any]:
    if learning.kind == "decisions":
        save = partial(learnings.accept, project, learning)
        return TextEditor("Write these decisions to the vault", learning.text, submit=save)

    def submit(values: dict[str, Any]) -> Path:
        return learnings.accept(project, learning, values["text"], values["level"])

    fields = [
        Area("text", "Quirk", learning.text, required=True),
        Pick("level", "Level", get_args(Level), learning.level),
    ]
    return Form("Add to QUIRKS.md", fields, submit=submit)


def recall_form(project: Project) -> Form:
    def submit(values: dict[str, Any]) -> Shown:
        found = recall(project, values["question"])
        text = quoted(found.passages) or NOTHING_RECALLED
        return Shown(f"recall: {values['question']}", text, problem="; ".join(found.problems[:1]))

    return Form("Recall", [Line("question", "Question", required=True)], submit=submit)
