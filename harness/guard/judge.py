"""Following a command line as the shell would, without running any of it."""

import os
import re
from itertools import takewhile

from harness.guard.call import Call
from harness.guard.commands import Commands
from harness.guard.dangers import check_write
from harness.guard.expansion import expand, expand_whole
from harness.guard.findings import Findings
from harness.guard.places import Places
from harness.guard.policy import Policy
from harness.guard.shell import Shell
from harness.guard.special import check_variable
from harness.guard.syntax import Block, Redirect, Script, Simple, Statement, Unclear, parse
from harness.guard.values import NO_INPUT, UNKNOWN, Stream, Word, literal, printed
from harness.guard.verdict import OverLimit, Unproven, Verdict
from harness.guard.words import Part, RawWord, bare_text

MAX_STATEMENTS = 4000
_BUILTINS = ("cd", "read", "export")
_NO_FILE = ("/dev/null", "/dev/stdout", "/dev/stderr")
_FORK_BOMB = r"(?:^|[\s;])([\w:]{1,32}) ?\(\) ?\{ ?\1 ?\| ?\1 ?&"


def judge(command: str, policy: Policy, root: str, cwd: str) -> Verdict:
    """What to do with `command`, run in `cwd` for the checkout at `root`."""
    if not policy.enabled:
        return Verdict("ask", "the guard is turned off")
    try:
        return _Judge(policy, root).verdict(command, cwd)
    except OverLimit as error:
        return Verdict("confirm", str(error))
    except RecursionError:
        return Verdict("confirm", "the command nests too deeply to check")


class _Judge:
    def __init__(self, policy: Policy, root: str) -> None:
        self._policy, self._findings, self._places = policy, Findings(), Places(root, policy)
        self._commands = Commands(policy, self._places, self._findings, self._inner_script)
        self._statements = 0

    def verdict(self, command: str, cwd: str) -> Verdict:
        script = parse(command.replace("\0", "\1"))  # no path can be looked up with a NUL
        if not script:
            return Verdict("ask", "there is no command")
        self._script(script, Shell(os.path.abspath(cwd)), NO_INPUT)
        verdict = self._findings.verdict()
        if verdict.decision != "ask":
            return verdict
        if "()" in command and re.search(_FORK_BOMB, command):
            return Verdict("deny", "it is a fork bomb")
        if command.strip() in self._policy.checks and os.path.realpath(cwd) == self._places.root:
            return Verdict("allow", "it is one of the trusted checks")
        return verdict

    def _inner_script(self, script: str, call: Call) -> None:
        self._script(parse(script), Shell(call.cwd), call.stdin)

    def _script(self, script: Script, shell: Shell, stdin: Stream | None) -> Stream | None:
        """Returns what is known of the output, if the script is one pipeline."""
        pipelines = _pipelines(script)
        if len(pipelines) > 1 and stdin is not NO_INPUT:
            stdin = None  # one command may leave half a line for the next
        output = None
        start, certain = shell.copy(), shell.copy()
        for before, statements, after in pipelines:
            if before == "||":
                shell.keep_common(certain)
            reached = shell.copy()
            output = self._pipeline(statements, shell, stdin)
            if before == "||":
                shell.keep_common(reached)
            elif before != "&&":
                certain = shell.copy()  # only the first of a chain is sure to run
            if after not in ("&&", "||"):
                shell.keep_common(certain)
                if after == "&":
                    shell.keep_common(start)
                start = shell.copy()
        return output if len(pipelines) == 1 else None

    def _pipeline(self, stages: Script, shell: Shell, stdin: Stream | None) -> Stream | None:
        own = shell
        for stage in stages:
            if isinstance(stage, str):
                stdin = None  # `|&` mixes errors in
            else:
                own = shell.copy() if len(stages) > 1 else shell
                stdin = self._statement(stage, own, stdin, piped=stage is not stages[0])
        shell.keep_common(own)  # zsh runs the last stage in the shell itself
        return stdin

    def _statement(
        self, node: Statement, shell: Shell, stdin: Stream | None, piped: bool
    ) -> Stream | None:
        self._statements += 1
        if self._statements > MAX_STATEMENTS:
            raise OverLimit(f"it has over {MAX_STATEMENTS} statements")
        if isinstance(node, Unclear):
            self._findings.add("ask", node.reason)
            self._script(node.inside, shell.copy(), None)
            return None
        before = shell.copy()
        for redirect in node.redirects:
            with self._findings:
                stdin = self._redirect(redirect, shell, stdin)
        output = None
        with self._findings:
            if isinstance(node, Simple):
                output = self._simple(
                    node, shell, stdin, piped and not any(map(_replaces_input, node.redirects))
                )
            else:
                self._block(node, shell, stdin)
        if any(each.operator in ("<", "<&", ">&") for each in node.redirects):
            shell.keep_common(before)  # if the redirection fails, the statement does not run
        quiet = all(
            each.operator[0] == "<" or (each.descriptor, each.operator) == ("2", ">")
            for each in node.redirects
        )
        return output if quiet else None

    def _simple(
        self, node: Simple, shell: Shell, stdin: Stream | None, piped: bool
    ) -> Stream | None:
        settings = list(takewhile(bool, map(_setting, node.words)))
        raw = node.words[len(settings) :]
        if not raw:
            for name, value in filter(None, settings):
                with self._findings:
                    shell.assign(name, self._whole(value, shell))
            return None
        words = self._expand(raw, shell)
        call = self._commands.call(words, shell.cwd, stdin)
        for name, value in filter(None, settings):
            with self._findings:
                setting = self._whole(value, shell)
                if (name, setting.text, call.name) != ("IFS", "", "read"):
                    check_variable(call, name, setting)
        if bare_text(raw[0]) in _BUILTINS:
            self._commands.apply_rules(words, call)
            shell.run_builtin(call)
            return None
        return self._commands.run(words, shell.cwd, stdin, piped)

    def _block(self, node: Block, shell: Shell, stdin: Stream | None) -> None:
        words = self._expand(node.words, shell)
        if node.kind in ("group", "subshell"):
            self._script(node.bodies[0], shell if node.kind == "group" else shell.copy(), stdin)
            return
        shared = stdin if stdin is NO_INPUT else None
        if node.kind == "branches":
            for body in node.bodies:
                branch = shell.copy()
                self._script(body, branch, shared)
                shell.keep_common(branch)
            return
        while True:  # until another round could teach nothing new
            turn = shell.copy()
            if node.kind == "for":
                known = all(word.values is not None for word in words)
                values = tuple(value for word in words for value in word.values or ())
                with self._findings:
                    turn.assign(node.variable, Word(values if known else None))
            else:
                self._script(node.bodies[0], turn, shared)
            tested = turn.copy()
            self._script(node.bodies[-1], turn, shared)
            if not shell.keep_common(turn) | shell.keep_common(tested):
                return

    def _redirect(self, redirect: Redirect, shell: Shell, stdin: Stream | None) -> Stream | None:
        """Returns what standard input is afterwards."""
        operator = redirect.operator
        if operator.startswith("<") and redirect.descriptor not in ("", "0"):
            self._findings.add("ask", "it reads from another file descriptor")
        # zsh reads a pipe as well as a redirection, so then neither is the whole input.
        alone = stdin is NO_INPUT
        if operator.startswith("<<"):
            text = self._whole(redirect.target, shell).text
            return printed(text + "\n" * (operator == "<<<")) if text and alone else None
        if operator == "<" and [part.kind for part in redirect.target] == ["pipe"]:
            output = self._script(redirect.target[0].script or [], shell.copy(), None)
            return output if alone and output is not NO_INPUT else None
        targets = self._expand([redirect.target], shell) if redirect.target else [literal("-")]
        text = targets[0].text if len(targets) == 1 else None
        if operator == "<":
            self._commands.call([], shell.cwd, None).reads(targets)
            paths = [path for word in targets for path in word.values or ()]
            if any(os.path.isdir(os.path.join(shell.cwd or "", path)) for path in paths):
                raise Unproven("its input is a folder")
            return NO_INPUT if alone and text == "/dev/null" else None
        if "&" in operator[1:] and text in ("1", "2", "-"):
            return stdin if operator[0] == ">" and redirect.descriptor != "0" else None
        if text not in _NO_FILE or operator.startswith("<"):
            check_write(text or "")
            raise Unproven(f"it writes to {text or 'a file'}")
        return stdin

    def _expand(self, words: list[RawWord], shell: Shell) -> list[Word]:
        def value_of(part: Part) -> Word:
            return self._value(part, shell)

        found = [each for word in words for each in expand(word, value_of, self._places, shell.cwd)]
        for word in found:
            if word.pattern and word.values is None:  # even `echo` would list what it matches
                self._findings.add("ask", f"{word.pattern} is not known to stay in the project")
        return found

    def _whole(self, word: RawWord, shell: Shell) -> Word:
        return expand_whole(word, lambda part: self._value(part, shell))

    def _value(self, part: Part, shell: Shell) -> Word:
        if part.kind == "text":
            return literal(part.text)
        with self._findings:
            if part.kind == "variable":
                return shell.value(part.text)
            output = self._script(part.script or [], shell.copy(), None)
            if part.kind == "opaque":
                raise Unproven("an expansion is not followed")
            if part.kind == "pipe":
                return literal("/dev/stdin")  # stands for the pipe's name
            if output and output.text is not None:
                return literal(output.text.rstrip("\n"))
            if output and output.separator == "\n":
                return Word(tuple(output.lines()), single=False)
        return UNKNOWN


def _pipelines(script: Script) -> list[tuple[str, Script, str]]:
    """Each pipeline, with the operators before and after it."""
    found: list[tuple[str, Script, str]] = []
    before: str = ";"
    stages: Script = []
    for item in [*script, ";"]:
        if not isinstance(item, str) or item == "|&":
            stages.append(item)
        elif item != "|" and stages:
            found.append((before, stages, item))
            before, stages = item, []
    return found


def _setting(word: RawWord) -> tuple[str, RawWord] | None:
    """The name and value of a word that assigns."""
    first = word[0]
    name = re.match(r"([A-Za-z_]\w*)=", first.text, re.ASCII)
    if first.kind != "text" or first.quoted or not name:
        return None
    return name[1], [first._replace(text=first.text[name.end() :]), *word[1:]]


def _replaces_input(redirect: Redirect) -> bool:
    return redirect.operator.startswith("<") or redirect.descriptor == "0"
