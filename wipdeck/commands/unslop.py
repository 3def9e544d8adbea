"""`wipdeck unslop`."""

import sys
from pathlib import Path

from flows.unslop import Finding, find_slop
from state.files import read_text
from wipdeck.command import Call, Result, arg, command


@command(
    "unslop",
    arg("file", nargs="?", default="-", help="Markdown or plain text; - for standard input"),
    arg("--fix", action="store_true", help="have a model rewrite it, and show the diff"),
    example="README.md",
    for_agents=True,
)
def unslop(call: Call) -> Result:
    """Find the habits of machine-written prose in a text. Exits 1 if there are any."""
    text = call.stdin if call.file == "-" else read_text(Path(call.file))
    if call.fix:
        return _fix(call, text)
    found = find_slop(text)
    return Result(found, _listed(call, found) or "Nothing found.", int(bool(found)))


def _fix(call: Call, old: str) -> Result:
    """A file is rewritten in place. Standard input's rewrite is the output, as from a filter."""
    from flows.unslop.fixing import difference, fix_text, save_rewrite
    from harness.process import calling_agent
    from state.types.text import printable

    if agent := calling_agent():
        call.propose(agent)
    new = fix_text(call.project, old, lambda line: print(printable(line), file=sys.stderr))
    left = find_slop(new)
    report = f"{difference(call.file, old, new) or 'Nothing was changed.'}\n{_listed(call, left)}"
    if call.file != "-":
        save_rewrite(Path(call.file), old, new)
    if call.file == "-" or call.json:
        print(printable(report.rstrip()), file=sys.stderr)
    return Result(left, (new if call.file == "-" else report).rstrip("\n"), int(bool(left)))


def _listed(call: Call, found: list[Finding]) -> str:
    name = "" if call.file == "-" else f"{call.file}:"
    return "\n".join(f"{name}{f.line}:{f.column}: {f.rule}: {f.text}  ({f.advice})" for f in found)
