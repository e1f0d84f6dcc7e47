"""Running an engine over many rows, with a bounded number of calls in flight."""

import os
import sys
import threading
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress

from indexers.semantic.embedder import Embedder, Purpose
from indexers.semantic.vectors import Rows, Vectors, chunks, quantise

# More than the default model reads. The rest of a long text would only cost time to tokenize or to send.
_MAX_CHARACTERS = 4000
# Low enough to give way, and not so low that the thread is starved while it holds the interpreter's lock.
_BACKGROUND_NICENESS = 10


def embed_texts(engine: Embedder, texts: Sequence[str], purpose: Purpose) -> Vectors:
    # Tokenizers and JSON refuse lone surrogates, and endpoints refuse empty text.
    clean = [text.strip()[:_MAX_CHARACTERS].encode(errors="replace").decode() or "." for text in texts]
    return quantise(engine.embed(clean, purpose))


def embed_rows(
    engine: Embedder, passage: Callable[[int], str], rows: Rows, purpose: Purpose
) -> Iterator[tuple[Rows, Vectors]]:
    """Batches of rows with their vectors, in order. `passage` is only called on the caller's thread.

    The background has one thread of low priority, which works only while the caller waits for it.
    """
    gently = purpose == "background"
    workers = 1 if gently else engine.workers
    size = engine.background_batch_size if gently else engine.batch_size
    # With work queued, a worker that finishes early need not wait for an older call.
    most_in_flight = 1 if gently else 4 * workers
    pool = ThreadPoolExecutor(workers, "codectx-embed", _lower_priority if gently else None)
    in_flight: deque[tuple[Rows, Future[Vectors]]] = deque()
    try:
        for batch in chunks(rows, size):
            in_flight.append((batch, pool.submit(embed_texts, engine, [*map(passage, batch.tolist())], purpose)))
            if len(in_flight) == most_in_flight:
                oldest, call = in_flight.popleft()
                yield oldest, call.result()
        for batch, call in in_flight:
            yield batch, call.result()
    finally:
        pool.shutdown(wait=False, cancel_futures=True)


def _lower_priority() -> None:
    # Elsewhere the call would slow the whole process.
    if sys.platform == "linux":
        with suppress(OSError):
            os.setpriority(os.PRIO_PROCESS, threading.get_native_id(), _BACKGROUND_NICENESS)
