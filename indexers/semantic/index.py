"""The way in: which mode a corpus is in, its similarities to a query, and the work of embedding it."""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from indexers.embedder_settings import EmbedderSettings
from indexers.notices import Notice
from indexers.semantic.cache import CachedModel
from indexers.semantic.corpus import Corpus, Mode, Similarities, VectorStatus
from indexers.semantic.coverage import Coverage
from indexers.semantic.embedder import EmbedderError, Purpose
from indexers.semantic.exchange import export_file, import_file
from indexers.semantic.loader import Loader
from indexers.semantic.neighbours import Neighbours
from indexers.semantic.store import ROWS_PER_STEP, VectorStore
from indexers.semantic.vectors import Keys, Rows, Vectors, among, distinct

# About half a second of the default model.
_ON_THE_SPOT = 64
# About a second of reading vectors from the store. A larger backlog is worked off over several requests.
_INDEXED_PER_REQUEST = 100_000
_GIVE_WAY_SECONDS = 0.02


class SemanticIndex:
    """Any thread may call any method. Nothing is opened or loaded until it is needed."""

    def __init__(self, settings: EmbedderSettings, database_path: Path, warn: Callable[[Notice], None]) -> None:
        self._settings = settings
        self._warn = warn
        self._neighbours_path = database_path.with_name(f"{database_path.name}.search")
        self._store = VectorStore(database_path, f"{settings.engine} {settings.model}", warn)
        self._coverage = Coverage(self._store)
        self._loader = Loader(settings, lambda engine: CachedModel(engine, self._store, settings.model, warn), warn)
        self._neighbours: Neighbours | None = None
        self._searching = threading.Lock()
        self._requests: set[int] = set()
        self._warned = False
        self._warning = threading.Lock()

    def status(self, corpus: Corpus) -> VectorStatus:
        """Loads no model and reads no vector."""
        if self._settings.engine == "off":
            return VectorStatus("off", 0, int(np.count_nonzero(corpus.keys)))
        lacking, total = self._coverage.survey(corpus.keys)
        missing = int(np.count_nonzero(lacking))
        mode: Mode = "full" if missing <= _ON_THE_SPOT else "shortlist"
        if fault := self._loader.fault():
            self._report(fault)
        return VectorStatus("off" if fault else mode, total - missing, total)

    def similarities(self, corpus: Corpus, query: str, shortlist: NDArray[np.intp], limit: int | None) -> Similarities:
        """Score the shortlist's rows and, in `full` mode, the best `limit` rows of the corpus too.

        With no `limit` the corpus is not searched, so it may be any few texts.
        Rows that share a key stay together, even past `limit`; rows with the key 0 are left out. A model that cannot be
        had gives one warning and the mode `off`.
        """
        if self._settings.engine != "off":
            self._requests.add(threading.get_ident())
            try:
                matches = self._match(self._loader.get(patient=False), corpus, query, shortlist, limit)
                self._warned = False
                return matches
            except EmbedderError as error:
                self._loader.fail(error)
                self._report(error)
            finally:
                self._requests.discard(threading.get_ident())
        return Similarities("off", np.empty(0, np.intp), np.empty(0, np.float32))

    def embed(
        self,
        corpus: Corpus,
        progress: Callable[[int, int], None] | None = None,
        should_stop: Callable[[], bool] | None = None,
        *,
        background: bool = False,
        pause: Callable[[], None] | None = None,
    ) -> None:
        """Embed every row that lacks a vector, saving as it goes, and get the search ready. Raises `EmbedderError`.

        `progress` gets the rows embedded and their total. `pause` is called between batches with no lock held, and may
        block. In the `background` it uses one thread of low priority, and rests while `similarities` runs.
        """
        model = self._loader.get(patient=True)
        lacking, total = self._coverage.survey(corpus.keys)
        missing = np.flatnonzero(lacking)
        purpose: Purpose = "background" if background else "bulk"
        stopped = False

        def go_on(done: int = len(missing)) -> bool:
            nonlocal stopped
            if progress:
                progress(total - len(missing) + done, total)
            while background and self._requests:
                time.sleep(_GIVE_WAY_SECONDS)
            if pause:
                pause()
            stopped = stopped or self._loader.closed_since(model) or bool(should_stop and should_stop())
            return not stopped

        if go_on(0):
            model.fill_many(corpus, missing, purpose, go_on)
        if not stopped:
            for damaged in self._catch_up(model, corpus):
                model.fill_many(corpus, damaged, purpose, lambda _: go_on())
                if not go_on():
                    break

    def preload(self, *, download: bool = True) -> None:
        """Load the model now. A failure is left for the next request to report."""
        if self._settings.engine != "off":
            with suppress(EmbedderError):
                self._loader.get(patient=False) if download else self._loader.load()

    def export_vectors(self, corpus: Corpus, path: Path) -> int:
        """Write the vectors that the corpus has so far, and return their number. Raises `VectorFileError`."""
        return export_file(self._store, self._settings, corpus.keys, path)

    def import_vectors(self, path: Path) -> int:
        """Add a file's vectors and return their number, or raise `VectorFileError` and add none. Loads no model."""
        return import_file(self._store, self._settings, path)

    def prune(self, keep_keys: NDArray[np.uint64]) -> int:
        """Delete every vector but this model's for `keep_keys`, and return how many went."""
        return self._store.prune(keep_keys)

    def close(self) -> None:
        """Let go of the model and the database. An `embed` on another thread stops after its current batch."""
        self._loader.close()
        with self._searching:
            self._neighbours = None
        self._store.close()

    def _report(self, fault: EmbedderError) -> None:
        with self._warning:
            repeated, self._warned = self._warned, True
        if not repeated:
            self._warn(Notice("semantic_off", f"Search by meaning is off. {fault}"))

    def _match(
        self, model: CachedModel, corpus: Corpus, query: str, shortlist: Rows, limit: int | None
    ) -> Similarities:
        keys, target = corpus.keys, model.query(query)
        listed = np.unique(np.asarray(shortlist, np.intp))
        rows = listed = listed[keys[listed] != 0]
        proposed = None if limit is None else self._propose(model, corpus, target, limit)
        if proposed is not None:
            rows = np.union1d(listed, _rows_with(corpus, proposed))
        scores = model.score(corpus, rows, target)
        order = np.lexsort((keys[rows], -scores))
        rows, scores = rows[order], scores[order]
        if proposed is None:
            return Similarities("shortlist", rows, scores)
        kept = np.isin(rows, listed) | among(keys[rows], distinct(keys[rows[:limit]]))
        return Similarities("full", rows[kept], scores[kept])

    def _propose(self, model: CachedModel, corpus: Corpus, query: Vectors, limit: int) -> Keys | None:
        """The search's candidates, or None if it would take a request too long to make the index whole."""
        lacking, _ = self._coverage.survey(corpus.keys)
        if np.count_nonzero(lacking) > _ON_THE_SPOT:
            return None
        model.fill(corpus, np.flatnonzero(lacking))
        mended = 0
        with self._searching:
            neighbours = self._aimed_at(model, corpus)
            for _ in range(_INDEXED_PER_REQUEST // ROWS_PER_STEP):
                if not neighbours.pending:
                    break
                damaged = neighbours.advance()
                mended += len(damaged)
                if mended > _ON_THE_SPOT:
                    break
                model.fill(corpus, _rows_with(corpus, damaged))
            neighbours.save()
            return None if neighbours.pending else neighbours.candidates(query, limit)

    def _catch_up(self, model: CachedModel, corpus: Corpus) -> Iterator[Rows]:
        """Bring the vectors into the search in short steps. Each yields the rows whose vector proved damaged."""
        while True:
            with self._searching:
                neighbours = self._aimed_at(model, corpus)
                if not neighbours.pending:
                    neighbours.save()
                    return
                damaged = neighbours.advance()
            yield _rows_with(corpus, damaged)

    def _aimed_at(self, model: CachedModel, corpus: Corpus) -> Neighbours:
        if self._neighbours is None or not np.array_equal(self._neighbours.probe, model.probe):
            self._neighbours = Neighbours(self._store, model.probe, self._neighbours_path)
        self._neighbours.aim_at(corpus.keys)
        return self._neighbours


def _rows_with(corpus: Corpus, keys: Keys) -> Rows:
    return np.flatnonzero(among(corpus.keys, np.sort(keys)))
