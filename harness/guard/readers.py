"""Checking a call against its program's table in programs.toml."""

import os
import re

from harness.guard.call import Call
from harness.guard.expansion import braces
from harness.guard.options import Arguments, certain, paths_or_here, possible
from harness.guard.places import STREAMS, Scope
from harness.guard.values import Stream, Word
from harness.guard.verdict import Unproven


def with_subcommand(call: Call) -> Call:
    """The call under the longest name that has a table, such as `git stash list`."""
    for length in (2, 1, 0):
        leading = [word.text or "?" for word in call.words[:length]]
        name = " ".join([call.name, *leading])
        if name in call.policy.programs and not any(" " in word for word in leading):
            return call._replace(name=name, words=call.words[length:])
    first = call.words[0].text if call.words else None
    has_subcommands = any(name.startswith(f"{call.name} ") for name in call.policy.programs)
    shown = f"{call.name} {first}" if has_subcommands and first else call.name
    raise Unproven(f"{shown} is not known to just read")


def check_reader(call: Call) -> Stream | None:
    """Raises unless the call just reads. Returns what is known of its output."""
    program, arguments = call.program, call.arguments()
    if "needs" in program and not arguments.has(*program["needs"]):
        raise Unproven(f"{call.name} just reads only with {program['needs'][0]}")
    call.reads(arguments.values(*program.get("files", ())))
    call.looks_at(arguments.values(*program.get("names", ())))
    _check_revisions(call, arguments.values(*program.get("revisions", ())))
    operands = _after_script(call, arguments)
    _check_count(call, arguments, operands)
    _check_operands(call, arguments, operands)
    if program.get("shows_remotes"):
        call.places.check_git_config()
    return _output(call, arguments, operands)


def _after_script(call: Call, arguments: Arguments) -> list[Word]:
    """Check the pattern or script, which comes by an option or else as the first operand."""
    program, operands = call.program, arguments.operands
    if "script" not in program:
        return operands
    scripts = arguments.values(*program.get("scripts", ()))
    if not scripts and not arguments.has(*program.get("no_script", ())):
        scripts, operands = operands[:1], operands[1:]
    if not all(script.single for script in scripts):
        raise Unproven(f"the first argument of {call.name} is not known")
    if program["script"] in ("sed", "awk"):
        from harness.guard.scripts import check_script

        for script in scripts:
            check_script(program["script"], certain(script))
    if refused := program.get("script_refuse"):
        for script in scripts:
            if found := re.search(refused, certain(script)):
                raise Unproven(f"the {call.name} script uses {found[0]}")
    return operands


def _check_count(call: Call, arguments: Arguments, operands: list[Word]) -> None:
    most = call.program.get("most")
    if most is None or arguments.has(*call.program.get("more_with", ())):
        return
    if len(operands) > most or not all(word.single for word in operands):
        raise Unproven(f"{call.name} may write when given these arguments")


def _check_operands(call: Call, arguments: Arguments, operands: list[Word]) -> None:
    kind = call.program.get("operands", "files")
    values = [value for word in operands for value in possible(word)]
    if (shape := call.program.get("shape")) and not all(re.fullmatch(shape, v) for v in values):
        raise Unproven(f"{call.name} is not known to just read with these arguments")
    if kind == "names" or arguments.has(*call.program.get("names_with", ())):
        call.looks_at(operands)
    elif kind == "revisions":
        _check_revisions(call, operands)
    elif kind == "files" and _recurses(call, arguments):
        for path in values if _filters_input(call) else paths_or_here(operands):
            call.places.check_search(path, call.cwd, _scope(call, arguments))
            if arguments.has(*call.program.get("follows_links", ())):
                _check_links(call, path, _scope(call, arguments)._replace(only=()))
    elif kind == "files":
        call.reads(operands)
    if call.program.get("opens_folders"):
        for path in values:
            call.places.check_search(path, call.cwd, Scope())
            _check_links(call, path, Scope())


def _check_revisions(call: Call, words: list[Word]) -> None:
    call.reads(words)
    for value in (value for word in words for value in possible(word)):
        for path in re.split(r"[:)]", value)[1:]:  # HEAD:path, and :(magic)path
            call.places.check_not_secret(path, call.cwd)


def _check_links(call: Call, path: str, scope: Scope) -> None:
    """For a program that follows the links that it finds below `path`."""
    for entry in () if path in STREAMS else call.places.walk(path, call.cwd, scope):
        if entry.is_symlink():
            call.places.check_read(entry.path, call.cwd)
            if entry.is_dir():
                raise Unproven(f"{call.name} would follow the link {entry.name}")


def _recurses(call: Call, arguments: Arguments) -> bool:
    options = call.program.get("recursive", ())
    return "*" in options or arguments.has(*options)


def _filters_input(call: Call) -> bool:
    """With no path, ripgrep reads a pipe if it has one."""
    return call.piped and bool(call.program.get("prefers_input"))


def _scope(call: Call, arguments: Arguments) -> Scope:
    program = call.program
    hidden, ignored = (
        key not in program or arguments.has(*program[key]) for key in ("unhides", "unignores")
    )
    types = arguments.texts(*program.get("types", ()))
    globs = arguments.texts(*program.get("only", ()))
    spelled = [
        each.rstrip("/") for glob in globs if glob[:1] != "!" for each in (glob, *braces(glob))
    ]
    wanted = [os.path.basename(glob) for glob in spelled]
    if any(re.search(r"[\\\[]", glob) for glob in wanted):
        return Scope()
    excluded = arguments.texts(*program.get("excludes", ()))
    # grep reads every file that no glob decides on, once an exclusion comes first.
    only = () if excluded else wanted
    if "unhides" in program:
        excluded += [glob[1:] for glob in globs if glob[:1] == "!"]
    return Scope(
        hidden=hidden or bool({"sh", "all"} & set(types)),  # these types include .env
        ignored=ignored,
        only=only,
        skipped_folders=arguments.texts(*program.get("skips", ())),
        skipped_files=() if wanted else [glob for glob in excluded if "[" not in glob],
    )


def _output(call: Call, arguments: Arguments, operands: list[Word]) -> Stream | None:
    program = call.program
    used = {name for name, _ in arguments.options}
    if "keeps_lines" in program and not operands and used <= set(program["keeps_lines"]):
        lined = call.stdin and call.stdin.separator == "\n"
        return Stream(call.stdin.lines) if call.stdin and lined else None
    lists = program.get("lists", ())
    if not ("*" in lists or arguments.has(*lists)):
        return None
    if not used <= {*lists, *program.get("lists_with", ())}:
        return None
    if not operands and call.piped:
        return None

    def lines() -> list[str]:
        scope = _scope(call, arguments)
        roots = paths_or_here(operands)
        if program.get("operands") == "revisions":
            return _tracked_files(call, roots)
        folders = program.get("operands") == "names"
        found = [call.places.listing(root, call.cwd, scope, folders) for root in roots]
        return [path.removeprefix("./") for paths in found for path in paths]

    return Stream(lines, separator="\0" if used & {"-0", "-z", "-Z", "--null"} else "\n")


def _tracked_files(call: Call, pathspecs: list[str]) -> list[str]:
    """Only git knows them: a file can be tracked though it is ignored."""
    import subprocess

    command = ["git", "-c", "core.fsmonitor=false", "ls-files", "-z", "--", *pathspecs]
    try:
        listed = subprocess.run(command, cwd=call.cwd, capture_output=True, check=True, timeout=5)
    except (OSError, subprocess.SubprocessError):
        raise Unproven("git cannot list the project's files") from None
    return os.fsdecode(listed.stdout).split("\0")[:-1]
