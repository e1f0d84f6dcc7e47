"""Prose in English and Chinese as sentences and terms, for matching a few texts that no index holds."""

import math
import re
from collections import Counter
from collections.abc import Collection, Sequence

from indexers.words import stems_in

FILLER_WORDS = """
    about all also an and any are as at be been but by can could did do does for from had has have he how if in into
    is it its may me more must my no not of on only or our out she should so some than that the their them then there
    these they this those to up use was we were what when where which who why will with would you your
"""
# In a search of code these do tell, as in `before_save`.
_FILLER_OF_PROSE = """
    after always before her his never one
    一个 不是 不要 为什 什么 他们 可以 因为 如何 如果 已经 应该 怎么 我们 所以 时候 没有 这个 那个 需要
"""
_FILLER = frozenset(stem for stem, _ in stems_in(FILLER_WORDS + _FILLER_OF_PROSE))
# A line break ends a sentence unless the next line goes on in lower case, as wrapped prose does.
_SENTENCE_END = re.compile(r"[.!?][\"')\]”’]? +(?![a-z])|[。！？；][”’」）]?|\n(?![a-z])")
# Text with no punctuation is taken in pieces of about a hundred tokens.
_PIECE = re.compile(r".{1,400}(?:\s|\Z)|.{1,400}", re.DOTALL)


def terms_of(text: str) -> frozenset[str]:
    """Word stems, identifiers with their parts, and each pair of Chinese characters."""
    return frozenset(stem for stem, _ in stems_in(" ".join(set(text.split()))) if len(stem) > 1) - _FILLER


def sentences_of(text: str) -> list[str]:
    """Each with the white space that follows it, so that they join up to `text` again."""
    ends = [match.end() for match in _SENTENCE_END.finditer(text)]
    sentences = (text[start:end] for start, end in zip([0, *ends], [*ends, len(text)], strict=True))
    return [piece for sentence in sentences for piece in _PIECE.findall(sentence)]


def rarities(texts: Sequence[Collection[str]]) -> dict[str, float]:
    """How well each term tells these texts apart. Always above 0."""
    holders = Counter(term for terms in texts for term in terms)
    return {term: math.log(1 + len(texts) / count) for term, count in holders.items()}
