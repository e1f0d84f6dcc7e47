"""The indexes on disk: their sizes, their limit, and clearing them. Lessons live elsewhere, and are never touched."""

import os
import re
import shutil
import time
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path

from msgspec import Struct

from codectx.errors import CodectxError
from codectx.home import cache_folder, repository_key
from codectx.settings import Settings

MEGABYTE = 2**20

# Only folders with our own kind of name are ever counted or deleted.
_REPOSITORY_KEY = re.compile("[0-9a-f]{16}")
# Another process may still be working in a folder that was used this lately.
_IN_USE_SECONDS = 600


class CachedIndex(Struct, frozen=True):
    """One repository's index and vectors. `root` is empty if the folder no longer says whose it is."""

    folder: str
    root: str
    bytes: int
    used: datetime


def folder_for(root: Path) -> Path:
    return cache_folder() / repository_key(root)


def cached_indexes() -> list[CachedIndex]:
    """The most recently used first."""
    indexes = []
    with suppress(OSError):
        for folder in cache_folder().iterdir():
            if _REPOSITORY_KEY.fullmatch(folder.name) and not folder.is_symlink():
                # Another process may be clearing it.
                with suppress(OSError):
                    indexes.append(_described(folder))
    return sorted(indexes, key=lambda index: index.used, reverse=True)


def enforce_limit(keep: Path, settings: Settings) -> list[CachedIndex]:
    """Evict the least recently used indexes until the cache is within its limit, and return them. Never raises.

    `keep` is the repository in use: its root, or its folder in the cache.
    """
    indexes = cached_indexes()
    excess = sum(index.bytes for index in indexes) - settings.cache.max_mb * MEGABYTE
    evicted = []
    for index in reversed(indexes):
        if excess <= 0 or time.time() - index.used.timestamp() < _IN_USE_SECONDS:
            break
        if Path(index.folder) not in (keep, folder_for(keep)):
            with suppress(CodectxError):
                clear(index)
                excess -= index.bytes
                evicted.append(index)
    return evicted


def clear(index: CachedIndex) -> None:
    try:
        shutil.rmtree(index.folder)
    except FileNotFoundError:
        pass
    except OSError as fault:
        message = f"Cannot delete the index {index.folder}: {fault.strerror}."
        raise CodectxError("unwritable_file", message, {"path": index.folder}) from None


def _described(folder: Path) -> CachedIndex:
    files = [file.stat() for file in folder.iterdir()]
    root = ""
    with suppress(OSError, ValueError):
        root = os.fsdecode((folder / "root.txt").read_bytes()).rstrip("\r\n")
    used = max((file.st_mtime for file in files), default=folder.stat().st_mtime)
    return CachedIndex(str(folder), root, sum(file.st_size for file in files), datetime.fromtimestamp(used, UTC))
