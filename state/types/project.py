from pathlib import Path

from msgspec import Struct


class Project(Struct, frozen=True):
    """A git repository with all its worktrees, else a folder."""

    root: Path  # the main checkout, which holds `.wip/`
    checkout: Path  # the worktree that the user is in
    git_dir: Path | None  # of `checkout`

    @property
    def key(self) -> str:
        """What names the project in the records and to the host."""
        return str(self.root)

    @property
    def name(self) -> str:
        return self.root.name
