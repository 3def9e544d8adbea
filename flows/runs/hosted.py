"""Runs that go on in a pane of the host, and proposals to start one."""

from collections.abc import Mapping
from pathlib import Path

from flows.members import open_members
from flows.panes import close_pane, free_name, open_command, seat_of
from flows.proposals import command_proposal, waiting_notice
from flows.runs import flow_named
from flows.runs.control import create_run, halt
from flows.runs.journal import find_run, wait_until_stopped
from flows.runs.requests import make_request, title_of, typed_values
from harness.process import python_module
from state.errors import Refused
from state.project import find_project
from state.types.project import Project
from state.types.runs import Limits, RunRecord
from state.types.workspace import Member, Seat

DRIVER = "flows.runs"


def start_in_pane(
    project: Project, flow: str, values: Mapping[str, object], limits: Limits | None = None
) -> RunRecord:
    request = make_request(flow, values)
    record = create_run(project, flow, request, title_of(request), limits)
    drive_in_pane(record)
    return record


def drive_in_pane(record: RunRecord) -> Seat:
    """The pane closes by itself once the run ends, waits or is paused."""
    record = find_run(record.project, record.id)
    if record.is_over or record.status in ("running", "waiting"):
        raise Refused(f"run {record.id} is {record.status}")
    project = find_project(Path(record.project))
    _close_left_panes(record)
    name = free_name(project, record.flow)
    return open_command(project, python_module(DRIVER, record.id), name)


def cancel_run(record: RunRecord) -> RunRecord:
    """Waits a while for its process to end."""
    if halt(record, "cancelled").status == "running":
        wait_until_stopped(record)
    _close_left_panes(record)
    return find_run(record.project, record.id)


def panes_of(record: RunRecord) -> list[Member]:
    members = open_members(find_project(Path(record.project)), "pane")
    return [each for each in members if each.arguments[-2:] == (DRIVER, record.id)]


def _close_left_panes(record: RunRecord) -> None:
    """Those that a killed process, or a reboot, has left."""
    for member in panes_of(record):
        if seat_of(member).state == "exited":
            close_pane(member)


def propose_flow(project: Project, agent: str, flow: str, arguments: str) -> str:
    """Gives what the agent is to read."""
    values = typed_values(flow, arguments)
    flow_named(flow).precheck(project, make_request(flow, values))
    fields = [f"{name}={value}" for name, value in values.items() if value]
    words = ["run", "start", flow, *fields, "--detach"]
    return waiting_notice(command_proposal(project, agent, words))
