"""The way in: which mode a corpus is in, its similarities to a query, and the work of embedding it."""

import threading
import time
from collections.abc import Callable
from pathlib import Path, PurePath
from typing import Literal, Protocol

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

from indexers.notices import Notice
from indexers.semantic.batches import embed_rows, embed_texts
from indexers.semantic.coverage import Coverage
from indexers.semantic.embedder import Embedder, EmbedderError, EmbedderSettings
from indexers.semantic.exchange import Header, VectorFileError, read_vectors, write_vectors
from indexers.semantic.loader import Loader
from indexers.semantic.neighbours import EXACT_UP_TO, Neighbours
from indexers.semantic.store import ROWS_PER_STEP, VectorStore
from indexers.semantic.vectors import (
    PROBE_KEY,
    PROBE_TEXT,
    Keys,
    Rows,
    Vectors,
    among,
    chunks,
    cosines,
    distinct,
    same_model,
)

Mode = Literal["full", "shortlist", "off"]

# About half a second of the default model.
_ON_THE_SPOT = 64
# About a second of reading vectors into faiss. A larger backlog is worked off over several requests.
_INDEXED_PER_REQUEST = 100_000
# The most work that a killed run loses.
_SAVE_SECONDS = 0.5
_GIVE_WAY_SECONDS = 0.02


class Corpus(Protocol):
    """One version of a repository. Neither it nor its array of keys ever changes."""

    @property
    def keys(self) -> NDArray[np.uint64]:
        """A hash of each row's passage, or 0 for a row that is not to be embedded. Rows may share a key."""

    def passage(self, row: int) -> str: ...


class Status(Struct, frozen=True):
    """Of the `total` rows that are to be embedded, `embedded` have a vector."""

    mode: Mode
    embedded: int
    total: int


class Matches(Struct, frozen=True):
    """Distinct rows with their cosines to the query, best first."""

    mode: Mode
    rows: NDArray[np.intp]
    cosines: NDArray[np.float32]


class SemanticIndex:
    """Any thread may call any method. Nothing is opened or loaded until it is needed."""

    def __init__(self, settings: EmbedderSettings, database_path: Path, warn: Callable[[Notice], None]) -> None:
        self._settings = settings
        self._warn = warn
        self._neighbours_path = database_path.with_name(f"{database_path.name}.faiss")
        self._store = VectorStore(database_path, f"{settings.engine} {settings.model}", warn)
        self._coverage = Coverage(self._store)
        self._loader = Loader(settings, self._vet)
        self._probe: Vectors = np.empty((1, 0), np.int8)
        self._neighbours: Neighbours | None = None
        self._searching = threading.RLock()
        self._requests: set[int] = set()
        self._warned = False

    def status(self, corpus: Corpus) -> Status:
        """Loads no model and reads no vector."""
        if self._settings.engine == "off":
            return Status("off", 0, int(np.count_nonzero(corpus.keys)))
        missing, total = self._coverage.survey(corpus.keys)
        mode: Mode = "full" if len(missing) <= _ON_THE_SPOT else "shortlist"
        if fault := self._loader.fault():
            self._report(fault)
        return Status("off" if fault else mode, total - len(missing), total)

    def similarities(self, corpus: Corpus, query: str, shortlist: NDArray[np.intp], limit: int) -> Matches:
        """Score the shortlist's rows and, in `full` mode, the best `limit` rows of the corpus too.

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
        return Matches("off", np.empty(0, np.intp), np.empty(0, np.float32))

    def embed(
        self,
        corpus: Corpus,
        progress: Callable[[int, int], None] | None = None,
        should_stop: Callable[[], bool] | None = None,
        *,
        background: bool = False,
        pause: Callable[[], None] | None = None,
    ) -> None:
        """Embed every row that lacks a vector, saving as it goes. Raises `EmbedderError`.

        `progress` gets the rows embedded and their total. `pause` is called between batches with no lock held, and may
        block. In the `background` it uses one thread of low priority, and rests while `similarities` runs.
        """

        def go_on() -> bool:
            while background and self._requests:
                time.sleep(_GIVE_WAY_SECONDS)
            if pause:
                pause()
            return not (should_stop and should_stop())

        engine = self._loader.get(patient=True)
        missing, total = self._coverage.survey(corpus.keys)
        self._fill(
            engine, corpus, missing, go_on, progress and (lambda left: progress(total - left, total)), background
        )
        # A small index is built in a moment, and only a server would keep it.
        if background or total > EXACT_UP_TO:
            while go_on() and self._catch_up(engine, corpus, ROWS_PER_STEP) == "behind":
                pass
            with self._searching:
                self._aimed_at(corpus).save()

    def preload(self) -> None:
        """Load the model now. A failure is kept for the next request to report."""
        try:
            self._loader.get(patient=False)
        except EmbedderError:
            return

    def export_vectors(self, corpus: Corpus, path: Path) -> int:
        """Write the vectors that the corpus has so far, and return their number. Raises `VectorFileError`."""
        probe = self._store.probe()
        if probe is None:
            raise VectorFileError(f"There are no vectors of {self._settings.model} to export; run `codectx index`.")
        header = Header(self._settings.engine, PurePath(self._settings.model).name, probe[0].tolist())
        batches = map(self._store.get, chunks(distinct(corpus.keys), ROWS_PER_STEP))
        return write_vectors(path, header, (batch for batch in batches if len(batch[0])))

    def import_vectors(self, path: Path) -> int:
        """Add a file's vectors and return their number, or raise `VectorFileError` and add none. Loads no model."""
        ours = f"{PurePath(self._settings.model).name} ({self._settings.engine})"
        with read_vectors(path) as (header, batches):
            if (theirs := f"{header.model} ({header.engine})") != ours:
                raise VectorFileError(f"{path} is from another model: {theirs!r}, and the settings name {ours!r}.")
            probe, known = np.array([header.probe], np.int8), self._store.probe()
            if known is not None and not same_model(probe, known):
                raise VectorFileError(f"{path} is from another model: it is named {ours!r}, but its vectors differ.")
            self._store.put(PROBE_KEY, probe)
            count = 0
            for keys, vectors in batches:
                self._store.put(keys, vectors)
                count += len(keys)
            return count

    def prune(self, keep_keys: NDArray[np.uint64]) -> int:
        """Delete every vector but this model's for `keep_keys`, and return how many went."""
        return self._store.prune(keep_keys)

    def close(self) -> None:
        self._loader.close()
        with self._searching:
            self._neighbours = None
        self._store.close()

    def _report(self, fault: EmbedderError) -> None:
        if not self._warned:
            self._warned = True
            self._warn(Notice("semantic_off", f"Search by meaning is off. {fault}"))

    def _vet(self, engine: Embedder) -> None:
        """A folder, a hub name or an endpoint may come to stand for other weights."""
        probe, known = embed_texts(engine, [PROBE_TEXT], "shortlist"), self._store.probe()
        if known is not None and not same_model(probe, known):
            self._store.clear()
            self._warn(Notice("model_changed", f"{self._settings.model} has changed, so its vectors were dropped."))
            known = None
        if known is None:
            self._store.put(PROBE_KEY, probe)
        with self._searching:
            if not same_model(probe, self._probe):
                self._probe, self._neighbours = probe if known is None else known, None

    def _match(self, engine: Embedder, corpus: Corpus, query: str, shortlist: Rows, limit: int) -> Matches:
        keys = corpus.keys
        target = self._checked(embed_texts(engine, [query], "query"))
        rows = np.unique(np.asarray(shortlist, np.intp))
        rows = rows[keys[rows] != 0]
        missing, _ = self._coverage.survey(keys)
        mode: Mode = "shortlist"
        if len(missing) <= _ON_THE_SPOT:
            self._fill(engine, corpus, missing)
            with self._searching:
                if self._catch_up(engine, corpus, _INDEXED_PER_REQUEST) == "done":
                    mode, proposed = "full", self._aimed_at(corpus).candidates(target, limit)
                self._aimed_at(corpus).save()
        listed = rows
        if mode == "full":
            rows = np.union1d(rows, np.flatnonzero(among(keys, np.sort(proposed))))
        scores = self._score(engine, corpus, rows, target)
        order = np.lexsort((keys[rows], -scores))
        rows, scores = rows[order], scores[order]
        kept = np.isin(rows, listed)
        if mode == "full":
            kept |= among(keys[rows], distinct(keys[rows[:limit]]))
        return Matches(mode, rows[kept], scores[kept])

    def _score(self, engine: Embedder, corpus: Corpus, rows: Rows, target: Vectors) -> NDArray[np.float32]:
        keys = corpus.keys[rows]
        found, vectors = self._store.get(distinct(keys))
        scores = dict(zip(found.tolist(), cosines(self._checked(vectors), target), strict=True)) if len(found) else {}
        for fresh, vectors in self._fill(engine, corpus, rows[~among(keys, found)]):
            scores.update(zip(fresh.tolist(), cosines(vectors, target), strict=True))
        return np.array([scores[key] for key in keys.tolist()], np.float32)

    def _fill(
        self,
        engine: Embedder,
        corpus: Corpus,
        rows: Rows,
        go_on: Callable[[], bool] | None = None,
        tell_left: Callable[[int], None] | None = None,
        gently: bool = False,
    ) -> list[tuple[Keys, Vectors]]:
        """Embed and store each distinct passage of `rows`. Returns the last vectors saved."""
        keys = corpus.keys
        _, firsts, counts = np.unique(keys[rows], return_index=True, return_counts=True)
        order = np.argsort(firsts)
        left = len(rows) - np.r_[0, np.cumsum(counts[order])]
        unsaved: list[tuple[Keys, Vectors]] = []
        done, saved_at = 0, time.monotonic()
        try:
            if tell_left:
                tell_left(len(rows))
            for batch, vectors in embed_rows(
                engine, corpus.passage, rows[firsts[order]], "bulk" if go_on else "shortlist", gently
            ):
                unsaved.append((keys[batch], self._checked(vectors)))
                done += len(batch)
                if go_on and time.monotonic() - saved_at > _SAVE_SECONDS:
                    self._save(unsaved)
                    unsaved, saved_at = [], time.monotonic()
                if tell_left:
                    tell_left(int(left[done]))
                if go_on and not go_on():
                    break
        finally:
            self._save(unsaved)
        return unsaved

    def _save(self, batches: list[tuple[Keys, Vectors]]) -> None:
        if batches:
            # The probe goes along in case the database was started afresh.
            keys, vectors = zip((PROBE_KEY, self._probe), *batches, strict=True)
            self._store.put(np.concatenate(keys), np.concatenate(vectors))

    def _checked(self, vectors: Vectors) -> Vectors:
        if vectors.shape[1] != self._probe.shape[1]:
            raise EmbedderError(f"The vectors of {self._settings.model} changed in length while it was in use.")
        return vectors

    def _aimed_at(self, corpus: Corpus) -> Neighbours:
        self._neighbours = self._neighbours or Neighbours(self._store, self._probe, self._neighbours_path, EXACT_UP_TO)
        self._neighbours.aim_at(corpus.keys)
        return self._neighbours

    def _catch_up(self, engine: Embedder, corpus: Corpus, most: int) -> Literal["done", "behind", "damaged"]:
        """Bring up to `most` vectors into faiss, embedding again the few that turn out to be damaged."""
        with self._searching:
            neighbours, mended = self._aimed_at(corpus), 0
            goal = max(neighbours.pending - most, 0)
            while neighbours.pending > goal:
                if len(lacking := neighbours.advance()):
                    mended += len(lacking)
                    if mended > _ON_THE_SPOT:
                        return "damaged"
                    self._fill(engine, corpus, np.flatnonzero(among(corpus.keys, np.sort(lacking))))
            return "behind" if neighbours.pending else "done"
