"""Which commands a run may use unasked: the project's checks, and their runners on named tests."""

import json
import re
import shlex
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from harness.guard.judge import judge
from harness.guard.settings import load_policy
from harness.guard.verdict import Verdict
from state.files import text_if_any
from state.types.project import Project

_TARGETS = ("check", "test", "lint", "typecheck", "build")
_IS_CHECK = re.compile(r"test|lint|check|spec|mypy|ruff|clippy|tsc|\bvet\b|\bbuild\b|\btox\b")
_IS_OTHER = re.compile(
    r"install|deploy|publish|release|push|upload|docker|checkout|[$\\]|^(?:#|echo)"
)

# A test runner is a command's words up to one of these.
_RUNNER = re.compile(
    r"(?:\S+ )*?(?:\S*/)?(?:pytest|unittest|jest|vitest(?: run)?|mocha|rspec|phpunit|bats"
    r"|(?:go|cargo|npm|pnpm|yarn|bun|deno|mix|dotnet|swift) test|node --test)(?= |$)"
)
_TEST_NAME = re.compile(r"\./\.\.\.|(?!.*/\.\.(?:/|$))(?:\./)?[\w^][\w./:\[\]^$ -]*")
_HARMLESS = re.compile(r"--|-[qvxsk]{1,4}|-t|-run|-count=1|--(?:test|lib|exact|verbose|tb=\w+)")


def proposed_checks(folder: Path) -> list[str]:
    """What its CI runs for a pull request, else its Makefile's usual targets."""
    workflows = [text_if_any(path) for path in sorted(folder.glob(".github/workflows/*.y*ml"))]
    wanted = [each for each in workflows if "pull_request" in each] or workflows
    found = [line for each in wanted for line in _checks_in(each)]
    rules = _rules(folder)
    return list(dict.fromkeys(found)) or [f"make {each}" for each in _TARGETS if each in rules]


def runners_of(folder: Path, checks: tuple[str, ...]) -> list[str]:
    """Call it before a model has edited `folder`."""
    rules, commands = _rules(folder), _parts(checks)
    wanted = [word for each in commands if each.startswith("make ") for word in each.split()[1:]]
    for target in wanted:  # grows as it goes
        needs, recipe = rules.pop(target, ([], []))
        wanted += needs
        commands += _parts(tuple(recipe))
    if any(re.match(r"(?:npm|pnpm|yarn) (?:run )?test\b", each) for each in commands):
        with suppress(ValueError, KeyError, TypeError):
            script = str(json.loads(text_if_any(folder / "package.json"))["scripts"]["test"])
            commands += [prefix + each for each in _parts((script,)) for prefix in ("", "npx ")]
    found = (_RUNNER.match(each) for each in commands)
    return list(dict.fromkeys(each[0] for each in found if each and "$" not in each[0]))


def permission(
    project: Project, directory: str, command: str, checks: tuple[str, ...], runners: list[str]
) -> Verdict:
    """The checks run whatever tests the fixer writes, so running one of those adds no power."""
    verdict = judge(command, load_policy(project), directory, directory)
    if verdict.decision == "ask" and (command in checks or _names_tests(command, runners)):
        return Verdict("allow", "it runs the project's own tests")
    return verdict


def _names_tests(command: str, runners: list[str]) -> bool:
    # Nothing that a shell would act on, outside quotes or within them.
    if not re.fullmatch(r"""(?:[\w ./:=\[\]-]|'[^'\n]*'|"[^"\n$`\\]*")+""", command):
        return False
    words = _unprefixed(shlex.split(command))
    for runner in (_unprefixed(each.split()) for each in runners):
        rest = words[len(runner) :]
        if words[: len(runner)] == runner and all(
            _HARMLESS.fullmatch(word) or _TEST_NAME.fullmatch(word) for word in rest
        ):
            return True
    return False


def _unprefixed(words: list[str]) -> list[str]:
    return words[2:] if words[:2] in (["python", "-m"], ["python3", "-m"]) else words


def _parts(commands: tuple[str, ...]) -> list[str]:
    return [part.strip() for each in commands for part in re.split(r"&&|;", each)]


def _rules(folder: Path) -> dict[str, tuple[list[str], list[str]]]:
    """Each target's prerequisites and recipe."""
    text = "\n".join(text_if_any(folder / name) for name in ("GNUmakefile", "makefile", "Makefile"))
    values = dict(re.findall(r"(?m)^(\w+) *[:?]?= *(.*)", text))
    text = re.sub(r"\$[({](\w+)[)}]", lambda each: values.get(each[1], each[0]), text)
    rules = re.findall(r"(?m)^([\w-]+) *:(?!=)([^#\n]*).*((?:\n\t.*)*)", text)
    return {
        name: (needs.split(), [line.lstrip("\t@-") for line in recipe.split("\n")[1:]])
        for name, needs, recipe in rules
    }


def _checks_in(workflow: str) -> Iterator[str]:
    """One that cannot be read has none."""
    import yaml

    with suppress(yaml.YAMLError, KeyError, TypeError, AttributeError, RecursionError):
        for job in yaml.safe_load(workflow)["jobs"].values():
            usual = job.get("defaults", {}).get("run", {}).get("working-directory")
            for step in job.get("steps", []):
                folder = step.get("working-directory", usual)
                for line in step.get("run", "").replace("\\\n", " ").split("\n"):
                    if _IS_CHECK.search(line) and not _IS_OTHER.search(line.strip()):
                        yield f"cd {shlex.quote(folder or '')} && " * bool(folder) + line.strip()
