"""The right lines of a repository and a conversation, inside a hard token budget."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from codectx.assembler import Assembler
    from codectx.errors import CodectxError
    from codectx.result import Result

__all__ = ["Assembler", "CodectxError", "Result"]

# Loaded on first use, so that `codectx.budget` and `codectx --version` do not pay for the indexers.
_HOMES = {"Assembler": "assembler", "CodectxError": "errors", "Result": "result"}


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"codectx.{_HOMES[name]}"), name)
