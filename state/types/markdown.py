"""The little of Markdown's structure that both readers and views need."""

import re
from collections.abc import Iterator, Sequence

_FENCE = re.compile(r"\s*(`{3,}(?=[^`]*$)|~{3,})(.*)")
_HEADING = re.compile(r" {0,3}(#{1,6})(?:[ \t\xa0]+(.*))?$")
_ITEM = re.compile(r"(?:[-*+]|\d+[.)])[ \t]+")
_COMMENT = re.compile(r"\s#\s")
_FIELD = re.compile(r"([\w-]+)[ \t]*:(.*)")


def heading(line: str) -> tuple[int, str]:
    """A heading's level and text; level 0 for any other line."""
    match = _HEADING.match(line)
    return (len(match[1]), (match[2] or "").strip()) if match else (0, "")


def fences(lines: Sequence[str]) -> Iterator[tuple[int, int, str]]:
    """Each code block's opening line, closing line and info. An open one ends at `len(lines)`."""
    start, mark, info = 0, "", ""
    for number, line in enumerate(lines):
        if ("```" not in line and "~~~" not in line) or not (match := _FENCE.match(line)):
            continue
        if not mark:
            start, mark, info = number, match[1], match[2].strip()
        elif match[1].startswith(mark) and not match[2].strip():
            yield start, number, info
            mark = ""
    if mark:
        yield start, len(lines), info


def headings(lines: Sequence[str]) -> Iterator[tuple[int, int, str]]:
    """The line, level and text of each heading outside closed code blocks."""
    code = {n for start, end, _ in fences(lines) if end < len(lines) for n in range(start, end)}
    for number, line in enumerate(lines):
        if "#" in line[:4] and number not in code and (found := heading(line))[0]:
            yield number, *found


def first_heading(text: str) -> str:
    return next((title for _, _, title in headings(text.split("\n")) if title), "")


def blocks(text: str) -> list[tuple[str, str]]:
    """Each top-level list item or paragraph as one line, after the heading that it is under."""
    lines = split_front_matter(text)[1].split("\n")
    titles = {number: title for number, _, title in headings(lines)}
    found: list[tuple[str, list[str]]] = []
    under, is_open = "", False
    for number, line in enumerate(lines):
        if number in titles or not line.strip("-_* \t"):
            under, is_open = titles.get(number, under), False
        elif (item := _ITEM.match(line)) or not is_open:
            found.append((under, line[item.end() if item else 0 :].split()))
            is_open = True
        else:
            found[-1][1].extend(line.split())
    return [(title, " ".join(words)) for title, words in found]


def only_headings(text: str) -> bool:
    """Whether the text is still a bare template."""
    return all(heading(line)[0] for line in text.split("\n") if line.strip())


def paragraphs(*texts: str) -> str:
    return "\n\n".join(filter(None, texts))


def fenced(text: str, language: str = "text") -> str:
    """Nothing in `text` can end the quotation."""
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    return f"{fence}{language}\n{text.rstrip()}\n{fence}"


def block_quote(text: str) -> str:
    return "\n".join(f"> {line}".rstrip() for line in text.split("\n"))


def front_matter_end(lines: Sequence[str]) -> int:
    """How many lines the front matter takes, with its two rules and any blanks before it."""
    first = next((number for number, line in enumerate(lines) if line.strip()), len(lines))
    if len(lines) < first + 3 or lines[first].strip() != "---":
        return 0
    closers = (n for n in range(first + 1, len(lines)) if lines[n].rstrip() in ("---", "..."))
    opening = next((line for line in lines[first + 1 :] if line.strip()), "")
    if opening.startswith("#"):  # a comment, if fields follow it at once; else a heading
        opening = next((line for line in lines[first + 1 :] if not line.startswith("#")), "")
    return next(closers, -1) + 1 if _FIELD.match(opening) else 0


def split_front_matter(text: str) -> tuple[dict[str, str], str]:
    """The `key: value` fields, with keys in lower case, and the text after them."""
    lines = text.split("\n")
    end = front_matter_end(lines)
    fields = filter(None, map(_FIELD.match, lines[:end]))
    facts = {field[1].lower(): _unquoted(field[2].strip()) for field in fields}
    return facts, "\n".join(lines[end:]).lstrip("\n")


def uncommented(value: str) -> str:
    """A header's value less its comment. `#12` is no comment."""
    value = value.strip()
    return _unquoted(value if value[-1:] in "'\"" else _COMMENT.split(value)[0].strip())


def _unquoted(value: str) -> str:
    return value[1:-1] if len(value) > 1 and value[0] == value[-1] and value[0] in "'\"" else value
