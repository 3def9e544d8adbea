"""Variables, substitutions, `~`, braces and globs: from a word as written to its values."""

import os
import re
from collections.abc import Callable
from fnmatch import fnmatchcase

from harness.guard.places import Places, Scope
from harness.guard.syntax import MAX_COMMAND_BYTES
from harness.guard.values import UNKNOWN, Word, literal
from harness.guard.verdict import OverLimit, Unproven
from harness.guard.words import Part, RawWord

MAX_BRACE_WORDS = 256
# What an unquoted value must not hold, to reach a program as it is in every shell.
_SPLITS = r"[\s*?\[\\]"
# While a word is expanded, quoted characters with a meaning are moved to a private plane.
_SPECIAL = "*?[]{},~="
_HIDE = {ord(mark): 0xF0000 + ord(mark) for mark in _SPECIAL}
_SHOW = {hidden: mark for mark, hidden in _HIDE.items()}


def expand(
    word: RawWord, value_of: Callable[[Part], Word], places: Places, cwd: str | None
) -> list[Word]:
    """The arguments that one word becomes."""
    pieces = [_piece(part, value_of(part)) for part in word]
    joined = _join(pieces)
    if (text := joined.text) is None:
        bare = "".join(part.text for part in word if part.kind == "text" and not part.quoted)
        if re.search(r"[*?\[{~]", bare):
            return [UNKNOWN._replace(pattern="a glob")]
        return [_shown(joined)]
    if not text and not any(part.quoted for part in word):
        return []
    if not re.search(r"[*?\[{~=]", text):
        return [_shown(joined)]
    try:
        return [found for each in braces(text) for found in _glob(_home(each), places, cwd)]
    except Unproven:
        return [UNKNOWN._replace(pattern=os.path.expanduser(text.translate(_SHOW)))]


def expand_whole(word: RawWord, value_of: Callable[[Part], Word]) -> Word:
    """A word that is neither split nor matched to files, as in an assignment or a heredoc."""
    quoted = [part._replace(quoted=True) for part in word]
    joined = _shown(_join([_piece(part, value_of(part)) for part in quoted]))
    if any(part.kind == "text" and not part.quoted and "~" in part.text for part in word):
        return Word(None)
    return joined


def _piece(part: Part, value: Word) -> Word:
    if part.kind == "text" and not part.quoted:
        return value
    if value.values is None:
        return Word(None, single=part.quoted)
    if part.quoted and not value.single:
        return Word(None)  # several lines as one word
    if not part.quoted and value.text and not re.search(r"[\s\\{},~=]", value.text):
        return value  # bash matches a glob in it to files
    if not part.quoted and any(re.search(_SPLITS, each) for each in value.values):
        return UNKNOWN
    vanishes = not part.quoted and len(value.values) > 1 and "" in value.values
    hidden = tuple(each.translate(_HIDE) for each in value.values)
    return Word(hidden, value.single and not vanishes)


def _join(pieces: list[Word]) -> Word:
    if sum(len(piece.text or "") for piece in pieces) > MAX_COMMAND_BYTES:
        raise OverLimit("a variable grows longer than any command")
    single = all(piece.single for piece in pieces)
    varying = [index for index, piece in enumerate(pieces) if piece.text is None]
    if not varying:
        return literal("".join(piece.text or "" for piece in pieces))
    at = varying[0]
    before, after = _join(pieces[:at]).text, "".join(piece.text or "" for piece in pieces[at + 1 :])
    values = pieces[at].values
    if len(varying) > 1 or values is None or (not single and (before or after)):
        return Word(None, single)
    return Word(tuple(f"{before}{value}{after}" for value in values), single)


def _shown(word: Word) -> Word:
    if word.values is None:
        return word
    return Word(tuple(value.translate(_SHOW) for value in word.values), word.single)


def braces(text: str) -> list[str]:
    """The words that `a{b,c}` and `{1..3}` stand for."""
    done, pending = [], [text]
    while pending:
        text = pending.pop()
        if found := re.search(r"\{([^{},]*,[^{}]*)\}", text):
            head, tail = text[: found.start()], text[found.end() :]
            pending += [head + choice + tail for choice in reversed(found[1].split(","))]
        elif found := re.search(r"\{(0|[1-9]\d{0,2})\.\.([1-9]\d{0,2})\}", text):
            first, last = sorted(map(int, found.groups()))
            choices = ",".join(map(str, range(first, last + 1)))
            pending.append(f"{text[: found.start()]}{{{choices}}}{text[found.end() :]}")
        elif re.search(r"\{[^}]*\.\.[^}]*\}|\{[^,]*,.*\}", text[:4096]) or len(text) > 4096:
            raise Unproven("braces are not followed")
        else:
            done.append(text)
        if len(done) + len(pending) > MAX_BRACE_WORDS:
            raise Unproven("braces give too many words")
    return [each for each in done if each]


def _home(text: str) -> str:
    if text == "~" or text.startswith("~/"):
        return os.path.expanduser("~").translate(_HIDE) + text[1:]
    # zsh turns =name into a program's path, and bash expands the ~ of name=~.
    if re.match(r"~|=\w|\w+=(.*:)?~", text):
        raise Unproven("a home folder is not followed")
    return text


def _glob(text: str, places: Places, cwd: str | None) -> list[Word]:
    shown = text.translate(_SHOW)
    if not re.search(r"[*?]|\[.+\]", text):
        return [literal(shown)]
    found = ["/" if text.startswith("/") else ""]
    for segment in filter(None, text.split("/")):
        found = [path for folder in found for path in _step(folder, segment, places, cwd)]
    found = sorted(path for path in found if os.path.lexists(os.path.join(cwd or "", path)))
    # A glob that matches nothing stays as it is, and shells differ on what these match.
    stays = [shown] if not found or shown != text or re.search(r"\[|\*\*", text) else []
    return [Word((*found, *stays), single=len(found) < 2, pattern=shown)]


def _step(folder: str, segment: str, places: Places, cwd: str | None) -> list[str]:
    """Every path that one more segment of a glob may match, in any shell."""
    if not re.search(r"[*?]|\[.+\]", segment):
        return [os.path.join(folder, segment.translate(_SHOW))]
    if segment == "**":
        below = places.listing(folder or ".", cwd, Scope(hidden=False), folders=True)
        return [folder, *(path if folder else path[2:] for path in below[1:])]
    if re.search(r"\[[:=.\]]|\[[!^]\]|\*\*\*", segment):
        raise Unproven("a glob is not followed")
    # A bracket matches by locale, so take it for any character.
    pattern = re.sub(r"\[[^\]]+\]", "?", segment)
    pattern = "".join("?" if ord(mark) in _SHOW else mark for mark in pattern)
    names = [entry.name for entry in places.entries(places.resolve(folder or ".", cwd))]
    dotted = segment.startswith(".")
    names = [*names, ".."] if dotted else [name for name in names if not name.startswith(".")]
    return [os.path.join(folder, name) for name in names if fnmatchcase(name, pattern)]
