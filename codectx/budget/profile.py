"""How one kind of task divides its budget."""

import math
from collections.abc import Mapping
from typing import Literal

from msgspec import Struct, field, structs

from codectx.budget.candidates import BUCKETS, RETRIEVED, Bucket
from codectx.budget.errors import BudgetError

Phase = Literal["planning", "executing", "summarizing"]

# Percent for system, history, retrieved material and tool results.
_PHASE_RATIOS: Mapping[Phase, tuple[float, float, float, float]] = {
    "planning": (50, 30, 15, 5),
    "executing": (15, 25, 20, 40),
    "summarizing": (20, 40, 30, 10),
}
_EVIDENCE_SHARE = 0.3


class Profile(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """Ratios, floors and priorities. The default has no ratios, so buckets share by want alone."""

    ratios: dict[Bucket, float] = field(default_factory=dict)
    """Percent of the budget. A bucket at 0 gets only what the others don't want."""
    floors: dict[Bucket, int] = field(default_factory=dict)
    """Tokens below which a bucket is dropped. By default, the smallest useful form of its best candidate."""
    priorities: tuple[Bucket, ...] = ("code", "tools", "deps", "evidence", "examples", "history")
    """The first is dropped last."""
    borrow: bool = True
    threshold: float = 0.0
    """Retrieved material worth less stays out, even when there is room."""
    density_power: float = 0.5
    step: int = 1
    """Grants round down to a multiple of this, so that they hold still between turns."""

    def __post_init__(self) -> None:
        for name in (*self.ratios, *self.floors, *self.priorities):
            if name not in BUCKETS:
                raise BudgetError(f"There is no bucket {name!r}. The buckets are {', '.join(BUCKETS)}.")
        numbers = {f"The ratio of {name}": ratio for name, ratio in self.ratios.items()}
        numbers |= {f"The floor of {name}": floor for name, floor in self.floors.items()}
        numbers |= {"The threshold": self.threshold, "The density power": self.density_power}
        for label, number in numbers.items():
            if not 0 <= number < math.inf:
                raise BudgetError(f"{label} must be 0 or more, but is {number}.")
        if self.density_power > 2:
            raise BudgetError(f"The density power must be 2 at most, but is {self.density_power}.")
        if self.step < 1:
            raise BudgetError(f"The rounding step must be at least 1, but is {self.step}.")


def split_for(profile: Profile, phase: Phase | None, has_evidence: bool) -> Profile:
    """The phase splits the budget first. Evidence takes its part of the retrieved share, and the task the rest."""
    ratios = dict(profile.ratios)
    by_task = {name: ratios[name] for name in RETRIEVED if name in ratios}
    retrieved = task_total = sum(by_task.values())
    if phase is not None:
        ratios["system"], ratios["history"], retrieved, ratios["tools"] = _PHASE_RATIOS[phase]
    if has_evidence and "evidence" not in ratios:
        ratios["evidence"] = retrieved * _EVIDENCE_SHARE
        retrieved -= ratios["evidence"]
    if task_total:
        ratios |= {name: ratio * retrieved / task_total for name, ratio in by_task.items()}
    return structs.replace(profile, ratios=ratios)
