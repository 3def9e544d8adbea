"""Filling a plans folder, a vault or a session store."""

import msgspec
from msgspec.structs import replace

from flows.members import MEMBERS
from flows.panes import new_member
from harness.adapters.standin import StandInAdapter
from state.files import write_atomic
from state.plans.location import plans_dir
from state.project import find_project
from state.types.sessions import Entry, Session
from wipdeck.demo.project import install_stand_in


def write_plans(files, folder=None):
    """Write files by relative name, by default into the plans of the project around us."""
    folder = folder or plans_dir(find_project())
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return folder


def write_session(
    sandbox, session_id, *said, start=1_780_000_000.0, directory=None, parent=None, cost=None
):
    """A stand-in session in which the user and the agent take turns, the user first."""
    install_stand_in(sandbox.bin)
    project = find_project()
    # Only a pane's record leads to the stand-in's store.
    pane = replace(new_member(project, "earlier", "pane"), harness="standin", closed=True)
    MEMBERS.put(project.key, "earlier", replace(pane, store_env=sandbox.env))
    session = Session(
        id=session_id,
        harness="standin",
        title=f"about {session_id}",
        directory=str(directory or sandbox.project),
        parent_id=parent,
        cost=cost,
    )
    entries = [
        Entry(kind="assistant" if turn % 2 else "user", text=text, at=start + turn)
        for turn, text in enumerate(said)
    ]
    path = StandInAdapter().store(sandbox.env).path(session_id)
    write_atomic(path, msgspec.json.Encoder().encode_lines([session, *entries]))
