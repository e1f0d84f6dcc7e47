"""Vectors as they are stored and compared: a byte a dimension, filed under 64-bit hashes of their texts."""

from collections.abc import Iterator
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

from indexers.semantic.embedder import EmbedderError

Keys = NDArray[np.uint64]
Rows = NDArray[np.intp]
Vectors = NDArray[np.int8]
S = TypeVar("S", bound=np.generic)

# No text has the key 0. It holds the vector of a fixed sentence, which tells models of the same name apart.
PROBE_KEY = np.zeros(1, np.uint64)
PROBE_TEXT = "def total(cart): return the sum of the prices, with tax, or raise an error if the basket is empty"
# Other hardware or another quantisation of the same model stays above this.
_SAME_MODEL_COSINE = 0.98
# A table of this many flags fits the processor's cache.
_SIEVE_SIZE = 1 << 18


def quantise(raw: NDArray[np.float32]) -> Vectors:
    """Every vector goes through this before it is used, so a fresh one equals a cached one."""
    if raw.ndim != 2 or not raw.size or not np.isfinite(raw).all():
        raise EmbedderError("The model gave a vector that is empty or not finite.")
    peaks = np.abs(raw).max(axis=1, keepdims=True)
    return np.rint(raw / np.where(peaks > 0, peaks, 1) * 127).astype(np.int8)


def cosines(vectors: Vectors, query: Vectors) -> NDArray[np.float32]:
    """The sums are of integers and so exact: a vector's score does not depend on its place among the others."""
    many, one = vectors.astype(np.int32), query.astype(np.int32).ravel()
    squares = np.einsum("ij,ij->i", many, many) * np.float64(one @ one)
    return np.asarray(np.einsum("ij,j->i", many, one) / np.sqrt(np.maximum(squares, 1)), np.float32)


def same_model(probe: Vectors, other: Vectors) -> bool:
    return probe.shape == other.shape and bool(cosines(probe, other)[0] >= _SAME_MODEL_COSINE)


def distinct(keys: Keys) -> Keys:
    """Sorted, and without 0. On a million hashes this is far quicker than `np.unique`."""
    ordered = np.sort(keys)
    return np.asarray(ordered[np.diff(ordered, prepend=np.uint64(0)) != 0])


def among(keys: Keys, ordered: Keys) -> NDArray[np.bool_]:
    """Which of `keys` are in the sorted array `ordered`."""
    found = np.zeros(len(keys), np.bool_)
    if not len(ordered):
        return found
    if len(ordered) < min(len(keys), _SIEVE_SIZE):
        sieve = np.zeros(_SIEVE_SIZE, np.bool_)
        sieve[ordered.view(np.int64) & (_SIEVE_SIZE - 1)] = True
        suspects = np.flatnonzero(sieve[keys.view(np.int64) & (_SIEVE_SIZE - 1)])
    else:
        suspects = np.arange(len(keys))
    # Searching in order keeps the array in the processor's cache.
    suspects = suspects[np.argsort(keys[suspects])]
    wanted = keys[suspects]
    found[suspects] = ordered.take(np.searchsorted(ordered, wanted), mode="clip") == wanted
    return found


def chunks(values: NDArray[S], size: int) -> Iterator[NDArray[S]]:
    return (values[start : start + size] for start in range(0, len(values), size))
