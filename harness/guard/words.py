"""Splitting a simple command into words, by the shell's quoting rules.

tree-sitter's words differ from the shell's: it splits at an escaped newline, drops an escaped
space and misses backticks in places. So words are read from the source, and the tree is asked
only where an expansion ends.
"""

import re
from collections.abc import Callable
from typing import TYPE_CHECKING, Literal, NamedTuple

from harness.guard.verdict import OverLimit, Unproven

if TYPE_CHECKING:
    from harness.guard.syntax import Script


class Part(NamedTuple):
    # `output` is $(...), `pipe` is <(...), and `opaque` is an expansion that is not followed.
    kind: Literal["text", "variable", "output", "pipe", "opaque"]
    text: str
    quoted: bool
    script: "Script | None" = None


RawWord = list[Part]

MAX_WORDS = 10_000
_PLAIN = re.compile(rb"""[^ \t\n\\'"$`;&|<>()]+""")
_IN_QUOTES = re.compile(rb'[^\\"$`]+')
_CHARACTER = re.compile(rb"(?s).[\x80-\xbf]*")
_VARIABLE = rb"\$(?:([A-Za-z_]\w*|[?$#!@*\d-])|\{([A-Za-z_]\w*)\})"
_ESCAPES = {b"n": b"\n", b"t": b"\t", b"r": b"\r", b"\\": b"\\"}


class Lexer:
    """Reads `source[start:end]`, and raises `Unproven` at anything that is no part of a word."""

    def __init__(
        self,
        source: bytes,
        start: int,
        end: int,
        expansion_at: Callable[[int, bool], tuple[Part, int]],
    ) -> None:
        self._source, self._at, self._end = source, start, end
        self._expansion_at = expansion_at

    def words(self) -> list[RawWord]:
        words: list[RawWord] = [[]]
        while self._at < self._end:
            if self._skip(b"\\\n"):
                continue
            if self._skip(b" ") or self._skip(b"\t"):
                words += [[]] if words[-1] else []
            elif not words[-1] and self._sees(b"#"):
                raise Unproven("a comment stands inside a command")
            elif len(words) > MAX_WORDS:
                raise OverLimit(f"a command has over {MAX_WORDS} words")
            else:
                words[-1] += self._unquoted()
        return [word for word in words if word]

    def document(self) -> RawWord:
        """The body of a heredoc whose delimiter is not quoted."""
        parts = []
        while self._at < self._end:
            parts.append(_text(b'"') if self._skip(b'"') else self._quoted())
        return parts

    def _unquoted(self) -> list[Part]:
        if plain := self._match(_PLAIN):
            return [_text(plain[0], quoted=False)]
        if self._skip(b"'"):
            return [_text(self._until(b"'"))]
        if self._skip(b'"'):
            parts = [_text(b"")]
            while not self._skip(b'"'):
                parts.append(self._quoted())
            return parts
        if self._skip(b"\\"):
            return [_text(self._take())]
        if self._skip(b"$'"):
            return [_text(re.sub(rb"(?s)\\(.?)", _unescape, self._until(b"'")))]
        if self._sees(b"$", b"`", b"<(", b">("):
            return [self._expansion(quoted=False)]
        raise Unproven("its words are not understood")

    def _quoted(self) -> Part:
        if plain := self._match(_IN_QUOTES):
            return _text(plain[0])
        if self._sees(b"$", b"`"):
            return self._expansion(quoted=True)
        self._take()
        escaped = self._take()
        if escaped == b"\n":
            return _text(b"")
        return _text(escaped if escaped in b'$`"\\' else b"\\" + escaped)

    def _expansion(self, quoted: bool) -> Part:
        if self._sees(b"$(", b"${", b"`", b"<(", b">(") and not self._is_variable():
            part, self._at = self._expansion_at(self._at, quoted)
            if self._at > self._end:
                raise Unproven("a substitution runs past its word")
            return part
        if variable := self._match(re.compile(_VARIABLE)):
            name = (variable[1] or variable[2]).decode()
            # In zsh, $name[...] is arithmetic and $name:h rewrites the value.
            modified = variable[1] and re.match(rb"\[|:[A-Za-z&]", self._next(2))
            return Part("opaque" if modified else "variable", name, quoted)
        self._take()
        if re.match(rb"[\[=~^+]|\\\n", self._next(2)) or (not quoted and self._sees(b'"')):
            raise Unproven("a `$` is not understood")
        return _text(b"$")

    def _is_variable(self) -> bool:
        return bool(re.compile(_VARIABLE).match(self._source, self._at, self._end))

    def _match(self, pattern: re.Pattern[bytes]) -> re.Match[bytes] | None:
        if found := pattern.match(self._source, self._at, self._end):
            self._at = found.end()
        return found

    def _next(self, count: int) -> bytes:
        return self._source[self._at : min(self._at + count, self._end)]

    def _sees(self, *texts: bytes) -> bool:
        return self._source.startswith(texts, self._at, self._end)

    def _skip(self, text: bytes) -> bool:
        if seen := self._sees(text):
            self._at += len(text)
        return seen

    def _take(self) -> bytes:
        if not (character := self._match(_CHARACTER)):
            raise Unproven("a quote or an escape is left open")
        return character[0]

    def _until(self, closing: bytes) -> bytes:
        start, end = self._at, self._source.find(closing, self._at, self._end)
        if end < 0:
            raise Unproven("a quote is left open")
        self._at = end + 1
        return self._source[start:end]


def bare_text(word: RawWord) -> str | None:
    """The word, if it has no quotes and no expansions."""
    plain = all(part.kind == "text" and not part.quoted for part in word)
    return "".join(part.text for part in word) if plain else None


def _text(raw: bytes, quoted: bool = True) -> Part:
    return Part("text", raw.decode(errors="replace"), quoted)


def _unescape(escape: re.Match[bytes]) -> bytes:
    if escape[1] not in _ESCAPES:
        raise Unproven("an escape in $'...' is not understood")
    return _ESCAPES[escape[1]]
