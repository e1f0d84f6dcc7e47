"""Counting tokens: exactly where the tokenizer is public, and by a marked estimate elsewhere."""

import math
from collections.abc import Callable, Sequence

import toktok
from msgspec import Struct

from codectx.errors import not_found
from codectx.models import Model
from codectx.request import Usage

DEFAULT_TOKENIZER = "o200k_base"

CountFunction = Callable[[str], int]


class TokenCounter(Struct, frozen=True):
    """Equal counters give equal counts, so one can be part of a cache's key."""

    name: str
    count_plain: Callable[[Sequence[str]], list[int]]
    factor: float = 1.0
    exact: bool = True

    def count(self, text: str) -> int:
        return self.count_all([text])[0]

    def count_all(self, texts: Sequence[str]) -> list[int]:
        counts = self.count_plain(texts)
        return counts if self.factor == 1 else [math.ceil(count * self.factor) for count in counts]


def counter_for(
    tokenizer: str | CountFunction | None = None, model: Model | None = None, usage: Usage | None = None
) -> TokenCounter:
    if callable(tokenizer):
        return TokenCounter("custom", lambda texts: [tokenizer(text) for text in texts])
    if tokenizer not in (None, DEFAULT_TOKENIZER):
        raise not_found("unknown_tokenizer", "tokenizer", str(tokenizer), DEFAULT_TOKENIZER)
    if tokenizer or model is None or model.tokenizer:
        return TokenCounter(DEFAULT_TOKENIZER, _count_default)
    correction = usage.reported / usage.counted if usage else 1
    return TokenCounter(DEFAULT_TOKENIZER, _count_default, model.factor * correction, exact=False)


def _count_default(texts: Sequence[str]) -> list[int]:
    counts: list[int] = toktok.batch_count(texts, DEFAULT_TOKENIZER, 1)
    return counts
