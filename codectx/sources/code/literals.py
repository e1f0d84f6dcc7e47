"""Text that must not be cut in two, or sent at all: strings of several lines, and a licence at the top of a file."""

import re
from bisect import bisect_left
from collections.abc import Sequence

from indexers.caching import Recent
from indexers.syntax.languages import language_of
from indexers.syntax.outline import Span

# Comments and short strings are matched only to be passed over.
_SHORT = r""""(?:[^"\\\n]++|\\.)*+"|'(?:[^'\\\n]++|\\.)*+'"""
_SLASHES = r"//.*+|/\*(?s:.*?)(?:\*/|\Z)"
_TRIPLE = r'"""(?:[^"\\]++|\\(?s:.)|"(?!""))*+"""'
_PYTHON = rf"{_TRIPLE}|{_TRIPLE.replace(chr(34), chr(39))}"
_HEREDOC = r"<<[<~-]?['\"]?([A-Z_]++)\b(?s:.*?)(?:\n[ \t]*+\2\b|\Z)"
# Each has the characters that can open a comment or a string, its comments, and its strings of several lines.
_STRINGS = {
    "python": ("#\"'", r"#.*+", _PYTHON),
    "javascript": ("/`\"'", _SLASHES, r"`(?:[^`\\]++|\\(?s:.))*+`"),
    "go": ("/`\"'", _SLASHES, r"`[^`]*+`"),
    **dict.fromkeys(("jvm", "swift", "csharp"), ("/\"'", _SLASHES, _TRIPLE)),
    **dict.fromkeys(("php", "ruby", "bash"), ("#/<\"'", r"(?:#|//).*+", _HEREDOC)),
}
_OPENING = re.compile(r"(?:\s*+(?:#!.*+|<\?php|#.*coding[:=].*+)\n)*+\s*+")
_COMMENT = re.compile(r'/\*(?s:.*?)\*/|<!--(?s:.*?)-->|"""(?s:.*?)"""|(?:[ \t]*+(?://|#(?![a-z\[])|--).*+\n?)++')
_LICENCE = re.compile(
    r"(?i)SPDX-License-Identifier|copyright (?:\(c\)|©|\d{4})|all rights reserved|licensed (?:under|to)"
    r"|is free software|permission is hereby granted|full copyright and licen[cs]e|governed by an? .{0,20}licen[cs]e"
)
# A longer comment that only mentions a copyright in passing is the module's own description.
_LICENCE_WITHIN = 250
_LONGEST_HEADER = 6_000

_found: Recent[bytes, list[Span]] = Recent(2_000)


def long_strings(path: str, key: bytes, text: str) -> Sequence[Span]:
    """The lines of each string that has several, in order. `key` stands for the file's content."""
    language = language_of(path)
    syntax = _STRINGS.get(language.family) if language else None
    return _found.get_or_make(key, lambda: _long_strings(*syntax, text)) if syntax else ()


def string_across(strings: Sequence[Span], line: int) -> Span | None:
    """The string that goes on from this line to the next."""
    place = bisect_left(strings, (line + 1, 0)) - 1
    return strings[place] if place >= 0 and strings[place][1] > line else None


def licence_lines(text: str) -> int:
    """How many lines at the start of a file's text are its licence."""
    opening = _OPENING.match(text)
    comment = _COMMENT.match(text, opening.end() if opening else 0, _LONGEST_HEADER)
    if not comment or text[comment.end() :].partition("\n")[0].strip() * (not comment[0].endswith("\n")):
        return 0
    is_docstring = comment[0].startswith('"""')
    if not _LICENCE.search(comment[0], 0, 30 if is_docstring else _LICENCE_WITHIN):
        return 0
    return text.count("\n", 0, comment.end() - 1) + 1


def _long_strings(openers: str, comment: str, long: str, text: str) -> list[Span]:
    spans, line, position = [], 1, 0
    # Taking plain code in one stride is several times faster than trying the rest at each of its characters.
    for match in re.finditer(rf"[^{openers}]*+(?:{comment}|({long})|{_SHORT}|(?s:.)|\Z)", text):
        if match[1] and (length := match[1].count("\n")):
            line, position = line + text.count("\n", position, match.start(1)), match.start(1)
            spans.append((line, line + length))
    return spans
