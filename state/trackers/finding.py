"""Which tracker a project uses."""

import os
import re
from collections.abc import Callable
from pathlib import Path

from msgspec import Struct

from state.config import load
from state.errors import WipdeckError
from state.files import text_if_any
from state.git.facts import checkout_at
from state.plans.location import configured_folder
from state.plans.vault import existing_vault, vault_dir
from state.trackers.beads import BeadsTracker
from state.trackers.dex import DexTracker
from state.trackers.github import GH, GitHubTracker
from state.trackers.markdown import MarkdownTracker
from state.trackers.tracker import Tracker
from state.types.project import Project

TICKETS = ".scratch/tickets"

_FOLDERS = {".beads": "beads", ".dex": "dex", TICKETS: "markdown"}
_AGENT_NOTES = ("docs/agents/issue-tracker.md", "AGENTS.md", "CLAUDE.md")
_NAMED = re.compile(
    r"^[#*\- ]*(?:issue )?tracker\**:[*` ]*(?:local )?(markdown|dex|beads|github)\b",
    re.IGNORECASE | re.MULTILINE,
)


class TrackerSettings(Struct, frozen=True):
    tracker: str = ""
    tickets: str = ""  # the folder of Markdown tickets


def find_tracker(project: Project) -> Tracker | None:
    """The one that config or the repository names, then the vault, then GitHub Issues."""
    settings = load(project, TrackerSettings)
    named = settings.tracker or ("markdown" if settings.tickets else _named_in(project))
    if named or vault_dir(project):
        return tracker_for(project, named or "markdown")
    return GitHubTracker(project) if GH.installed and _is_on_github(project) else None


def project_tracker(project: Project) -> Tracker:
    return find_tracker(project) or _tickets(project)


def tracker_for(project: Project, tracker_id: str) -> Tracker:
    if make := TRACKERS.get(tracker_id.lower()):
        return make(project)
    raise WipdeckError(f"'{tracker_id}' is no tracker; set `tracker` to {' or '.join(TRACKERS)}")


def configured_tickets(project: Project) -> Path | None:
    configured = load(project, TrackerSettings).tickets
    return configured_folder(project, configured) if configured else None


def _named_in(project: Project) -> str | None:
    for name in _AGENT_NOTES:
        if named := _NAMED.search(text_if_any(project.root / name)):
            return named[1]
    return next((id for name, id in _FOLDERS.items() if (project.root / name).is_dir()), None)


def _tickets(project: Project) -> Tracker:
    if folder := configured_tickets(project):
        return MarkdownTracker(project, folder, folder)
    if vault_dir(project) and not (project.root / TICKETS).is_dir():
        vault = existing_vault(project)
        return MarkdownTracker(project, vault / project.name / "tickets", vault)
    return MarkdownTracker(project, project.root / TICKETS, project.root)


def _is_on_github(project: Project) -> bool:
    checkout = checkout_at(project.root)
    remotes = checkout.read("remote", "-v").decode(errors="replace") if checkout else ""
    hosts = re.findall(r"\t(?:\w+://)?(?:[^@/\s]+@)?([\w.-]+)[:/]", remotes)
    return not {"github.com", os.environ.get("GH_HOST")}.isdisjoint(map(str.lower, hosts))


TRACKERS: dict[str, Callable[[Project], Tracker]] = {
    "markdown": _tickets,
    "dex": DexTracker,
    "beads": BeadsTracker,
    "github": GitHubTracker,
}
