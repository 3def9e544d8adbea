"""Carrying a pane on with its role's next model, once its provider has failed."""

from msgspec.structs import replace

from flows.delivery import enqueue
from flows.members import transcript_of
from flows.prompts import render_prompt
from flows.reload import transcript_text
from flows.restore import replace_program
from flows.team.models import Model
from flows.team.seating import next_model, on_model
from state.errors import Refused
from state.types.project import Project
from state.types.workspace import Member, Seat


def successor(project: Project, member: Member) -> Model:
    if member.harness and (model := next_model(project, member)):
        return model
    raise Refused(f"{member.name} has no further model; add one to its role in the preset")


def carry_on(project: Project, member: Member) -> Seat:
    """The same harness resumes the session. Another starts from the transcript."""
    model, transcript = successor(project, member), transcript_of(member)
    moved = on_model(replace(member, arguments=()), model)
    earlier = ""
    if model.harness != member.harness or transcript is None:
        moved = replace(moved, session_id=None, store_env={}, has_talked=False)
        earlier = transcript_text(transcript) if transcript else member.brief
    seat = replace_program(project, moved)
    prompt = "take-over" if earlier else "carry-on"
    enqueue(seat.member, render_prompt(project, prompt, transcript=earlier))
    return seat
