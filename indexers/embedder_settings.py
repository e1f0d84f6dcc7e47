"""How the user chooses an embedding engine. It lies outside `semantic`, so that reading settings loads no numpy."""

from typing import Annotated, Literal

from msgspec import Meta, Struct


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
