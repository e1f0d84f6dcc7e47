"""What we know about the models that will read the prompt."""

from pathlib import Path
from typing import Annotated

from msgspec import Meta, Struct

from codectx.documents import checked, read_toml
from codectx.errors import nearest, not_found

_CATALOGUE = Path(__file__).parent / "data" / "models.toml"

_Tokens = Annotated[int, Meta(gt=0)]


class Model(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    window: _Tokens
    output: _Tokens | None = None
    input: _Tokens | None = None
    tokenizer: str | None = None
    """Its own tokenizer, where that is public."""
    factor: Annotated[float, Meta(gt=0, le=10)] = 1.25
    """Elsewhere, its tokens for each `o200k_base` token."""
    reasoning: bool = False
    binds_thinking: bool = False
    """A thinking block is valid only after the very request that produced it."""
    image_tokens: _Tokens = 1_600
    tool_prompt_tokens: Annotated[int, Meta(ge=0)] = 0
    """The hidden prompt that the provider adds when there are tools."""


def find_model(name: str, window: int | None = None) -> Model:
    """A model that the catalogue lacks is usable if its window is given."""
    catalogue = read_toml(_CATALOGUE, "model catalogue")["models"]
    if name in catalogue:
        return checked(catalogue[name], Model, "invalid_settings", f"The model {name}")
    if window is not None:
        return Model(window=window)
    raise not_found("unknown_model", "model", name, nearest(name, catalogue))
