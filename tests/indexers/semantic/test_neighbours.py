import sys

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from indexers.semantic.coverage import Coverage
from indexers.semantic.neighbours import Neighbours
from indexers.semantic.store import VectorStore
from indexers.semantic.vectors import among, cosines, distinct, quantise

RANDOM = np.random.default_rng(0)
KEYS = RANDOM.integers(1, 2**64, 20_000, np.uint64)
VECTORS = quantise(RANDOM.standard_normal((len(KEYS), 128), np.float32))
PROBE = VECTORS[:1]
FEW_KEYS = st.lists(st.sampled_from([0, *KEYS[:12].tolist()]), max_size=20).map(lambda keys: np.array(keys, np.uint64))


@pytest.fixture(scope="module")
def store(tmp_path_factory):
    store = VectorStore(tmp_path_factory.mktemp("store") / "vectors.db", "random", pytest.fail)
    store.put(KEYS, VECTORS)
    yield store
    store.close()


def caught_up(index, keys):
    index.aim_at(keys)
    while index.pending:
        assert not len(index.advance())
    return index


def proposals(index, limit=10):
    return [set(index.candidates(query[None], limit).tolist()) for query in VECTORS[100:105]]


@given(FEW_KEYS, FEW_KEYS)
def test_key_sets(keys, others):
    assert among(keys, np.sort(others)).tolist() == [key in others for key in keys]
    assert distinct(keys).tolist() == sorted(set(keys.tolist()) - {0})


@given(st.lists(st.tuples(FEW_KEYS, st.sampled_from(["survey", "survey", "put", "prune"]))))
def test_coverage_follows_any_history(tmp_path_factory, steps):
    store = VectorStore(tmp_path_factory.mktemp("store") / "vectors.db", "random", pytest.fail)
    coverage, stored, current = Coverage(store), set(), KEYS[:3]
    for keys, step in steps:
        if step == "put":
            store.put(keys, VECTORS[: len(keys)])
            stored |= set(keys.tolist())
        elif step == "prune":
            store.prune(keys)
            stored &= set(keys.tolist())
        else:
            current = keys
        lacking, total = coverage.survey(current)
        assert lacking.tolist() == [key != 0 and key not in stored for key in current.tolist()]
        assert total == np.count_nonzero(current)
    store.close()


@given(st.lists(st.tuples(FEW_KEYS, st.booleans())))
def test_the_index_follows_any_history_across_the_exact_limit(store, tmp_path, steps):
    index = Neighbours(store, PROBE, tmp_path / "saved", exact_up_to=6)
    for keys, finish in steps:
        index.aim_at(keys)
        if finish:
            assert sorted(caught_up(index, keys).candidates(PROBE, 99)) == list(distinct(keys))
            for row in np.flatnonzero(np.isin(KEYS[:12], keys)):
                assert KEYS[row] in index.candidates(VECTORS[row][None], 1)


@pytest.mark.parametrize(("exact_up_to", "most"), [(len(KEYS), 20), (0, len(KEYS) // 4)])
def test_candidates_hold_the_true_neighbours(store, tmp_path, exact_up_to, most):
    index = caught_up(Neighbours(store, PROBE, tmp_path / "saved", exact_up_to), KEYS)
    for query, found in zip(VECTORS[100:105], proposals(index), strict=True):
        assert set(KEYS[np.argsort(-cosines(VECTORS, query))[:10]].tolist()) <= found
        assert len(found) <= most


@pytest.mark.parametrize("exact_up_to", [len(KEYS), 0])
def test_an_edit_updates_the_index_to_what_a_rebuild_gives(store, tmp_path, exact_up_to):
    index = caught_up(Neighbours(store, PROBE, tmp_path / "saved", exact_up_to), KEYS[:-30])
    edited = KEYS[102:]
    index.aim_at(edited)
    assert index.pending == 30
    fresh = Neighbours(store, PROBE, tmp_path / "saved", exact_up_to)
    assert proposals(caught_up(index, edited)) == proposals(caught_up(fresh, edited[::-1].copy()))


def test_without_faiss_the_search_is_exact_at_any_size(store, tmp_path, monkeypatch):
    approximate = caught_up(Neighbours(store, PROBE, tmp_path / "saved", 0), KEYS)
    approximate.save()
    exact = caught_up(Neighbours(store, PROBE, tmp_path / "other"), KEYS)
    assert proposals(approximate) != proposals(exact)
    monkeypatch.setitem(sys.modules, "faiss", None)
    assert proposals(caught_up(Neighbours(store, PROBE, tmp_path / "saved", 0), KEYS)) == proposals(exact)


@pytest.mark.parametrize("exact_up_to", [len(KEYS), 0])
def test_a_saved_index_is_used_only_if_it_is_sound_and_of_this_model(store, tmp_path, exact_up_to):
    path = tmp_path / "saved"
    index = caught_up(Neighbours(store, PROBE, path, exact_up_to), KEYS[:-5])
    index.save()

    def reopened(probe=PROBE):
        again = Neighbours(store, probe, path, exact_up_to)
        again.aim_at(KEYS)
        return again

    assert reopened().pending == 5
    assert proposals(caught_up(reopened(), KEYS)) == proposals(caught_up(index, KEYS))
    assert reopened(VECTORS[1:2]).pending == len(KEYS)
    data = path.read_bytes()
    for damaged in (b"", data[:-1], data[:-99] + bytes([data[-99] ^ 1]) + data[-98:]):
        path.write_bytes(damaged)
        assert reopened().pending == len(KEYS)


def test_a_request_does_a_bounded_share_of_a_large_build(open_index, corpus, ask, monkeypatch):
    monkeypatch.setattr("indexers.semantic.neighbours.ROWS_PER_STEP", 1)
    texts = corpus(filler=56)
    index = open_index()
    assert [ask(index, texts)[0] for _ in range(2)] == ["shortlist", "full"]
    index = open_index()
    index.embed(texts, background=True)
    assert ask(index, texts)[0] == "full"
