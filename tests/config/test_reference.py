"""The code, the list of settings and docs/config.md name the same keys."""

import ast
import re
from importlib import import_module
from pathlib import Path

from flows.settings import top_keys
from state.config_keys import entry_type, fields_of
from wipdeck.settings import SHAPES

ROOT = Path(__file__).parents[2]
PAGE = ROOT / "docs/config.md"


def loaded_shapes():
    """Each Struct that some module passes to `state.config.load`."""
    for package in ("wipdeck", "tui", "flows", "harness", "state"):
        for file in (ROOT / package).rglob("*.py"):
            if not re.search(r"state\.config import|state import config", text := file.read_text()):
                continue
            nodes = list(ast.walk(ast.parse(text)))
            imports = (node for node in nodes if isinstance(node, ast.ImportFrom))
            origins = {name.name: node.module for node in imports for name in node.names}
            module = ".".join(file.relative_to(ROOT).with_suffix("").parts)
            for call in (node for node in nodes if isinstance(node, ast.Call)):
                if ast.unparse(call.func) in ("load", "config.load") and len(call.args) == 2:
                    name = ast.unparse(call.args[1])
                    if name.isidentifier() and name[0].isupper():
                        origin = origins.get(name, module.removesuffix(".__init__"))
                        yield getattr(import_module(origin), name)


def keys_of(known, prefix=""):
    for name, field in known.items():
        if inner := fields_of(field.type):
            yield from keys_of(inner, f"{prefix}{name}.")
        elif inner := fields_of(entry_type(field.type)):
            yield from keys_of(inner, f"{prefix}{name}.NAME.")
        else:
            yield prefix + name


def test_every_struct_that_is_loaded_is_listed():
    loaded = set(loaded_shapes())
    assert len(loaded) > 10
    assert loaded - set(SHAPES) == set(), "add it to SHAPES in wipdeck/settings.py"


def test_every_key_has_its_row():
    rows = re.findall(r"(?m)^\| `([\w.]+)`", PAGE.read_text())
    documented = [re.sub(r"(\.[A-Z]+)+$", "", key) for key in rows]
    assert sorted(documented) == sorted(keys_of(top_keys(SHAPES)))


def test_every_link_leads_to_a_heading():
    for page, anchor in re.findall(r"\]\((\w+\.md)#?([\w-]*)\)", PAGE.read_text()):
        headings = re.findall(r"(?m)^#+ (.*)", PAGE.with_name(page).read_text())
        assert not anchor or anchor in [each.lower().replace(" ", "-") for each in headings], anchor
