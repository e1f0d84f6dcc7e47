import json

import pytest

from codectx.cli import run
from tests.indexers.checkouts import commit
from tests.inputs.shop import SHOP


@pytest.fixture(autouse=True)
def no_embedding(home):
    """Tests that want search by meaning delete this file."""
    (home / "settings.toml").write_text('[embedding]\nengine = "off"\n')
    return home / "settings.toml"


@pytest.fixture
def repo(tmp_path):
    return commit(tmp_path / "my shop", SHOP)


@pytest.fixture
def command(capfd):
    """Runs the command line, and returns what it printed as JSON."""

    def printed(*arguments):
        run([*map(str, arguments), "--json"])
        return json.loads(capfd.readouterr().out)

    return printed


@pytest.fixture
def skipped(command):
    return lambda root: {each["path"]: each["reason"] for each in command("index", "--repo", root)["skipped"]}
