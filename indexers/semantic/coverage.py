"""Which rows of a corpus still lack a vector, at a cost that follows what changed."""

import threading

import numpy as np
from numpy.typing import NDArray

from indexers.semantic.store import Bookmark, VectorStore
from indexers.semantic.vectors import Keys, among


class Coverage:
    def __init__(self, store: VectorStore) -> None:
        self._store = store
        self._lock = threading.Lock()
        self._bookmark = Bookmark()
        self._stored: Keys = np.empty(0, np.uint64)
        self._keys: Keys = np.empty(0, np.uint64)
        self._lacking = np.empty(0, np.bool_)
        self._total = 0

    def survey(self, keys: Keys) -> tuple[NDArray[np.bool_], int]:
        """Which rows lack a vector, and the number that should have one. `keys` must never change afterwards."""
        with self._lock:
            self._read_store()
            if keys is not self._keys:
                self._move_to(keys)
            return self._lacking, self._total

    def _read_store(self) -> None:
        bookmark, added = self._store.keys_since(self._bookmark)
        if bookmark.era != self._bookmark.era:
            self._stored, self._keys, self._lacking, self._total = added, self._keys[:0], self._lacking[:0], 0
        elif len(added):
            self._stored = np.insert(self._stored, np.searchsorted(self._stored, added), added)
            self._lacking = self._lacking & ~among(self._keys, added)
        self._bookmark = bookmark

    def _move_to(self, keys: Keys) -> None:
        """Only the rows whose key differs from the last corpus's are looked up."""
        shared = min(len(keys), len(self._keys))
        lacking = np.zeros(len(keys), np.bool_)
        lacking[:shared] = self._lacking[:shared]
        for changed in (np.flatnonzero(keys[:shared] != self._keys[:shared]), slice(shared, None)):
            lacking[changed] = (keys[changed] != 0) & ~among(keys[changed], self._stored)
        self._keys, self._lacking, self._total = keys, lacking, int(np.count_nonzero(keys))
