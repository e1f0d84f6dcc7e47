"""The symbols that a search finds."""

from collections.abc import Sequence
from functools import partial

import numpy as np
from msgspec import Struct

from codectx.budget.candidates import Choice
from codectx.ranking.doubt import WEAK, expected_recall
from codectx.ranking.model import Weights
from codectx.ranking.ranker import Ranking, Vectors, rank
from codectx.repo.buffers import View
from codectx.repo.repository import Repository
from codectx.sources.code.continuity import keep_whole
from codectx.sources.code.offers import Offer, Offers, sizes_of
from codectx.sources.job import Job
from indexers.notices import Notice
from indexers.search.snapshot import Snapshot
from indexers.search.terms import Rows
from indexers.semantic import Mode

# What the steps that a deadline can skip usually take, in milliseconds.
_HISTORY_MS = 500
_MEANING_MS = 1_000
# A budget is a ceiling. A symbol stays out if a whole budget of its like would add less than this to the recall.
_LEAST_RETURN = 0.02
# How much code a weak match gets: one that only just is weak, and the weakest.
_WEAK_TOKENS, _WEAKEST_TOKENS = 2_000, 400
_WEAK_MATCH = (
    "Little in this repository matches the query, so the prompt has only a few guesses. Check that this is the right "
    "repository, or add a file, a name, an error message or the words on the screen."
)


class Search(Struct, frozen=True):
    snapshot: Snapshot
    ranking: Ranking
    weights: Weights

    @property
    def mode(self) -> Mode | None:
        return self.ranking.mode

    def confidence(self, choices: Sequence[Choice]) -> float:
        """The expected share of the lines that the task must change that are among `choices`."""
        shown = {
            self.snapshot.row_at(file, each.candidate.forms[-1].passages[0].start): each.form.name != "signature"
            for each in choices
            if (file := self.snapshot.file_numbers.get(each.candidate.path or "")) is not None
            and each.candidate.forms[-1].passages
        }
        ranking = self.ranking
        is_shown = np.array([shown.get(row, False) for row in ranking.rows.tolist()], np.bool_)
        share = float(ranking.values[is_shown].sum() / (ranking.values.sum() or 1))
        return round(expected_recall(ranking.facts, ranking.belonging, share, self.weights.confidence), 2)


def search(job: Job, repository: Repository, view: View, text: str) -> Search:
    """A ranking holds for any budget, profile and list of ids, so a request that varies only those reuses it."""
    snapshot, weights = view.snapshot, repository.weights
    has_history = repository.has_history or job.deadline.allows("git history", _HISTORY_MS)
    history = repository.history() if has_history else None
    mode = repository.vectors.status(view.saved).mode
    has_time = partial(job.deadline.allows, "search by meaning", _MEANING_MS)
    vectors = None if mode == "off" else Vectors(repository.vectors.similarities, view.saved, has_time)
    key = (snapshot, history, weights, text, mode)
    if (ranking := repository.rankings.get(key)) is None:
        skipped = len(job.deadline.skipped)
        ranking = rank(snapshot, history, text, weights, vectors)
        # One made without the vectors that it should have had must not outlive its warning.
        if ranking.mode != "off" and len(job.deadline.skipped) == skipped:
            repository.rankings.put(key, ranking)
    return Search(snapshot, ranking, weights)


def offer_ranked(job: Job, offers: Offers, found: Search, count: int, excluded: Rows, is_weak: bool) -> None:
    """What is excluded is offered, for the cut list, but takes no other symbol's place."""
    snapshot, ranking, profile = found.snapshot, found.ranking, job.profile
    sizes = sizes_of(snapshot, ranking.rows)
    order = np.argsort(-ranking.values / np.sqrt(sizes), kind="stable")
    places = order[np.cumsum(~excluded[order]) <= count]
    is_wanted = ranking.values * job.allowance.budget >= _LEAST_RETURN * sizes * ranking.values.sum()
    if is_weak:
        job.warnings.append(Notice("weak_match", _WEAK_MATCH))
        most = max(_WEAK_TOKENS * ranking.belonging / WEAK, _WEAKEST_TOKENS)
        is_wanted[order] &= np.cumsum(sizes[order] * ~excluded[order]) - sizes[order] < most
    is_wanted[places[:1]] = True
    # A threshold of 0 asks for all that fits.
    values = np.where(
        is_wanted | (not profile.threshold), ranking.values, np.minimum(ranking.values, profile.threshold / 2)
    )
    for row, value, why in zip(
        ranking.rows[places].tolist(), values[places].tolist(), ranking.reasons(places), strict=True
    ):
        offers[row] = Offer(value=value, why=why)
    keep_whole(snapshot, offers, ranking.rows[places], profile.density_power)
