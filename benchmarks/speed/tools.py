"""Runs a tool as its users do, and measures it from outside."""

import json
import os
import resource
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil
from msgspec import Struct

from benchmarks.speed import drivers

_SAMPLE_SECONDS = 0.1


class Run(Struct, frozen=True):
    """The processor time and the memory are those of the process and its workers together."""

    seconds: float
    cpu_seconds: float
    megabytes: float


class Tool(Struct, frozen=True):
    """`cache` is the folder for its index."""

    driver: str
    python: str
    root: Path
    cache: Path
    variables: dict[str, str] = {}

    def answer(self, query: str) -> Run:
        """One new process, from its start to its exit."""
        if self.driver == "aider":
            return self.run(self._driver_arguments(), json.dumps(query))
        if self.driver == "semble":
            return self.run(["-c", "from semble.cli import main; main()", "search", "--", query, str(self.root)])
        flags = ["--repo", str(self.root), "--task", drivers.TASK, "--budget", str(drivers.BUDGET)]
        return self.run(["-m", "codectx", "assemble", *flags, "--", query])

    def run(self, arguments: Sequence[str], given: str = "") -> Run:
        cpu_before, started = _children_cpu_seconds(), time.perf_counter()
        with self._process(arguments) as process, _peak_megabytes(process.pid) as peak:
            process.communicate(given)
            seconds = time.perf_counter() - started
        return Run(seconds, _children_cpu_seconds() - cpu_before, peak[0])

    @contextmanager
    def warm(self) -> Iterator[Callable[[str], float]]:
        """A process that stays loaded, as a function from a query to its seconds."""
        with self._process(self._driver_arguments()) as process:

            def ask(query: str) -> float:
                assert process.stdin is not None and process.stdout is not None
                print(json.dumps(query), file=process.stdin, flush=True)
                return float(process.stdout.readline())

            yield ask

    def _driver_arguments(self) -> list[str]:
        return ["-P", drivers.__file__, self.driver, str(self.root), str(self.cache)]

    @contextmanager
    def _process(self, arguments: Sequence[str]) -> Iterator["subprocess.Popen[str]"]:
        self.cache.mkdir(parents=True, exist_ok=True)
        environment = {name: value for name, value in os.environ.items() if not name.startswith("PYTHON")} | {
            **dict.fromkeys(("CODECTX_HOME", "SEMBLE_CACHE_LOCATION"), str(self.cache)),
            "HF_HUB_DISABLE_TELEMETRY": "1",
            "PYTHONPATH": str(Path(__file__).parents[2]) if self.python == sys.executable else "",
            **self.variables,
        }
        pipe = subprocess.PIPE
        with tempfile.TemporaryFile() as errors:
            process = subprocess.Popen(
                [self.python, *arguments], stdin=pipe, stdout=pipe, stderr=errors, env=environment, encoding="utf-8"
            )
            try:
                with process:
                    yield process
            finally:
                if process.returncode:
                    errors.seek(0)
                    raise SystemExit(f"{self.driver} failed:\n{errors.read().decode(errors='replace')[-2000:]}")


def _children_cpu_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


@contextmanager
def _peak_megabytes(pid: int) -> Iterator[list[float]]:
    """The list's one entry follows the greatest sum of resident memory, in which shared pages count once a process."""
    peak, done, process = [0.0], threading.Event(), psutil.Process(pid)

    def sample() -> None:
        while not done.wait(_SAMPLE_SECONDS):
            with suppress(psutil.Error):
                command = process.cmdline()
                # Until a child has started its own program, it shows its parent's memory.
                children = [each for each in process.children(recursive=True) if each.cmdline() != command]
                peak[0] = max(peak[0], sum(each.memory_info().rss for each in (process, *children)) / 1e6)

    sampler = threading.Thread(target=sample)
    sampler.start()
    try:
        yield peak
    finally:
        done.set()
        sampler.join()
