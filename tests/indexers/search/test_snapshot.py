from collections import Counter

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from indexers.search.records import content_key, record_of
from indexers.search.segments import segment_of
from indexers.search.snapshot import Snapshot
from indexers.search.terms import terms_of


def snapshot_of(texts):
    entries = [(path, key, record.searchable) for path, (key, record) in changes_of(texts).items()]
    return Snapshot([segment_of(entries)], lambda wanted: {})


def changes_of(texts):
    return {path: text and (content_key(path, text.encode()), record_of(path, text)) for path, text in texts.items()}


def test_occurrences_are_counted_across_segments():
    base = snapshot_of({"a.txt": "pear pear plum", "b.txt": "fig"})
    snapshot = base.overlaid(changes_of({"b.txt": None})).overlaid(changes_of({"c.txt": "plum", "d.txt": "fig"}))
    rows = snapshot.rows_of(snapshot.file_numbers[path] for path in ("d.txt", "a.txt", "c.txt"))
    assert snapshot.occurrences(np.unique(terms_of(["pear plum"])[0]), rows).tolist() == [0, 3, 1]


def test_edits_are_found_whether_or_not_two_snapshots_share_a_base():
    base = snapshot_of({"a.txt": "one", "b.txt": "two"})
    edited = base.overlaid(changes_of({"a.txt": "three"}))
    assert edited.edited_since(base) == base.edited_since(edited) == ["a.txt"]
    assert snapshot_of({"a.txt": "three", "b.txt": "four"}).edited_since(edited) == ["b.txt"]
    assert base.overlaid(changes_of({"a.txt": "three", "b.txt": None})).edited_since(base) == []


WORDS = ["pear", "plum", "fig", "lime"]
LINES = st.lists(st.lists(st.sampled_from(WORDS), min_size=1, max_size=4).map(" ".join), min_size=1, max_size=4)
MODULES = LINES.map(lambda lines: "".join(f"def f{n}():\n    return '{line}'\n\n" for n, line in enumerate(lines)))
PATHS = st.sampled_from(["a.py", "b.py", "c.py", "d.py"])


def counted(hits, group_of_row=None):
    totals = Counter()
    rows = hits.rows if group_of_row is None else group_of_row[hits.rows]
    for term, row, count in zip(hits.terms, rows, hits.counts, strict=True):
        totals[term, row] += count
    return totals


@given(st.dictionaries(PATHS, MODULES), st.dictionaries(PATHS, st.none() | MODULES), st.integers(1, 6))
def test_each_shortcut_agrees_with_reading_every_hit(monkeypatch, texts, edits, common):
    monkeypatch.setattr("indexers.search.segments.COMMON", common)
    monkeypatch.setattr("indexers.search.snapshot.COMMON", common)
    snapshot = snapshot_of(texts).overlaid(changes_of(edits))
    terms = terms_of([*WORDS, "absent"])[0]
    hits = snapshot.find(terms)
    assert snapshot.frequencies(terms).tolist() == np.bincount(hits.terms, minlength=len(terms)).tolist()
    assert counted(snapshot.find_by_file(terms)) == counted(hits, snapshot.file_of)
    some = np.flatnonzero(snapshot.live_files)[::2]
    assert counted(snapshot.find_within(terms, some)) == counted(hits.where(np.isin(snapshot.file_of[hits.rows], some)))
