"""Progress on standard error: a bar on a terminal, and a line now and then in a log."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext

from codectx.cli.output import console_for, tell

Advance = Callable[[int, int], None]
"""Takes how many are done, and of how many."""

_SECONDS_BETWEEN_LINES = 5


def progress(label: str) -> AbstractContextManager[Advance]:
    return _bar(label) if sys.stderr.isatty() else nullcontext(_lines(label))


@contextmanager
def _bar(label: str) -> Iterator[Advance]:
    from rich.progress import BarColumn, MofNCompleteColumn, Progress, TimeRemainingColumn

    columns = (label, BarColumn(), MofNCompleteColumn(), TimeRemainingColumn())
    # A refresh thread could hold a lock at the moment that worker processes are forked.
    with Progress(*columns, console=console_for(sys.stderr), transient=True, auto_refresh=False) as bars:
        task = bars.add_task(label, total=None)
        is_due = _at_most_every(0.1)
        yield lambda done, total: bars.update(task, completed=done, total=total, refresh=is_due())


def _lines(label: str) -> Advance:
    is_due = _at_most_every(_SECONDS_BETWEEN_LINES)
    told = None

    def advance(done: int, total: int) -> None:
        nonlocal told
        if total and done != told and (is_due() or done == total):
            told = done
            tell([[(f"{label}: {done:,} of {total:,}", "")]])

    return advance


def _at_most_every(seconds: float) -> Callable[[], bool]:
    due = time.monotonic()

    def is_due() -> bool:
        nonlocal due
        if time.monotonic() < due:
            return False
        due = time.monotonic() + seconds
        return True

    return is_due
