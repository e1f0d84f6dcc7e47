"""BM25 over whole files and over whole functions, with the product's own word splitting and prompt layout."""

from collections.abc import Iterator, Sequence
from functools import cache
from typing import Literal

import numpy as np

from codectx.formats.markup import MARKDOWN
from codectx.render.context import gap_mark
from codectx.tokens.counter import counter_for
from indexers.search.postings import Hits, length_norms, rarity, saturated, totals
from indexers.search.snapshot import Snapshot
from indexers.search.terms import terms_of

_MOST_TRIED = 400
# Hardly any text has more characters to a token, so a longer block cannot fit, and need not be counted.
_CHARACTERS_PER_TOKEN = 8


def bm25_prompts(
    snapshot: Snapshot, query: str, unit: Literal["files", "functions"], budgets: Sequence[int], source_only: bool
) -> list[str]:
    """For each budget, the best matches among code, templates and styles. One that doesn't fit is passed over."""
    blocks, count, prompts = list(_ranked_blocks(snapshot, query, unit, source_only)), cache(counter_for().count), []
    for room in budgets:
        taken = []
        for block in blocks:
            if len(block) <= room * _CHARACTERS_PER_TOKEN and count(block) <= room:
                taken.append(block)
                room -= count(block)
        prompts.append("".join(taken))
    return prompts


def _ranked_blocks(snapshot: Snapshot, query: str, unit: str, source_only: bool) -> Iterator[str]:
    rows = np.arange(len(snapshot.file_of))
    heads = snapshot.file_starts[snapshot.file_of] if unit == "files" else rows - snapshot.column("first")
    files = snapshot.live_files & (snapshot.files["family"] > 0) & ~snapshot.is_kind("translation")
    searched = (files & snapshot.is_role("source") if source_only else files)[snapshot.file_of]
    lengths = totals(heads, snapshot.column("terms") * searched, len(rows)).astype(np.int64)
    terms, repeats = np.unique(terms_of([query])[0], return_counts=True)
    hits = snapshot.find(terms)
    hits = hits.where(searched[hits.rows])
    pairs, pair_of = np.unique(hits.terms << 32 | heads[hits.rows], return_inverse=True)
    hits = Hits(pairs >> 32, pairs & 0xFFFFFFFF, np.bincount(pair_of, hits.counts).astype(np.uint32))
    documents = int(np.count_nonzero(lengths))
    weights = rarity(hits, len(terms), documents) * repeats
    gains = saturated(hits, length_norms(lengths[hits.rows], int(lengths.sum()), documents)) * weights[hits.terms]

    for head in snapshot.best(rows, totals(hits.rows, gains, len(rows)), _MOST_TRIED):
        file = int(snapshot.file_of[head])
        members = snapshot.rows_of([file])
        members = members[heads[members] == head]
        runs = np.split(snapshot.symbols(members), np.flatnonzero(np.diff(members) > 1) + 1)
        text = snapshot.details([file])[file].text
        shown = (gap_mark(r[0]["start"], r[-1]["end"]) + text[r[0]["text_start"] : r[-1]["text_end"]] for r in runs)
        yield MARKDOWN.data("file", snapshot.paths[file], "\n".join(shown)) + "\n\n"
