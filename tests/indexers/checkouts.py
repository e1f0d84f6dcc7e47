"""Small working trees for tests."""

import os
import subprocess

import pytest

posix_only = pytest.mark.skipif(os.name == "nt", reason="needs links, pipes or a shell")


def git(root, *args):
    """Plain git, with none of the product's guards."""
    identity = ("-c", "user.name=Test", "-c", "user.email=test@example.com", "-c", "protocol.file.allow=always")
    return os.fsdecode(subprocess.run(["git", *identity, *args], cwd=root, check=True, capture_output=True).stdout)


def write(root, files):
    for name, content in files.items():
        path = root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
    return root


def commit(root, files):
    """Write the files and commit them, in a new repository if `root` is none."""
    write(root, files)
    git(root, "init", "-q", "-b", "main")
    git(root, "add", "--force", "--", *files)
    git(root, "commit", "-q", "-m", "Change")
    return root


def listed_by_git(root):
    return set(git(root, "ls-files", "--cached", "--others", "--exclude-standard", "-z").split("\0")[:-1])
