"""A subtask's way back: Complete writes its handoff, and Resume gives that to the orchestrator."""

import json
import zlib
from contextlib import suppress
from typing import Literal

from flows.attention import ALERTS
from flows.delivery import MESSAGES, asked_again, open_messages, record
from flows.hosting import announce, announcing
from flows.members import MEMBERS, open_members, project_of, store_of, transcript_of
from flows.panes import seat_of
from flows.prompts import render_prompt
from state.errors import NeedsUser, Refused, WipdeckError
from state.plans.handoffs import create_handoff, file_handoff, pending_handoffs
from state.records import transaction
from state.types.plans import Handoff
from state.types.project import Project
from state.types.text import MARKER, excerpt, one_line
from state.types.workspace import Member, Message, Seat

SummarySource = Literal["model", "transcript", "user"]

TOPIC_CHARACTERS = 80  # in a title; the model is given all of it
TRANSCRIPT_TURNS = 3
TRANSCRIPT_ENTRY_CHARACTERS = 4000


def summary_source(seat: Seat) -> SummarySource:
    """Who can sum the session up: its model, else its transcript, else only the user."""
    if store_of(seat.member) is None:
        return "user"
    return "transcript" if seat.state in ("exited", "failed") else "model"


def complete(project: Project, member: Member, topic: str = "") -> Message:
    """Ask the child for a summary. The keeper writes the handoff from its reply."""
    alternative = "--summary TEXT or --from-transcript"
    return ask_for_summary(project, member, "complete", alternative, topic)


def ask_for_summary(
    project: Project, member: Member, purpose: str, alternative: str, topic: str = ""
) -> Message:
    """Queue the prompt named `purpose`, unless that same request is already under way."""
    if store_of(member) is None:
        raise NeedsUser(
            f"{member.name} has no session store to read a reply from; use {alternative}"
        )
    if seat_of(member).state == "exited":
        raise Refused(f"{member.name} is not running; use {alternative}")
    text = render_prompt(project, purpose)
    if details := {"topic": topic.strip()} if topic.strip() else {}:
        text += f"\n\n{render_prompt(project, 'topic', **details)}"
    with announcing(project.key), transaction():
        waiting = open_messages(project.key, member.id)
        same = [m for m in waiting if m.purpose == purpose and details in ({}, m.details)]
        return asked_again(same[0]) if same else record(member, text, purpose, details)


def write_handoff(member: Member, summary: str, topic: str = "", *, once: str | None = None) -> str:
    """File `summary` with the facts that code knows, and return the handoff's path."""
    from flows.handoff_facts import facts_section
    from flows.tasks.recording import subtask_completed

    if not summary.strip():
        raise WipdeckError("the summary is empty; give it some text")
    project = project_of(member)
    topic = one_line(topic)[:TOPIC_CHARACTERS].rstrip()
    title = f"{member.name}: {topic}" if topic else member.name
    body = f"# {title}\n\n{summary.strip()}\n\n{facts_section(member)}"
    path = create_handoff(project, title, body, handoff_facts(member), once=once)
    MEMBERS.update(member.project, member.id, handoff=path.name)
    subtask_completed(project, member)
    announce(member.project)
    return str(path)


def handoff_facts(member: Member) -> dict[str, str]:
    """The front matter that says where a handoff comes from, and whom it is for."""
    facts = {
        "orchestrator": member.parent,
        "subtask": member.name,
        "harness": member.harness,
        "session": member.session_id,
        "task": member.task,
    }
    return {name: value for name, value in facts.items() if value}


def complete_from_transcript(member: Member, topic: str = "") -> str:
    """A handoff for a child that can no longer answer, drawn from its last turns."""
    transcript = transcript_of(member)
    said = [e for e in transcript.entries if e.kind != "tool"] if transcript else []
    turn_starts = [index for index, entry in enumerate(said) if entry.kind == "user"]
    if not turn_starts:
        raise Refused(f"{member.name} has no transcript to draw from; use --summary TEXT")
    parts = [
        render_prompt(
            project_of(member),
            "from-transcript",
            brief=excerpt(member.brief, TRANSCRIPT_ENTRY_CHARACTERS),
        )
    ]
    for entry in said[turn_starts[-TRANSCRIPT_TURNS:][0] :]:
        text = excerpt(MARKER.sub("", entry.text), TRANSCRIPT_ENTRY_CHARACTERS)
        parts.append(f"**{entry.kind.capitalize()}:** {text}")
    return write_handoff(member, "\n\n".join(parts), topic)


def claimable(project: Project, orchestrator: Member | None) -> list[Handoff]:
    """The pending handoffs that this orchestrator may take, less those already on their way.

    One that names no orchestrator, or one that was closed since, goes to whichever asks.
    """
    others = {member.id for member in open_members(project, "orchestrator")}
    others.discard(orchestrator.id if orchestrator else "")
    under_way = {name for message in open_messages(project.key) for name in _carried(message)}
    return [
        handoff
        for handoff in pending_handoffs(project)
        if not handoff.problem
        and handoff.name not in under_way
        and handoff.facts.get("orchestrator") not in others
    ]


def resume(project: Project, orchestrator: Member) -> Message:
    """Queue the orchestrator's pending handoffs as one message."""
    if seat_of(orchestrator).state == "exited":
        raise Refused(f"{orchestrator.name} is not running; restore it first")
    _file_late_arrivals(project)
    with announcing(project.key), transaction():  # two Resumes at once cannot both carry one
        if handoffs := claimable(project, orchestrator):
            text, details = _compose(project, handoffs)
            return record(orchestrator, text, "resume", details)
        if under_way := [m for m in open_messages(project.key, orchestrator.id) if _carried(m)]:
            return [asked_again(each) for each in under_way][-1]
        raise Refused(_why_nothing(project, orchestrator))


def _why_nothing(project: Project, orchestrator: Member) -> str:
    problems = [handoff.problem for handoff in pending_handoffs(project) if handoff.problem]
    return "; ".join([f"no handoff is pending for {orchestrator.name}", *problems])


def _compose(project: Project, handoffs: list[Handoff]) -> tuple[str, dict[str, str]]:
    bodies = "\n\n---\n\n".join(handoff.body.strip() for handoff in handoffs)
    digests = {handoff.name: _digest(handoff) for handoff in handoffs}
    return render_prompt(project, "resume", handoffs=bodies), {"handoffs": json.dumps(digests)}


def refresh_resume(member: Member, message: Message) -> tuple[str, dict[str, str]]:
    """The message for its handoffs as they stand now: they may have been edited while it waited."""
    project, carried = project_of(member), _carried(message)
    handoffs = [h for h in pending_handoffs(project) if h.name in carried and not h.problem]
    if not handoffs:
        raise Refused("its handoffs are no longer pending")
    return _compose(project, handoffs)


def file_delivered(member: Member, message: Message) -> str:
    """File what the message carried. A handoff that has changed since is news, and stays."""
    project, carried = project_of(member), _carried(message)
    for handoff in pending_handoffs(project):
        if carried.get(handoff.name) == _digest(handoff):
            _quieten_author(project, handoff)
            file_handoff(project, handoff.name)
    return f"delivered {', '.join(carried)} to {member.name}"


def _quieten_author(project: Project, handoff: Handoff) -> None:
    """Turns that the handoff sums up no longer call for the user. A later one still does."""
    written = handoff.path.stat().st_mtime + 0.1  # a file's clock lags
    with transaction():
        for author in (each for each in open_members(project) if each.handoff == handoff.name):
            alert = ALERTS.get(project.key, author.id)
            if alert and alert.reason == "finished" and alert.since <= written:
                ALERTS.update(project.key, author.id, seen=True)


def _file_late_arrivals(project: Project) -> None:
    """A cancelled Resume can still have gone in, if the user pressed Enter on what was typed."""
    for message in MESSAGES.all(project.key):
        member = MEMBERS.get(project.key, message.pane) if _carried(message) else None
        if member and message.status == "dropped" and message.typed_at:
            with suppress(WipdeckError):
                transcript = transcript_of(member, message.session_id)
                if transcript and any(message.marker in e.text for e in transcript.entries):
                    note = file_delivered(member, message)
                    MESSAGES.update(project.key, message.id, status="done", note=note)


def carried_names(message: Message) -> list[str]:
    return list(_carried(message))


def _carried(message: Message) -> dict[str, int]:
    digests: dict[str, int] = json.loads(message.details.get("handoffs", "{}"))
    return digests


def _digest(handoff: Handoff) -> int:
    return zlib.crc32(handoff.body.encode())
