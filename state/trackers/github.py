"""GitHub Issues, through `gh`. An open issue with an assignee is in progress.

Links are GitHub's own where `gh` has them, and otherwise lines at the end of the issue's text.
"""

import re
from collections.abc import Sequence
from functools import cached_property

from msgspec import Struct, field

from state.errors import WipdeckError
from state.trackers.tool import Tool
from state.trackers.tracker import Tracker, closing_note, listed_blockers, unmarked
from state.types.trackers import Item, NewItem

GH = Tool(
    "gh",
    "get it from https://cli.github.com and run `gh auth login`",
    {"GH_PROMPT_DISABLED": "1", "GH_NO_UPDATE_NOTIFIER": "1", "GH_FORCE_TTY": ""},
)

NEWEST_OPEN = 500
NEWEST_OF_ANY_STATE = 100

_ISSUE = re.compile(r"#?(\d{1,10})|https?://\S+/issues/\d{1,10}")
_LINK_LINE = re.compile(r"^(Parent|Blocked by): *((?:#\d+[, ]*)+)$", re.IGNORECASE | re.MULTILINE)
_TYPED_BLOCKERS = re.compile(r"(?im)^[-*_ ]{0,6}(?:blocked by|depends on)[*_: ]+(#\d.*)")


class _Reference(Struct):
    number: int
    url: str = ""
    title: str = ""
    state: str = ""


class _References(Struct):
    nodes: list[_Reference] | None = None


class _Comment(Struct):
    body: str = ""


class _Issue(_Reference):
    body: str = ""
    comments: list[_Comment] | None = None
    assignees: list[object] | None = None
    parent: _Reference | None = None
    blocked_by: _References | None = field(name="blockedBy", default=None)
    sub_issues: _References | None = field(name="subIssues", default=None)

    def id_of(self, other: _Reference) -> str:
        """A number within the repository, else a URL."""
        home, there = (each.url.rpartition("/")[0] for each in (self, other))
        return str(other.number) if there in (home, "") else other.url


class GitHubTracker(Tracker):
    id = "github"
    label = "GitHub Issues"

    def items(self) -> list[Item]:
        """The newest issues, and all that the open ones among them are linked to."""
        issues = self._list("all", NEWEST_OF_ANY_STATE)
        if len(issues) == NEWEST_OF_ANY_STATE:
            issues += self._list("open", NEWEST_OPEN)
        found = {str(issue.number): _item(issue, str(issue.number)) for issue in issues}
        for issue in (each for each in issues if each.state == "OPEN"):  # grows as it goes
            for item_id, known in _linked(issue).items():
                if item_id not in found and known and known.state != "OPEN":
                    parent = str(issue.number) if known in _nodes(issue.sub_issues) else None
                    found[item_id] = Item(
                        id=item_id, title=known.title, state="closed", parent=parent
                    )
                elif item_id not in found and (other := self._view_if_there(item_id)):
                    found[item_id] = _item(other, item_id)
                    issues += [other] if item_id.isdigit() else []
        return sorted(found.values(), key=lambda item: (len(item.id), item.id))

    def show(self, item_id: str) -> Item:
        if not (named := _ISSUE.fullmatch(item_id.strip())):
            raise WipdeckError(f"'{item_id}' is not an issue's number or URL")
        issue = self._view(named[1] or named[0])
        if "/pull/" in issue.url:
            raise WipdeckError(f"{item_id} is a pull request, not an issue")
        here = issue if named[1] else self._view_if_there(str(issue.number))
        at_home = here is not None and here.url == issue.url
        return _item(issue, str(issue.number) if at_home else issue.url)

    def _recent(self) -> list[Item]:
        """Listed and not searched for, since GitHub's search trails its data."""
        return [_item(each, str(each.number)) for each in self._list("all", NEWEST_OF_ANY_STATE)]

    def _create(self, new: NewItem) -> str:
        body = new.body if self._has_links else _with_lines(new.body, new.parent, new.blockers)
        url = self._run("create", f"--title={new.title}", "--body-file=-", stdin=body)
        return url.strip().rpartition("/")[2]

    def _link(self, item: Item, parent: str | None, blockers: Sequence[str]) -> None:
        if self._has_links:
            options = [f"--parent={parent}"] if parent else []
            self._run("edit", item.id, *options, *(f"--add-blocked-by={id}" for id in blockers))
        else:
            body = _with_lines(self._view(item.id).body, parent, blockers)
            self._run("edit", item.id, "--body-file=-", stdin=body)

    def _claim(self, item: Item) -> None:
        self._run("edit", item.id, "--add-assignee=@me")

    def _close(self, item: Item, result: str, commit: str | None) -> None:
        note, words = closing_note(result, commit), ("view", item.id, "--json=number,comments")
        said = GH.json(_Issue, self.project.root, "issue", *words).comments or []
        if note not in (each.body for each in said):  # an earlier try may have come this far
            self._run("comment", item.id, "--body-file=-", stdin=note)
        self._run("close", item.id)

    @cached_property
    def _has_links(self) -> bool:
        return "--add-blocked-by" in self._run("edit", "--help")

    @property
    def _fields(self) -> str:
        links = ",parent,blockedBy,subIssues" if self._has_links else ""
        return f"--json=number,url,title,state,body,assignees{links}"

    def _list(self, state: str, limit: int) -> list[_Issue]:
        options = (f"--state={state}", f"--limit={limit}", self._fields)
        return GH.json(list[_Issue], self.project.root, "issue", "list", *options)

    def _view(self, item_id: str) -> _Issue:
        return GH.json(_Issue, self.project.root, "issue", "view", item_id, self._fields)

    def _view_if_there(self, item_id: str) -> _Issue | None:
        try:
            return self._view(item_id)
        except WipdeckError as error:
            if "Could not resolve" in str(error):
                return None
            raise

    def _run(self, *words: str, stdin: str = "") -> str:
        return GH.run(self.project.root, "issue", *words, stdin=stdin)


def _nodes(references: _References | None) -> list[_Reference]:
    return (references.nodes if references else None) or []


def _linked(issue: _Issue) -> dict[str, _Reference | None]:
    """The ids that it points to, each with what the link itself says of that issue."""
    item = _item(issue, "")
    native = [*_nodes(issue.blocked_by), *_nodes(issue.sub_issues), *filter(None, [issue.parent])]
    written = dict.fromkeys([*item.blockers, *filter(None, [item.parent])])
    return written | {issue.id_of(each): each for each in native}


def _item(issue: _Issue, item_id: str) -> Item:
    text, key = unmarked(issue.body)
    written: dict[str, list[str]] = {"parent": [], "blocked by": []}
    for label, numbers in _LINK_LINE.findall(text):
        written[label.lower()] += re.findall(r"\d+", numbers)
    if not key:
        typed = " ".join([*_TYPED_BLOCKERS.findall(text), *listed_blockers(text)])
        written["blocked by"] += re.findall(r"(?<![\w/])#(\d+)", typed)
    parents = [*map(issue.id_of, filter(None, [issue.parent])), *written["parent"]]
    blockers = [*map(issue.id_of, _nodes(issue.blocked_by)), *written["blocked by"]]
    return Item(
        id=item_id,
        title=issue.title,
        body=_LINK_LINE.sub("", text).strip(),
        state="closed" if issue.state != "OPEN" else "in_progress" if issue.assignees else "open",
        parent=next(iter(parents), None),
        blockers=tuple(dict.fromkeys(blockers)),
        location=issue.url,
        key=key,
    )


def _with_lines(body: str, parent: str | None, blockers: Sequence[str]) -> str:
    lines = [f"Parent: #{parent}"] if parent else []
    lines += ["Blocked by: " + ", ".join(f"#{id}" for id in blockers)] if blockers else []
    return "\n\n".join([body, *lines])
