"""A command line as a flat list of statements, from tree-sitter's tree.

The tree is checked as it is read: source that it skipped, or that the shell would read another
way, makes the statement `Unclear`. Lists and pipelines are flattened, because the tree gives
`a && b 2>&1 | c` the wrong shape.
"""

import re
from itertools import groupby, pairwise
from typing import Literal, NamedTuple

from tree_sitter import Node

from harness.guard.grammar import new_parser
from harness.guard.verdict import OverLimit, Unproven
from harness.guard.words import Lexer, Part, RawWord

MAX_COMMAND_BYTES = 256 * 1024
MAX_DEPTH = 32


class Redirect(NamedTuple):
    operator: str
    target: RawWord
    descriptor: str = ""


class Simple(NamedTuple):
    words: list[RawWord]
    redirects: list[Redirect]


class Block(NamedTuple):
    kind: Literal["group", "subshell", "branches", "for", "while"]
    bodies: list["Script"]
    words: list[RawWord]  # what `for` goes through, or `case` looks at
    redirects: list[Redirect]
    variable: str = ""


class Unclear(NamedTuple):
    reason: str
    inside: "Script"  # the commands that could be made out, for the deny rules


Statement = Simple | Block | Unclear
Script = list[Statement | str]  # with `;`, `&`, `&&`, `||` or `|` between statements

_OPERATORS = {";": ";", ";;": ";", "&": "&", "&&": "&&", "||": "||", "|": "|", "|&": "|&"}
_SIMPLE = {"command", "declaration_command", "unset_command", "test_command"}
_SIMPLE |= {"variable_assignment", "variable_assignments"}
_CHAINS = {"list", "pipeline", "negated_command", "redirected_statement"}
_BLOCKS = {"subshell", "compound_statement", "if_statement", "case_statement"}
_BLOCKS |= {"for_statement", "while_statement"}
_REDIRECTS = {"file_redirect", "herestring_redirect", "heredoc_redirect"}
_EXPANSIONS = {"command_substitution", "process_substitution", "expansion", "arithmetic_expansion"}
_KEYWORDS = {"(", ")", "{", "}", "$(", "<(", ">(", "!", "do", "done", "while", "until"}
_KEYWORDS |= {"if", "then", "elif", "else", "fi"}
_GAP = re.compile(rb"(?:[ \t\n]|(?<=[ \t\n|&])\\\n|\\\n(?=[ \t]))*")

# The tree drops the dash of `python - <<EOF`, and joins a line such as `\git push` to the last.
# It is given a letter in their place; words are read from the real source.
_MISREAD = re.compile(rb"(?<= )-(?= +(?:<<|\d[<>]))|(?<=\n)\\(?=\w)")


def parse(command: str, depth: int = 0) -> Script:
    source = command.encode(errors="replace")
    if len(source) > MAX_COMMAND_BYTES:
        raise OverLimit(f"the command is over the limit of {MAX_COMMAND_BYTES >> 10} KB")
    return _Reader(source, depth).program()


class _Reader:
    def __init__(self, source: bytes, depth: int) -> None:
        self._source, self._depth = source, depth
        self._root = new_parser().parse(_MISREAD.sub(b"_", source)).root_node

    def program(self) -> Script:
        nodes = self._root.children
        try:
            if self._root.has_error or re.search(rb"[\0-\x08\x0b-\x1f]", self._source):
                raise Unproven("it does not parse as plain shell")
            self._gap(0, nodes[0].start_byte if nodes else len(self._source))
            self._gap(nodes[-1].end_byte if nodes else 0, len(self._source))
            return self._script(nodes)
        except Unproven as error:
            return [self._unclear(str(error), nodes)]

    def _script(self, nodes: list[Node]) -> Script:
        self._depth += 1
        try:
            if self._depth > MAX_DEPTH:
                raise OverLimit(f"the command nests over the limit of {MAX_DEPTH} levels")
            self._gaps(nodes)
            script: Script = []
            for node in nodes:
                self._add(script, node)
            return script
        finally:
            self._depth -= 1

    def _add(self, script: Script, node: Node) -> None:
        pending = [node]  # a stack, as a long `&&` chain is a deep tree
        while pending:
            node = pending.pop()
            if node.type in _CHAINS or node.type == "do_group":
                self._gaps(node.children, one_line=node.type == "redirected_statement")
                pending += reversed(node.children)
            elif node.type in _OPERATORS:
                script.append(_OPERATORS[node.type])
            elif node.type in _REDIRECTS:
                pending += reversed(self._attach(script, node))
            elif node.type == "comment" or node.type in _KEYWORDS:
                self._stands_alone(node)
            else:
                if script and not isinstance(script[-1], str):
                    script.append(";")
                script.append(self._statement(node))

    def _statement(self, node: Node) -> Statement:
        try:
            self._stands_alone(node)
            if node.type in _SIMPLE:
                return self._simple(node)
            if node.type in _BLOCKS:
                return self._block(node)
            raise Unproven(f"a {node.type.replace('_', ' ')} is not followed")
        except Unproven as error:
            return self._unclear(str(error), [node])

    def _simple(self, node: Node) -> Simple:
        simple = Simple([], [])
        children = node.children if node.type == "command" else [node]
        self._gaps(children, one_line=True)
        for is_redirect, run in groupby(children, lambda child: child.type in _REDIRECTS):
            nodes = list(run)
            if not is_redirect:
                simple.words.extend(self._words(nodes))
            elif any(self._attach([simple], each) for each in nodes):
                raise Unproven("a heredoc is not understood")
        return simple

    def _block(self, node: Node) -> Block:
        children = node.children
        self._gaps(children)
        if node.type == "for_statement":
            if [child.type for child in children[:3]] != ["for", "variable_name", "in"]:
                raise Unproven("this loop is not followed")
            values = self._words(node.children_by_field_name("value"))
            return Block("for", [self._script(children[-1:])], values, [], self._text(children[1]))
        if node.type == "while_statement":
            bodies = [self._script(children[:-1]), self._script(children[-1:])]
            return Block("while", bodies, [], [])
        if node.type == "if_statement":
            return Block("branches", self._clauses(children), [], [])
        if node.type == "case_statement":
            items = [self._case_item(each) for each in children[2:] if each.type == "case_item"]
            return Block("branches", items, self._words(children[1:2]), [])
        if self._text(node).startswith("(("):
            raise Unproven("arithmetic is not followed")
        bodies = [self._script(children)]
        return Block("subshell" if node.type == "subshell" else "group", bodies, [], [])

    def _clauses(self, children: list[Node]) -> list[Script]:
        """Each condition and each branch of an `if`."""
        clauses: list[list[Node]] = []
        for child in children:
            for node in child.children if child.type.endswith("_clause") else [child]:
                if node.type in ("if", "then", "elif", "else"):
                    clauses.append([])
                clauses[-1].append(node)
        return [self._script(clause) for clause in clauses]

    def _case_item(self, item: Node) -> Script:
        closing = [child.type for child in item.children].index(")")
        patterns = self._source[item.start_byte : item.children[closing].start_byte]
        if not re.fullmatch(rb"[\w*?.|/ -]+", patterns):
            raise Unproven("a case pattern is not followed")
        return self._script(item.children[closing:])

    def _attach(self, script: Script, node: Node) -> list[Node]:
        """Give a redirection to the last statement. Returns what follows a heredoc on its line."""
        if not script or isinstance(script[-1], str):
            raise Unproven("a redirection has no command")
        owner, children = script[-1], node.children
        descriptor = self._text(children[0]) if children[0].type == "file_descriptor" else ""
        if not re.fullmatch(r"\d?", descriptor):
            raise Unproven("a file descriptor is not understood")
        operator, *rest = children[bool(descriptor) :]
        following: list[Node] = []
        if node.type == "heredoc_redirect":
            words, following = self._heredoc(operator, rest)
        else:
            self._gaps(children, one_line=True)
            words = self._words(rest) if rest else [[]]
        # The tree takes the arguments after a redirection for more targets.
        if len(words) != 1 and not (words and rest and isinstance(owner, Simple)):
            raise Unproven("a redirection is not understood")
        if operator.type.endswith("&-") and rest:
            raise Unproven("a redirection is not understood")
        if not isinstance(owner, Unclear):
            owner.redirects.append(Redirect(operator.type, words[0], descriptor))
            owner.words.extend(words[1:])
            # dash takes `&>` for `&`, and the words after it for another command.
            if words[1:] and any(each.operator.startswith("&") for each in owner.redirects):
                raise Unproven("arguments follow a `&>`")
        return following

    def _heredoc(self, operator: Node, nodes: list[Node]) -> tuple[list[RawWord], list[Node]]:
        line = [node for node in nodes if node.type not in ("heredoc_body", "heredoc_end")]
        self._gaps([operator, *line], one_line=True)
        opening = re.fullmatch(r"""(['"]?)(\w+)\1""", self._text(line[0]))
        line_end = re.compile(rb"[ \t]*\n").match(self._source, line[-1].end_byte)
        if (
            not opening
            or not line_end
            or b"\n" in self._source[operator.end_byte : line_end.start()]
        ):
            raise Unproven("a heredoc is not understood")
        indent = rb"\t*" if operator.type == "<<-" else b""
        closing = re.compile(rb"(?m)^%b%b$" % (indent, opening[2].encode()))
        last = closing.search(self._source, line_end.end())
        if not last or last.end() != nodes[-1].end_byte:
            raise Unproven("a heredoc does not end where it seems to")
        body = self._source[line_end.end() : last.start()]
        if opening[1]:
            return [[Part("text", body.decode(), True)]], line[1:]
        if b"\\\n" in body:
            raise Unproven("a heredoc has an escaped line end")
        lexer = Lexer(self._source, line_end.end(), last.start(), self._expansion_at)
        return [lexer.document()], line[1:]

    def _words(self, nodes: list[Node]) -> list[RawWord]:
        if not nodes:
            return []
        start, end = nodes[0].start_byte, nodes[-1].end_byte
        words = Lexer(self._source, start, end, self._expansion_at).words()
        if not re.match(rb"(\\\n)*($|[\s;&|<>)])", self._source[end : end + 16]):
            raise Unproven("a word does not end where it seems to")
        # The shell takes the last word of `cmd {name}>file` for a variable to assign.
        if re.fullmatch(rb"\}[<>]", self._source[end - 1 : end + 1]):
            raise Unproven("a redirection is not understood")
        return words

    def _expansion_at(self, start: int, quoted: bool) -> tuple[Part, int]:
        if self._source.startswith(b"`", start):
            ticks = re.compile(rb"`([^`\\]*)`").match(self._source, start)
            if not ticks:
                raise Unproven("backticks with escapes are not followed")
            return Part("output", "", quoted, parse(ticks[1].decode(), self._depth)), ticks.end()
        if sum_ := re.compile(rb"\$\(\([\d +*/%-]+\)\)").match(self._source, start):
            return Part("variable", "#", quoted), sum_.end()  # some number, as $# is
        node = self._root.descendant_for_byte_range(start + 1, start + 2)
        while node and node.type not in _EXPANSIONS:
            node = node.parent
        if not node or self._source[node.start_byte : start].strip() or node.start_byte > start:
            raise Unproven("a substitution is not understood")
        if node.type.endswith("substitution") and not self._source.startswith(b"$((", start):
            kind: Literal["output", "pipe"] = "pipe" if node.type[0] == "p" else "output"
            opening = self._source[start : start + 1].decode()
            return Part(kind, opening, quoted, self._script(node.children)), node.end_byte
        inside: Script = [self._unclear("an expansion is not followed", node.children)]
        return Part("opaque", "", quoted, inside), node.end_byte

    def _unclear(self, reason: str, nodes: list[Node]) -> Unclear:
        inside: Script = []
        pending = nodes[::-1]
        while pending:
            node = pending.pop()
            if node.type == "command":
                words = [each for each in node.children if each.type not in _REDIRECTS]
                inside += [Simple([self._rough_word(each) for each in words], []), ";"]
            pending += reversed(node.children)
        return Unclear(reason, inside)

    def _rough_word(self, node: Node) -> RawWord:
        try:
            return Lexer(self._source, node.start_byte, node.end_byte, _no_expansion).words()[0]
        except (Unproven, IndexError):
            return [Part("opaque", "", False)]

    def _gaps(self, nodes: list[Node], one_line: bool = False) -> None:
        for before, after in pairwise(nodes):
            self._gap(before.end_byte, after.start_byte, one_line)

    def _gap(self, start: int, end: int, one_line: bool = False) -> None:
        gap = self._source[start:end]
        if not _GAP.fullmatch(self._source, start, end):
            raise Unproven("a part of it is not understood")
        if one_line and b"\n" in gap.replace(b"\\\n", b""):
            raise Unproven("a line end stands inside a command")

    def _stands_alone(self, node: Node) -> None:
        """A statement, comment or keyword counts only at the start of a word."""
        before = self._source[node.start_byte - 1 : node.start_byte]
        after = self._source[node.end_byte : node.end_byte + 1]
        if node.type[-1] not in "()" and before not in b" \t\n;&|(":
            raise Unproven("a part of it is not understood")
        if node.type in _KEYWORDS and node.type[-1] not in "()" and after not in b" \t\n;&|)<>":
            raise Unproven("a part of it is not understood")

    def _text(self, node: Node) -> str:
        return self._source[node.start_byte : node.end_byte].decode(errors="replace")


def _no_expansion(start: int, quoted: bool) -> tuple[Part, int]:
    raise Unproven("not followed")
