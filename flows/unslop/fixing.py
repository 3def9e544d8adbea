"""Having a model rewrite a text, and checking that it left alone what is not prose."""

import re
from codecs import BOM_UTF8
from collections import Counter
from collections.abc import Callable
from difflib import unified_diff
from functools import partial
from pathlib import Path

from msgspec.structs import replace

from flows.prompts import render_prompt
from flows.runs.run import Run
from flows.team.routing import Answer, Question, Unreadable, ask
from flows.unslop import find_slop
from flows.unslop.prose import BLANK, prose_only
from state.errors import Refused, WipdeckError
from state.files import read_text, write_atomic
from state.types.project import Project
from state.types.text import one_line

MAX_CHARACTERS = 100_000
LISTED_FINDINGS = 300
SHORT_CHARACTERS = 400  # a text up to this long may be nearly all filler

_CHECKBOX = re.compile(r"(?m)^\s*[-*+] (\[[ xX]\]) ")
_REFERENCE = re.compile(r"(?<![\w&])[#@]\w[\w-]*")


def fix_text(project: Project, text: str, tell: Callable[[str], None]) -> str:
    """Even if code finds nothing in it, since some faults take a reader."""
    if not prose_only(text).replace(BLANK, "").strip():
        return text
    return _rewritten(project, text, lambda _, question: ask(project, question, tell=tell))


def save_rewrite(path: Path, old: str, new: str) -> None:
    """With the line endings and any BOM that the file has."""
    if read_text(path) != old:
        raise Refused(f"{path} changed while it was rewritten, and stays as it is; try again")
    raw = path.read_bytes()
    if new != old:
        ended = new.replace("\n", "\r\n") if b"\r\n" in raw else new
        write_atomic(path.resolve(), BOM_UTF8 * raw.startswith(BOM_UTF8) + ended.encode())


def difference(name: str, old: str, new: str) -> str:
    return "\n".join(unified_diff(old.split("\n"), new.split("\n"), name, name, lineterm=""))


def _rewritten(project: Project, text: str, put: Callable[[int, Question], Answer]) -> str:
    """A rewrite that breaks the rules is asked for once more, and then refused."""
    if len(text) > MAX_CHARACTERS:
        raise WipdeckError(
            f"a model rewrites at most {MAX_CHARACTERS:,} characters; split the text"
        )
    found = [f"- {f.line}: {f.text} ({f.advice})" for f in find_slop(text)[:LISTED_FINDINGS]]
    prompt = render_prompt(project, "unslop", text=text.strip("\n"), findings="\n".join(found))
    question = Question(role="editor", prompt=prompt)
    try:
        return _checked(text, put(1, question).reply)
    except Unreadable as error:
        fault = render_prompt(project, "unreadable", fault=str(error))
    try:
        return _checked(text, put(2, replace(question, prompt=f"{prompt}\n\n{fault}")).reply)
    except Unreadable as error:
        raise Refused(f"the rewrite is not used: {error}") from None


def unslopped(run: Run, key: str, text: str, directory: str = "") -> str:
    """For text that a flow publishes. It stays as it is if it is clean, or no rewrite is sound."""
    if not run.step(key, "", lambda: bool(find_slop(text)), bool):
        return text
    try:
        return _rewritten(run.project, text, partial(_ask, run, key, directory))
    except WipdeckError as error:
        run.say(f"  the text stays as it is: {error}")
        return text


def _ask(run: Run, key: str, directory: str, number: int, question: Question) -> Answer:
    question = replace(question, directory=directory)
    attempt = run.try_ask(f"{key}/{number}", "Unslop the text", question)
    if attempt.answer is None:
        raise Refused(attempt.error)
    return attempt.answer


def _checked(old: str, reply: str) -> str:
    found = re.fullmatch(r"(?s).*?<text>(.*)</text>.*", reply)
    new = (found[1] if found else reply).strip("\n")
    if not new.strip() or (len(old) > SHORT_CHARACTERS and len(new) < len(old) / 3):
        raise Unreadable("most of the text is missing")
    before, after = _fixed_parts(old), _fixed_parts(new)
    for part in (before - after) + (after - before):
        raise Unreadable(f"it changes `{one_line(part)[:60]}`, which is not prose")
    return new + "\n" * old.endswith("\n")


def _fixed_parts(text: str) -> Counter[str]:
    """Code and quotations by the line; anything else by the word, since lines may be refilled."""
    parts = Counter(_CHECKBOX.findall(text) + _REFERENCE.findall(text))
    for line, prose in zip(text.split("\n"), prose_only(text).split("\n"), strict=True):
        if prose.strip(BLANK) or not line.startswith((" ", "\t")):
            spans = (line[slice(*each.span())] for each in re.finditer(f"{BLANK}+", prose))
            parts.update(word.strip("\"'") for span in spans for word in span.split())
        else:
            parts[line.rstrip()] += 1
    return parts
