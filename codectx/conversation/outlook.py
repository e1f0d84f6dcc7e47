"""Which lines of the recent past the next step is likely to need."""

from collections.abc import Mapping, Sequence

from msgspec import Struct

from codectx.conversation.actions import NEW_TEXT_KEYS, OLD_TEXT_KEYS, Action, action_of
from codectx.conversation.entries import Entry, Step
from codectx.conversation.ladders import SHORT_ARGUMENT, Field
from codectx.conversation.memo import memoized
from codectx.conversation.pieces import Pieces, lines_of, prose_of
from codectx.conversation.trimmers import Kind, kind_of, worth_of
from codectx.conversation.words import arguments_of, names_in
from codectx.prose import terms_of

# What a text of each kind is worth in all when it is new. An agent edits what it has read, and a log has
# mostly been acted on a turn later.
_KIND_WORTH: Mapping[Kind, float] = {"file": 1.0, "diff": 0.5, "search": 0.25, "log": 0.15, "text": 0.25}
_WRITTEN_WORTH = 0.7
_PROSE_WORTH = 0.03
_USERS_WORTH = 0.5
_NEWEST_BONUS = 2.0
_ATTENTION_STEPS = 6
_ATTENTION_FADING = 0.6
# A plain word says less than an identifier about which lines are meant.
_PLAIN_WORD = 0.3
_LONGEST_ATTENDED = 4_000
# A shorter line, such as a closing bracket, is the same in many places.
_SHORTEST_DISTINCT = 10
_OUTDATED = 0.05


class _Text(Struct):
    entry: Entry
    pieces: Pieces
    worth: list[float]
    argument: str | None = None


def attention_of(steps: Sequence[Step], query: str) -> dict[str, float]:
    """The terms that the query and the latest messages are about, from 0 to 1."""
    attention = dict(_terms(query))
    for back, step in enumerate(reversed(steps[-_ATTENTION_STEPS:])):
        fading = _ATTENTION_FADING**back
        for term, weight in _terms_said(step.message).items():
            attention[term] = max(attention.get(term, 0.0), weight * fading)
    return attention


def fields_of(steps: Sequence[Step], live: Mapping[str, int], attention: Mapping[str, float]) -> dict[str, list[Field]]:
    """For each entry in `live`, which gives its age. A line of code that several show counts for the newest alone."""
    texts: list[_Text] = []
    owners: dict[str, tuple[_Text, int]] = {}
    replaced: set[str] = set()
    for step in reversed(steps):
        for result in reversed(step.results):
            if result.id in live:
                action = action_of(step.call_of(result))
                kind = kind_of(result.text, action)
                total = _KIND_WORTH[kind] * _freshness(live[result.id])
                texts.append(_weighed(result, lines_of(result.text), kind, action.path, total, attention))
                if kind == "file":
                    _send_once(texts[-1], owners, replaced)
        if (message := step.message).id in live:
            texts += _of_message(message, _freshness(live[message.id]), attention, owners, replaced)
            for call in message.calls:
                replaced |= _lines_replaced(action_of(call))
    fields: dict[str, list[Field]] = {}
    for text in texts:
        fields.setdefault(text.entry.id, []).append(Field(text.pieces, text.worth, text.argument))
    return fields


def long_arguments(message: Entry) -> dict[str, str]:
    """The key of each value that can be shortened."""
    return {text: key for key, text in arguments_of(message) if len(text) > SHORT_ARGUMENT}


def _of_message(
    message: Entry,
    freshness: float,
    attention: Mapping[str, float],
    owners: dict[str, tuple[_Text, int]],
    replaced: set[str],
) -> list[_Text]:
    said = _USERS_WORTH if message.role == "user" or not message.calls else _PROSE_WORTH
    texts = [_weighed(message, prose_of(message.text), "text", "", said * freshness, attention)]
    for argument, key in long_arguments(message).items():
        is_code = key in NEW_TEXT_KEYS
        total = _WRITTEN_WORTH if is_code else _PROSE_WORTH * (_OUTDATED if key in OLD_TEXT_KEYS else 1)
        texts.append(
            _weighed(message, lines_of(argument), "file" if is_code else "text", "", total * freshness, attention)
        )
        texts[-1].argument = argument
        if is_code:
            _send_once(texts[-1], owners, replaced)
    return texts


def _freshness(age: int) -> float:
    return (_NEWEST_BONUS if age == 0 else 1) / (1 + age / 2)


def _weighed(
    entry: Entry, pieces: Pieces, kind: Kind, path: str, total: float, attention: Mapping[str, float]
) -> _Text:
    worth = worth_of(pieces, kind, path, attention)
    scale = total / (sum(worth) or 1)
    return _Text(entry, pieces, [each * scale for each in worth])


def _send_once(text: _Text, owners: dict[str, tuple[_Text, int]], replaced: set[str]) -> None:
    for line, place in _distinct_lines(text.pieces).items():
        owner, there = owners.setdefault(line, (text, place))
        if owner is not text:
            owner.worth[there] += text.worth[place]
            text.worth[place] = 0.0
        elif line in replaced:
            text.worth[place] *= _OUTDATED


@memoized
def _distinct_lines(pieces: Pieces) -> dict[str, int]:
    lines = (text.strip() for text in pieces.texts)
    return {line: place for place, line in enumerate(lines) if len(line) >= _SHORTEST_DISTINCT}


def _lines_replaced(action: Action) -> set[str]:
    return set(map(str.strip, action.old.split("\n"))) - set(map(str.strip, action.new.split("\n")))


@memoized
def _terms_said(message: Entry) -> Mapping[str, float]:
    said = [text for _, text in arguments_of(message) if len(text) <= SHORT_ARGUMENT]
    return _terms("\n".join([*said, message.text]))


@memoized
def _terms(text: str) -> Mapping[str, float]:
    text = text[:_LONGEST_ATTENDED]
    return dict.fromkeys(terms_of(text), _PLAIN_WORD) | dict.fromkeys(terms_of(" ".join(names_in(text))), 1.0)
