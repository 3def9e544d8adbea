"""Whether a sed or awk script only prints."""

import re

from harness.guard.verdict import Unproven

MAX_SCRIPT = 8192
_SED_BRACKET = r"\[\^?\]?(?:\[:\w+:\]|[^\]\n])*\]"
_AWK_REACHES_OUT = (
    r"system\s*\(|getline|ENVIRON|ARG[VC]|SYMTAB|FUNCTAB|extension|@\s*[A-Za-z_]|\\\n"
)


def check_script(language: str, script: str) -> None:
    if len(script) > MAX_SCRIPT:
        raise Unproven(f"the {language} script is too long to check")
    {"sed": _check_sed, "awk": _check_awk}[language](script)


def _check_sed(script: str) -> None:
    rest = script
    while rest := rest.lstrip(" \t\n;}"):
        rest = _after_sed_address(rest)
        if rest.startswith(","):
            rest = _after_sed_address(rest[1:].lstrip(" "))
        rest = _after_sed_command(rest.lstrip(" !"))


def _after_sed_address(rest: str) -> str:
    if rest.startswith("/"):
        return _after_field(rest[1:], "/", is_regex=True).lstrip("IM").lstrip(" ")
    return re.sub(r"^(\$|[+~]?\d+(~\d+)?)? *", "", rest)


def _after_sed_command(rest: str) -> str:
    letter = rest[:1]
    if letter == "{":
        return rest[1:]
    if letter in ("s", "y") and re.match(r"[^\w\s\\\[\]]", rest[1:]):
        tail = _after_field(rest[2:], rest[1], is_regex=letter == "s")
        rest = _after_field(tail, rest[1], is_regex=False).lstrip("gpiImM0123456789")
    elif found := re.match(r"[pPdDnNgGhHxz=]|[lqQ] *\d*|[:btT] *\w*|[aic] [^\\\n]*(?=\n|$)", rest):
        rest = rest[found.end() :]
    else:
        raise Unproven(f"the sed command `{letter}` is not known to just print")
    if not re.match(r" *($|[;}\n])", rest):
        raise Unproven("a sed command has a flag that is not known to just print")
    return rest


def _after_field(rest: str, delimiter: str, is_regex: bool) -> str:
    at = 0
    while at < len(rest) and rest[at] != "\n":
        if rest[at] == delimiter:
            return rest[at + 1 :]
        if is_regex and rest[at] == "[":
            bracket = re.compile(_SED_BRACKET).match(rest, at)
            # Whether a delimiter inside brackets ends the field depends on which sed it is. Both
            # readings are harmless if no letter that reads, writes or executes comes after.
            if not bracket or re.search(r"\[[.=]|\\\]", bracket[0][1:]):
                break
            if delimiter in bracket[0] and re.search("[eErRwW]", rest[at:]):
                break
            at = bracket.end()
        else:
            at += 2 if rest[at] == "\\" else 1
    raise Unproven("the sed script is not understood")


def _check_awk(script: str) -> None:
    """Strings and regexes are not told apart from code, which can only refuse too much."""
    if found := re.search(_AWK_REACHES_OUT, script):
        raise Unproven(f"the awk script uses {found[0].strip()}")
    for printing in re.finditer("print", script):
        if _redirects(script[printing.end() :]):
            raise Unproven("the awk script may print to a file or a command")


def _redirects(statement: str) -> bool:
    depth, last = 0, ""
    for token in re.finditer(r'"(?:[^"\\\n]|\\.)*"|\|\||[^ \t]', statement):
        text = token[0]
        if text in '/#"':  # a regex or a comment could hide the statement's end
            return bool(re.search("[>|]", statement[token.end() :].replace("||", "")))
        depth += (text in "([") - (text in ")]")
        if text == "|" or (text == ">" and depth <= 0):
            return True
        if depth <= 0 and (text in ";}" or (text == "\n" and last not in ",&||?:\n")):
            return False
        last = text
    return False
