"""A file's outline, from one parse and one query. docs/languages.md explains the captures that queries use."""

import re
from collections.abc import Iterator

from tree_sitter import Node

from indexers.grammars import Captures, matches_in
from indexers.languages import Language, language_of
from indexers.outline import Definition, DefinitionKind, Outline, Reference, ReferenceKind, Span

_DEFINITION_KINDS: dict[str, DefinitionKind] = {
    "function": "function",
    "method": "method",
    "class": "class",
    "type": "type",
    "variable": "variable",
    "namespace": "namespace",
    "package": "namespace",
    "extension": "namespace",
}
_REFERENCE_KINDS: dict[str, ReferenceKind] = {"call": "call", "use": "type", "base": "base"}
_HOLDS_METHODS = ("class", "type", "extension")
# Longer than any name a person types; it keeps a test's title, or a chain of calls, from costing more than a name.
_MAX_NAME_BYTES = 160

_SPACE = re.compile(rb"\s*")
_INDENT = re.compile(rb"[ \t\f]*")
_LAST_NAME = re.compile(r"(?<!\w)[^\W\d]\w*+(?=[?!]*$)")
_TYPE_ARGUMENTS = re.compile(r"<[^<>]*>|\[[^\[\]]*\]")
_PATH_PART = re.compile(r"operator\b.*|[\w~$]+[?!=]?")


def outline_of(path: str, text: str) -> Outline:
    """What the file defines, uses and imports; empty when its kind is unknown. Safe to call from any thread."""
    language = language_of(path, text)
    if language is None:
        return Outline()
    source = text.encode()
    found = _Findings(source, language)
    for pattern, captures in matches_in(source, language):
        found.add(pattern, captures)
    return Outline(tuple(found.definitions()), found.references(), tuple(sorted(found.imports)))


class _Findings:
    """One file's matches, keyed by where they start, so that patterns which overlap give one result."""

    def __init__(self, source: bytes, language: Language) -> None:
        self.source = source
        self.self_words = language.self_words.split()
        self.imports: set[Span] = set()
        self.declared: dict[int, tuple[tuple[int, int], str, Captures]] = {}
        self.used: dict[int, tuple[int, Reference]] = {}
        self.docstrings: dict[int, Node] = {}
        self.comment_starts: dict[int, int] = {}
        self.comment_ends: dict[int, int] = {}
        self.attribute_ends: dict[int, int] = {}
        self.leading: dict[int, tuple[int, bool]] = {}
        """By its last line, each comment or attribute that starts a line: its first line, and if it is a comment."""

    def add(self, pattern: int, captures: Captures) -> None:
        for tag, nodes in captures.items():
            if tag in _REFERENCE_KINDS:
                self._add_reference(pattern, _REFERENCE_KINDS[tag], nodes[0], captures.get("receiver"))
            elif tag in _DEFINITION_KINDS:
                place = (captures.get("name") or captures["path"])[0].start_byte
                rank = (pattern, -len(captures))
                if place not in self.declared or rank < self.declared[place][0]:
                    self.declared[place] = (rank, tag, captures)
            elif tag == "comment" or tag == "attribute":
                self._add_leading(nodes[0], is_comment=tag == "comment")
            elif tag == "doc":
                self.docstrings[nodes[0].start_byte] = nodes[0]
            elif tag == "import":
                self.imports.add(_lines(nodes[0]))

    def _add_reference(self, pattern: int, kind: ReferenceKind, node: Node, receivers: list[Node] | None) -> None:
        start, end = node.byte_range
        if start == end or (start in self.used and self.used[start][0] <= pattern):
            return
        receiver = self._receiver(receivers[0]) if receivers else ""
        self.used[start] = (pattern, Reference(node.start_point[0] + 1, self._text(start, end), kind, receiver))

    def _receiver(self, node: Node) -> str:
        start, end = node.byte_range
        name = self._text(max(start, end - _MAX_NAME_BYTES), end)
        if not name.isidentifier():
            last = None if name.endswith(")") else _LAST_NAME.search(name)
            name = last[0] if last else "?"
        return "self" if name in self.self_words else name

    def _add_leading(self, node: Node, *, is_comment: bool) -> None:
        start, end = node.byte_range
        if is_comment:
            self.comment_ends[start] = end
            self.comment_starts[self._trim(end)] = start
        else:
            self.attribute_ends[start] = end
        ends_line = self.source[end - 1] == ord("\n") or self._is_blank_after(end)
        if self._trim(start) <= start - node.start_point[1] and (ends_line or not is_comment):
            first, last = _lines(node)
            self.leading[last] = (first, is_comment)

    def references(self) -> tuple[Reference, ...]:
        return tuple([self.used[place][1] for place in sorted(self.used) if place not in self.declared])

    def definitions(self) -> Iterator[Definition]:
        ordered = sorted(
            (captures[tag][0].start_byte, -captures[tag][0].end_byte, place, tag)
            for place, (_, tag, captures) in self.declared.items()
        )
        # For each open definition: its end, its place, its tag, and the prefixes for its members and its classes.
        owners = [(len(self.source) + 1, -1, "", "", "")]
        index = 0
        for start, negated_end, place, tag in ordered:
            while start >= owners[-1][0] or -negated_end > owners[-1][0]:
                owners.pop()
            _, parent, parent_tag, member_prefix, class_prefix = owners[-1]
            if tag == "variable" and parent_tag in ("function", "method"):
                continue
            captures = self.declared[place][2]
            kind = _DEFINITION_KINDS[tag]
            *path, name = self._names(captures)
            if kind == "function" and (path or parent_tag in _HOLDS_METHODS):
                kind = "method"
            prefix = class_prefix if kind in ("class", "namespace") else member_prefix
            qualified = prefix + ".".join([*path, name])
            span, signature, body_column, doc = self._layout(captures[tag][0], captures, kind)
            yield Definition(name, qualified, kind, span, signature, body_column, doc, parent)
            if kind != "variable":
                inner = prefix if tag == "package" else qualified + "."
                owners.append((-negated_end, index, tag, inner, prefix if tag == "extension" else inner))
            index += 1

    def _names(self, captures: Captures) -> list[str]:
        """The owners that the declaration itself spells out, then its own name."""
        names = self._path(captures["owner"][0]) if "owner" in captures else []
        if "path" in captures:
            return names + (self._path(captures["path"][0]) or ["_"])
        name = self._text(*captures["name"][0].byte_range)
        return [*names, name if name.isidentifier() else " ".join(name.split()).strip("\"'`:") or "_"]

    def _path(self, node: Node) -> list[str]:
        text, keyword, operator = self._text(*node.byte_range).partition("::operator")
        removed = 1
        while removed:
            text, removed = _TYPE_ARGUMENTS.subn("", text)
        return _PATH_PART.findall(text + keyword + operator)

    def _layout(self, node: Node, captures: Captures, kind: DefinitionKind) -> tuple[Span, Span, int, Span | None]:
        """The span, signature, body column and doc of a definition."""
        first, last = _lines(node)
        start = proper = node.start_byte
        while end := self.attribute_ends.get(proper) or self.comment_ends.get(proper):
            proper = _skip(_SPACE, self.source, end)
        opening = min(first + self.source.count(b"\n", start, proper), last)
        first, doc = self._lead_in(first)
        if "body" not in captures:
            named = (captures.get("name") or captures["path"])[0].start_point[0] + 1
            closing = last if kind in ("function", "method") else named
            return (first, last), (opening, max(opening, closing)), 0, doc
        body = captures["body"][0]
        header_end = max(self._header_end(body), proper)
        closing = min(opening + self.source.count(b"\n", proper, header_end), last)
        if (docstring := self.docstrings.get(body.start_byte)) and docstring.start_point[0] >= closing:
            doc = _lines(docstring)
        return (first, last), (opening, closing), self._body_column(header_end), doc

    def _lead_in(self, line: int) -> tuple[int, Span | None]:
        """The first line of the comments and attributes right above `line`, and the nearest run of comments."""
        doc = None
        while above := self.leading.get(line - 1):
            first, is_comment = above
            if is_comment and (doc is None or doc[0] == line):
                doc = (first, doc[1] if doc else line - 1)
            line = first
        return line, doc

    def _header_end(self, body: Node) -> int:
        """Just past the body's own opening brace, or else past the last code before the body."""
        start = body.start_byte
        if self.source.startswith(b"{", start) and not (body.child_count and body.child(0).is_named):
            return start + 1
        end = self._trim(start)
        while self.comment_starts.get(end, end) < end:
            end = self._trim(self.comment_starts[end])
        return end

    def _body_column(self, header_end: int) -> int:
        start = _skip(_INDENT, self.source, header_end)
        if self._is_blank_after(self.comment_ends.get(start, start)):
            return 0
        return len(self.source[self.source.rfind(b"\n", 0, start) + 1 : start].decode(errors="ignore"))

    def _is_blank_after(self, place: int) -> bool:
        end = _skip(_INDENT, self.source, place)
        return self.source[end : end + 1] in b"\n"

    def _trim(self, end: int) -> int:
        while end and self.source[end - 1] in b" \t\n\f":
            end -= 1
        return end

    def _text(self, start: int, end: int) -> str:
        return self.source[start : min(end, start + _MAX_NAME_BYTES)].decode(errors="ignore")


def _skip(blanks: re.Pattern[bytes], source: bytes, start: int) -> int:
    match = blanks.match(source, start)
    return match.end() if match else start


def _lines(node: Node) -> Span:
    first = node.start_point[0] + 1
    row, column = node.end_point
    return first, max(first, row + 1 if column else row)
