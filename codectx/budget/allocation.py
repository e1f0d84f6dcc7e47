"""Steps 3 to 5: how many tokens each bucket gets."""

from collections.abc import Mapping, Sequence

from msgspec import Struct


class Claim(Struct, frozen=True):
    """What one bucket asks for."""

    name: str
    want: int
    floor: int = 0
    ratio: float | None = None
    """Percent of the budget. With none the bucket shares by want; with 0 it gets only what no other wants."""
    paid: int = 0
    """The part of its want that cannot be dropped."""


class Allocation(Struct, frozen=True):
    """A grant for every bucket, 0 included, and what rounding left over."""

    grants: dict[str, int]
    remainder: int


def allocate(budget: int, claims: Sequence[Claim], *, fixed: int = 0, borrow: bool = True, step: int = 1) -> Allocation:
    """Divide what `fixed` content leaves of `budget`. Claims run by priority: the first is dropped last."""
    grants: dict[str, float] = {claim.name: claim.paid for claim in claims}
    free = max(0, budget - fixed - sum(claim.paid for claim in claims))
    ceilings = {claim.name: _ceiling(claim, budget, borrow) for claim in claims}

    funded = []
    for claim in claims:
        floor = max(0, min(claim.floor, claim.want) - claim.paid)
        if claim.ratio != 0 and floor <= free:
            grants[claim.name] += floor
            free -= floor
            funded.append(claim)
    least = dict(grants)

    rest = _raise_toward({claim.name: _ratio_target(claim, budget) for claim in funded}, grants, free)
    rest = _raise_toward({claim.name: ceilings[claim.name] for claim in funded}, grants, rest)
    _raise_toward({claim.name: ceilings[claim.name] for claim in claims if claim.ratio == 0}, grants, rest)

    wants = {claim.name: claim.want for claim in claims}
    rounded = {
        name: int(grant) if grant >= wants[name] else int(max(least[name], grant // step * step))
        for name, grant in grants.items()
    }
    return Allocation(rounded, round(sum(grants.values())) - sum(rounded.values()))


def _ratio_target(claim: Claim, budget: int) -> float:
    return min(claim.want, budget * (claim.ratio or 0) / 100)


def _ceiling(claim: Claim, budget: int, borrow: bool) -> float:
    return claim.want if borrow or claim.ratio is None else _ratio_target(claim, budget)


def _raise_toward(targets: Mapping[str, float], grants: dict[str, float], free: float) -> float:
    """Meet every target, or the same share of each shortfall. Returns what is still free."""
    shortfalls = {name: target - grants[name] for name, target in targets.items() if target > grants[name]}
    needed = sum(shortfalls.values())
    for name, shortfall in shortfalls.items():
        grants[name] = targets[name] if needed <= free else grants[name] + shortfall * free / needed
    return max(0, free - needed)
