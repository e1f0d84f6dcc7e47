"""Getting an engine ready: a request waits only so long, and an outage ends by itself."""

import threading
import time
from collections.abc import Callable

from indexers.embedder_settings import EmbedderSettings
from indexers.notices import Warn, unheard
from indexers.semantic.cache import CachedModel
from indexers.semantic.embedder import Embedder, EmbedderError, NotFetchedError

# The default model's 24 MB arrive in this time at 25 Mbit/s.
_FETCH_PATIENCE_SECONDS = 8.0
_FIRST_RETRY_SECONDS = 2.0
_LONGEST_RETRY_SECONDS = 60.0


class Loader:
    """Holds the engine, or the reason why there is none. `attach` is called each time the engine is loaded."""

    def __init__(
        self, settings: EmbedderSettings, attach: Callable[[Embedder], CachedModel], warn: Warn = unheard
    ) -> None:
        self._settings = settings
        self._attach = attach
        self._warn = warn
        self._engine: Embedder | None = None
        self._model: CachedModel | None = None
        self._fault: EmbedderError | None = None
        self._fetcher: threading.Thread | None = None
        self._give_up_at = self._retry_at = 0.0
        self._retry_seconds = _FIRST_RETRY_SECONDS
        self._state = threading.RLock()
        self._loading = threading.Lock()

    def fault(self) -> EmbedderError | None:
        """What is known to be wrong. It never waits, but may start another try, whose success clears the fault."""
        with self._state:
            if self._fault and time.monotonic() >= self._retry_at:
                self._start_fetch()
            return self._fault

    def get(self, patient: bool) -> CachedModel:
        """The engine, or `EmbedderError`. A patient caller ignores past failures, and sits out a download."""
        if not patient and (fault := self.fault()):
            raise fault.with_traceback(None)
        try:
            try:
                return self.load()
            except NotFetchedError:
                self._await_fetch(patient)
                return self.load()
        except _StillFetchingError:
            raise
        except EmbedderError as error:
            self.fail(error)
            raise

    def fail(self, error: EmbedderError) -> None:
        """Spare requests this engine for a while."""
        with self._state:
            if error is not self._fault:
                self._fault, self._model = error, None
                self._retry_at = time.monotonic() + self._retry_seconds
                self._retry_seconds = min(2 * self._retry_seconds, _LONGEST_RETRY_SECONDS)

    def closed_since(self, model: CachedModel) -> bool:
        return model.engine is not self._engine

    def close(self) -> None:
        with self._state:
            if self._engine:
                self._engine.close()
            self._engine = self._model = self._fault = None

    def _current(self) -> Embedder:
        with self._state:
            self._engine = self._engine or _create(self._settings, self._warn)
            return self._engine

    def load(self) -> CachedModel:
        """With no download, and no record of a failure."""
        with self._loading:
            if model := self._model:
                return model
            engine = self._current()
            try:
                engine.load()
            except OSError as error:
                raise EmbedderError(f"The model {self._settings.model} could not be read ({error}).") from error
            model = self._attach(engine)
            with self._state:
                if engine is self._engine:
                    self._model, self._fault, self._retry_seconds = model, None, _FIRST_RETRY_SECONDS
            return model

    def _await_fetch(self, patient: bool) -> None:
        fetcher = self._start_fetch()
        fetcher.join(None if patient else max(self._give_up_at - time.monotonic(), 0))
        with self._state:
            if self._fetcher is fetcher:
                self._fault = _StillFetchingError(
                    f"The model {self._settings.model} did not arrive within {_FETCH_PATIENCE_SECONDS:g} seconds; "
                    "`codectx index` waits for it."
                )
            if self._fault:
                raise self._fault

    def _start_fetch(self) -> threading.Thread:
        with self._state:
            if self._fetcher is None:
                self._give_up_at = time.monotonic() + _FETCH_PATIENCE_SECONDS
                self._fetcher = threading.Thread(target=self._fetch, name="codectx-fetch", daemon=True)
                self._fetcher.start()
            return self._fetcher

    def _fetch(self) -> None:
        fault = None
        try:
            self._current().fetch()
        except EmbedderError as error:
            fault = error
        except OSError as error:
            fault = EmbedderError(f"The model {self._settings.model} could not be fetched ({error}).")
        finally:
            with self._state:
                self._fetcher = self._fault = None
                if fault:
                    self.fail(fault)


class _StillFetchingError(EmbedderError):
    """The fetch goes on, and its own end decides what happens next."""


def _create(settings: EmbedderSettings, warn: Warn) -> Embedder:
    if settings.engine == "onnx":
        from indexers.semantic.onnx_engine import OnnxEmbedder

        return OnnxEmbedder(settings.model)
    if settings.engine == "sentence-transformers":
        from indexers.semantic.transformers_engine import TransformersEmbedder

        return TransformersEmbedder(settings)
    if settings.engine == "endpoint":
        from indexers.semantic.endpoint_engine import EndpointEmbedder

        return EndpointEmbedder(settings, warn)
    raise EmbedderError('Embedding is switched off: the settings have engine = "off".')
