"""Sorting a program's arguments into options and operands, as its table describes them."""

import re
from typing import NamedTuple

from harness.guard.policy import Program
from harness.guard.values import Word, literal
from harness.guard.verdict import Unproven

_WITH_VALUE = ("values", "files", "names", "revisions", "scripts")


class Arguments(NamedTuple):
    options: list[tuple[str, Word | None]]
    operands: list[Word]

    def has(self, *names: str) -> bool:
        return any(name in names for name, _ in self.options)

    def values(self, *names: str) -> list[Word]:
        return [value for name, value in self.options if name in names and value]

    def texts(self, *names: str) -> list[str]:
        return [certain(value) for value in self.values(*names)]


def certain(word: Word) -> str:
    if word.text is None:
        raise Unproven("an argument is not known until it runs")
    return word.text


def possible(word: Word) -> tuple[str, ...]:
    if word.values is None:
        raise Unproven(f"{word.pattern or 'an argument'} is not known to stay in the project")
    return word.values


def paths_or_here(operands: list[Word]) -> list[str]:
    """With `.` wherever there may be no operand at all."""
    given = any(word.single or word.pattern for word in operands)
    return [path for word in operands for path in possible(word)] + ["."] * (not given)


def sort_arguments(name: str, program: Program, words: list[Word]) -> Arguments:
    return _Sorter(name, program, words).sort()


class _Sorter:
    def __init__(self, name: str, program: Program, words: list[Word]) -> None:
        self._name, self._program, self._pending = name, program, words[::-1]
        self._flags = program.get("flags", ())
        self._valued = {option for key in _WITH_VALUE for option in program.get(key, ())}
        self._found = Arguments([], [])
        # An option that is not listed may take the next word, whatever that looks like.
        self._after_unlisted = False
        for word in words:
            self._refuse(word.text or "")

    def sort(self) -> Arguments:
        while self._pending:
            word = self._pending.pop()
            text = word.text
            if text == "--" and not self._after_unlisted:
                break
            if text and text.startswith("-") and text != "-":
                if self._found.operands and self._program.get("options_first"):
                    raise Unproven(f"{self._name} takes {text} for an operand there")
                self._option(text)
                continue
            self._after_unlisted = False
            self._found.operands.append(word)
            if self._program.get("operands") == "command":
                break
            if text is None and any(value.startswith("-") for value in possible(word)):
                raise Unproven(f"an argument of {self._name} may turn out to be an option")
        self._found.operands.extend(reversed(self._pending))
        if shape := self._program.get("value_shape"):
            for value in self._found.texts(*self._valued):
                if not re.fullmatch(shape, value):
                    raise Unproven(f"{self._name} with {value} is not known to just read")
        return self._found

    def _option(self, text: str) -> None:
        doubtful, self._after_unlisted = self._after_unlisted, False
        name, equals, attached = text.partition("=")
        if name in self._program.get("pairs", ()):
            self._found.options.extend((name, self._value(name)) for _ in range(2))
        elif text.startswith("--") or (len(name) > 2 and name in self._flags):
            self._long(name, literal(attached) if equals else None, doubtful)
        elif text[1:].isdigit() and "-NUMBER" in self._flags:
            self._found.options.append(("-NUMBER", None))
        else:
            self._cluster(text, doubtful)

    def _long(self, name: str, value: Word | None, doubtful: bool) -> None:
        if name in self._valued:
            value = value or (None if doubtful else self._value(name))
        elif name not in self._flags:
            self._unlisted(name)
            self._after_unlisted = value is None
        self._found.options.append((name, value))

    def _cluster(self, text: str, doubtful: bool) -> None:
        for index, letter in enumerate(text[1:], 2):
            name, rest = f"-{letter}", text[index:]
            if name in self._valued:
                if text != name and self._program.get("detached"):
                    raise Unproven(f"{self._name} {text} is not understood")
                unsure = doubtful or self._after_unlisted
                value = literal(rest) if rest else None if unsure else self._value(name)
                self._found.options.append((name, value))
                return
            if name not in self._flags:
                self._unlisted(name)
                self._after_unlisted = True
            self._found.options.append((name, None))

    def _value(self, name: str) -> Word:
        if not self._pending or not self._pending[-1].single:
            raise Unproven(f"the value of {self._name} {name} is not known")
        # Some programs take a value only if it is attached, and this word for an option.
        dashed = any(re.match(r"--?[A-Za-z]", value) for value in possible(self._pending[-1]))
        if dashed and name not in (*self._program.get("scripts", ()), "--sort"):
            raise Unproven(f"the value of {self._name} {name} may be taken for an option")
        return self._pending.pop()

    def _unlisted(self, name: str) -> None:
        if "*" not in self._flags:
            raise Unproven(f"{self._name} {name} is not known to just read")

    def _refuse(self, text: str) -> None:
        """Looks at every word, since any of them may be an option after all."""
        name = text.partition("=")[0]
        for refused in self._program.get("refuse", ()):
            if refused.startswith("--"):
                found = len(name) > 2 and refused.startswith(name) and name not in self._flags
            else:
                short = text.startswith("-") and not text.startswith("--")
                found = short and refused[1] in self._letters(text)
            if found:
                raise Unproven(f"{self._name} {refused} does more than read the project")

    def _letters(self, cluster: str) -> str:
        """Without the value that is attached to a leading option."""
        return cluster[1:2] if cluster[:2] in self._valued else cluster[1:]
