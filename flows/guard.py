"""What users do with the guard: try a command, and read its decisions."""

import shlex
from collections import Counter
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from harness.guard.judge import judge
from harness.guard.launch import log_file
from harness.guard.log import Entry, read_log
from harness.guard.rules import allows, catches
from harness.guard.settings import load_policy
from harness.guard.verdict import Verdict, unreadable_rules
from state.errors import WipdeckError
from state.types.project import Project


class Decided(NamedTuple):
    entry: Entry
    agent: str
    times: int  # how often the same command, or an ask for the same rules, is in the log
    has_rule: bool  # whether a rule now decides what was an ask


class History(NamedTuple):
    decisions: list[Decided]  # newest first
    notice: str = ""


def checker(project: Project) -> Callable[[str], Verdict]:
    """Judges commands as if an agent ran them in the working directory. Nothing is logged."""
    try:
        policy = load_policy(project)
    except WipdeckError as error:
        held = unreadable_rules(error)
        return lambda _: held
    return lambda command: judge(command, policy, str(project.checkout), str(Path.cwd()))


def history(project: Project) -> History:
    from flows.members import MEMBERS

    entries = read_log(str(log_file(project)))[::-1]
    names = {member.id: member.name for member in MEMBERS.all(project.key)}
    counts = Counter(map(subject, entries))
    ruled: set[str] = set()
    try:
        policy = load_policy(project)
        notice = "" if policy.enabled else "The guard is off: `enabled = false` under [guard]."
        for rule in {rule for entry in entries for rule in entry.rules}:
            words = shlex.split(rule)
            if any(allows(each, words) for each in policy.allow):
                ruled.add(rule)
            if any(catches(each, words) for each in policy.deny):
                ruled.add(rule)
    except WipdeckError as error:
        notice = f"Every command is held until you fix {error}"
    return History(
        [
            Decided(
                entry,
                names.get(entry.agent, entry.agent),
                counts[subject(entry)],
                bool(entry.rules) and ruled.issuperset(entry.rules),
            )
            for entry in entries
        ],
        notice,
    )


def subject(entry: Entry) -> tuple[str, ...]:
    """What makes two decisions the same, such as `npm test` alone and piped to `tail`."""
    return (entry.decision, *(entry.rules or [entry.command]))
