"""`wipdeck doctor`."""

from flows.checkup import check_up
from wipdeck.command import Call, Result, command

SIGNS = {"ok": "✓", "missing": "-", "warning": "!", "problem": "✗"}


@command("doctor", for_agents=True)
def doctor(call: Call) -> Result:
    """Name the harnesses, versions and stores found, and the fix for whatever is missing."""
    findings = check_up(call.project)
    width = max(len(each.subject) for each in findings)
    lines = []
    for each in findings:
        lines.append(f"{SIGNS[each.verdict]} {each.subject:{width}}  {each.found}")
        lines += [f"  {'':{width}}  fix: {each.fix}"] if each.fix else []
    is_broken = any(each.verdict == "problem" for each in findings)
    return Result(findings, "\n".join(lines), int(is_broken))
