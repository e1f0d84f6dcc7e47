"""Masks secrets in text."""

import re
from functools import cache
from typing import TYPE_CHECKING

from indexers.notices import Secret
from indexers.text import well_formed

if TYPE_CHECKING:
    from kingfisher_sdk import Scanner

_MAY_HOLD_SECRET = re.compile(r"[A-Za-z0-9_+/=-]{20}|://[^\s/]*@|PRIVATE KEY")


def mask(text: str, path: str = "") -> tuple[str, tuple[Secret, ...]]:
    """`text` with each secret replaced by a mark, on the same lines, and where the secrets were."""
    if not _MAY_HOLD_SECRET.search(text):
        return text, ()
    secrets = []
    for finding in _scanner().scan(well_formed(text)):
        if finding.visible and (start := text.find(finding.secret)) >= 0:
            kind = finding.rule_id.partition(".")[2].replace("-", "_")
            secrets.append(Secret(text.count("\n", 0, start) + 1, kind))
            text = text.replace(finding.secret, "[MASKED]" + "\n" * finding.secret.count("\n"))
    return text, tuple(secrets)


@cache
def _scanner() -> "Scanner":
    from kingfisher_sdk import Scanner

    return Scanner(base64=False)
