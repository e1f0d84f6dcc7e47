"""The cache of vectors, by model and text. Each has a checksum, and one that fails it is forgotten."""

import hashlib
import sqlite3
import zlib
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import msgspec
import numpy as np

from indexers.database import CacheDatabase
from indexers.notices import Notice
from indexers.semantic.vectors import PROBE_KEY, Keys, Vectors, among, chunks, distinct

# Ids only grow, so readers ask for what is new. Whoever deletes draws a new era, and readers start over.
_SCHEMA = """
CREATE TABLE IF NOT EXISTS vectors (
    id INTEGER PRIMARY KEY AUTOINCREMENT, model INTEGER, key INTEGER, checksum INTEGER, vector BLOB, UNIQUE (model, key)
);
CREATE TABLE IF NOT EXISTS era (id INTEGER PRIMARY KEY, token INTEGER);
INSERT OR IGNORE INTO era VALUES (0, random())
"""
_VERSION = 1
_OF_KEYS = "model = ? AND key IN (SELECT value FROM json_each(?))"
# Some milliseconds of work, so that no transaction keeps others waiting.
ROWS_PER_STEP = 2048
# Vectors are about 80% of a file that has no free space.
_LEAST_FILL = 0.6


class Bookmark(msgspec.Struct, frozen=True):
    """How far a reader has got."""

    era: int | None = None
    last_id: int = 0


class VectorStore:
    def __init__(self, path: Path, model: str, warn: Callable[[Notice], None]) -> None:
        self._database = CacheDatabase(path, _SCHEMA, _VERSION, warn)
        self._model = int.from_bytes(hashlib.sha256(model.encode(errors="replace")).digest()[:5], "big")
        self._warn = warn

    def keys_since(self, seen: Bookmark) -> tuple[Bookmark, Keys]:
        """The sorted keys added since `seen`; or all of them, if the new bookmark is of another era."""

        def read(connection: sqlite3.Connection) -> tuple[Bookmark, Keys]:
            state = "SELECT (SELECT token FROM era), (SELECT coalesce(max(id), 0) FROM vectors)"
            now = Bookmark(*connection.execute(state).fetchone())
            # The first form reads only the index; in the second, the plus makes SQLite go by id.
            where, values = ("model = ?", [self._model])
            if now.era == seen.era:
                where, values = ("+model = ? AND id > ?", [self._model, seen.last_id])
            query = f"SELECT json_group_array(CAST(key AS INTEGER)) FROM vectors WHERE {where} AND key NOT NULL"
            (listed,) = connection.execute(query, values).fetchone()
            return now, distinct(np.array(msgspec.json.decode(listed), np.int64).view(np.uint64))

        return self._database.run(read)

    def get(self, keys: Keys) -> tuple[Keys, Vectors]:
        """Those of `keys` that have a sound vector, sorted, and their vectors."""
        query = f"SELECT key, checksum, CAST(coalesce(vector, '') AS BLOB) FROM vectors WHERE {_OF_KEYS}"
        rows = self._database.run(lambda connection: connection.execute(query, self._bind(keys)).fetchall())
        sound = {key: blob for key, checksum, blob in rows if checksum == self._checksum(key, blob)}
        if len({len(blob) for blob in sound.values()}) > 1:
            sound = {}
        if damaged := [key for key, _, _ in rows if key not in sound]:
            self._delete(_OF_KEYS, self._bind(np.array(damaged, np.int64).view(np.uint64)))
            self._warn(Notice("vectors_damaged", f"Damaged vectors in {self._database.path} will be embedded again."))
        found = np.fromiter(sound, np.int64, len(sound)).view(np.uint64)
        vectors = np.frombuffer(b"".join(sound.values()), np.int8).reshape(len(sound), -1 if sound else 0)
        order = np.argsort(found)
        return found[order], vectors[order]

    def put(self, keys: Keys, vectors: Vectors) -> None:
        """A key that already has a vector keeps it."""
        pairs = zip(keys.view(np.int64).tolist(), map(np.ndarray.tobytes, vectors), strict=True)
        rows = [(self._model, key, self._checksum(key, blob), blob) for key, blob in pairs]
        insert = "INSERT OR IGNORE INTO vectors (model, key, checksum, vector) VALUES (?, ?, ?, ?)"
        self._database.run(lambda connection: connection.executemany(insert, rows))

    def probe(self) -> Vectors | None:
        found, vectors = self.get(PROBE_KEY)
        return vectors if len(found) else None

    def clear(self) -> None:
        self._delete("model = ?", (self._model,))

    def prune(self, keep: Keys) -> int:
        """Delete other models' vectors, and this one's but for `keep`. Returns how many went."""
        _, present = self.keys_since(Bookmark())
        unwanted = present[~among(present, distinct(keep))]
        count = sum(self._delete(_OF_KEYS, self._bind(part)) for part in chunks(unwanted, ROWS_PER_STEP))
        count += self._delete("model < ?1 OR model > ?1", (self._model,))
        if count:
            self._database.run(_shrink)
        return count

    def close(self) -> None:
        self._database.close()

    def _delete(self, where: str, values: tuple[object, ...]) -> int:
        def delete(connection: sqlite3.Connection) -> int:
            count = connection.execute(f"DELETE FROM vectors WHERE {where}", values).rowcount
            if count:
                connection.execute("REPLACE INTO era VALUES (0, random())")
            return count

        return self._database.run(delete)

    def _bind(self, keys: Keys) -> tuple[int, str]:
        return self._model, msgspec.json.encode(keys.view(np.int64).tolist()).decode()

    def _checksum(self, key: int, blob: bytes) -> int:
        """It covers the key and the model too, so a vector that turns up under another's name fails."""
        return zlib.crc32(blob) ^ key ^ self._model


def _shrink(connection: sqlite3.Connection) -> None:
    """Rewriting the file takes seconds when it is large, so it is only done to win back much of it."""
    in_use = "SELECT count(*) * coalesce((SELECT length(vector) FROM vectors LIMIT 1), 0) FROM vectors"
    size = "SELECT page_count * page_size FROM pragma_page_count, pragma_page_size"
    if connection.execute(f"SELECT ({in_use}) < ({size}) * ?", (_LEAST_FILL,)).fetchone()[0]:
        with suppress(sqlite3.OperationalError):  # Another process is using it, or there is no room for the copy.
            connection.execute("VACUUM")
            connection.execute("PRAGMA wal_checkpoint(TRUNCATE)")
