"""The advisor: a second model that reads a pane's finished turn and leaves a note beside it."""

import subprocess
import sys
import time

from flows.attention import ADVICE
from flows.hosting import announce
from flows.members import MEMBERS, project_of, store_of, transcript_of
from flows.prompts import render_prompt
from harness.process import python_module
from state.errors import WipdeckError
from state.files import locked
from state.types.sessions import Entry
from state.types.workspace import Advice, Member

NOTHING_TO_SAY = "OK"
MAX_ENTRY_CHARACTERS = 4000
MAX_TURN_ENTRIES = 60


def switch_advisor(member: Member, on: bool) -> None:
    if on and store_of(member) is None:
        raise WipdeckError(f"{member.name} has no transcript for the advisor to read")
    MEMBERS.update(member.project, member.id, advisor=on)
    dismiss_advice(member)


def dismiss_advice(member: Member) -> None:
    ADVICE.delete(member.project, member.id)
    announce(member.project)


def advise_in_background(member: Member) -> None:
    subprocess.Popen(python_module(__name__, member.id), stdin=subprocess.DEVNULL)


def advise(member: Member) -> None:
    """Replace the pane's note. A failure is shown in its place, since silence would mean OK."""
    from flows.team.delegation import author_family
    from flows.team.routing import Question, ask

    project, transcript = project_of(member), transcript_of(member)
    entries = transcript.entries if transcript else ()
    prompts = [at for at, entry in enumerate(entries) if entry.kind == "user"]
    if not prompts:
        return
    first, *rest = entries[prompts[-1] :]
    turn = "\n\n".join(map(_told, [first, *rest[-MAX_TURN_ENTRIES:]]))
    try:
        question = Question(
            role="advisor",
            prompt=render_prompt(project, "advise", name=member.name, turn=turn),
            directory=member.directory,
            author_family=author_family(project, member),
        )
        note = ask(project, question).reply
    except WipdeckError as error:
        note = f"The advisor could not look: {error}"
    if note.strip("`. ") == NOTHING_TO_SAY:
        ADVICE.delete(project.key, member.id)
    else:
        ADVICE.put(project.key, member.id, Advice(member.id, note, time.time()))
    announce(project.key)


def _told(entry: Entry) -> str:
    text = "\n".join(filter(None, [entry.text, entry.diff or entry.output]))
    return f"{entry.kind}: {text[:MAX_ENTRY_CHARACTERS]}"


if __name__ == "__main__" and (watched := MEMBERS.find(sys.argv[1])):
    with locked(project_of(watched).root / f"advisor-{watched.id}"):  # notes arrive in order
        advise(watched)
