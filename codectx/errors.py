"""The one error that callers see."""

import difflib
from collections.abc import Iterable
from typing import Any

DOES_NOT_FIT = "does_not_fit"


class CodectxError(ValueError):
    """`code` is a stable word for programs, and `details` has the names and numbers that the message gives."""

    def __init__(self, code: str, message: str, details: dict[str, Any] | None = None) -> None:
        super().__init__(code, message, details)
        self.code = code
        self.message = message
        self.details = details or {}

    def __str__(self) -> str:
        return self.message

    def to_dict(self) -> dict[str, Any]:
        """The error as `--json` and the servers give it."""
        return {"error": {"code": self.code, "message": self.message, "details": self.details}}


def nearest(name: str, known: Iterable[str], cutoff: float = 0.5) -> str | None:
    """The known name that was most likely meant."""
    # Comparison is quadratic in length, and no real name is longer.
    return next(iter(difflib.get_close_matches(name[:300], known, n=1, cutoff=cutoff)), None)


def not_found(code: str, what: str, name: str, suggestion: str | None) -> CodectxError:
    """An error for a name that does not exist, which offers the nearest one."""
    hint = f" Did you mean {suggestion[:300]!r}?" if suggestion else ""
    return CodectxError(code, f"There is no {what} {name[:300]!r}.{hint}", {"name": name[:300], "nearest": suggestion})
