"""Taking what the user has in a harness into the folder that is deployed."""

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import Any

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from flows.deploy.ledger import Owned, all_owned, own
from flows.deploy.rendering import Piece, render
from flows.deploy.slots import BEGIN, END, Slot, digest, read_slot, whole_text, write_slot
from flows.deploy.source import Bundle, File, read_kit, read_skill
from flows.settings import masked_words
from flows.team.equipment import NAME, SKILL_FILE, tool_problem
from flows.team.roles import markdown_files, roles_in
from flows.team.rules import GLOBAL_RULES
from harness.adapter import Server
from harness.home import REFERENCE, Agent, Home
from state.config_entries import entries_at
from state.errors import WipdeckError
from state.files import locked, read_text, write_atomic
from state.types.front_matter import read_header, with_header
from state.types.text import MASK, keys_in, redacted

# In a command's header, these name things that only one harness has.
_NOT_PORTABLE = ("model", "agent")
# The rest of a password that has punctuation in it, less what ends the sentence.
_BEFORE_KEY, _AFTER_KEY = r"""[^\s"'`=:(]{0,64}""", r"""(?:[^\s"'`]{0,64}[^\s"'`.,;)])?"""
_PARAGRAPH_BREAK = re.compile(r"\n\s*\n")


class Found(Struct):
    """What one harness has that wipdeck did not put there."""

    harness: str
    bundle: Bundle
    notes: list[str] = []


def find(harness: str, home: Home) -> Found:
    found = Found(harness, Bundle())
    bundle = found.bundle
    ours = {each.item for each in all_owned().values() if each.harness == harness}
    if not home.takes_commands:
        ours |= {item.replace("command", "skill", 1) for item in ours if item.startswith("command")}

    def take(kind: str, into: dict[str, Any], name: str, read: Callable[[], object]) -> None:
        with _noting(found, f"the {kind} {name}"):
            if not NAME.fullmatch(name):
                raise WipdeckError("a name has only letters, digits, - and _")
            if f"{kind} {name}" not in ours and name not in into:
                into[name] = _keyless(read())

    with _noting(found, str(home.rules)):
        start, _, rest = home.rules_text().partition(BEGIN)
        bundle.rules = f"{start}{rest.partition(END)[2]}".strip()
        if keys := keys_in(bundle.rules):
            for key in sorted(keys, key=len, reverse=True):
                whole = f"{_BEFORE_KEY}{re.escape(key)}{_AFTER_KEY}"
                bundle.rules = re.sub(whole, MASK, bundle.rules)
            found.notes.append(f"{home.rules}: what seems to be a key is copied as {MASK}")
    for path in _paths(home, "agents", f"*{home.agent_suffix}"):
        take("role", bundle.roles, path.stem.casefold(), partial(home.read_agent, path))
    for path in _paths(home, "commands", "*.md"):
        take("command", bundle.commands, path.stem, partial(_portable, path))
    for path in filter(Path.is_dir, _paths(home, "commands", "*")):
        found.notes.append(f"{path} is left out: it is a folder of commands")
    for path in _paths(home, "skills", f"*/{SKILL_FILE}"):
        read = partial(read_skill, path.parent, found.notes.append)
        take("skill", bundle.skills, path.parent.name, read)
    with _noting(found, str(home.servers_file)):
        for name, entry in home.servers().items():
            take("tool", bundle.tools, name, partial(_server, name, entry, home, found.notes))
    return found


@contextmanager
def _noting(found: Found, what: str) -> Iterator[None]:
    try:
        yield
    except (WipdeckError, OSError) as error:
        found.notes.append(redacted(f"{what} is left out: {error}"))


def _keyless(item: object) -> object:
    """Refused rather than masked: a command or script would be deployed broken."""
    texts = {"it": item} if isinstance(item, str) else {}
    if isinstance(item, Agent):
        texts = {"it": f"{item.description}\n\n{item.prompt}"}
    elif isinstance(item, dict):
        files = ((name, file.content) for name, file in item.items())
        texts = {name: data.decode(errors="replace") for name, data in files if b"\0" not in data}
    for where, text in texts.items():
        if keys := keys_in(text):
            raise WipdeckError(
                f"{where} seems to hold a key ({keys[0][:4]}…); use a variable, or copy it by hand"
            )
    return item


def _paths(home: Home, kind: str, pattern: str) -> list[Path]:
    found = (path for each in home.folders(kind) for path in sorted(each.glob(f"[!.]{pattern}")))
    return [path for path in found if path.name.upper() != "README.MD"]


def _portable(path: Path) -> str:
    header, body = read_header(command := read_text(path))
    kept = {key: value for key, value in header.items() if key not in _NOT_PORTABLE}
    return command if kept == header else with_header(kept, body)


def _server(name: str, entry: object, home: Home, notes: list[str]) -> Server:
    """With no key in it, since the folder is usually a git repository."""
    if not isinstance(entry, dict) or entry.get("enabled") is False or entry.get("disabled"):
        raise WipdeckError("it is switched off")
    try:
        server = msgspec.convert(home.read_server(entry), Server)
    except (msgspec.ValidationError, TypeError, AttributeError):
        raise WipdeckError("its entry is not understood") from None
    if problem := tool_problem(name, server):
        raise WipdeckError(problem)
    words = [*server.command, server.url]
    if any(
        a != b and not Path(a).exists() for a, b in zip(words, masked_words(words), strict=True)
    ):
        raise WipdeckError("its command or url seems to hold a key; declare it by hand")

    def named(variable: str, key: str, value: str, is_secret: bool) -> str:
        if REFERENCE.search(value) or not is_secret:
            return value
        notes.append(f"the tool {name}: `{key}` was not copied; set ${variable} to it")
        return "Bearer " * value.startswith("Bearer ") + f"${{{variable}}}"

    env = {k: named(k, k, v, redacted(f"{k}={v}") != f"{k}={v}") for k, v in server.env.items()}
    headers = {
        key: named(f"{name}_{key}".upper().replace("-", "_"), key, value, True)
        for key, value in server.headers.items()
    }
    return replace(server, env=env, headers=headers)


def merge(found: Found, folder: Path, *, write: bool) -> list[str]:
    """Add to the folder what it lacks, and name that. Nothing in it is replaced."""
    bundle, kit, built_in = found.bundle, read_kit(folder), roles_in()
    files: dict[str, dict[Path, File]] = {}
    taken = {f"skill {name}" for name in kit.skills} | {f"tool {name}" for name in kit.tools}
    taken |= {f"role {file.stem.casefold()}" for file in markdown_files(folder / "roles")}
    taken |= {f"command {file.stem}" for file in markdown_files(folder / "commands")}
    for name, agent in bundle.roles.items():
        # A built-in role keeps its access: flows count on a reviewer that cannot edit.
        header = {"description": " ".join(agent.description.split()).replace('"', "'")}
        header |= {} if name in built_in else {"access": agent.access}
        text = with_header(header, agent.prompt)
        files[f"role {name}"] = {folder / f"roles/{name}.md": File(text.encode())}
    for name, text in bundle.commands.items():
        files[f"command {name}"] = {folder / f"commands/{name}.md": File(text.encode())}
    for name, skill in bundle.skills.items():
        files[f"skill {name}"] = {folder / "skills" / name / k: v for k, v in skill.items()}
    taken |= {item for item, parts in files.items() if any(path.exists() for path in parts)}
    tools = {name: each for name, each in bundle.tools.items() if f"tool {name}" not in taken}
    added = [item for item in files if item not in taken]
    rules = _new_paragraphs(bundle.rules, folder / GLOBAL_RULES)
    if write:
        for path, file in (pair for item in added for pair in files[item].items()):
            write_slot(Slot("file", str(path)), None, file)
        _append(folder, rules, tools)
    return ["rules"] * bool(rules) + added + [f"tool {name}" for name in tools]


def _new_paragraphs(text: str, file: Path) -> str:
    known = _paragraphs(read_text(file)) if file.exists() else set()
    if not known or "```" in text:  # a code block is not cut up
        return "" if _paragraphs(text) <= known else text
    return "\n\n".join(p for p in _PARAGRAPH_BREAK.split(text) if not _paragraphs(p) <= known)


def _paragraphs(text: str) -> set[str]:
    return {" ".join(each.split()) for each in _PARAGRAPH_BREAK.split(text)} - {""}


def _append(folder: Path, rules: str, tools: dict[str, Server]) -> None:
    if rules:
        with locked(path := (folder / GLOBAL_RULES).resolve()):
            before = read_text(path).rstrip() if path.exists() else ""
            write_atomic(path, f"{before}\n\n{rules}\n".lstrip("\n"))
    for name, server in tools.items():
        with locked(path := folder / "config.toml"):
            entry = File(msgspec.json.encode(server))
            write_slot(Slot("entry", str(path), ("tools", name)), None, entry)


def adopt(harness: str, home: Home, bundle: Bundle) -> None:
    """Own each original that the folder now holds in full, so that a deploy may replace it."""
    for piece in (each for each in render(bundle, home) if not bundle.comes_from(each.slot.file)):
        with suppress(WipdeckError, OSError):
            is_block = piece.slot.kind == "block"
            found = whole_text(piece.slot) if is_block else read_slot(piece.slot, "")
            if found and found.content and _says_no_more(found, piece):
                own(Owned(harness, piece.item, piece.slot, digest(found)))


def _says_no_more(found: File, piece: Piece) -> bool:
    if digest(found) == digest(piece.value):
        return True
    theirs, ours = (each.content.decode(errors="replace") for each in (found, piece.value))
    if piece.slot.kind == "block":
        theirs, ours = (each.replace(BEGIN, "\n").replace(END, "\n") for each in (theirs, ours))
        return _paragraphs(theirs) <= _paragraphs(ours)
    if piece.item.startswith("skill"):
        return False
    old, new = (_fields(piece.slot, text.replace("\r\n", "\n")) for text in (theirs, ours))
    return all(new.get(key) == value for key, value in old.items() if value not in ({}, []))


def _fields(slot: Slot, text: str) -> dict[str, object]:
    if slot.kind == "entry":
        return {"enabled": True} | entries_at(Path("entry.json"), text, ())
    if slot.path.endswith(".toml"):
        table = entries_at(Path(slot.path), text, ())
        return {key: str(value).strip() for key, value in table.items()}
    header, body = read_header(text.removeprefix("\ufeff"))
    return header | {"": body.strip()}
