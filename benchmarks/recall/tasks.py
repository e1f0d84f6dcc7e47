"""Tasks in the SWE-bench format, and checkouts of their base commits."""

import subprocess
from collections.abc import Iterable
from itertools import groupby
from pathlib import Path

import msgspec
from msgspec import Struct


class Task(Struct, frozen=True):
    instance_id: str
    repo: str
    base_commit: str
    problem_statement: str
    patch: str


def read_tasks(path: Path) -> list[Task]:
    return msgspec.json.Decoder(Task).decode_lines(path.read_bytes())


def git(folder: Path, *arguments: str) -> str:
    done = subprocess.run(["git", "-C", str(folder), *arguments], check=True, capture_output=True)
    return done.stdout.decode(errors="replace")


class Checkouts(Struct, frozen=True):
    """`clones` has a clone of each repository at `owner/name`, and is only read. Checkouts are made under `work`."""

    clones: Path
    work: Path

    def in_history_order(self, tasks: Iterable[Task]) -> list[list[Task]]:
        """By repository, the largest group first. Neighbouring commits share most of an index."""
        groups = []
        for repo, group in groupby(sorted(tasks, key=lambda task: task.repo), lambda task: task.repo):
            dated = [(git(self.clones / repo, "log", "-1", "--format=%ct", each.base_commit), each) for each in group]
            groups.append([task for _, task in sorted(dated, key=lambda pair: (int(pair[0]), pair[1].instance_id))])
        return sorted(groups, key=len, reverse=True)

    def check_out(self, task: Task) -> Path:
        root = self.work / "checkouts" / task.repo
        if not root.exists():
            root.parent.mkdir(parents=True, exist_ok=True)
            git(root.parent, "clone", "--quiet", "--shared", "--no-checkout", str(self.clones / task.repo), root.name)
        try:
            git(root, "checkout", "--quiet", "--force", "--detach", task.base_commit)
        except subprocess.CalledProcessError:
            # A clone may lack its largest files, which are never indexed. git checks out the rest, then complains.
            if git(root, "rev-parse", "HEAD").strip() != task.base_commit:
                raise
        git(root, "clean", "-qfdx")
        return root
