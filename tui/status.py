"""What the top bar and the tree show of the project, beyond its panes."""

from msgspec import Struct


class Status(Struct, frozen=True, kw_only=True):
    branch: str = ""
    changes: int = 0
    cost: str = ""
