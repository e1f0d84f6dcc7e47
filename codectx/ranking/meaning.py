"""Mixes search by meaning into a ranking by words."""

import numpy as np
from msgspec import structs

from codectx.ranking.ranker import Ranking
from indexers.semantic import Matches
from indexers.snapshot import Snapshot

SHORTLIST = 24
NEIGHBOURS = 100

_SHARE = 0.5
_TEMPERATURE = 0.05
_NOT_SOURCE_ODDS = 0.1


def with_meaning(snapshot: Snapshot, ranking: Ranking, matches: Matches) -> Ranking:
    alive = snapshot.live[matches.rows]
    matched, cosines = matches.rows[alive], matches.cosines[alive].astype(np.float64)
    if not len(matched):
        return ranking
    odds = np.exp((cosines - cosines.max()) / _TEMPERATURE) * np.where(
        snapshot.has_role(matched, "source"), 1, _NOT_SOURCE_ODDS
    )
    values = dict(zip(ranking.rows.tolist(), (ranking.values * (1 - _SHARE)).tolist(), strict=True))
    why = dict(zip(ranking.rows.tolist(), ranking.why, strict=True))
    for row, share in zip(matched.tolist(), (_SHARE * odds / odds.sum()).tolist(), strict=True):
        if share > values.get(row, 0):
            why[row] = ("close in meaning", *why.get(row, ()))
        values[row] = values.get(row, 0) + share
    rows, mixed = np.fromiter(values, np.intp), np.fromiter(values.values(), float)
    order = snapshot.in_order(rows, mixed)
    return structs.replace(
        ranking, rows=rows[order], values=mixed[order], why=[why.get(row, ()) for row in rows[order].tolist()]
    )
