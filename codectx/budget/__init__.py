"""The allocator. It is pure, and works on any candidates: see `pack`."""

from codectx.budget.candidates import Candidate, Form
from codectx.budget.errors import BudgetError, DoesNotFitError
from codectx.budget.packing import Packing, pack
from codectx.budget.profile import Profile

__all__ = ["BudgetError", "Candidate", "DoesNotFitError", "Form", "Packing", "Profile", "pack"]
