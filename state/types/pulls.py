"""A pull request, and what stands between it and being merged."""

from typing import Literal

from msgspec import Struct

CheckState = Literal["failed", "cancelled", "pending", "passed"]
WORST_FIRST: tuple[CheckState, ...] = ("failed", "cancelled", "pending", "passed")


class Pull(Struct, frozen=True, kw_only=True):
    number: int
    url: str
    title: str
    body: str
    author: str
    state: str  # open, closed or merged
    head: str  # a commit, as is `base`
    base: str
    head_branch: str
    base_branch: str
    from_fork: bool = False
    head_repository: str = ""  # OWNER/NAME
    issues: tuple[str, ...] = ()  # the addresses of those that it links

    @property
    def host(self) -> str:
        return self.url.split("/")[2]

    @property
    def repository(self) -> str:
        return "/".join(self.url.split("/")[3:5])


class Check(Struct, frozen=True, kw_only=True):
    name: str
    state: CheckState
    required: bool = False
    job: int = 0  # where its log is, if GitHub Actions ran it
    summary: str = ""
    url: str = ""


class Remark(Struct, frozen=True, kw_only=True):
    """A comment, or the text of a review."""

    id: str
    author: str
    body: str
    url: str = ""
    is_bot: bool = False
    may_write: bool = False  # as far as GitHub tells those who have no write access themselves
    made_at: str = ""  # ISO, so that it sorts
    key: str = ""  # what wipdeck marked it with, if it wrote it for this user


class Thread(Struct, frozen=True, kw_only=True):
    id: str
    place: str
    remarks: tuple[Remark, ...]


class Standing(Struct, frozen=True, kw_only=True):
    """What one poll saw."""

    state: str
    head: str
    pushed_at: str = ""  # when `head` was committed
    is_draft: bool = False
    merge_state: str = ""  # GitHub's: clean, dirty, behind, blocked, unstable, unknown, ...
    decision: str = ""  # approved, changes_requested or review_required
    checks: tuple[Check, ...] = ()
    threads: tuple[Thread, ...] = ()  # those that are not resolved
    remarks: tuple[Remark, ...] = ()  # those outside threads, oldest first

    def counted(self, *states: CheckState) -> list[Check]:
        """Of the required checks, or of all where none is required."""
        checks = [each for each in self.checks if each.required] or self.checks
        return [each for each in checks if each.state in states]
