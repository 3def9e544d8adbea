"""`wipdeck unslop`."""

from pathlib import Path

from flows.unslop import find_slop
from state.files import read_text
from wipdeck.command import Call, Result, arg, command


@command(
    "unslop",
    arg("file", nargs="?", default="-", help="Markdown or plain text; - for standard input"),
    example="README.md",
    for_agents=True,
)
def unslop(call: Call) -> Result:
    """Find the habits of machine-written prose in a text. Exits 1 if there are any."""
    is_file = call.file != "-"
    found = find_slop(read_text(Path(call.file)) if is_file else call.stdin)
    name = f"{call.file}:" if is_file else ""
    lines = [f"{name}{f.line}:{f.column}: {f.rule}: {f.text}  ({f.advice})" for f in found]
    return Result(found, "\n".join(lines) or "Nothing found.", int(bool(found)))
