"""Step 1: how many tokens the prompt may have."""

from msgspec import Struct

from codectx.budget.errors import BudgetError

DEFAULT_BUDGET = 16_000
# Providers count a few things differently from us, and refuse a request that is one token over.
_MARGIN_SHARE = 0.025
_HEADROOM_SHARE = 0.1
_MOST_DEFAULT_RESERVE = 0.25


class ModelLimits(Struct, frozen=True):
    """A model's limits, in tokens. Some cap input or output below the window."""

    window: int
    output: int | None = None
    input: int | None = None


class Allowance(Struct, frozen=True):
    """`budget` is the hard limit. Its last `headroom` tokens are only for what is fixed or asked for by id."""

    budget: int
    headroom: int = 0
    output: int = 0


def reserved_tokens(reserve: int | str, window: int) -> int:
    """An output reserve, given as a count or as a share of the window such as "20%"."""
    text = str(reserve).strip()
    try:
        tokens = int(window * float(text[:-1]) / 100) if text.endswith("%") else int(text)
    except (ValueError, OverflowError):
        raise BudgetError(f'The output reserve must be a count or a share such as "20%", not {reserve!r}.') from None
    if tokens < 0:
        raise BudgetError(f"The output reserve cannot be negative, but is {reserve}.")
    return tokens


def default_reserve(reserve: int | str, limits: ModelLimits | None) -> int | str:
    """A profile's reserve is made for large windows, and must not use up a small one."""
    if limits is None or limits.window <= 0:
        return reserve
    return min(reserved_tokens(reserve, limits.window), int(limits.window * _MOST_DEFAULT_RESERVE))


def allowance_for(
    budget: int | None = None,
    limits: ModelLimits | None = None,
    reserve_output: int | str = 0,
    margin: int | None = None,
) -> Allowance:
    """A `budget` is a hard limit with nothing subtracted; beside a model's `limits`, the smaller one holds."""
    if budget is not None and budget <= 0:
        raise BudgetError(f"The budget must be at least 1 token, but is {budget:,}.")
    if limits is None:
        budget = budget or DEFAULT_BUDGET
        return Allowance(budget, 0, reserved_tokens(reserve_output, budget))
    if limits.window <= 0:
        raise BudgetError(f"The window must be at least 1 token, but is {limits.window:,}.")

    output = reserved_tokens(reserve_output, limits.window)
    output = min(output, limits.output or output)
    margin = int(limits.window * _MARGIN_SHARE) if margin is None else margin
    available = min(limits.window - output - margin, limits.input or limits.window)
    if available <= 0:
        raise BudgetError(
            f"A window of {limits.window:,} tokens leaves nothing for the prompt: "
            f"{output:,} are reserved for output, and {margin:,} are the safety margin."
        )
    if budget is not None and budget <= available:
        return Allowance(budget, 0, output)
    return Allowance(available, int(available * _HEADROOM_SHARE), output)
