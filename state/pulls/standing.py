"""A pull request's checks and comments, in one request unless they fill more than a page."""

import json
from contextlib import suppress
from pathlib import Path
from typing import Any
from urllib.parse import quote

from state.errors import WipdeckError
from state.files import read_text
from state.pulls.github import marked
from state.trackers.github import GH
from state.trackers.tracker import unmarked
from state.types.project import Project
from state.types.pulls import WORST_FIRST, Check, CheckState, Pull, Remark, Standing, Thread

Json = dict[str, Any]

MAX_PAGES = 50
MAX_SUMMARY_CHARACTERS = 2000

_STATES: dict[str, CheckState] = {
    **dict.fromkeys(["SUCCESS", "NEUTRAL", "SKIPPED"], "passed"),
    **dict.fromkeys(["FAILURE", "ERROR", "TIMED_OUT", "STARTUP_FAILURE"], "failed"),
    **dict.fromkeys(["CANCELLED", "ACTION_REQUIRED", "STALE"], "cancelled"),
}
_VIEWER = "query UserCurrent { viewer { login } }"
_REPLY = """mutation ThreadReply($thread: ID!, $body: String!) {
  addPullRequestReviewThreadReply(input: {pullRequestReviewThreadId: $thread, body: $body}) {
    comment { url }
  }
}"""
_RESOLVE = """mutation ThreadResolve($thread: ID!) {
  resolveReviewThread(input: {threadId: $thread}) { thread { id } }
}"""


def read_standing(project: Project, pull: Pull) -> Standing:
    try:
        raw, nodes = _pages(project, pull)
        remarks = map(_remark, filter(_is_said, [*nodes["comments"], *nodes["reviews"]]))
        return Standing(
            state=raw["state"].lower(),
            head=raw["headRefOid"],
            pushed_at=_last_commit(raw).get("committedDate", ""),
            is_draft=raw["isDraft"],
            merge_state=raw["mergeStateStatus"].lower(),
            decision=(raw["reviewDecision"] or "").lower(),
            checks=_with_unbegun(raw, _checks(nodes["checks"])) + _unfinished(nodes["checks"]),
            threads=tuple(_thread(each) for each in nodes["threads"] if not each["isResolved"]),
            remarks=tuple(sorted(remarks, key=lambda each: each.made_at)),
        )
    except (KeyError, TypeError, AttributeError) as error:
        raise WipdeckError(f"cannot read what GitHub says of #{pull.number}: {error!r}") from None


def may_write(project: Project, pull: Pull, login: str) -> bool:
    """Asked of GitHub, since a member or collaborator may have read access alone."""
    try:
        found = _rest(project, pull, f"collaborators/{quote(login, safe='')}/permission")
    except WipdeckError as error:
        if "HTTP 404" in str(error) or "Must have push access" in str(error):
            return False
        raise
    return found.get("permission") in ("admin", "write")


def own_login(project: Project, pull: Pull) -> str:
    return str(_graphql(project, pull, _VIEWER, {})["viewer"]["login"])


def failing_on_base(project: Project, pull: Pull) -> list[str]:
    """The names of the checks that fail without the change too."""
    runs = _rest(project, pull, f"commits/{pull.base}/check-runs?per_page=100")
    statuses = _rest(project, pull, f"commits/{pull.base}/status?per_page=100")
    rows = [*runs.get("check_runs", []), *statuses.get("statuses", [])]
    return [each.name for each in _checks(rows) if each.state == "failed"]


def log_of(project: Project, pull: Pull, check: Check) -> str:
    """Its log if that can be had, else what it says of itself."""
    path = f"repos/{pull.repository}/actions/jobs/{check.job}/logs"
    with suppress(WipdeckError):
        if check.job:
            return GH.run(project.root, "api", f"--hostname={pull.host}", path)
    return check.summary


def reply_once(project: Project, pull: Pull, thread_id: str, key: str, text: str) -> None:
    """Nothing is posted if the thread has this user's reply with that key, or is resolved."""
    for thread in read_standing(project, pull).threads:
        if thread.id == thread_id and all(each.key != key for each in thread.remarks):
            _graphql(project, pull, _REPLY, {"thread": thread_id}, marked(text, key))


def resolve_thread(project: Project, pull: Pull, thread_id: str) -> None:
    _graphql(project, pull, _RESOLVE, {"thread": thread_id})


def _pages(project: Project, pull: Pull) -> tuple[Json, dict[str, list[Json]]]:
    query = read_text(Path(__file__).with_name("standing.graphql"))
    owner, name = pull.repository.split("/")
    variables: Json = {"owner": owner, "name": name, "number": pull.number}
    nodes: dict[str, list[Json]] = {"checks": [], "threads": [], "comments": [], "reviews": []}
    heads = set()
    for _ in range(MAX_PAGES):
        raw = _graphql(project, pull, query, variables)["repository"]["pullRequest"]
        heads.add(raw["headRefOid"])
        if len(heads) > 1:
            raise WipdeckError(f"#{pull.number} moved while it was read")
        lists = {"threads": raw["reviewThreads"], "comments": raw["comments"]}
        lists["reviews"] = raw["reviews"]
        if rollup := _last_commit(raw).get("statusCheckRollup"):
            lists["checks"] = rollup["contexts"]
        for kind, page in lists.items():
            nodes[kind] += filter(None, page["nodes"])
            variables[kind] = page["pageInfo"]["endCursor"] or variables.get(kind)
        if not any(page["pageInfo"]["hasNextPage"] for page in lists.values()):
            return raw, nodes
    raise WipdeckError(f"#{pull.number} has over {MAX_PAGES * 100:,} checks, threads or comments")


def _last_commit(raw: Json) -> Json:
    return next((each["commit"] for each in raw["commits"]["nodes"]), {})


def _checks(rows: list[Json]) -> tuple[Check, ...]:
    """A job that ran again counts once, as it last ran. Others that share a name take the worst."""
    newest: dict[tuple[str, str], Check] = {}
    for row in sorted(rows, key=lambda each: each.get("databaseId") or 0):
        workflow = (row.get("checkSuite") or {}).get("workflowRun")
        result = row.get("conclusion") or row.get("state") or ""
        check = Check(
            name=row.get("name") or row["context"],
            state=_STATES.get(result.upper(), "pending"),
            required=bool(row.get("isRequired")),
            job=row["databaseId"] if workflow else 0,
            summary=(row.get("summary") or row.get("description") or "")[:MAX_SUMMARY_CHARACTERS],
            url=row.get("detailsUrl") or row.get("targetUrl") or "",
        )
        newest[check.name, json.dumps(workflow or len(newest))] = check
    best_first = sorted(newest.values(), key=lambda each: -WORST_FIRST.index(each.state))
    worst = {each.name: each for each in best_first}
    return tuple(worst[name] for name in sorted(worst))


def _with_unbegun(raw: Json, checks: tuple[Check, ...]) -> tuple[Check, ...]:
    """A required check that has not begun is pending."""
    rule = (raw["baseRef"] or {}).get("refUpdateRule") or {}
    missing = set(rule.get("requiredStatusCheckContexts") or []) - {each.name for each in checks}
    return (*checks, *(Check(name=n, state="pending", required=True) for n in sorted(missing)))


def _unfinished(rows: list[Json]) -> tuple[Check, ...]:
    """Workflows between two jobs. One that needs another is no check until that one has ended."""
    suites = [(row, row.get("checkSuite") or {}) for row in rows]
    jobs = [(s["workflowRun"]["workflow"]["name"], s, r) for r, s in suites if s.get("workflowRun")]
    going = {name for name, suite, _ in jobs if suite["status"] != "COMPLETED"}
    going -= {name for name, _, row in jobs if not row["conclusion"]}
    return tuple(Check(name=name, state="pending") for name in sorted(going))


def _thread(raw: Json) -> Thread:
    place = f"{raw['path']}:{raw['line']}" if raw["line"] else raw["path"]
    remarks = map(_remark, filter(_is_said, raw["comments"]["nodes"]))
    return Thread(id=raw["id"], place=place, remarks=tuple(remarks))


def _is_said(raw: Json | None) -> bool:
    """The comments of a review that is still being written are not."""
    return bool(raw and raw["publishedAt"] and raw["body"].strip())


def _remark(raw: Json) -> Remark:
    author, (body, key) = raw["author"] or {}, unmarked(raw["body"])
    return Remark(
        id=raw["id"],
        author=author.get("login", "ghost"),
        body=body,
        url=raw["url"],
        is_bot=author.get("__typename") == "Bot",
        may_write=raw.get("authorAssociation") == "OWNER"
        or bool((raw.get("pullRequestReview") or raw).get("authorCanPushToRepository")),
        made_at=raw["publishedAt"],
        key=key if raw["viewerDidAuthor"] else "",
    )


def _graphql(project: Project, pull: Pull, query: str, variables: Json, body: str = "") -> Any:
    fields = [
        f"--{'raw-field' if isinstance(value, str) else 'field'}={name}={value}"
        for name, value in ({"query": query} | variables).items()
        if value
    ]
    words = (
        "api",
        f"--hostname={pull.host}",
        "graphql",
        *fields,
        *["--field=body=@-"] * bool(body),
    )
    return GH.json(Json, project.root, *words, stdin=body).get("data")


def _rest(project: Project, pull: Pull, path: str) -> Json:
    words = ("api", f"--hostname={pull.host}", f"repos/{pull.repository}/{path}")
    return GH.json(Json, project.root, *words)
