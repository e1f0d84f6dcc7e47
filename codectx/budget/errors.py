"""How a budget can fail."""

from collections.abc import Sequence

_ITEMS_NAMED = 8


class BudgetError(ValueError):
    """The limits, the profile or the candidates make no sense."""


class DoesNotFitError(BudgetError):
    """What cannot be dropped is larger than the budget. `items` holds ids and tokens, the largest first."""

    def __init__(self, needed: int, budget: int, items: Sequence[tuple[str, int]]) -> None:
        self.needed = needed
        self.budget = budget
        self.items = sorted(items, key=lambda item: -item[1])
        named = [f"{name} {tokens:,}" for name, tokens in self.items[:_ITEMS_NAMED]]
        if rest := self.items[_ITEMS_NAMED:]:
            named.append(f"{len(rest):,} more {sum(tokens for _, tokens in rest):,}")
        super().__init__(
            f"What cannot be dropped needs {needed:,} tokens, {needed - budget:,} more than the budget of {budget:,}"
            + (f": {', '.join(named)}." if named else ".")
        )
