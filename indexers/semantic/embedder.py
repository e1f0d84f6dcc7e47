"""What every embedding engine offers."""

from collections.abc import Sequence
from pathlib import Path
from typing import Literal, Protocol

import numpy as np
from numpy.typing import NDArray

# A query or a shortlist has someone waiting for it; the others can sit out a rate limit.
Purpose = Literal["query", "shortlist", "bulk", "background"]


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
