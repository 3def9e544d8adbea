"""The fake GitHub's issues. Methods in CamelCase answer the `gh` operations of those names."""

from dataclasses import dataclass, field
from itertools import count

from tests.support.github.server import HOST, REPOSITORY, GraphQLError


@dataclass
class Issue:
    number: int
    title: str
    body: str = ""
    state: str = "OPEN"
    parent: int | None = None
    blockers: list[int] = field(default_factory=list)
    assignees: list[str] = field(default_factory=list)
    comments: list[str] = field(default_factory=list)

    @property
    def url(self):
        return f"http://{HOST}/{REPOSITORY}/issues/{self.number}"


class Issues(dict):
    """By number."""

    def __init__(self):
        self.numbers = count(1)  # which pull requests share

    def add(self, title, **fields):
        number = next(self.numbers)
        self[number] = Issue(number, title, **fields)
        return self[number]

    def IssueRepositoryInfo(self, variables):
        owner, name = REPOSITORY.split("/")
        about = {"id": "R_1", "name": name, "owner": {"login": owner}, "viewerPermission": "WRITE"}
        return _repository(**about)

    def IssueList(self, variables):
        listed = [each for each in reversed(self.values()) if each.state in variables["states"]]
        start = int(variables.get("endCursor") or 0)
        end = start + variables["limit"]
        issues = {
            "totalCount": len(listed),
            "nodes": [self._node(each) for each in listed[start:end]],
            "pageInfo": {"hasNextPage": end < len(listed), "endCursor": str(end)},
        }
        return _repository(issues=issues)

    def IssueByNumber(self, variables):
        return _repository(issue=self._node(self._numbered(variables["number"])))

    def IssueNodeID(self, variables):
        return {"repository": {"issue": {"id": f"I_{self._numbered(variables['number']).number}"}}}

    def IssueCreate(self, variables):
        issue = self.add(variables["input"]["title"], body=variables["input"].get("body", ""))
        return {"createIssue": {"issue": {"id": f"I_{issue.number}", "url": issue.url}}}

    def IssueUpdate(self, variables):
        issue = self._named(variables, "id")
        issue.body = variables["input"].get("body", issue.body)
        return {}

    def AddSubIssue(self, variables):
        self._named(variables, "subIssueId").parent = self._named(variables, "issueId").number
        return {}

    def AddBlockedBy(self, variables):
        issue, blocker = (self._named(variables, key) for key in ("issueId", "blockingIssueId"))
        if blocker.number in issue.blockers:
            raise GraphQLError("Target issue has already been taken")
        issue.blockers.append(blocker.number)
        return {}

    def ReplaceActorsForAssignable(self, variables):
        self._named(variables, "assignableId").assignees = variables["input"]["actorLogins"]
        return {}

    def IssueClose(self, variables):
        self._named(variables, "issueId").state = "CLOSED"
        return {}

    def CommentCreate(self, variables):
        issue = self._named(variables, "subjectId")
        issue.comments.append(variables["input"]["body"])
        return {"addComment": {"commentEdge": {"node": {"url": f"{issue.url}#comment"}}}}

    def _numbered(self, number):
        if number not in self:
            message = f"Could not resolve to an issue or pull request with the number of {number}."
            raise GraphQLError(message, "NOT_FOUND")
        return self[number]

    def _named(self, variables, key):
        return self[int(variables["input"][key].removeprefix("I_"))]

    def _node(self, issue):
        people = [{"__typename": "User", "id": f"U_{n}", "login": n} for n in issue.assignees]
        children = [each for each in self.values() if each.parent == issue.number]
        return _reference(issue) | {
            "__typename": "Issue",
            "body": issue.body,
            "assignees": _connection(people),
            "assignedActors": _connection(people),
            "comments": _connection([{"body": text} for text in issue.comments]),
            "parent": issue.parent and _reference(self[issue.parent]),
            "blockedBy": _connection([_reference(self[each]) for each in issue.blockers]),
            "subIssues": _connection([_reference(each) for each in children]),
        }


def _repository(**fields):
    return {"repository": {"hasIssuesEnabled": True, **fields}}


def _reference(issue):
    facts = {name: getattr(issue, name) for name in ("number", "title", "url", "state")}
    return facts | {"id": f"I_{issue.number}", "repository": {"nameWithOwner": REPOSITORY}}


def _connection(nodes):
    return {"nodes": nodes, "totalCount": len(nodes)}
