"""One path that panes can keep for their SSH agent, while logins come and go."""

import os
import shutil
import tempfile
from pathlib import Path

from harness.host.address import fits_socket

VARIABLE = "SSH_AUTH_SOCK"
REMEMBERED = 8


class AgentLink:
    def __init__(self, folder: Path) -> None:
        self._path = folder / "agent"
        self._spare: str | None = None
        self._agents: list[str] = []  # the one in use last

    def for_pane(self, env: dict[str, str]) -> dict[str, str]:
        if not env.get(VARIABLE):
            return env
        self.prefer(env[VARIABLE])
        return env | {VARIABLE: str(self._path)}

    def prefer(self, agent: str | None) -> None:
        if agent and agent != str(self._path) and os.path.exists(agent):
            self._agents = [*(each for each in self._agents if each != agent), agent][-REMEMBERED:]
            self._point()

    def demote(self, agent: str | None) -> None:
        """Its client has left, and its login may be about to end."""
        if agent in self._agents:
            others = [each for each in self._agents if each != agent and os.path.exists(each)]
            self._agents = [agent, *others]
            self._point()

    def close(self) -> None:
        self._path.unlink(missing_ok=True)
        if self._spare:
            shutil.rmtree(self._spare, ignore_errors=True)

    def _point(self) -> None:
        if not fits_socket(self._path):
            self._spare = tempfile.mkdtemp(prefix="wipdeck-", dir="/tmp")
            self._path = Path(self._spare, "agent")
        fresh = self._path.with_suffix(".new")
        fresh.unlink(missing_ok=True)
        fresh.symlink_to(self._agents[-1])
        fresh.replace(self._path)
