"""For a request that gives nothing to go on: the signatures of the repository's most-used symbols."""

import numpy as np

from codectx.reasons import Cause, Reason
from codectx.sources.code.offers import Offer, Offers
from indexers.search.snapshot import Snapshot
from indexers.search.terms import Field
from indexers.syntax.symbols import Kind

# Calls of `get` or `append` mostly mean the language's own types.
_METHOD_WEIGHT = 0.05
# So that a repository whose symbols use nothing still has an outline.
_UNUSED = 0.2
_LEAST_VALUE = 0.01


def offer_overview(snapshot: Snapshot, offers: Offers, count: int) -> None:
    rows = np.flatnonzero(snapshot.live & (snapshot.column("signature_start") > 0))
    if (is_source := snapshot.has_role(rows, "source")).any():
        rows = rows[is_source]
    names, name_of, namesakes = np.unique(snapshot.column("name")[rows], return_inverse=True, return_counts=True)
    users = np.zeros(len(names))
    for field in (Field.USES, Field.EXTENDS):
        users += np.bincount(
            snapshot.find(names ^ np.uint32(field)).grouped(snapshot.file_of)[0].terms, minlength=len(names)
        )
    weights = np.where(snapshot.column("kind")[rows] == Kind.METHOD, _METHOD_WEIGHT, 1)
    scores = ((users + _UNUSED) / namesakes)[name_of] * weights
    best = np.searchsorted(rows, snapshot.best(rows, scores, count))
    for place, files in zip(best.tolist(), users[name_of[best]].tolist(), strict=True):
        value = max(float(scores[place] / scores[best[0]]), _LEAST_VALUE)
        offers[int(rows[place])] = Offer(
            signature_value=value, why=(Reason(Cause.POPULAR, f"{files:.0f} file{'s' * (files != 1)}"),)
        )
