"""Step 6: spend a bucket's tokens by tier, then density."""

import heapq
from collections.abc import Iterable, Sequence

from codectx.budget.selection import OUT, Selection

# The focus must leave room for the code that explains it.
_FOCUS_SHARE = 0.6

_Step = tuple[int, float, int, int]


def fill_bucket(selection: Selection, items: Sequence[int], room: int) -> int:
    """The focus goes first, and takes what the others leave too. Returns the tokens spent."""
    focus = [item for item in items if selection.candidates[item].standing == "focus"]
    others = [item for item in items if selection.candidates[item].standing != "focus"]
    spent = fill(selection, focus, int(room * _FOCUS_SHARE))
    if focus and not spent:
        best = max(focus, key=lambda item: selection.candidates[item].value)
        spent = take_largest(selection, best, min(selection.cost(best, 0), room))
    spent += fill(selection, others, room - spent)
    return spent + fill(selection, focus, room - spent)


def take_largest(selection: Selection, item: int, room: int) -> int:
    """Give a candidate its largest form that fits. Returns the tokens spent."""
    for level in range(selection.ceilings[item], selection.levels[item], -1):
        if selection.cost(item, level) <= room:
            return selection.move(item, level)
    return 0


def fill(selection: Selection, items: Iterable[int], room: int) -> int:
    """Take the best step up, again and again. One that doesn't fit gives way to a smaller one."""
    spent = 0
    steps: list[_Step] = []
    sharing: dict[str, list[int]] = {}

    def offer(item: int) -> None:
        if step := _best_step(selection, item, room - spent):
            heapq.heappush(steps, step)

    for item in items:
        offer(item)
        if selection.entry_cost(item):
            for overhead in selection.candidates[item].overheads:
                sharing.setdefault(overhead.key, []).append(item)

    while steps:
        *_, item, level = step = heapq.heappop(steps)
        if step == _best_step(selection, item, room - spent):
            spent += selection.move(item, level)
            for overhead in selection.candidates[item].overheads:
                # Their heading is paid for now, so they have become denser.
                for neighbour in sharing.pop(overhead.key, ()):
                    offer(neighbour)
        offer(item)
    return spent


def _best_step(selection: Selection, item: int, room: int) -> _Step | None:
    """A step competes by the value and the tokens that it adds. The best sorts first."""
    candidate, current = selection.candidates[item], selection.levels[item]
    if current == OUT:
        tokens, share = -selection.entry_cost(item), 0.0
    else:
        tokens, share = candidate.forms[current].tokens, candidate.forms[current].share
    best, best_density = OUT, 0.0
    for level in range(current + 1, selection.ceilings[item] + 1):
        form = candidate.forms[level]
        if form.tokens - tokens > room:
            break
        density = selection.density(candidate.value * (form.share - share), form.tokens - tokens)
        if best == OUT or density >= best_density:
            best, best_density = level, density
    return None if best == OUT else (-candidate.tier, -best_density, item, best)
