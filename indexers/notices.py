"""What the indexers have to tell the user, short of failing."""

from msgspec import Struct


class Notice(Struct, frozen=True):
    """A warning: the call went on, perhaps with less than it wanted."""

    code: str
    message: str


class Skip(Struct, frozen=True):
    """Why a path is not in the index. `reason` is a stable word; `detail` is for people."""

    reason: str
    detail: str = ""


class Secret(Struct, frozen=True):
    """Where a secret was masked, never what it was. Lines count from 1."""

    line: int
    kind: str
