"""The rules in force, as plain data that the hook can load from its cache."""

from typing import Any, NamedTuple

# One table of programs.toml, with each list of options split into words.
Program = dict[str, Any]


class Rule(NamedTuple):
    words: list[str]
    reason: str  # why it denies, or where it was written


class Policy(NamedTuple):
    enabled: bool
    inline_scripts: bool
    checks: list[str]
    allow: list[Rule]
    confirm: list[Rule]
    deny: list[Rule]
    secrets: list[str]
    own_secrets: list[str]  # the user's, as globs for `/path/from/the/top/`
    not_secrets: list[str]
    secret_folders: list[str]  # whose files are secret, but for `source_files`
    source_files: list[str]
    history: list[str]
    variables: list[str]  # may be set for a command, as NAME or NAME=VALUE
    versions: list[str]  # programs that may be asked for their version, as NAME or NAME:ARGUMENT
    programs: dict[str, Program]
