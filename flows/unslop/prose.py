"""Blanking out all that is not the writer's own prose, with every offset left as it was."""

import re

from state.types.markdown import fences, front_matter_end

BLANK = "\0"

_WRAPPED = r"\n(?![ \t]*\n)"  # a line break within a paragraph
_INLINE = re.compile(
    r"(?=[`\[<\"“‘':_/.])(?:"
    rf"(?<!`)(`{{1,3}})(?!`)(?:[^\n]|{_WRAPPED}){{1,500}}?(?<!`)\1(?!`)"
    r"|\[[^\[\]]{0,300}\](?:\((?:[^()]|\([^()]{0,100}\)){0,1000}\)|\[[^\[\]]{0,100}\])"
    r"|<!--[^<]{0,5000}?-->|</?[A-Za-z][^<>]{0,500}>"
    r"|://\S+"
    rf'|(?<![\w"])"(?:[^"\n]|{_WRAPPED}){{1,600}}"'
    rf"|(?<!\S)'(?:[^'\n]|(?<=\w)'(?=\w)){{1,300}}'(?!\w)"
    rf"|“(?P<double>(?:[^“”\n]|{_WRAPPED}){{1,600}})”"
    r"|(?<!\S)‘(?P<single>(?:[^‘’\n]|(?<=\w)’(?=\w)){1,300})’(?!\w)"
    r"|(?<=\w)[_/.](?P<name>\w))"
)
_QUOTE = re.compile(r"\s*(?:(?:[-*+]|\d+[.)]) +)?>")
_LINK_TARGET = re.compile(r" {0,3}\[[^\]^]+\]: ")
_ITEM = re.compile(r"\s*(?:[-*+]|\d+[.)])\s")
_NAME_PART = re.compile(r"[\w/.-]{0,100}")


def prose_only(text: str) -> str:
    """Curly quotation marks stay, since they are the writer's; what they quote does not."""
    lines = text.split("\n")
    for number in _other_lines(lines):
        lines[number] = BLANK * len(lines[number])
    text = "\n".join(lines)
    kept, position = [], 0
    while found := _INLINE.search(text, position):
        start, end = found.span(found.lastgroup or 0)
        if found.lastgroup == "name":  # snake_case, a path or a file's name
            start -= _name_length(text[max(position, start - 100) : start][::-1])
            end += _name_length(text[end : end + 100].rstrip("."))
        kept += [text[position:start], re.sub(r"[^\n]", BLANK, text[start:end])]
        position = end
    return "".join([*kept, text[position:]])


def _name_length(text: str) -> int:
    return len(found[0]) if (found := _NAME_PART.match(text)) else 0


def _other_lines(lines: list[str]) -> set[int]:
    """Front matter, code blocks, block quotations and the targets of links."""
    other = {*range(front_matter_end(lines))}
    other.update(
        n for start, end, _ in fences(lines) for n in range(start, min(end + 1, len(lines)))
    )
    in_list = in_quote = False
    may_be_code = True
    for number, line in enumerate(lines):
        if number in other or not line.strip():
            in_quote, may_be_code = False, True
            continue
        is_item, is_indented = bool(_ITEM.match(line)), line.startswith(("    ", "\t"))
        may_be_code = may_be_code and is_indented and not in_list
        in_quote = bool(_QUOTE.match(line)) or (in_quote and not is_item and line[0] != "#")
        if may_be_code or in_quote or _LINK_TARGET.match(line):
            other.add(number)
        else:
            in_list = is_item or (
                in_list and (line[0].isspace() or bool(lines[number - 1].strip()))
            )
    return other
