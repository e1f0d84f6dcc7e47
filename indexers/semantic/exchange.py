"""The file in which vectors travel between machines. docs/embeddings.md gives its format."""

import hashlib
import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, BinaryIO

import msgspec
import numpy as np

from indexers.embedder_settings import EmbedderSettings
from indexers.semantic.store import ROWS_PER_STEP, VectorStore
from indexers.semantic.vectors import PROBE_KEY, Keys, Vectors, chunks, distinct, same_model

_MAGIC = b"codectx-vectors "
_FIRST_LINE = _MAGIC + b"1\n"
_MAX_WIDTH = 16_384
_MAX_HEADER_BYTES = 1 << 17
_DIGEST_BYTES = 32
_READ_BYTES = 1 << 20


class VectorFileError(Exception):
    """A vector file cannot be written or read, is damaged, or is from another model."""


class _Header(msgspec.Struct, frozen=True):
    """`probe` is the model's vector for a fixed sentence, and has the length of every vector in the file."""

    engine: str
    model: str
    probe: Annotated[
        list[Annotated[int, msgspec.Meta(ge=-127, le=127)]], msgspec.Meta(min_length=1, max_length=_MAX_WIDTH)
    ]


def export_file(store: VectorStore, settings: EmbedderSettings, keys: Keys, path: Path) -> int:
    probe = store.probe()
    if probe is None:
        raise VectorFileError(f"There are no vectors of {settings.model} to export; run `codectx index` first.")
    batches = map(store.get, chunks(distinct(keys), ROWS_PER_STEP))
    header = _Header(settings.engine, _portable_name(settings), probe[0].tolist())
    return _write(path, header, (batch for batch in batches if len(batch[0])))


def import_file(store: VectorStore, settings: EmbedderSettings, path: Path) -> int:
    ours = f"{_portable_name(settings)} ({settings.engine})"
    with _read(path) as (header, batches):
        if (theirs := f"{header.model} ({header.engine})") != ours:
            raise VectorFileError(f"{path} is from another model: {theirs!r}, and the settings name {ours!r}.")
        probe, known = np.array([header.probe], np.int8), store.probe()
        if known is not None and not same_model(probe, known):
            raise VectorFileError(f"{path} is from another model: it is named {ours!r} too, but its vectors differ.")
        store.put(PROBE_KEY, probe)
        count = 0
        for keys, vectors in batches:
            store.put(keys, vectors)
            count += len(keys)
        return count


def _portable_name(settings: EmbedderSettings) -> str:
    """A model's folder is somewhere else on each machine."""
    return Path(settings.model).name


def _write(path: Path, header: _Header, batches: Iterable[tuple[Keys, Vectors]]) -> int:
    """Returns how many were written. A file already at `path` stays until the new one is whole."""
    draft = path.parent / f"{path.name}.{os.getpid()}.part"
    opening = _FIRST_LINE + msgspec.json.encode(header) + b"\n"
    digest, count = hashlib.sha256(opening), 0
    try:
        try:
            with draft.open("wb") as file:
                file.write(opening)
                for keys, vectors in batches:
                    records = np.empty(len(keys), _record(header))
                    records["key"], records["vector"] = keys, vectors
                    file.write(data := records.tobytes())
                    digest.update(data)
                    count += len(keys)
                file.write(digest.digest())
            draft.replace(path)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise VectorFileError(f"{path} cannot be written: {error.strerror}.") from error
    return count


@contextmanager
def _read(path: Path) -> Iterator[tuple[_Header, Iterator[tuple[Keys, Vectors]]]]:
    """The header and the vectors in batches. The whole file is checked before any of it is given out."""
    try:
        with path.open("rb") as file:
            _check_version(path, file.readline(len(_FIRST_LINE) + 8))
            end = _verify(path, file)
            file.seek(len(_FIRST_LINE))
            try:
                header = msgspec.json.decode(file.readline(_MAX_HEADER_BYTES), type=_Header)
            except (ValueError, RecursionError, msgspec.DecodeError) as error:
                raise VectorFileError(f"{path} is damaged: its header cannot be read ({error}).") from error
            count, remainder = divmod(end - file.tell(), _record(header).itemsize)
            if remainder or count < 0:
                raise VectorFileError(f"{path} is damaged: its length does not fit its header.")
            yield header, _batches(file, _record(header), count)
    except OSError as error:
        raise VectorFileError(f"{path} cannot be read: {error.strerror or error}.") from error


def _record(header: _Header) -> np.dtype[np.void]:
    return np.dtype([("key", "<u8"), ("vector", "i1", (len(header.probe),))])


def _check_version(path: Path, line: bytes) -> None:
    if not line.startswith(_MAGIC):
        raise VectorFileError(f"{path} is not a vector file; `codectx index --export-vectors` writes those.")
    if line != _FIRST_LINE:
        version = line.removeprefix(_MAGIC).removesuffix(b"\n").decode(errors="replace")
        raise VectorFileError(f"{path} has the format {version!r}, and this version of codectx reads only '1'.")


def _verify(path: Path, file: BinaryIO) -> int:
    """Returns where the checksum starts."""
    end = max(file.seek(0, os.SEEK_END) - _DIGEST_BYTES, 0)
    file.seek(0)
    digest = hashlib.sha256()
    for start in range(0, end, _READ_BYTES):
        digest.update(file.read(min(_READ_BYTES, end - start)))
    if file.read() != digest.digest():
        raise VectorFileError(f"{path} is damaged or cut short: its checksum does not match. Export it again.")
    return end


def _batches(file: BinaryIO, record: np.dtype[np.void], count: int) -> Iterator[tuple[Keys, Vectors]]:
    for start in range(0, count, ROWS_PER_STEP):
        records = np.frombuffer(file.read(min(ROWS_PER_STEP, count - start) * record.itemsize), record)
        yield records["key"].astype(np.uint64), records["vector"]
