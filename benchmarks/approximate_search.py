"""Latency and recall of the approximate vector index against the exact one, on clustered synthetic vectors.

python -m benchmarks.approximate_search [SIZE ...]
"""

import argparse
import statistics
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

from indexers.semantic.coverage import Coverage
from indexers.semantic.neighbours import Neighbours
from indexers.semantic.store import VectorStore
from indexers.semantic.vectors import Keys, Vectors, chunks, cosines, quantise

T = TypeVar("T")

_WIDTH = 384
_LIMIT = 100
_QUERIES = 20
_ROWS_PER_FILE = 30
_TOPICS = 2000
# Shares of a vector's squared length. Unrelated texts then have a cosine of 0.2, and those of one topic 0.55.
_COMMON, _TOPIC, _OWN = 0.2, 0.35, 0.45
# A query is further from the code it asks about than that code is from its like: a cosine of about 0.4.
_QUERY_OWN = 1.3


class _Source:
    def __init__(self) -> None:
        self._random = np.random.default_rng(0)
        self._centres = _COMMON**0.5 * self._noise(1) + _TOPIC**0.5 * self._noise(_TOPICS)

    def keys(self, count: int) -> Keys:
        return self._random.integers(1, 2**64, count, np.uint64)

    def vectors(self, count: int, own: float = _OWN) -> Vectors:
        centres = self._centres[self._random.integers(_TOPICS, size=count)]
        return quantise((centres + own**0.5 * self._noise(count)).astype(np.float32))

    def _noise(self, count: int) -> NDArray[np.float32]:
        return self._random.standard_normal((count, _WIDTH), np.float32)


def _timed(work: Callable[..., T], *arguments: object) -> tuple[T, float]:
    """The result, and the CPU time in milliseconds."""
    start = time.process_time()
    return work(*arguments), 1000 * (time.process_time() - start)


def _catch_up(index: Neighbours, keys: Keys) -> None:
    index.aim_at(keys)
    while index.pending:
        index.advance()


def _search(index: Neighbours, store: VectorStore, query: Vectors) -> list[int]:
    keys, vectors = store.get(index.candidates(query, _LIMIT))
    return [int(key) for key in keys[np.argsort(-cosines(vectors, query), kind="stable")[:_LIMIT]]]


def _try(index: Neighbours, store: VectorStore, keys: Keys, queries: Vectors) -> tuple[list[list[int]], float, float]:
    """The answers, the time to build the index, and the median time of a search."""
    _, build = _timed(_catch_up, index, keys)
    runs = [_timed(_search, index, store, query[None]) for query in queries]
    return [answer for answer, _ in runs], build, statistics.median(cost for _, cost in runs)


def _recall(found: list[list[int]], truth: list[list[int]], depth: int) -> float:
    return statistics.mean(
        len({*one[:depth]} & {*other[:depth]}) / depth for one, other in zip(found, truth, strict=True)
    )


def _measure(source: _Source, store: VectorStore, keys: Keys, saved: Path) -> list[str]:
    probe, queries = source.vectors(1), source.vectors(_QUERIES, _QUERY_OWN)
    truth, _, exact = _try(Neighbours(store, probe, saved, len(keys)), store, keys, queries)
    index = Neighbours(store, probe, saved, 0)
    found, build, approximate = _try(index, store, keys, queries)
    index.save()
    _, load = _timed(_catch_up, Neighbours(store, probe, saved, 0), keys)
    coverage = Coverage(store)
    _, first_status = _timed(coverage.survey, keys)
    edited = np.concatenate([keys, source.keys(_ROWS_PER_FILE)])
    edited[:_ROWS_PER_FILE] = 0
    store.put(edited[len(keys) :], source.vectors(_ROWS_PER_FILE))
    _, status = _timed(coverage.survey, edited)
    _, update = _timed(_catch_up, index, edited)
    return [
        f"{len(keys):,}",
        *(f"{cost:.0f} ms" for cost in (exact, approximate)),
        *(f"{_recall(found, truth, depth):.3f}" for depth in (10, _LIMIT)),
        f"{saved.stat().st_size / 1e6:.0f} MB",
        *(f"{cost:,.0f} ms" for cost in (build, load, update, first_status, status)),
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sizes", nargs="*", type=int, default=[10_000, 50_000, 200_000, 1_000_000])
    sizes = sorted(parser.parse_args().sizes)
    columns = "Rows", "Exact", "Approximate", "Recall@10", "Recall@100", "Size", "Build", "Load", "Update"
    print("|", " | ".join([*columns, "First status", "Status after an edit"]), "|\n" + "|---" * 11 + "|")
    source = _Source()
    keys, stored = source.keys(sizes[-1]), 0
    with tempfile.TemporaryDirectory() as folder:
        store = VectorStore(Path(folder, "vectors.db"), "synthetic", print)
        for size in sizes:
            for part in chunks(keys[stored:size], 50_000):
                store.put(part, source.vectors(len(part)))
            stored = size
            print(
                "|", " | ".join(_measure(source, store, keys[:size], Path(folder, f"{size}.search"))), "|", flush=True
            )
        store.close()


if __name__ == "__main__":
    main()
