"""What every embedding engine offers, and how the user chooses one."""

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Literal, Protocol

import numpy as np
from msgspec import Meta, Struct
from numpy.typing import NDArray

# A query or a shortlist has someone waiting for it; the others can sit out a rate limit.
Purpose = Literal["query", "shortlist", "bulk", "background"]


class EmbedderSettings(Struct, frozen=True, forbid_unknown_fields=True):
    """The `[embedding]` table of the user's settings. `model` is a hub name, a folder, or the endpoint's own name."""

    model: Annotated[str, Meta(min_length=1)] = "Xenova/all-MiniLM-L6-v2"
    engine: Literal["onnx", "sentence-transformers", "endpoint", "off"] = "onnx"
    url: str | None = None
    api_key_env: str | None = None
    # Text Embeddings Inference takes no more by default.
    batch_size: Annotated[int, Meta(ge=1, le=2048)] = 32
    concurrency: Annotated[int, Meta(ge=1, le=64)] = 4
    timeout: Annotated[float, Meta(gt=0, le=3600)] = 30.0

    def __post_init__(self) -> None:
        if self.engine == "endpoint" and not self.url:
            raise ValueError('engine = "endpoint" needs a url, such as "http://localhost:8000/v1"')
        if self.engine in ("onnx", "sentence-transformers") and self.url:
            raise ValueError('a url is only used with engine = "endpoint"')


class EmbedderError(Exception):
    """The model cannot be had, or it failed."""


class NotFetchedError(EmbedderError):
    """`Embedder.load` lacks something that `Embedder.fetch` can bring."""


class Embedder(Protocol):
    """An engine. Each method raises `EmbedderError` and nothing else."""

    batch_size: int
    """How many texts to give one call of `embed`."""
    background_batch_size: int
    """The same, when a request may have to wait for that call."""
    workers: int
    """How many calls of `embed` are worth making at once."""

    def load(self) -> None:
        """Get ready, without the network."""

    def fetch(self) -> None:
        """Use the network. This runs on a thread that may be abandoned, so it must not run native code."""

    def embed(self, texts: Sequence[str], purpose: Purpose) -> NDArray[np.float32]:
        """One row for each text, of any length."""

    def close(self) -> None: ...


def model_folder(model: str) -> Path | None:
    """The folder that `model` names, or None for a hub name.

    A path has to look like one: otherwise a folder in the current repository could stand in for a hub model.
    """
    path = Path(model)
    return path.expanduser() if path.is_absolute() or model.startswith((".", "~")) else None
