"""The words that code has for what a plain request describes: `webauthn` for a passkey, `chart` for a graph."""

from functools import cache
from pathlib import Path

import numpy as np

from codectx.ranking.query import LONGEST_REQUEST, Query
from indexers.search.snapshot import Snapshot
from indexers.search.terms import Terms, terms_of
from indexers.words import stems_in

_PATH = Path(__file__).parent.parent / "data" / "synonyms.txt"


def synonyms_for(snapshot: Snapshot, query: Query) -> Terms:
    """Only those that the repository has, since a word that is nowhere counts against a match."""
    said = _stemmed(query.prose) if len(query.prose) + len(query.code) <= LONGEST_REQUEST else ""
    terms = np.unique(terms_of([words for phrase, words in _synonyms() if phrase in said] if said else [])[0])
    known: Terms = terms[snapshot.frequencies(terms) > 0]
    return known


@cache
def _synonyms() -> list[tuple[str, str]]:
    lines = (line.partition(":") for line in _PATH.read_text("utf-8").splitlines() if not line.startswith("#"))
    return [(_stemmed(phrase), words) for phrases, _, words in lines if words for phrase in phrases.split(",")]


def _stemmed(text: str) -> str:
    return f" {' '.join(stem for stem, is_whole in stems_in(text) if is_whole)} "
