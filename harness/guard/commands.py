"""Judging one simple command, and those that it starts."""

import os
import shlex
from collections.abc import Callable
from glob import escape

from harness.guard.call import Call
from harness.guard.dangers import check_dangers
from harness.guard.findings import Findings
from harness.guard.places import Places
from harness.guard.policy import Policy
from harness.guard.readers import check_reader, with_subcommand
from harness.guard.rules import allows, catches, may_catch, names_program
from harness.guard.special import HANDLERS
from harness.guard.syntax import MAX_DEPTH
from harness.guard.values import Stream, Word
from harness.guard.verdict import Forbidden, OverLimit, Sensitive, Unproven

MAX_COMMANDS = 2000
# How far into a wrapper's arguments the command that it runs is looked for.
MAX_WRAPPER_WORDS = 24
_SYSTEM_FOLDERS = ("", "/bin", "/usr/bin")
_RUNS_SCRIPTS = ("shell", "evaluates")


class Commands:
    def __init__(
        self,
        policy: Policy,
        places: Places,
        findings: Findings,
        run_script: Callable[[str, Call], None],
    ) -> None:
        self._policy, self._places, self._findings = policy, places, findings
        self._run_script = run_script
        self._count = self._depth = 0

    def call(self, words: list[Word], cwd: str | None, stdin: Stream | None) -> Call:
        name = os.path.basename(words[0].text or "") if words else ""
        return Call(
            name, words[1:], cwd, stdin, self._places, self._policy, self.run, self._run_script
        )

    def run(
        self, words: list[Word], cwd: str | None, stdin: Stream | None, piped: bool = False
    ) -> Stream | None:
        """Note what stands against the command. Returns what is known of its output."""
        self._count += 1
        if self._count > MAX_COMMANDS or self._depth > MAX_DEPTH:
            raise OverLimit(f"it has over {MAX_COMMANDS} commands, or {MAX_DEPTH} levels of them")
        if not words:
            return None
        call = self.call(words, cwd, stdin)._replace(piped=piped)
        self._depth += 1
        try:
            with self._findings:
                self.apply_rules(words, call)
                return self._prove_or_excuse(words, call)
            return None
        finally:
            self._depth -= 1

    def apply_rules(self, words: list[Word], call: Call) -> None:
        """The rules that deny or force a prompt."""
        spelled = _spelled(words)
        flags = self._policy.programs.get(call.name, {}).get("flags", ())
        for rule in self._policy.deny:
            if catches(rule, spelled, flags):
                raise Forbidden(rule.reason)
        check_dangers(call)
        for rule in self._policy.confirm:
            if catches(rule, spelled, flags):
                self._findings.add("confirm", rule.reason)

    def _prove_or_excuse(self, words: list[Word], call: Call) -> Stream | None:
        try:
            output = self._prove(words, call)
        except Unproven as doubt:
            self._look_inside(call)
            self._check_no_secret_named(call)
            if isinstance(doubt, Sensitive):
                raise
            self._excuse(words, call, doubt)
            return None
        if any(word.text is None for word in words):
            self._check_no_rule_may_catch(words, call)
        return output

    def _prove(self, words: list[Word], call: Call) -> Stream | None:
        path = words[0].text
        if not path:
            raise Unproven("the program is not known until it runs")
        if os.path.dirname(path) not in _SYSTEM_FOLDERS:
            raise Unproven(f"{path} is not known to just read")
        self._places.resolve(".", call.cwd)
        asked = call.words[0].text if len(call.words) == 1 else None
        if (call.name if asked == "--version" else f"{call.name}:{asked}") in self._policy.versions:
            return None
        if not self._policy.programs.get(call.name, {}).get("handler"):
            call = with_subcommand(call)
        handler = call.program.get("handler")
        if handler in ("runs", "evaluates"):
            raise Unproven(f"{call.name} is not known to just read")
        return HANDLERS[handler](call) if handler else check_reader(call)

    def _excuse(self, words: list[Word], call: Call, doubt: Unproven) -> None:
        """Let a trusted check or an allow rule answer the doubt, or else note it."""
        texts = [word.text for word in words]
        folder = os.path.realpath(call.cwd) if call.cwd else ""
        if None in texts and not any(word.pattern for word in words):
            raise doubt
        if not self._places.contains(folder):
            raise doubt
        spelled = [word.pattern if word.pattern and word.values else word.text for word in words]
        if folder == self._places.root and any(_split(c) == spelled for c in self._policy.checks):
            self._findings.add("allow", "it is one of the trusted checks")
        elif rule := next((rule for rule in self._policy.allow if allows(rule, spelled)), None):
            self._findings.add("allow", rule.reason)
        else:
            exact = None if None in spelled else shlex.join(escape(t or "") for t in spelled)
            self._findings.add("ask", str(doubt), exact)

    def _check_no_rule_may_catch(self, words: list[Word], call: Call) -> None:
        """A word that is not known may be the very one that a rule of the user's denies."""
        spelled = [
            each for word in words for each in ([None] if word.values is None else word.values)
        ]
        for rule in (*self._policy.deny, *self._policy.confirm):
            if names_program(rule, call.name) and (None in spelled or may_catch(rule, spelled)):
                raise Unproven(f"a rule may apply: {rule.reason}")

    def _check_no_secret_named(self, call: Call) -> None:
        secret = None
        for word in call.words:
            for value in word.values or (word.pattern,):
                path = value.rpartition("=")[2].removeprefix("@")
                try:
                    if path and len(path) < 1024 and not any(map(str.isspace, path)):
                        self._places.check_not_secret(path, call.cwd)
                except Sensitive as found:
                    secret = found  # history, which is denied, may still follow
        if secret:
            raise secret

    def _look_inside(self, call: Call) -> None:
        """Apply the deny rules to whatever a wrapper that was not understood may run."""
        programs = self._policy.programs
        first = call.words[0].text if call.words else ""
        table = programs.get(f"{call.name} {first}") or programs.get(call.name, {})
        handler = table.get("handler")
        if handler not in ("runs", "wrapper", "command", "env", "xargs", "find", *_RUNS_SCRIPTS):
            return
        texts = [word.text or "" for word in call.words]
        if handler == "find":
            starts = [at + 1 for at, text in enumerate(texts) if text.startswith(("-exec", "-ok"))]
        else:
            starts = _command_starts(texts, first=int(f"{call.name} {first}" in programs))
        with self._findings.only_objections():
            for start in starts:
                self.run(call.words[start:], call.cwd, call.stdin)
            for text in texts if handler in _RUNS_SCRIPTS else ():
                if " " in text:
                    self._run_script(text, call)


def _command_starts(texts: list[str], first: int) -> list[int]:
    """Where the command may start: at each word that may be an option's value, and one further."""
    starts = []
    for at, text in enumerate(texts[first:MAX_WRAPPER_WORDS], first):
        if not text.startswith("-") and "=" not in text and not text[:1].isdigit():
            starts.append(at)
            if at == first or not texts[at - 1].startswith("-") or texts[at - 1] == "--":
                break
    return starts


def _spelled(words: list[Word]) -> list[str | None]:
    """With each glob as the names that it matches."""
    spelled: list[str | None] = []
    for word in words:
        spelled += word.values if word.pattern and word.values else [word.text]
    return spelled


def _split(check: str) -> list[str]:
    try:
        return shlex.split(check)
    except ValueError:
        return []
