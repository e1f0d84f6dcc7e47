"""Gives each symbol a value: the chance that the task needs it changed."""

import numpy as np
from msgspec import Struct

from codectx.ranking.places import files_named
from codectx.ranking.query import Query
from indexers.history import History
from indexers.postings import Scores, rarity, saturated, totals
from indexers.snapshot import Snapshot
from indexers.terms import Field, Rows, name_terms, terms_of


class Ranking(Struct, frozen=True):
    """The likeliest first. `tests` are the tests that match the query best."""

    rows: Rows
    values: Scores
    why: list[tuple[str, ...]]
    tests: Rows
    anchored: bool

    def reasons(self, places: Rows) -> list[tuple[str, ...]]:
        return [self.why[place] for place in places.tolist()]


def rank(snapshot: Snapshot, history: History | None, query: Query) -> Ranking:
    size = len(snapshot.file_of)
    terms = np.unique(terms_of([query.prose, query.code])[0])
    hits = snapshot.find(terms)
    weights = rarity(hits, len(terms), snapshot.symbol_count)
    scores = totals(hits.rows, saturated(hits, snapshot.symbol_norms) * weights[hits.terms], size)
    scores *= 8 / (scores.max(initial=0) or 1)
    named = snapshot.find(name_terms(query.identifiers, Field.DEFINES)).rows
    scores[named] += 2
    files = files_named(snapshot, {frame.path for frame in query.frames})
    for frame in query.frames:
        for file in files.get(frame.path, ()):
            if (row := snapshot.row_at(file, frame.line)) is not None:
                scores[row] += 3
    rows = snapshot.best(scores, 1500)
    odds = np.exp(scores[rows] - 3 * ~snapshot.has_role(rows, "source"))
    tests = rows[snapshot.has_role(rows, "test")][:8]
    order = np.argsort(-odds, kind="stable")
    return Ranking(rows[order], odds[order] / odds.sum(), [("matches the query",)] * len(rows), tests, len(named) > 0)
