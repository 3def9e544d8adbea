"""Viewing, opening and commenting on a pull request, through `gh`. Each change can be repeated."""

import re
from pathlib import Path

from msgspec import Struct

from state.errors import WipdeckError
from state.trackers.github import GH, GitHubTracker
from state.trackers.tracker import unmarked
from state.types.project import Project
from state.types.pulls import Pull
from state.types.text import one_line
from state.types.trackers import Item

MAX_TEXT_CHARACTERS = 60_000  # GitHub takes 65,536

_NAME = re.compile(r"#?(\d{1,9})|(https?://[^/\s]+/[^/\s]+/[^/\s]+/pull/\d{1,9})(?:[/?#]\S*)?")
# How tee-up links an issue, since a closing keyword would have GitHub close it.
_REQUEST = re.compile(r"(?m)^Request: (https?://\S+/issues/\d+)")


class _Named(Struct):
    login: str = ""
    name: str = ""
    url: str = ""


class _Pull(Struct, rename="camel"):
    number: int
    url: str
    title: str = ""
    body: str = ""
    state: str = ""
    author: _Named | None = None
    head_ref_oid: str = ""
    base_ref_oid: str = ""
    head_ref_name: str = ""
    base_ref_name: str = ""
    is_cross_repository: bool = False
    head_repository: _Named | None = None
    head_repository_owner: _Named | None = None
    closing_issues_references: list[_Named] | None = None


class _Comment(Struct, rename="camel"):
    body: str
    url: str = ""
    viewer_did_author: bool = False


class _Comments(Struct):
    comments: list[_Comment] | None = None


_FIELDS = f"--json={','.join(_Pull.__struct_encode_fields__)}"


def is_pull_name(text: str) -> bool:
    return bool(_NAME.fullmatch(text.strip()))


def view_pull(project: Project, name: str) -> Pull:
    if not (named := _NAME.fullmatch(name.strip())):
        raise WipdeckError(f"{one_line(name)!r} is not a pull request's number or URL")
    return _pull(GH.json(_Pull, project.root, "pr", "view", named[1] or named[2], _FIELDS))


def pull_of_branch(project: Project, branch: str, head: str = "") -> Pull | None:
    """The open one of this repository's branch; with `head`, any one that is at that commit too."""
    options = (f"--head={branch}", f"--state={'all' if head else 'open'}", _FIELDS)
    for each in map(_pull, GH.json(list[_Pull], project.root, "pr", "list", *options)):
        if each.head == head or (each.state == "open" and not each.from_fork):
            return each
    return None


def linked_issues(project: Project, pull: Pull) -> list[Item]:
    """Not those on another host, since anybody can write an address into a description."""
    at_home = (url for url in pull.issues if url.split("/")[2] == pull.host)
    return list(map(GitHubTracker(project).show, at_home))


def open_pull(project: Project, head: str, base: str, title: str, body: str) -> Pull:
    """`head` is a branch that has been pushed, as BRANCH or OWNER:BRANCH."""
    options = (f"--head={head}", f"--base={base}", f"--title={title}", "--body-file=-")
    url = GH.run(project.root, "pr", "create", *options, stdin=_fitted(body))
    return view_pull(project, url.strip().rpartition("\n")[2])


def comment_once(project: Project, pull: Pull, key: str, text: str) -> str:
    """The comment's address. If this user has posted one with that key, nothing is posted."""
    for each in _comments(project.root, pull):
        if each.viewer_did_author and unmarked(each.body)[1] == key:
            return each.url
    words = ("pr", "comment", pull.url, "--body-file=-")
    return GH.run(project.root, *words, stdin=marked(text, key)).strip()


def marked(text: str, key: str) -> str:
    return f"{_fitted(unmarked(text)[0])}\n\n<!-- wipdeck:{key} -->"


def _fitted(text: str) -> str:
    return text if len(text) <= MAX_TEXT_CHARACTERS else f"{text[:MAX_TEXT_CHARACTERS]}\n\n(cut)"


def _comments(directory: Path, pull: Pull) -> list[_Comment]:
    return GH.json(_Comments, directory, "pr", "view", pull.url, "--json=comments").comments or []


def _pull(raw: _Pull) -> Pull:
    owner, repository = raw.head_repository_owner, raw.head_repository
    closed = [each.url for each in raw.closing_issues_references or []]
    return Pull(
        number=raw.number,
        url=raw.url,
        title=raw.title,
        body=raw.body.replace("\r\n", "\n"),
        author=raw.author.login if raw.author else "",
        state=raw.state.lower(),
        head=raw.head_ref_oid,
        base=raw.base_ref_oid,
        head_branch=raw.head_ref_name,
        base_branch=raw.base_ref_name,
        from_fork=raw.is_cross_repository,
        head_repository=f"{owner.login}/{repository.name}" if owner and repository else "",
        issues=tuple(dict.fromkeys([*closed, *_REQUEST.findall(raw.body)])),
    )
