"""An inverted index as one sorted array: each entry packs a term, a row and how often the term occurs there."""

from collections.abc import Iterable, Iterator, Sequence

import numpy as np
from msgspec import Struct
from msgspec.structs import astuple
from numpy.typing import NDArray

from indexers.search.terms import Rows, Terms

Postings = NDArray[np.uint64]
Scores = NDArray[np.floating]

_TERM_SHIFT = np.uint64(32)
_BELOW_TERM = np.uint64(0xFFFFFFFF)
_ROW_SHIFT = np.uint64(8)
_MOST_COUNTED = 255
_SATURATION = 1.2


class Hits(Struct, frozen=True):
    """One entry for each term and row that meet. `terms` holds places in the array of terms that was looked up."""

    terms: Rows
    rows: Rows
    counts: NDArray[np.uint32]

    def where(self, keep: NDArray[np.bool_]) -> "Hits":
        kept = keep.nonzero()[0]
        return self if len(kept) == len(keep) else Hits(*(each.take(kept) for each in astuple(self)))

    def grouped(self, group_of_row: Rows) -> tuple["Hits", Rows]:
        """The same hits for groups of consecutive rows, such as files, and the bounds of the hits in each."""
        bounds = self.bounds(group_of_row)
        firsts = bounds[:-1]
        return Hits(self.terms[firsts], group_of_row[self.rows[firsts]], np.add.reduceat(self.counts, firsts)), bounds

    def bounds(self, group_of_row: Rows) -> Rows:
        """Where each term's hits in each group start, and where the last end."""
        groups, is_bound = group_of_row.take(self.rows), np.ones(len(self.rows) + 1, np.bool_)
        is_bound[1:-1] = (groups[1:] != groups[:-1]) | (self.terms[1:] != self.terms[:-1])
        return is_bound.nonzero()[0]


def _uncounted(terms: Terms, rows: Rows) -> Postings:
    """The entries for these terms and rows, with a count of 0."""
    entries: Postings = terms.astype(np.uint64) << _TERM_SHIFT | rows.astype(np.uint64) << _ROW_SHIFT
    return entries


def pack_postings(occurrences: Iterable[tuple[Terms, Rows]]) -> Postings:
    codes = [_uncounted(terms, rows) for terms, rows in occurrences]
    distinct, counts = np.unique(np.concatenate(codes), return_counts=True)
    postings: Postings = distinct | np.minimum(counts, _MOST_COUNTED).astype(np.uint64)
    return postings


def merge_postings(parts: Sequence[Postings], first_rows: Sequence[int]) -> Postings:
    """One table for several, whose rows now start at `first_rows`. It holds up to 2**24 rows."""
    merged = np.empty(sum(map(len, parts)), np.uint64)
    at = 0
    for part, first in zip(parts, first_rows, strict=True):
        np.add(part, np.uint64(first) << _ROW_SHIFT, out=merged[at : at + len(part)])
        at += len(part)
    merged.sort()
    return merged


def look_up(tables: Iterable[tuple[Postings, int]], terms: Terms) -> Hits:
    """Search tables that each come with the number of their first row."""
    parts = []
    for postings, first_row in tables:
        starts, sizes = runs_of(postings, terms)
        parts.append(_unpacked(entries_in(postings, starts, sizes), sizes, first_row))
    return joined(parts)


def look_between(postings: Postings, first_row: int, terms: Terms, starts: Rows, ends: Rows) -> Hits:
    """The hits in some rising ranges of rows. Only those are read."""
    firsts, afters = (postings.searchsorted(_uncounted(terms[:, None], rows - first_row)) for rows in (starts, ends))
    sizes = afters - firsts
    return _unpacked(postings.take(runs(firsts.ravel(), sizes.ravel())), sizes.sum(axis=1), first_row)


def joined(parts: Sequence[Hits]) -> Hits:
    return parts[0] if len(parts) == 1 else Hits(*map(np.concatenate, zip(*map(astuple, parts), strict=True)))


def runs_of(postings: Postings, terms: Terms) -> tuple[Rows, Rows]:
    """The start and the number of each term's entries. Most names that are sought are absent, and need one search."""
    lowest = terms.astype(np.uint64) << _TERM_SHIFT
    starts, sizes = postings.searchsorted(lowest), np.zeros(len(terms), np.intp)
    if len(postings):
        present = (postings.take(starts, mode="clip") ^ lowest <= _BELOW_TERM).nonzero()[0]
        sizes[present] = postings.searchsorted(lowest[present] | _BELOW_TERM, "right") - starts[present]
    return starts, sizes


def entries_in(postings: Postings, starts: Rows, sizes: Rows) -> Postings:
    spans = zip(starts[sizes > 0].tolist(), sizes[sizes > 0].tolist(), strict=True)
    return np.concatenate([postings[:0], *(postings[start : start + size] for start, size in spans)])


def long_runs(postings: Postings, least: int) -> Iterator[Postings]:
    """The entries of each term that has at least `least`."""
    # No such run can lie between two entries of this sample.
    starts, sizes = runs_of(postings, np.unique(postings[::least] >> _TERM_SHIFT).astype(np.uint32))
    return (postings[start : start + size] for start, size in zip(starts, sizes, strict=True) if size >= least)


def by_group(postings: Postings, group_of_row: Rows, first_group: int = 0) -> Postings:
    """The table whose rows are groups of these consecutive rows, such as files."""
    groups = group_of_row.take((postings & _BELOW_TERM).view(np.int64) >> 8) - first_group
    codes = postings & ~_BELOW_TERM | groups.astype(np.uint64) << _ROW_SHIFT
    firsts = np.flatnonzero(np.concatenate([np.ones(len(codes[:1]), np.bool_), codes[1:] != codes[:-1]]))
    counts = np.add.reduceat(postings & np.uint64(_MOST_COUNTED), firsts)
    return np.asarray(codes[firsts] | np.minimum(counts, _MOST_COUNTED), np.uint64)


def _unpacked(entries: Postings, sizes: Rows, first_row: int) -> Hits:
    """`sizes` are how many of the entries each term has."""
    below_term = entries.astype(np.uint32)
    rows = np.add(below_term >> 8, first_row, dtype=np.intp)
    return Hits(np.arange(len(sizes)).repeat(sizes), rows, below_term & np.uint32(_MOST_COUNTED))


def counts_in(postings: Postings, terms: Terms, rows: Rows) -> Scores:
    """How often any of `terms` occurs in each of `rows`."""
    if not len(postings):
        return np.zeros(len(rows))
    wanted = _uncounted(terms[:, None], rows)
    counts = postings.take(postings.searchsorted(wanted), mode="clip") ^ wanted
    found: Scores = counts.sum(axis=0, dtype=np.float64, where=counts <= _MOST_COUNTED)
    return found


def runs(starts: Rows, sizes: Rows) -> Rows:
    """The ranges that start at `starts`, one after another."""
    places: Rows = np.repeat(starts - np.cumsum(sizes) + sizes, sizes)
    places += np.arange(len(places))
    return places


def rarity(hits: Hits, terms: int, rows: int) -> Scores:
    """Each term's inverse document frequency among `rows` rows."""
    return rarity_of(np.bincount(hits.terms, minlength=terms), rows)


def rarity_of(frequency: Rows, rows: int) -> Scores:
    return np.log1p((np.maximum(rows - frequency, 0) + 0.5) / (frequency + 0.5))


def saturated(hits: Hits, norms: Scores) -> Scores:
    """BM25's gain for each hit, before the term's weight. A hit's norm is 1 in a row of average length."""
    gains: Scores = norms * _SATURATION
    gains += hits.counts
    np.divide(hits.counts * (_SATURATION + 1), gains, out=gains)
    return gains


def is_among(values: NDArray[np.integer], wanted: NDArray[np.integer]) -> NDArray[np.bool_]:
    """`np.isin`, several times faster on arrays of our sizes."""
    if not len(wanted):
        return np.zeros(len(values), np.bool_)
    ordered = np.sort(wanted)
    found: NDArray[np.bool_] = ordered.take(ordered.searchsorted(values), mode="clip") == values
    return found


def totals(rows: NDArray[np.integer], amounts: Scores, size: int) -> Scores:
    """The sum of the amounts for each of `size` rows."""
    return np.bincount(rows, amounts, size).astype(np.float64, copy=False)


def scaled(scores: Scores) -> Scores:
    """The best has 1."""
    shares: Scores = scores / (scores.max(initial=0) or 1)
    return shares


def length_norms(lengths: NDArray[np.integer], total: int, rows: int, strength: float = 0.75) -> Scores:
    return 1 - strength + lengths * (strength * max(rows, 1) / max(total, 1))
