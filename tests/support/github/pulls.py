"""The fake GitHub's pull requests. Their branches are in a real bare repository.

github.pulls.host(sandbox)                      # the remote `origin`, with `main` pushed
pull = github.pulls.add("topic", body="Closes #1")
pull.threads.append(Thread([Said("Why?", "ann")]))
github.pulls.ci = lambda commit: [Job("test", "FAILURE", log="boom")]
"""

import re
import subprocess
from dataclasses import dataclass, field
from itertools import count

from tests.support.github.server import HOST, REPOSITORY, USER, GraphQLError

OWNER, NAME = REPOSITORY.split("/")

_ids = count(1)


@dataclass
class Said:
    body: str
    author: str = USER
    is_bot: bool = False
    can_push: bool = False  # as a review tells it
    at: str = ""  # by default, after every commit and every earlier comment
    number: int = field(default_factory=lambda: next(_ids))


@dataclass
class Thread:
    comments: list[Said]
    path: str = "cart.py"
    resolved: bool = False
    number: int = field(default_factory=lambda: next(_ids))


@dataclass
class Job:
    name: str
    conclusion: str | None = "SUCCESS"  # None while it runs
    log: str = ""
    required: bool = False
    workflow: str = "CI"
    is_followed: bool = False  # by a job that has not been made yet
    number: int = field(default_factory=lambda: next(_ids))


@dataclass
class Pull:
    number: int
    branch: str
    title: str = "A change"
    body: str = ""
    author: str = USER
    base: str = "main"
    state: str = "OPEN"
    draft: bool = False
    fork: str = ""  # its owner
    merge_state: str = ""  # by default, what git says
    decision: str | None = None
    comments: list[Said] = field(default_factory=list)
    reviews: list[Said] = field(default_factory=list)
    threads: list[Thread] = field(default_factory=list)

    @property
    def url(self):
        return f"http://{HOST}/{REPOSITORY}/pull/{self.number}"


class Pulls(dict):
    """By number. Methods in CamelCase answer the operations of those names."""

    def __init__(self, server, issues):
        self.ci = lambda commit: [Job("test")]
        self.on_poll = lambda pull: None
        self.permissions = {USER: "admin"}  # anybody else may only read
        self.required = []  # the checks that the base's rules name
        self.page_size = 100
        self._issues, self._jobs, self._forks = issues, {}, {}
        for path, reply in {
            r"collaborators/(.+)/permission": self._permission,
            r"commits/(\w+)/check-runs.*": self._check_runs,
            r"commits/(\w+)/status.*": lambda body, commit: {"statuses": []},
            r"actions/jobs/(\d+)/logs": lambda body, job: self._jobs[int(job)].log,
        }.items():
            server.route(f"GET /repos/{REPOSITORY}/{path}", reply)

    def host(self, sandbox):
        self.remote, self._env = sandbox.folder / "remote.git", sandbox.env
        sandbox.git("init", "-q", "--bare", self.remote)
        sandbox.git("remote", "add", "origin", self.remote)
        sandbox.git("push", "-q", "-u", "origin", "main")

    def fork(self, sandbox, owner, name):
        """The remote `name`. From here on, remotes have GitHub's addresses, over a fake ssh."""
        folder = sandbox.folder / "github"
        for each in (OWNER, owner):
            (folder / each).mkdir(parents=True)
        (folder / f"{REPOSITORY}.git").symlink_to(self.remote)
        self._forks[owner] = folder / owner / f"{NAME}.git"
        sandbox.git("clone", "-q", "--bare", self.remote, self._forks[owner])
        sandbox.git("config", "ssh.variant", "simple")
        sandbox.git("config", "core.sshCommand", f"""sh -c 'cd {folder}; eval "$2"' ssh""")
        sandbox.git("remote", "set-url", "origin", f"git@{HOST}:{REPOSITORY}.git")
        if name == "origin":
            sandbox.git("remote", "rename", "origin", "upstream")
        sandbox.git("remote", "add", name, f"git@{HOST}:{owner}/{NAME}.git")
        return self._forks[owner]

    def git(self, *words):
        """In the remote. Empty if it fails."""
        options = {"cwd": self.remote, "env": self._env, "capture_output": True, "text": True}
        done = subprocess.run(["git", *words], **options)
        return "" if done.returncode else done.stdout.strip()

    def add(self, branch, **fields):
        number = next(self._issues.numbers)
        self[number] = Pull(number, branch, **fields)
        return self[number]

    def RepositoryInfo(self, variables):
        about = self._issues.IssueRepositoryInfo(variables)
        about["repository"]["defaultBranchRef"] = {"name": "main"}
        return about

    def PullRequestByNumber(self, variables):
        return {"repository": {"pullRequest": self._node(self._numbered(variables["pr_number"]))}}

    def PullRequestList(self, variables):
        branch = variables.get("headBranch") or variables.get("headRefName")
        states = variables.get("state") or variables.get("states") or ["OPEN"]
        pulls = [each for each in self.values() if each.branch == branch and each.state in states]
        return {"repository": {"pullRequests": self._page(list(map(self._node, pulls)))}}

    PullRequestForBranch = PullRequestList

    def PullRequestCreate(self, variables):
        given = variables["input"]
        fork, _, branch = given["headRefName"].rpartition(":")
        if not self.git("ls-remote", self._forks.get(fork, "."), f"refs/heads/{branch}"):
            raise GraphQLError("Head ref must be a branch")
        texts = {"title": given["title"], "body": given["body"], "base": given["baseRefName"]}
        pull = self.add(branch, fork=fork, **texts)
        return {"createPullRequest": {"pullRequest": {"id": f"PR_{pull.number}", "url": pull.url}}}

    def CommentCreate(self, variables):
        kind, number = variables["input"]["subjectId"].split("_")
        if kind != "PR":
            return self._issues.CommentCreate(variables)
        pull, said = self[int(number)], Said(variables["input"]["body"])
        pull.comments.append(said)
        return {"addComment": {"commentEdge": {"node": {"url": _remark(pull, said)["url"]}}}}

    def CommentsForPullRequest(self, variables):
        pull = self[int(variables["id"].removeprefix("PR_"))]
        page = self._comments(pull, variables["endCursor"])
        for node in page["nodes"]:  # `gh` refuses what it did not ask for here
            del node["publishedAt"], node["author"]
        return {"node": {"comments": page}}

    def ThreadReply(self, variables):
        self._thread(variables).comments.append(Said(variables["body"]))
        return {}

    def ThreadResolve(self, variables):
        self._thread(variables).resolved = True
        return {}

    def PullStanding(self, variables):
        pull = self._numbered(variables["number"])
        self.on_poll(pull)
        head = self._head(pull)
        jobs = self.ci(head)
        self._jobs |= {job.number: job for job in jobs}
        contexts = self._page(list(map(_check, jobs)), variables.get("checks"))
        commit = {
            "committedDate": "2020-01-01T00:00:00Z",
            "statusCheckRollup": {"contexts": contexts} if jobs else None,
        }
        merges = self.git("merge-tree", "--write-tree", pull.base, head)
        threads = [_thread(pull, each) for each in pull.threads]
        reviews = [_remark(pull, each) for each in pull.reviews]
        standing = {
            "state": pull.state,
            "isDraft": pull.draft,
            "headRefOid": head,
            "mergeStateStatus": pull.merge_state or ("CLEAN" if merges else "DIRTY"),
            "reviewDecision": pull.decision,
            "baseRef": {"refUpdateRule": {"requiredStatusCheckContexts": self.required}},
            "commits": {"nodes": [{"commit": commit}]},
            "reviewThreads": self._page(threads, variables.get("threads")),
            "comments": self._comments(pull, variables.get("comments")),
            "reviews": self._page(reviews, variables.get("reviews")),
        }
        return {"repository": {"pullRequest": standing}}

    def _permission(self, body, login):
        return {"permission": self.permissions.get(login, "read")}

    def _check_runs(self, body, commit):
        jobs = [(job.name, job.conclusion and job.conclusion.lower()) for job in self.ci(commit)]
        return {"check_runs": [{"name": name, "conclusion": result} for name, result in jobs]}

    def _thread(self, variables):
        threads = {f"T_{each.number}": each for pull in self.values() for each in pull.threads}
        return threads[variables["thread"]]

    def _numbered(self, number):
        if number not in self:
            message = f"Could not resolve to a PullRequest with the number of {number}."
            raise GraphQLError(message, "NOT_FOUND")
        return self[number]

    def _head(self, pull):
        head = f"refs/pull/{pull.number}/head"
        self.git("fetch", self._forks.get(pull.fork, "."), f"+refs/heads/{pull.branch}:{head}")
        return self.git("rev-parse", head)

    def _node(self, pull):
        closed = map(int, re.findall(r"(?i)\b(?:closes|fixes) #(\d+)", pull.body))
        return {
            "id": f"PR_{pull.number}",
            **{name: getattr(pull, name) for name in ("number", "url", "title", "body", "state")},
            "author": {"id": "U_1", "login": pull.author},
            "headRefName": pull.branch,
            "headRefOid": self._head(pull),
            "headRepository": {"name": NAME},
            "headRepositoryOwner": {"login": pull.fork or OWNER},
            "isCrossRepository": bool(pull.fork),
            "baseRefName": pull.base,
            "baseRefOid": self.git("rev-parse", pull.base),
            "closingIssuesReferences": {"nodes": [{"url": self._issues[n].url} for n in closed]},
            "comments": self._comments(pull, None),
        }

    def _comments(self, pull, cursor):
        return self._page([_remark(pull, each) for each in pull.comments], cursor)

    def _page(self, nodes, cursor=None):
        start = int(cursor or 0)
        page = nodes[start : start + self.page_size]
        end = start + len(page)
        info = {"hasNextPage": end < len(nodes), "endCursor": str(end) if page else None}
        return {"nodes": page, "pageInfo": info, "totalCount": len(nodes)}


def _remark(pull, said):
    return {
        "id": f"C_{said.number}",
        "body": said.body,
        "url": f"{pull.url}#comment-{said.number}",
        "publishedAt": said.at or f"2021-01-01T00:00:00.{said.number:06}Z",
        "viewerDidAuthor": said.author == USER,
        "author": {"__typename": "Bot" if said.is_bot else "User", "login": said.author},
    }


def _thread(pull, thread):
    nodes = [
        _remark(pull, each) | {"pullRequestReview": {"authorCanPushToRepository": each.can_push}}
        for each in thread.comments
    ]
    comments = {"nodes": nodes}
    facts = {"isResolved": thread.resolved, "path": thread.path, "line": 1}
    return {"id": f"T_{thread.number}", "comments": comments, **facts}


def _check(job):
    return {
        "name": job.name,
        "conclusion": job.conclusion,
        "databaseId": job.number,
        "isRequired": job.required,
        "checkSuite": {
            "status": "COMPLETED" if job.conclusion and not job.is_followed else "IN_PROGRESS",
            "workflowRun": {"event": "pull_request", "workflow": {"name": job.workflow}},
        },
    }
