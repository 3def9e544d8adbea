"""Programs whose arguments a table cannot describe: wrappers, shells, find, git and the like."""

import os
import re
from collections.abc import Callable
from itertools import pairwise, takewhile

from harness.guard.call import Call
from harness.guard.options import certain, paths_or_here, possible
from harness.guard.places import Scope
from harness.guard.readers import check_reader, with_subcommand
from harness.guard.values import NO_INPUT, UNKNOWN, Stream, Word, literal, printed
from harness.guard.verdict import Sensitive, Unproven

# A letter for each kind of word in find's expression, to match its shape. Any other is `t`.
_FIND_MARKS = {
    **dict.fromkeys(("-name", "-iname"), "n"),
    **dict.fromkeys(("-o", "-or"), "o"),
    **dict.fromkeys(("-exec", "-print", "-print0"), "a"),
    "-prune": "p",
    "(": "(",
    ")": ")",
    "!": "!",
    "-not": "!",
    ",": ",",
}
_FIND_PRINTS_OTHER = ("-printf", "-ls", "-exec")


def check_variable(call: Call, name: str, value: Word) -> None:
    """Raises unless the variable may be set for a program."""
    allowed = call.policy.variables
    if f"{name}={value.text}" in allowed:
        return
    if name not in allowed or not re.fullmatch(r"[\w+-][\w.+/-]*|", value.text or "?"):
        raise Unproven(f"setting {name} can change what a program does")


def _wrapper(call: Call) -> Stream | None:
    operands = call.arguments().operands
    skipped = call.program.get("skip", 0)
    for word in operands[:skipped]:
        certain(word)
    return call.run(operands[skipped:], call.cwd, call.stdin)


def _command(call: Call) -> Stream | None:
    return None if call.arguments().has("-v", "-V") else _wrapper(call)


def _env(call: Call) -> Stream | None:
    operands = call.arguments().operands
    settings = list(takewhile(lambda word: "=" in (word.text or ""), operands))
    if len(settings) == len(operands):
        raise Sensitive("the environment may hold secrets")
    for setting in settings:
        name, _, value = certain(setting).partition("=")
        check_variable(call, name, literal(value))
    return call.run(operands[len(settings) :], call.cwd, call.stdin)


def _shell(call: Call) -> None:
    arguments = call.arguments()
    if arguments.has("-c") and arguments.operands:
        call.run_script(certain(arguments.operands[0]), call)
        return
    # Such a script is never allowed, as its commands can read away parts of it.
    if not arguments.operands and call.stdin and call.stdin.text:
        call.run_script(call.stdin.text, call._replace(stdin=None))
    raise Unproven(f"{call.name} runs a script from a file or from its input")


def _xargs(call: Call) -> None:
    arguments = call.arguments()
    items = _items(call.stdin, "\0" if arguments.has("-0", "--null") else "\n")
    command = arguments.operands or [literal("echo")]
    if marks := arguments.texts("-I"):
        if arguments.has("-n", "-L", "--max-args"):
            raise Unproven("xargs -I with -n or -L differs between systems")
        command = [_filled(word, marks[-1], items) for word in command]
    else:
        command = [*command, items]
    call.run(command, call.cwd, NO_INPUT)


def _items(stream: Stream | None, separator: str) -> Word:
    if stream is None or (stream.separator != separator and stream.text != ""):
        return UNKNOWN
    lines = stream.lines()
    if separator == "\n" and any(re.search(r"""[\s'"\\]""", line) for line in lines):
        return UNKNOWN
    return Word(tuple(lines), single=False)


def _filled(word: Word, mark: str, items: Word) -> Word:
    if word.text is None:
        return UNKNOWN if any(mark in value for value in possible(word)) else word
    if mark not in word.text:
        return word
    if items.values is None:
        return Word(None)
    return Word(tuple(word.text.replace(mark, item) for item in items.values))


def _find(call: Call) -> Stream | None:
    roots = list(takewhile(lambda w: not any(v[:1] in "-(!" for v in possible(w)), call.words))
    call.looks_at(roots)
    tests, commands = _find_expression(call, call.words[len(roots) :])
    used = {name for name, _ in tests}
    plain = _find_conditions(tests)
    names = [v for name, v in plain if name in ("-name", "-iname") and not re.search(r"[\[\\]", v)]

    def lines() -> list[str]:
        paths = paths_or_here(roots)
        scope, folders = (
            Scope(only=names[0].split("/") if names else ()),
            ("-type", "f") not in plain,
        )
        found = [call.places.listing(path, call.cwd, scope, folders) for path in paths]
        return [path for each in found for path in each]

    for command, batched in commands:
        items = Word(tuple(lines()), single=False)
        words = [_filled(word, "{}", items) for word in command]
        call.run([*words[:-1], items] if batched else words, call.cwd, None)
    if used & set(_FIND_PRINTS_OTHER) or {"-print", "-print0"} <= used:
        return None
    return Stream(lines, separator="\0" if "-print0" in used else "\n")


def _find_conditions(tests: list[tuple[str, str]]) -> list[tuple[str, str]]:
    """The tests that each path given to an action has passed. A choice of names is `a/b`."""
    shape = "".join(_FIND_MARKS.get(name, "t") for name, _ in tests)
    if pruned := re.match(r"(?:(?:[nt!]|\([nto]+\))+po)+(?=.*a)", shape):
        tests, shape = tests[pruned.end() :], shape[pruned.end() :]
    joined = [("", "")]
    for part in re.finditer(r"\((?:no)*n\)|.", shape):
        if part[0] in ("o", "(", ","):
            return []
        group = tests[part.start() : part.end()]
        names = "/".join(value for _, value in group[1::2])
        joined.append(("-name", names) if group[1:] else group[0])
    # Only what comes before the first action narrows what that action is given.
    before = takewhile(lambda test: _FIND_MARKS.get(test[0]) != "a", joined)
    return [test for (last, _), test in pairwise(before) if last not in ("!", "-not")]


def _find_expression(
    call: Call, words: list[Word]
) -> tuple[list[tuple[str, str]], list[tuple[list[Word], bool]]]:
    """Each test with its value, and each -exec command with whether it ends in `+`."""
    tests, commands, pending = [], [], words[::-1]
    while pending:
        name, value = certain(pending.pop()), ""
        if name == "-exec":
            command: list[Word] = []
            while pending and not _ends_exec(command, pending[-1]):
                command.append(literal(certain(pending.pop())))
            commands.append((command, bool(pending) and pending.pop().text == "+"))
        elif name in call.program["values"] or re.fullmatch("-newer[aBcm]t", name):
            value = _find_value(pending, name).text or "*"
        elif name in call.program["names"]:
            call.looks_at([_find_value(pending, name)])
        elif name not in call.program["flags"]:
            raise Unproven(f"find {name} is not known to just read")
        tests.append((name, value))
    return tests, commands


def _ends_exec(command: list[Word], word: Word) -> bool:
    return word.text == ";" or (word.text == "+" and bool(command) and command[-1].text == "{}")


def _find_value(pending: list[Word], name: str) -> Word:
    if not pending or not pending[-1].single:
        raise Unproven(f"the value of find {name} is not known")
    return pending.pop()


def _git(call: Call) -> Stream | None:
    arguments, cwd = call.arguments(), call.cwd
    for folder in arguments.texts("-C"):
        cwd = call.places.resolve(folder, cwd)
    for setting in arguments.texts("-c"):
        if not re.fullmatch(call.program["shape"], setting):
            raise Unproven("git -c can make git run other programs")
    folder = call.places.resolve(".", cwd)
    top = call.places.root
    while folder != call.places.root:
        # A bare repository can arrive with a clone, and its config can name programs to run.
        if os.path.isfile(os.path.join(folder, "HEAD")):
            raise Unproven("git would use the config of a repository inside the project")
        if top == call.places.root and os.path.exists(os.path.join(folder, ".git")):
            top = folder
        folder = os.path.dirname(folder)
    inner = with_subcommand(call._replace(words=arguments.operands, cwd=cwd))
    if inner.name == "git":
        first = arguments.operands[0].text if arguments.operands else None
        raise Unproven(f"git {first or 'with these arguments'} is not known to just read")
    output = check_reader(inner)
    texts = " ".join(word.text or "?" for word in arguments.operands)
    if texts == "rev-parse --show-toplevel" and os.path.exists(os.path.join(top, ".git")):
        return printed(top)
    if re.fullmatch(r"merge-base( \w[\w./~^-]*){2}|rev-parse( --short)? HEAD[~^\d]*", texts):
        return printed("0" * 40)  # stands for any commit's id
    return output if cwd == call.cwd else None


def _tar(call: Call) -> None:
    first = certain(call.words[0]) if call.words else "-"
    if re.fullmatch("[a-eg-zA-Z]*f?", first):  # the old style, without a dash
        call = call._replace(words=[literal(f"-{first}"), *call.words[1:]])
    elif not first.startswith("-"):
        raise Unproven("tar's options are not understood")
    archives = call.arguments().values("-f", "--file")
    if any(":" in name for word in archives for name in possible(word)):
        raise Unproven("tar takes a name with a colon for another machine")
    check_reader(call)


def _ls(call: Call) -> Stream | None:
    check_reader(call)
    arguments = call.arguments()
    if any(name not in ("-1", "-t", "-r", "-S", "-d") for name, _ in arguments.options):
        return None

    def lines() -> list[str]:
        paths = paths_or_here(arguments.operands)
        folders = [path for path in paths if os.path.isdir(call.places.resolve(path, call.cwd))]
        if not folders or arguments.has("-d"):
            return [each for each in paths if os.path.lexists(os.path.join(call.cwd or "", each))]
        if len(paths) > 1:
            raise Unproven("what ls prints for several folders is not followed")
        entries = call.places.entries(call.places.resolve(paths[0], call.cwd))
        return [entry.name for entry in entries if not entry.name.startswith(".")]

    return Stream(lines)


def _echo(call: Call) -> Stream | None:
    texts = [word.text for word in call.words]
    line = " ".join(filter(None, texts))
    plain = all(texts) and "\\" not in line and not line.startswith("-")
    return printed(f"{line}\n") if plain else None


def _printf(call: Call) -> None:
    """The shell's own printf can assign, and zsh's takes a number's argument for arithmetic."""
    words = call.words[1:] if call.words and call.words[0].text == "--" else call.words
    form = certain(words[0]) if words else ""
    conversions = set(re.findall(r"%[-+ #\d.]*(.)", form))
    hides_percent = re.search(r"\\(x25|0?45|[uU])", form)
    if re.match(r"-v|--$", form) or hides_percent or not conversions <= set("%sbqcdiufxoeg"):
        raise Unproven("this printf format is not followed")
    if conversions - set("%sbqc"):
        for word in words[1:]:
            if not re.fullmatch(r"[\d.+-]*", certain(word)):
                raise Unproven("this printf argument is not followed")


def _test(call: Call) -> None:
    """`-v` and the arithmetic of `[[` evaluate their operands, so those must be known."""
    words = call.words[:-1] if call.name != "test" else call.words
    texts = [word.text for word in words]
    compares = ("=", "==", "!=", *(() if call.name == "[[" else ("-eq", "-ne", "-gt", "-lt")))
    on_text = (len(words) == 2 and texts[0] in ("-n", "-z")) or (
        len(words) == 3 and texts[1] in compares
    )
    if on_text and all(word.single for word in words):
        return
    values = [value for word in words for value in possible(word)]
    if any(value in ("-v", "-R", "-t") or re.search(r"[\[$`]", value) for value in values):
        raise Unproven("this test is not followed")
    arithmetic = call.name == "[[" and {"-eq", "-ne", "-gt", "-ge", "-lt", "-le"} & set(values)
    if arithmetic and not all(re.fullmatch(r"-\w\w|\d+", value) for value in values):
        raise Unproven("arithmetic is not followed")
    call.looks_at(words)


def _pwd(call: Call) -> Stream | None:
    return printed(f"{call.cwd}\n") if call.cwd and not call.words else None


def _interpreter(call: Call) -> None:
    if not call.policy.inline_scripts:
        raise Unproven(f"{call.name} runs code that the guard does not read")
    arguments = call.arguments()
    scripts = arguments.texts(*call.program["scripts"])
    if not scripts and [word.text for word in arguments.operands] in ([], ["-"]):
        scripts = [call.stdin.text] if call.stdin and call.stdin.text else []
    if not scripts:
        raise Unproven(f"{call.name} runs a script that is not in the command")
    from harness.guard.inline import scan

    call.reads(arguments.operands)
    for script in scripts:
        scan(call.program["script"], script, lambda path: call.places.check_read(path, call.cwd))


HANDLERS: dict[str, Callable[[Call], Stream | None]] = {
    "wrapper": _wrapper,
    "command": _command,
    "env": _env,
    "shell": _shell,
    "xargs": _xargs,
    "find": _find,
    "git": _git,
    "tar": _tar,
    "ls": _ls,
    "echo": _echo,
    "printf": _printf,
    "test": _test,
    "pwd": _pwd,
    "interpreter": _interpreter,
}
