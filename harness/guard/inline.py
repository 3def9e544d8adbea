"""The opt-in scan of inline scripts. It looks for the obvious, and proves nothing."""

import ast
import re
from collections.abc import Callable

from harness.guard.verdict import Unproven

_PYTHON_MODULES = """ast base64 collections csv dataclasses datetime decimal difflib enum fractions
functools hashlib itertools json math os os.path pathlib pprint random re statistics string struct
sys textwrap time tomllib typing unicodedata"""
_PYTHON_OS = "path listdir getcwd stat sep"
_PYTHON_NAMES = """eval exec compile getattr setattr globals locals vars breakpoint modules
attrgetter unlink rmdir mkdir rename touch chmod lchmod write_text write_bytes symlink_to
hardlink_to link_to home expanduser expandvars environ move copy_into move_into"""
_JS_MODULES = ("fs", "fs/promises", "path", "util", "url", "assert")
_JS_NAMES = (
    r"\b(eval|Function|constructor|globalThis|global|fetch|WebSocket|XMLHttpRequest|Worker|Deno"
    r"|Bun(?!\.file\b)|process(?!\.(argv|stdout|stdin|stderr|version|platform|cwd|exit))"
    r"|(unlink|rm|rmdir|rename|mkdir|mkdtemp|cp|copyFile|writeFile|appendFile|truncate|chmod"
    r"|chown|symlink|link|open|utimes|spawn|execFile)(Sync)?|createWriteStream|writer|delete"
    r"|(?<!stdout\.)(?<!stderr\.)write)\b"
)


def scan(language: str, script: str, check_read: Callable[[str], None]) -> None:
    """Raises if the script plainly writes, runs, connects, or names a file that it may not read."""
    for text in _python(script) if language == "python" else _javascript(script):
        if text.startswith("~"):
            raise Unproven("the script names the home folder")
        if text != "/" and not re.search(r"[\s\0]", text):
            check_read(text)


def _python(script: str) -> list[str]:
    try:
        nodes = list(ast.walk(ast.parse(script)))
    except (SyntaxError, ValueError, MemoryError):
        raise Unproven("the script does not parse") from None
    for node in nodes:
        if found := _python_import(node) or _python_name(node) or _python_write(node):
            raise Unproven(f"the script uses {found}")
    constants = [node.value for node in nodes if isinstance(node, ast.Constant)]
    return [value for value in constants if isinstance(value, str)]


def _python_import(node: ast.AST) -> str | None:
    known = _PYTHON_MODULES.split()
    if isinstance(node, ast.Import):
        names = [f"{a.name} renamed" if a.asname and a.name == "os" else a.name for a in node.names]
        return next((name for name in names if name not in known), None)
    if isinstance(node, ast.ImportFrom) and (node.module == "os" or node.module not in known):
        return node.module or "a relative import"
    return None


def _python_name(node: ast.AST) -> str | None:
    if isinstance(node, ast.Attribute):
        name = node.attr
        if getattr(node.value, "id", "") == "os" and name not in _PYTHON_OS.split():
            return f"os.{name}"
    else:
        name = node.id if isinstance(node, ast.Name) else ""
    special = name.startswith("__") and name != "__name__"
    return name if special or name in _PYTHON_NAMES.split() else None


def _python_write(node: ast.AST) -> str | None:
    if not isinstance(node, ast.Call):
        return None
    is_method = isinstance(node.func, ast.Attribute)
    name = getattr(node.func, "attr" if is_method else "id", "")
    if name == "replace" and len(node.args) == 1:
        return "Path.replace"
    modes = node.args[:1] if is_method else node.args[1:2]
    modes += [keyword.value for keyword in node.keywords if keyword.arg in ("mode", None)]
    reads = all(getattr(mode, "value", None) in ("r", "rb", "rt") for mode in modes)
    return "open for writing" if name == "open" and not reads else None


def _javascript(script: str) -> list[str]:
    if found := re.search(_JS_NAMES, script):
        raise Unproven(f"the script uses {found[0]}")
    loads = (
        r"""\b(?:require\b|import\s*\(|import(?=\s*['"])|from(?=\s*['"]))[\s(]*['"]?([\w:./@-]*)"""
    )
    for module in re.findall(loads, script):
        if module.removeprefix("node:") not in _JS_MODULES and not module.endswith(".json"):
            raise Unproven(f"the script loads {module or 'a module'}")
    return [text for _, text in re.findall(r"""(['"`])([^'"`\n]*)\1""", script)]
