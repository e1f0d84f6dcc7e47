"""One process of each server for all of these tests. `shop` is their first root and never changes; `scratch` does."""

import os
from pathlib import Path

import pytest
from anyio.from_thread import start_blocking_portal

from tests.servers import clients
from tests.servers.shop import git, write_shop


@pytest.fixture(scope="session")
def environment(tmp_path_factory):
    inherited = {name: value for name, value in os.environ.items() if name != "CODECTX_TOKEN"}
    home = tmp_path_factory.mktemp("served-home")
    (home / "profiles").mkdir()
    return inherited | {"CODECTX_HOME": str(home), "PYTHONPATH": str(Path(__file__).parents[2])}


@pytest.fixture(scope="session")
def roots(tmp_path_factory):
    return write_shop(tmp_path_factory.mktemp("shop")), write_shop(tmp_path_factory.mktemp("scratch é"))


@pytest.fixture
def shop(roots):
    return roots[0]


@pytest.fixture
def scratch(roots):
    yield roots[1]
    git(roots[1], "reset", "--hard")
    git(roots[1], "clean", "-fdx")


@pytest.fixture
def profiles(environment):
    folder = Path(environment["CODECTX_HOME"]) / "profiles"
    yield folder
    for path in folder.iterdir():
        path.unlink()


@pytest.fixture(scope="session")
def portal():
    with start_blocking_portal() as portal:
        yield portal


@pytest.fixture(scope="session")
def http(portal, roots, environment):
    with clients.http_server(portal, roots, environment) as server:
        yield server


@pytest.fixture(scope="session")
def lsp(portal, roots, environment):
    with portal.wrap_async_context_manager(clients.lsp_server(portal, roots, environment)) as server:
        yield server


@pytest.fixture(scope="session")
def mcp(portal, roots, environment):
    with portal.wrap_async_context_manager(clients.mcp_server(portal, roots, environment)) as server:
        yield server


@pytest.fixture(params=["http", "lsp", "mcp"])
def server(request):
    return request.getfixturevalue(request.param)
