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
    left = room
    best = {item: step for item in items if (step := _best_step(selection, item, left))}
    sharing: dict[str, list[int]] = {}
    for item in best:
        for key in selection.unpaid(item):
            sharing.setdefault(key, []).append(item)
    steps = sorted(best.values())

    while steps:
        _, _, item, level = step = heapq.heappop(steps)
        if best.get(item) is not step:
            continue
        changed = [item]
        if selection.cost(item, level) <= left:
            # Those that share a heading with it become denser once that is paid for.
            changed += [neighbour for key in selection.unpaid(item) for neighbour in sharing.pop(key, ())]
            left -= selection.move(item, level)
        for each in dict.fromkeys(changed):
            best.pop(each, None)
            if following := _best_step(selection, each, left):
                best[each] = following
                heapq.heappush(steps, following)
    return room - left


def _best_step(selection: Selection, item: int, room: int) -> _Step | None:
    """A step competes by the value and the tokens that it adds. The best sorts first."""
    candidate, current, ceiling = selection.candidates[item], selection.levels[item], selection.ceilings[item]
    forms = candidate.forms
    tokens, share = (0, 0.0) if current == OUT else (forms[current].tokens, forms[current].share)
    if current >= ceiling or forms[current + 1].tokens - tokens > room:
        return None
    tokens -= selection.entry_cost(item)
    best, best_density = OUT, 0.0
    for level in range(current + 1, ceiling + 1):
        form = forms[level]
        if form.tokens - tokens > room:
            break
        density = selection.density(candidate.value * (form.share - share), form.tokens - tokens)
        if best == OUT or density >= best_density:
            best, best_density = level, density
    return None if best == OUT else (-candidate.tier, -best_density, item, best)
