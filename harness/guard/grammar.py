"""tree-sitter's parser for bash."""

from functools import cache
from importlib.machinery import PathFinder
from importlib.util import find_spec, module_from_spec

from tree_sitter import Language, Parser


def new_parser() -> Parser:
    return Parser(_bash())


@cache
def _bash() -> Language:
    """Loads only the compiled module: the package's imports would add a third to the hook."""
    package = find_spec("tree_sitter_bash")
    folders = package.submodule_search_locations if package else None
    binding = PathFinder.find_spec("tree_sitter_bash._binding", folders or [])
    if not binding:
        raise ImportError("tree-sitter-bash is not installed")
    return Language(module_from_spec(binding).language())
