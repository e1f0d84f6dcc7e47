"""Runs a language's grammar and query over a file, within limits that no file can break."""

import re
from functools import cache, partial
from importlib import import_module
from pathlib import Path

import tree_sitter

from indexers.languages import Language

Captures = dict[str, list[tree_sitter.Node]]

# The query engine slows with the square of the depth. Written code stays well above this level.
_MAX_DEPTH = 250

_CONFLICT_MARKERS = (r"\n(?:<{7} .*|={7}$|>{7} .*|\|{7} .*)", "")
_TO_SPACES = bytes(byte if byte == ord("\n") else ord(" ") for byte in range(256))


def matches_in(source: bytes, language: Language) -> list[tuple[int, Captures]]:
    """Each match of the language's query, with the number of its pattern."""
    grammar, query = _load(language)
    cursor = tree_sitter.QueryCursor(query)
    cursor.set_max_start_depth(_MAX_DEPTH)
    return cursor.matches(tree_sitter.Parser(grammar).parse(_rewrite(source, language)).root_node)


def _rewrite(source: bytes, language: Language) -> bytes:
    """The source as the grammar can best read it, with every byte and line still in its place."""
    for pattern, stand_in in (_CONFLICT_MARKERS, *language.rewrites):
        source = re.sub(pattern.encode(), partial(_padded, stand_in.encode()), source, flags=re.MULTILINE)
    return source


def _padded(stand_in: bytes, match: re.Match[bytes]) -> bytes:
    return stand_in + match[0][len(stand_in) :].translate(_TO_SPACES)


@cache
def _load(language: Language) -> tuple[tree_sitter.Language, tree_sitter.Query]:
    module, _, function = (language.grammar or f"tree_sitter_{language.name}:language").partition(":")
    grammar = tree_sitter.Language(getattr(import_module(module), function)())
    files = [Path(__file__).parent / "queries" / f"{name}.scm" for name in (language.queries or language.name).split()]
    return grammar, tree_sitter.Query(grammar, "\n".join(file.read_text(encoding="utf-8") for file in files))
