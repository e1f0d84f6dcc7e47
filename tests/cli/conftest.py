import json
import os
import subprocess
import sys

import pytest

FILES = {
    "shop/__init__.py": "",
    "shop/cart.py": '''from shop.tax import rate_for


class Cart:
    """What a customer is about to buy."""

    def __init__(self, prices):
        self.prices = prices

    def total(self, country):
        """The sum of the prices, with tax."""
        return sum(self.prices) * rate_for(country)
''',
    "shop/tax.py": "def rate_for(country):\n"
    + "".join(f'    if country == "country {n}":\n        return 1.{n:02}\n' for n in range(30))
    + "    return 1\n",
    "docs/logo.py": "def draw_zebra():\n    pass\n",
    "photo.png": "\0\1\2" * 50,
}


class Ran:
    """A finished command."""

    def __init__(self, process):
        self.status, self.bytes = process.returncode, process.stdout
        self.out, self.err = process.stdout.decode(), process.stderr.decode()
        assert "Traceback" not in self.err, self.err

    @property
    def json(self):
        return json.loads(self.out)


@pytest.fixture
def repo(tmp_path, home):
    """A small git repository. Tests that want search by meaning delete the settings file."""
    (home / "settings.toml").write_text('[embedding]\nengine = "off"\n')
    root = tmp_path / "my shop"
    for name, text in FILES.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_bytes(text.encode())
    for arguments in (["init", "-q"], ["add", "."], ["commit", "-qm", "Start"]):
        identity = ["-c", "user.name=Test", "-c", "user.email=test@example.com", "-c", "commit.gpgsign=false"]
        subprocess.run(["git", *identity, *arguments], cwd=root, check=True)
    return root


@pytest.fixture
def codectx(repo):
    """Runs the command line in a process of its own, by default in the repository."""

    def run(*arguments, cwd=repo, stdin=b"", **environment):
        command = [sys.executable, "-m", "codectx", *map(str, arguments)]
        process = subprocess.run(
            command, cwd=cwd, input=stdin, env=os.environ | environment, capture_output=True, timeout=120
        )
        return Ran(process)

    return run
