"""The guard's config: built-in rules, the user's, a trusted project's, and those saved by key."""

import json
import os
import re
import shlex
import tomllib
from contextlib import suppress
from fnmatch import fnmatchcase
from functools import cache
from pathlib import Path
from typing import Annotated, Literal

import msgspec
from msgspec import Meta, Struct, field

from harness.guard.places import Names
from harness.guard.policy import Policy, Program, Rule
from harness.guard.rules import catches, names_program
from state import config
from state.errors import WipdeckError
from state.files import locked, read_text, write_atomic
from state.paths import config_dir
from state.records import records_path
from state.toml import parse_toml
from state.trust import PROJECT_FOLDER, is_trusted, last_trusted_guard
from state.types.project import Project
from state.types.text import misfit, nearest

BUILT_IN_RULES = Path(__file__).with_name("rules.toml")
BUILT_IN_PROGRAMS = Path(__file__).with_name("programs.toml")
# The other keys of a program's table that hold text list options, with spaces between.
_WHOLE_TEXT = ("handler", "operands", "script", "script_refuse", "shape", "value_shape")


class UserProgram(Struct, frozen=True, forbid_unknown_fields=True, omit_defaults=True):
    flags: str = ""
    values: str = ""
    files: str = ""
    refuse: str = ""
    operands: Literal["files", "names", "text"] = "files"
    most: Annotated[int, Meta(ge=0)] | None = None


class GuardSettings(Struct, frozen=True, forbid_unknown_fields=True):
    enabled: bool | None = None
    inline_scripts: bool | None = None
    allow: list[str] = []
    confirm: list[str] = []
    deny: list[str] = []
    secrets: list[str] = []
    programs: dict[str, UserProgram] = {}


class Settings(Struct, frozen=True):
    guard: GuardSettings = field(default_factory=GuardSettings)
    checks: list[str] | None = None


class SavedRule(Struct, frozen=True, forbid_unknown_fields=True):
    project: str
    decision: Literal["allow", "deny"]
    rule: str


class SavedRules(Struct, frozen=True, forbid_unknown_fields=True):
    rules: list[SavedRule] = []


class Conflict(Struct, frozen=True):
    allow: str
    deny: str
    message: str


def saved_rules_file() -> Path:
    return config_dir() / "guard.toml"


def policy_sources(project: Project) -> list[Path]:
    """Every path, present or not, whose change can change the policy."""
    own = [BUILT_IN_RULES, BUILT_IN_PROGRAMS, Path(__file__)]
    paths = [*own, config_dir() / "config.toml", saved_rules_file()]
    paths.append(project.root / config.PROJECT_CONFIG)
    if paths[-1].exists() or last_trusted_guard(project):
        paths += [project.root / PROJECT_FOLDER, *(project.root / PROJECT_FOLDER).rglob("*")]
        if not is_trusted(project):
            paths += [records_path(), Path(f"{records_path()}-wal")]
    return paths


def load_policy(project: Project) -> Policy:
    """Unlike other settings, the lists of every level add up, so that no deny is lost."""
    built_in = tomllib.loads(read_text(BUILT_IN_RULES))
    policy = Policy(
        enabled=True,
        inline_scripts=False,
        checks=[],
        allow=[],
        confirm=_built_in_rules(built_in["confirm"]),
        deny=_built_in_rules(built_in["deny"]),
        secrets=built_in["secrets"].split(),
        own_secrets=[],
        not_secrets=built_in["not_secrets"].split(),
        secret_folders=built_in["secret_folders"].split(),
        source_files=built_in["source_files"].split(),
        history=built_in["history"].split(),
        variables=built_in["variables"].split(),
        versions=built_in["versions"].split(),
        programs=_programs(tomllib.loads(read_text(BUILT_IN_PROGRAMS))),
    )
    files = config.config_files(project)
    for path in files:
        policy = _with_level(policy, config.load_files([path], Settings), path, project.root)
    if (table := last_trusted_guard(project)) and project.root / config.PROJECT_CONFIG not in files:
        # A mistake in it held every command while it was trusted, and cannot be edited now.
        with suppress(msgspec.ValidationError, WipdeckError):
            source = Path(f"{config.PROJECT_CONFIG} as last trusted")
            policy = _with_level(policy, _restrictions(table), source, project.root)
    for saved in _saved().rules if policy.enabled else ():
        if saved.project == project.key:
            rules = policy.allow if saved.decision == "allow" else policy.deny
            rules.append(_rule(saved.rule, saved.decision, saved_rules_file()))
    return policy


def is_secret_name(name: str) -> bool:
    """By the built-in rules alone. Source code is not, whatever it is called."""
    secret, public = _built_in_names()
    return name in secret and name not in public


@cache
def _built_in_names() -> tuple[Names, Names]:
    rules = tomllib.loads(read_text(BUILT_IN_RULES))
    public = f"{rules['not_secrets']} {rules['source_files']}"
    return Names(rules["secrets"].split()), Names(public.split())


def save_rules(project: Project, decision: Literal["allow", "deny"], rules: list[str]) -> None:
    """Add rules for this project, outside it, keeping whatever the user wrote in the file."""
    path = saved_rules_file().resolve()
    with locked(path):
        known = _saved().rules
        text = read_text(path) if path.exists() else "# Rules added in the Guard view.\n"
        for rule in rules:
            _rule(rule, decision, path)
            saved = SavedRule(project.key, decision, rule)
            if saved not in known:
                pairs = msgspec.structs.asdict(saved).items()
                lines = [f"{key} = {json.dumps(value, ensure_ascii=False)}" for key, value in pairs]
                text += "\n".join(["\n[[rules]]", *lines, ""])
        _decode(path, text)
        write_atomic(path, text)


def conflicts(project: Project) -> list[Conflict]:
    """Each allow rule or check that covers a command which a deny rule names. The deny wins."""
    policy = load_policy(project)
    checks = [Rule(check.split(), f"the check `{check}`") for check in policy.checks]
    return [
        Conflict(
            " ".join(allow.words),
            " ".join(deny.words),
            f"{allow.reason} would defeat the deny `{' '.join(deny.words)}` ({deny.reason}); "
            "the deny wins, so narrow the allow",
        )
        for allow in (*policy.allow, *checks)
        for deny in policy.deny
        if allow.words and _overlap(allow, deny)
    ]


def _overlap(allow: Rule, deny: Rule) -> bool:
    """Tries the allow rule itself, with the deny rule's words in place of each wildcard."""
    if not names_program(allow, deny.words[0]) and not names_program(deny, allow.words[0]):
        return False
    attempts: list[list[str]] = [[deny.words[0]]]
    for pattern in allow.words[1:] if allow.words != ["*"] else ["*"]:
        if pattern == "*":
            fills = [deny.words[start:] for start in range(1, len(deny.words) + 1)]
        else:
            fills = [[pattern], *([word] for word in deny.words if fnmatchcase(word, pattern))]
        attempts = [attempt + fill for attempt in attempts[:256] for fill in fills]
    return any(catches(deny, attempt) for attempt in attempts)


def _restrictions(table: dict[str, object]) -> Settings:
    """The part of a `[guard]` table that can only make the guard stricter."""
    guard = msgspec.convert(table, GuardSettings)
    return Settings(
        GuardSettings(
            enabled=guard.enabled or None,
            inline_scripts=False if guard.inline_scripts is False else None,
            confirm=guard.confirm,
            deny=guard.deny,
            secrets=guard.secrets,
        )
    )


def _with_level(policy: Policy, settings: Settings, path: Path, root: Path) -> Policy:
    guard = settings.guard
    return policy._replace(
        enabled=policy.enabled if guard.enabled is None else guard.enabled,
        inline_scripts=(
            policy.inline_scripts if guard.inline_scripts is None else guard.inline_scripts
        ),
        checks=policy.checks if settings.checks is None else settings.checks,
        allow=policy.allow + [_rule(text, "allow", path) for text in guard.allow],
        confirm=policy.confirm + [_rule(text, "confirm", path) for text in guard.confirm],
        deny=policy.deny + [_rule(text, "deny", path) for text in guard.deny],
        own_secrets=policy.own_secrets + [_secret(text, root) for text in guard.secrets],
        # A built-in table stays: it also tells the deny rules what a wrapper runs.
        programs=_programs(msgspec.to_builtins(guard.programs)) | policy.programs,
    )


def _secret(text: str, root: Path) -> str:
    """Written as in .gitignore, or as a full path."""
    glob = os.path.expanduser(text.strip()).removeprefix(f"{root}/").rstrip("/")
    glob = glob.removeprefix("./") if "/" in glob else f"**/{glob}"
    return f"/{glob.lstrip('/')}/*".replace("/**/", "*/")


def _rule(text: str, kind: str, path: Path) -> Rule:
    copied = re.fullmatch(r"Bash\((.*?)(:\*)?\)", text)  # from Claude Code's permissions
    try:
        words = shlex.split(copied[1] + " *" * bool(copied[2]) if copied else text)
    except ValueError:
        raise WipdeckError(f"{path}: the {kind} rule `{text}` has an unclosed quote") from None
    if not words or {"|", "||", "&&", ";"} & set(words):
        raise WipdeckError(
            f"{path}: the {kind} rule `{text}` must be one command; give each its own"
        )
    return Rule(words, f"your {kind} rule `{text}` in {path.name}")


def _built_in_rules(by_reason: dict[str, list[str]]) -> list[Rule]:
    return [Rule(text.split(), reason) for reason, texts in by_reason.items() for text in texts]


def _programs(tables: dict[str, Program]) -> dict[str, Program]:
    programs = {}
    for names, table in tables.items():
        split = {
            key: value.split() if isinstance(value, str) and key not in _WHOLE_TEXT else value
            for key, value in table.items()
        }
        programs.update({name.strip(): split for name in names.split(",")})
    return programs


def _saved() -> SavedRules:
    path = saved_rules_file()
    return _decode(path, read_text(path)) if path.exists() else SavedRules()


def _decode(path: Path, text: str) -> SavedRules:
    try:
        return msgspec.convert(parse_toml(text), SavedRules)
    except ValueError as error:
        message = misfit(error)
        if unknown := re.search(r"unknown field `(\w+)`", message):
            message += f"; {nearest(unknown[1], SavedRule.__struct_fields__)}"
        raise WipdeckError(f"{path}: {message}") from None
