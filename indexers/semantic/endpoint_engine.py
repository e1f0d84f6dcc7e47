"""Embeddings from an OpenAI-compatible server."""

from collections.abc import Sequence

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

from indexers.embedder_settings import EmbedderSettings
from indexers.endpoint import Endpoint, EndpointError
from indexers.semantic.embedder import EmbedderError, NotFetchedError, Purpose

# Time for one retry when someone is waiting.
_REQUEST_PATIENCE_SECONDS = 1.2
# How servers refuse a batch or a text that is too long. Few truncate, and none says what its limit is in one format.
_TOO_LONG_STATUSES = (400, 413, 422)
# Every model takes this many characters, so a refusal has another cause.
_SHORT_ENOUGH = 128


class _Embedding(Struct, frozen=True):
    embedding: list[float]
    index: int = 0


class _Reply(Struct, frozen=True):
    data: list[_Embedding]


class EndpointEmbedder:
    def __init__(self, settings: EmbedderSettings) -> None:
        self.batch_size = self.background_batch_size = settings.batch_size
        self.workers = settings.concurrency
        self._model = settings.model
        self._endpoint = Endpoint(settings.url or "", settings.api_key_env, settings.timeout)
        self._answered = False

    def load(self) -> None:
        if not self._answered:
            raise NotFetchedError("The embedding endpoint has not answered.")

    def fetch(self) -> None:
        self.embed(["hello"], "query")
        self._answered = True

    def embed(self, texts: Sequence[str], purpose: Purpose) -> NDArray[np.float32]:
        vectors = self._vectors(texts, _REQUEST_PATIENCE_SECONDS if purpose in ("query", "shortlist") else None)
        if len({len(vector) for vector in vectors}) != 1:
            raise EmbedderError("The embedding endpoint gave vectors of different lengths.")
        with np.errstate(over="ignore"):  # Infinities are refused later.
            return np.array(vectors, np.float32)

    def close(self) -> None:
        self._endpoint.close()

    def _vectors(self, texts: Sequence[str], patience: float | None) -> list[list[float]]:
        """A batch that is too long goes in halves, and a text that is too long loses its second half."""
        body = {"model": self._model, "input": texts, "encoding_format": "float"}
        try:
            data = self._endpoint.post("embeddings", body, _Reply, patience).data
        except EndpointError as error:
            if error.status in _TOO_LONG_STATUSES and (half := len(texts) // 2):
                return self._vectors(texts[:half], patience) + self._vectors(texts[half:], patience)
            if error.status in _TOO_LONG_STATUSES and len(texts[0]) > _SHORT_ENOUGH:
                return self._vectors([texts[0][: len(texts[0]) // 2]], patience)
            raise EmbedderError(f"Embedding failed: {error}") from error
        if len(data) != len(texts):
            raise EmbedderError(f"The embedding endpoint gave {len(data)} vectors for {len(texts)} texts.")
        return [entry.embedding for entry in sorted(data, key=lambda entry: entry.index)]
