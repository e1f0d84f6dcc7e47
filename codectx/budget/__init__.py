"""The allocator. It is pure, and works on any candidates: see `pack`."""

from codectx.budget.allocation import Allocation, Claim, allocate
from codectx.budget.candidates import Candidate, Form
from codectx.budget.errors import BudgetError, DoesNotFitError
from codectx.budget.limits import Allowance, ModelLimits, allowance_for
from codectx.budget.packing import Packing, pack
from codectx.budget.profile import Profile

__all__ = [
    "Allocation",
    "Allowance",
    "BudgetError",
    "Candidate",
    "Claim",
    "DoesNotFitError",
    "Form",
    "ModelLimits",
    "Packing",
    "Profile",
    "allocate",
    "allowance_for",
    "pack",
]
