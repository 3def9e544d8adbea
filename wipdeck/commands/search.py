"""Search from the command line."""

import os
import sys
import time

from flows.search import find
from state.errors import WipdeckError
from state.types.search import NO_END, SOURCES, Hit, Progress, Query
from state.types.text import one_line
from wipdeck.command import Call, Result, arg, command
from wipdeck.commands.notices import warn

_SPANS = {"h": 3600, "d": 86400, "w": 7 * 86400}
_FIELDS = ("source", "id", "title", "snippet", "harness", "updated_at", "kind", "position")


@command(
    "search",
    arg("query", nargs="+", metavar="QUERY", help="put -- before one that starts with a dash"),
    arg("--regex", action="store_true", help="take the query as a regular expression"),
    arg("--all", action="store_true", help="in every project"),
    arg("--in", dest="sources", action="append", type=str.lower, choices=SOURCES),
    arg("--harness", metavar="H", help="only this harness's sessions"),
    arg(
        "--since", metavar="WHEN", help="a date such as 2026-03-15, or an age such as 12h, 3d or 2w"
    ),
    arg("--until", metavar="WHEN", help="the same; a date counts to its end"),
    arg("--limit", type=int, default=50, metavar="N", help="default: 50"),
    example="parse_config --in sessions --since 2w",
    for_agents=True,
)
def search(call: Call) -> Result:
    """Find words, paths or a pattern in sessions, plans and tasks."""
    if call.limit < 1:
        raise WipdeckError("--limit must be 1 or more")
    if call.harness:
        from harness.adapters import adapter_for

        call.harness = adapter_for(call.harness, call.project, os.environ).id
    query = Query(
        call.text(" ".join(call.query)).rstrip("\n"),
        regex=call.regex,
        everywhere=call.everywhere,
        sources=tuple(call.sources or SOURCES),
        harness=call.harness,
        since=_moment(call.since, 0) if call.since else 0,
        until=_moment(call.until, 1) if call.until else NO_END,
        limit=call.limit,
    )
    found = find(call.project, query, _show_progress if sys.stderr.isatty() else None)
    if sys.stderr.isatty():
        sys.stderr.write("\r\x1b[K")
    warn(found.problems + [f"more than {call.limit} hits; raise --limit to see them"] * found.more)
    data = [{name: getattr(hit, name) for name in _FIELDS} for hit in found.hits]
    return Result(data, "\n".join(map(_lines, found.hits)) or "Nothing found.")


def _moment(text: str, days_on: int) -> float:
    from datetime import date, datetime, timedelta

    text = text.strip().lower()
    try:
        if text[-1:] in _SPANS and text[:-1].isdigit():
            return time.time() - int(text[:-1]) * _SPANS[text[-1]]
        year, month, day = text.replace("/", "-").replace(".", "-").split("-")
        if len(year) != 4:
            raise ValueError(year)
        start = date(int(year), int(month), int(day)) + timedelta(days_on)
        return datetime.combine(start, datetime.min.time()).timestamp()
    except (ValueError, OverflowError):
        raise WipdeckError(
            f"{text!r} is no date or age; write it as 2026-03-15, or as 3d"
        ) from None


def _show_progress(progress: Progress) -> None:
    print(
        f"\rIndexing {progress.done:,} of {progress.total:,}", end="", file=sys.stderr, flush=True
    )


def _lines(hit: Hit) -> str:
    day = time.strftime("%Y-%m-%d", time.localtime(hit.updated_at))
    if hit.source == "sessions":
        return f"{one_line(hit.title)}  ({hit.harness}, {day})  {hit.id}\n    {hit.snippet}"
    return f"{hit.id}:{hit.position or 1}  ({hit.source}, {day})\n    {hit.snippet}"
