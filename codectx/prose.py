"""Prose in English and Chinese as sentences and terms, for matching a few texts that no index holds."""

import math
import re
import unicodedata
from collections import Counter
from collections.abc import Collection, Sequence

_IDEOGRAPHS = "\u3040-\u30ff\u3400-\u9fff"
_WORD = re.compile(rf"([{_IDEOGRAPHS}]+)|[^\W{_IDEOGRAPHS}]+")
_PART_OF_NAME = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+")
_ENDING = re.compile(r"(?<=\w{3})(?:ations?|ating|ated|ates?|ing|ed|ies|es|(?<!s)s|e|y)$")
_LONGEST_TERM = 64
_FILLER = frozenset(
    re.findall(
        r"\w+",
        """about after all also always an and any are as at be been before but by can could did do does for from had has
        have he her his how if in into is it its may me more must my never no not of on one only or our out she should
        so some than that the their them then there these they this those to up use was we were what when where which
        who why will with would you your 一个 不是 不要 为什 什么 他们 可以 因为 如何 如果 已经 应该 怎么
        我们 所以 时候 没有 这个 那个 需要""",
    )
)
# A line break ends a sentence unless the next line goes on in lower case, as wrapped prose does.
_SENTENCE_END = re.compile(r"[.!?][\"')\]”’]? +(?![a-z])|[。！？；][”’」）]?|\n(?![a-z])")
# Text with no punctuation is taken in pieces of about a hundred tokens.
_PIECE = re.compile(r".{1,400}(?:\s|\Z)|.{1,400}", re.DOTALL)


def terms_of(text: str) -> frozenset[str]:
    """Word stems, identifiers with their parts, and each pair of Chinese characters."""
    text = unicodedata.normalize("NFKC", text)
    terms: set[str] = set()
    for word, ideographs in {(match[0][:_LONGEST_TERM], match[1]) for match in _WORD.finditer(text)}:
        if ideographs:
            terms.update(ideographs[at : at + 2] for at in range(len(ideographs) - 1))
        else:
            terms.update(part.casefold() for part in (word, *_PART_OF_NAME.findall(word)))
    return frozenset(_ENDING.sub("", term) for term in terms - _FILLER if len(term) > 1)


def sentences_of(text: str) -> list[str]:
    """Each with the white space that follows it, so that they join up to `text` again."""
    ends = [match.end() for match in _SENTENCE_END.finditer(text)]
    sentences = (text[start:end] for start, end in zip([0, *ends], [*ends, len(text)], strict=True))
    return [piece for sentence in sentences for piece in _PIECE.findall(sentence)]


def rarities(texts: Sequence[Collection[str]]) -> dict[str, float]:
    """How well each term tells these texts apart. Always above 0."""
    holders = Counter(term for terms in texts for term in terms)
    return {term: math.log(1 + len(texts) / count) for term, count in holders.items()}
