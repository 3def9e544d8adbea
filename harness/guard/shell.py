"""What a shell remembers between commands, and the builtins that change it."""

import os
import re

from harness.guard.call import Call
from harness.guard.options import certain
from harness.guard.special import check_variable
from harness.guard.values import Word, literal
from harness.guard.verdict import Forbidden, Sensitive, Unproven

# Variables that may be printed, though their values are not relied on.
_PUBLIC = "USER LOGNAME SHELL PATH LANG TERM OSTYPE TMPDIR VIRTUAL_ENV NODE_ENV RANDOM OLDPWD $ #"
# Names that mean nothing to a shell. zsh gives a meaning to `path` and its like.
_OWN_NAME = r"(?!.*(path|proxy)$|npm_|argv$|status$)[a-z_][a-z\d_]*|[A-Z]|FILES?|DIR|ROOT|BASE|SRC"


class Shell:
    def __init__(self, cwd: str | None, variables: dict[str, Word] | None = None) -> None:
        self.cwd = cwd
        self.variables = dict(variables or {})

    def copy(self) -> "Shell":
        return Shell(self.cwd, self.variables)

    def keep_common(self, other: "Shell") -> bool:
        """Either this or `other` may hold from here on. Returns whether anything was forgotten."""
        before = self.copy()
        if self.cwd != other.cwd:
            self.cwd = None
        for name in self.variables.keys() | other.variables.keys():
            if name not in self.variables or name not in other.variables:
                self.variables.pop(name, None)  # it may still be the environment's
            elif self.variables[name] != other.variables[name]:
                self.variables[name] = Word(None)
        return (before.cwd, before.variables) != (self.cwd, self.variables)

    def value(self, name: str) -> Word:
        if name in self.variables:
            return self.variables[name]
        if name == "?":
            return Word(("0", "1"))  # stands for any number
        if name == "PWD" and self.cwd:
            return literal(self.cwd)
        if name == "HOME":
            return literal(os.path.expanduser("~"))
        if name in _PUBLIC.split():
            return Word(None)
        if name == "HISTFILE":
            raise Forbidden("$HISTFILE is shell history")
        raise Sensitive(f"${name} may hold a secret")

    def assign(self, name: str, value: Word) -> None:
        self.variables[name] = value
        if not re.fullmatch(_OWN_NAME, name) or name in os.environ:
            raise Unproven(f"setting {name} can change what a program does")

    def run_builtin(self, call: Call) -> None:
        {"cd": self._cd, "read": self._read, "export": self._export}[call.name](call)

    def _cd(self, call: Call) -> None:
        start, self.cwd = self.cwd, None
        target = certain(call.words[0]) if len(call.words) == 1 else "-"
        searched = os.environ.get("CDPATH") and not re.match(r"/|\.\.?(/|$)", target)
        if target[:1] in "-+" or searched or (start is None and not os.path.isabs(target)):
            raise Unproven("where cd leads is not known")
        joined = os.path.join(start or "", target)
        # `..` undoes a link for cd, and not for other programs.
        if os.path.realpath(joined) != os.path.realpath(os.path.normpath(joined)):
            raise Unproven("where cd leads is not known")
        if not os.path.isdir(joined) or not os.access(joined, os.X_OK):
            raise Unproven(f"{target} is not a folder")
        self.cwd = os.path.normpath(joined)
        call.places.resolve(target, start)

    def _read(self, call: Call) -> None:
        for word in call.words:
            if word.text != "-r":
                self.assign(certain(word), Word(None))

    def _export(self, call: Call) -> None:
        if not call.words:
            raise Sensitive("the environment may hold secrets")
        for word in call.words:
            name, equals, value = certain(word).partition("=")
            check_variable(call, name, literal(value) if equals else Word(None))
