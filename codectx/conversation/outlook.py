"""Which lines of the recent past the next step is likely to need."""

from collections.abc import Mapping, Sequence

from msgspec import Struct

from codectx.conversation.actions import NEW_TEXT_KEYS, OLD_TEXT_KEYS, Action, action_of, is_refusal
from codectx.conversation.entries import Entry, Step
from codectx.conversation.ladders import Field
from codectx.conversation.layers import PINS, Place
from codectx.conversation.memo import memoized
from codectx.conversation.pieces import Pieces, lines_of, prose_of
from codectx.conversation.trimmers import Kind, kind_of, worth_of
from codectx.conversation.words import SHORT_ARGUMENT, arguments_of, names_in
from codectx.prose import terms_of

# What a text of each kind is worth in all when it is new. An agent edits what it has read, and a log has
# mostly been acted on a turn later.
_KIND_WORTH: Mapping[Kind, float] = {"file": 1.0, "diff": 0.5, "search": 0.25, "log": 0.15, "text": 0.25}
_WRITTEN_WORTH = 0.7
_PROSE_WORTH = 0.03
_USERS_WORTH = 0.5
# A task statement or a plan that is too long to stay whole does not fade, or it would shrink to its first sentence.
_PIN_WORTH = 4.0
_NEWEST_BONUS = 2.0
# An agent edits what it looked at last, however many tests it has run since. The bonus fades with each later view.
_LATEST_VIEW_BONUS = 3.0
_VIEW_FADING = 0.5
# In turns, after which a text is worth half as much.
_HALF_IDLE = 3
_HALF_AGE_IN_USE = 10
# A longer text, and one that matches better, is worth more in all, though far less than in proportion.
_USUAL_PIECES = 30
_SIZE_POWER = 0.5
_MATCH_POWER = 0.4
_ATTENTION_STEPS = 6
_ATTENTION_FADING = 0.6
_PIN_ATTENTION = 0.6
# A plain word says less than an identifier about which lines are meant.
_PLAIN_WORD = 0.3
_LONGEST_ATTENDED = 4_000
_LONGEST_THOUGHT = 1_000
# A shorter line, such as a closing bracket, is the same in many places.
_SHORTEST_DISTINCT = 10
_OUTDATED = 0.05


class _Text(Struct):
    entry: Entry
    pieces: Pieces
    worth: list[float]
    argument: str | None = None


def attention_of(steps: Sequence[Step], places: Mapping[str, Place], query: str) -> dict[str, float]:
    """The terms that the query, the latest messages and the task are about, from 0 to 1."""
    attention = dict(_terms(query))
    for back, step in enumerate(reversed(steps)):
        is_pin = places[step.message.id].layer in PINS
        fading = max(_ATTENTION_FADING**back * (back < _ATTENTION_STEPS), _PIN_ATTENTION * is_pin)
        for term, weight in _terms_said(step.message).items() if fading else ():
            attention[term] = max(attention.get(term, 0.0), weight * fading)
    return attention


def fields_of(
    steps: Sequence[Step], live: Mapping[str, Place], attention: Mapping[str, float]
) -> dict[str, list[Field]]:
    """For each entry in `live`. A line of code that several show counts for the newest alone."""
    texts: list[_Text] = []
    owners: dict[str, tuple[_Text, int]] = {}
    replaced: set[str] = set()
    later_views = 0
    for step in reversed(steps):
        for result in reversed(step.results):
            if result.id in live:
                action = action_of(step.call_of(result))
                kind = kind_of(result.text, action)
                total = _result_worth(kind, live[result.id], later_views)
                texts.append(_weighed(result, lines_of(result.text), kind, action.path, total, attention))
                if kind == "file":
                    later_views += 1
                    _send_once(texts[-1], owners, replaced)
        if (message := step.message).id in live:
            texts += _of_message(message, live[message.id], attention, owners, replaced)
            for result in step.results:
                if not is_refusal(result):
                    replaced |= _lines_replaced(action_of(step.call_of(result)))
    fields: dict[str, list[Field]] = {}
    for text in texts:
        fields.setdefault(text.entry.id, []).append(Field(text.pieces, _without_holes(text.worth), text.argument))
    return fields


def long_arguments(message: Entry) -> dict[str, str]:
    """The key of each value that can be shortened."""
    return {text: key for key, text in arguments_of(message) if len(text) > SHORT_ARGUMENT}


def _of_message(
    message: Entry,
    place: Place,
    attention: Mapping[str, float],
    owners: dict[str, tuple[_Text, int]],
    replaced: set[str],
) -> list[_Text]:
    freshness = _freshness(place)
    said = freshness * (_USERS_WORTH if message.role == "user" or not message.calls else _PROSE_WORTH)
    texts = [
        _weighed(message, prose_of(message.text), "text", "", _PIN_WORTH if place.layer in PINS else said, attention)
    ]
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


def _result_worth(kind: Kind, place: Place, later_views: int) -> float:
    if place.age == 0:
        # The model has asked for the newest results, and has yet to see them.
        return (1 + _LATEST_VIEW_BONUS) * _freshness(place)
    bonus = _LATEST_VIEW_BONUS * _VIEW_FADING**later_views if kind == "file" else 0.0
    return _KIND_WORTH[kind] * (1 + bonus) * _freshness(place)


def _freshness(place: Place) -> float:
    """What shows a file fades slowly for as long as the file is in use."""
    idle = place.age if place.idle is None else min(place.idle, place.age)
    return (
        (_NEWEST_BONUS if place.age == 0 else 1) / (1 + idle / _HALF_IDLE) / (1 + (place.age - idle) / _HALF_AGE_IN_USE)
    )


def _weighed(
    entry: Entry, pieces: Pieces, kind: Kind, path: str, total: float, attention: Mapping[str, float]
) -> _Text:
    worth = worth_of(pieces, kind, path, attention)
    scale = total * (len(worth) / _USUAL_PIECES) ** _SIZE_POWER / (sum(worth) or 1)
    if kind == "file":
        scale *= (sum(worth) / len(worth)) ** _MATCH_POWER
    return _Text(entry, pieces, [each * scale for each in worth])


def _without_holes(worth: list[float]) -> list[float]:
    """Leaving out one line saves little more than its gap mark costs, and makes the rest hard to read."""
    if len(worth) < 3:
        return worth
    lows = map(min, worth, worth[2:])
    return [worth[0], *map(max, worth[1:], lows), worth[-1]]


def _send_once(text: _Text, owners: dict[str, tuple[_Text, int]], replaced: set[str]) -> None:
    worth, is_new = text.worth, True
    for line, place in _distinct_lines(text.pieces):
        if line is not None:
            owner, there = owners.setdefault(line, (text, place))
            is_new = owner is text and line not in replaced
            if owner is not text:
                owner.worth[there] += worth[place]
        # A short line goes with the one above it.
        if not is_new:
            worth[place] = 0.0


@memoized
def _distinct_lines(pieces: Pieces) -> Sequence[tuple[str | None, int]]:
    lines = (text.strip() for text in pieces.texts)
    return [(line if len(line) >= _SHORTEST_DISTINCT else None, place) for place, line in enumerate(lines)]


def _lines_replaced(action: Action) -> set[str]:
    return set(map(str.strip, action.old.split("\n"))) - set(map(str.strip, action.new.split("\n")))


@memoized
def _terms_said(message: Entry) -> Mapping[str, float]:
    said = [text for _, text in arguments_of(message) if len(text) <= SHORT_ARGUMENT]
    # A model that thinks first may say nothing else of what it is after. The end of a thought is its conclusion.
    thoughts = [str(block.get("thinking", ""))[-_LONGEST_THOUGHT:] for block in message.reasoning]
    return _terms("\n".join([*said, message.text, *thoughts]))


@memoized
def _terms(text: str) -> Mapping[str, float]:
    text = text[:_LONGEST_ATTENDED]
    return dict.fromkeys(terms_of(text), _PLAIN_WORD) | dict.fromkeys(terms_of(" ".join(names_in(text))), 1.0)
