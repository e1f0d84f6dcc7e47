import os
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

PROJECT = Path(__file__).parent.parent

_COMMON = {"deadline": None, "database": None, "suppress_health_check": list(HealthCheck)}
settings.register_profile("quick", max_examples=100, derandomize=True, **_COMMON)
settings.register_profile("long", max_examples=int(os.environ.get("CODECTX_TEST_EXAMPLES", "20000")), **_COMMON)
settings.load_profile("quick")


@pytest.fixture(autouse=True)
def home(tmp_path_factory, monkeypatch):
    """Keep every test, and every child process, away from the user's own index, settings and lessons."""
    folder = tmp_path_factory.mktemp("home")
    monkeypatch.setenv("CODECTX_HOME", str(folder))
    monkeypatch.setenv("PYTHONPATH", str(PROJECT))
    return folder
