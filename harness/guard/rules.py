"""Matching commands to rules. A rule is a command's words, with globs; `*` is any words.

In a rule that denies or confirms, `!-n` is an option that the command must not have.
"""

import os
from collections.abc import Callable, Sequence
from fnmatch import fnmatchcase

from harness.guard.policy import Rule

Words = Sequence[str | None]  # None for a word that is not known


def allows(rule: Rule, words: Words) -> bool:
    """Strict: the rule must account for every word, in order."""
    return None not in words and len(words) in _reach(rule.words, words, lambda _: False)


def catches(rule: Rule, words: Words, flags: Sequence[str] = ()) -> bool:
    """Loose: the program by any path, its options anywhere, and any words after the rule's own.

    `flags` are the program's options that are known to take no value.
    """
    if not words[0] or not names_program(rule, os.path.basename(words[0])):
        return False
    arguments = words[1:]
    options = [word for word in rule.words[1:] if _is_option(word)]
    if not all(any(_has_option(word, option) for word in arguments) for option in options):
        return False
    if any(
        _has_option(word, each[1:]) for each in filter(_exempts, rule.words) for word in arguments
    ):
        return False

    def skippable(index: int) -> bool:
        """An option, or what may be its value."""
        before = arguments[index - 1] if index else None
        takes_value = (
            _is_option(before) and before not in ("--", *flags) and "=" not in (before or "")
        )
        return _is_option(arguments[index]) or takes_value

    operands = [word for word in rule.words[1:] if not _is_option(word) and not _exempts(word)]
    tidied = [word and os.path.normpath(word) for word in arguments]
    return any(_reach(operands, each, skippable) for each in (arguments, tidied))


def may_catch(rule: Rule, values: Words) -> bool:
    """Whether some choice among these values could have all the rule's words."""
    return all(
        pattern == "*"
        or _exempts(pattern)
        or any(
            _has_option(v, pattern) if _is_option(pattern) else _matches(v, pattern) for v in values
        )
        for pattern in rule.words[1:]
    )


def names_program(rule: Rule, program: str) -> bool:
    return _matches(program, os.path.basename(rule.words[0]))


def _reach(patterns: list[str], words: Words, skippable: Callable[[int], bool]) -> set[int]:
    """How many words can have been used up once every pattern is matched."""
    reached = {0}
    for pattern in patterns:
        if not reached:
            break
        if pattern == "*":
            reached = set(range(min(reached), len(words) + 1))
            continue
        for index in range(len(words)):
            if index in reached and skippable(index):
                reached.add(index + 1)
        reached = {at + 1 for at in reached if at < len(words) and _matches(words[at], pattern)}
    return reached


def _matches(word: str | None, pattern: str) -> bool:
    if word is None:
        return False
    if word == pattern:
        return True
    if pattern.endswith("*") and pattern[:-1].replace(".", "").isalnum():
        return word.startswith(pattern[:-1])  # spares the hook a regex for each built-in rule
    return any(mark in pattern for mark in "*?[") and fnmatchcase(word, pattern)


def _exempts(pattern: str) -> bool:
    return pattern.startswith("!-")


def _is_option(word: str | None) -> bool:
    return word is not None and word.startswith("-") and word != "-"


def _has_option(word: str | None, option: str) -> bool:
    """Also in a cluster such as `-fd`, with a value, or shortened."""
    if word is None or not _is_option(word):
        return False
    name = word.partition("=")[0]
    if _matches(word, option) or name == option:
        return True
    if option.startswith("--"):
        return len(name) > 3 and option.startswith(name)
    return word[1:].isalpha() and set(option[1:]) <= set(word[1:])
