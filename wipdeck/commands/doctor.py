"""`wipdeck doctor`."""

from flows.checkup import Finding, check_up
from flows.settings import Config
from wipdeck.command import Call, Result, command
from wipdeck.settings import SHAPES

SIGNS = {"ok": "✓", "missing": "-", "warning": "!", "problem": "✗"}


@command("doctor", for_agents=True)
def doctor(call: Call) -> Result:
    """Name the harnesses, versions and stores found, and the fix for whatever is missing."""
    findings = check_up(call.project)
    named = {each.found for each in findings}
    mistakes = [each for each in Config(call.project, SHAPES).problems if each not in named]
    findings += [Finding("config", "problem", mistake) for mistake in mistakes]
    width = max(len(each.subject) for each in findings)
    lines = []
    for each in findings:
        lines.append(f"{SIGNS[each.verdict]} {each.subject:{width}}  {each.found}")
        lines += [f"  {'':{width}}  fix: {each.fix}"] if each.fix else []
    is_broken = any(each.verdict == "problem" for each in findings)
    return Result(findings, "\n".join(lines), int(is_broken))
