import json
import socket
import subprocess
from urllib.parse import urlsplit

import httpx2
import jsonschema
import pytest

from codectx.servers.messages import MAX_MESSAGE_BYTES
from tests.servers.clients import CODECTX, Http, child
from tests.servers.shop import LONG_ID, QUERY


def outcome(response):
    return response.status_code, response.json()["error"]["code"]


@pytest.mark.parametrize("header", ["", "Bearer", "Bearer wrong", "Basic {}", "{}", "Bearer {}x", "Bearer é"])
@pytest.mark.parametrize("route", ["POST /v1/assemble", "POST /v1/expand", "POST /page/listing", "GET /v1/status"])
def test_a_wrong_token_gets_401(http, route, header):
    response = http.send(*route.split(), headers={"Authorization": header.format(http.token).encode()}, json={})
    assert outcome(response) == (401, "unauthorized")
    assert response.headers["WWW-Authenticate"] == "Bearer"


@pytest.mark.parametrize("path", ["/", "/health", "/openapi.json"])
def test_what_needs_no_token_tells_nothing(http, shop, path):
    response = httpx2.get(http.address + path, trust_env=False)
    assert response.status_code == 200
    assert http.token not in response.text
    assert shop.name not in response.text


@pytest.mark.parametrize(
    "headers",
    [
        {"Host": "example.com"},
        {"Host": "localhost.example.com"},
        {"Origin": "https://example.com"},
        {"Origin": "http://127.0.0.1:1"},
        {"Origin": "null"},
    ],
)
def test_another_host_or_origin_is_refused_even_with_the_token(http, headers):
    assert outcome(http.send("POST", "/v1/assemble", json={}, headers=headers)) == (403, "forbidden")
    assert outcome(http.send("GET", "/", headers=headers)) == (403, "forbidden")


def test_a_tunnel_may_use_another_port(http):
    headers = {"Host": "localhost:9000", "Origin": "http://localhost:9000"}
    assert http.send("GET", "/v1/status", headers=headers).status_code == 200


def test_a_body_past_the_limit_is_refused_before_it_is_sent(http):
    address = urlsplit(http.address)
    head = f"Host: {address.netloc}\r\nAuthorization: Bearer {http.token}\r\nContent-Length: {MAX_MESSAGE_BYTES + 1}"
    with socket.create_connection((address.hostname, address.port), timeout=30) as connection:
        connection.sendall(f"POST /v1/assemble HTTP/1.1\r\n{head}\r\n\r\n".encode())
        assert connection.recv(100).startswith(b"HTTP/1.1 413")


def test_a_body_of_no_stated_length_has_the_same_limit(http):
    chunks = (b" " * 2**20 for _ in range(MAX_MESSAGE_BYTES // 2**20 + 1))
    response = http.send("POST", "/v1/assemble", content=chunks)
    assert outcome(response) == (413, "too_large")
    assert response.json()["error"]["details"] == {"limit": MAX_MESSAGE_BYTES}


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        (b"", (400, "invalid_json")),
        (b'{"query": ', (400, "invalid_json")),
        (b'{"query": "\xff"}', (400, "invalid_json")),
        (b'{"tools": [NaN]}', (400, "invalid_json")),
        (b'{"budget": ' + b"9" * 5000 + b"}", (400, "invalid_json")),
        (b"[]", (400, "invalid_request")),
        (b'{"\\ud800": 1}', (400, "invalid_request")),
        (b"[" * 100_000, (413, "too_large")),
        (b'{"budget": 1, "query": "more than one token"}', (422, "does_not_fit")),
    ],
    ids=lambda value: repr(value)[:30],
)
def test_a_bad_body_gets_its_status(http, body, expected):
    assert outcome(http.send("POST", "/v1/assemble", content=body)) == expected


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_body_as_windows_saves_it_is_read(http, encoding):
    body = '{"query": "café \\ud800", "repo": false}\r\n'.encode(encoding)
    assert "café \ufffd" in http.send("POST", "/v1/assemble", content=body).json()["prompt"]


def test_a_wrong_route_gets_the_structured_error(http):
    assert outcome(http.send("GET", "/v2/assemble")) == (404, "not_found")
    assert outcome(response := http.send("GET", "/v1/assemble")) == (405, "method_not_allowed")
    assert response.headers["Allow"] == "POST"


@pytest.mark.parametrize(
    ("method", "path", "body", "status"),
    [
        ("post", "/v1/assemble", {"query": QUERY, "budget": 400, "task": None}, "200"),
        ("post", "/v1/assemble", {"budget": 0}, "400"),
        ("post", "/v1/expand", {"id": LONG_ID}, "200"),
        ("post", "/v1/expand", {"id": "shop/tax.py::nothing"}, "404"),
        ("post", "/v1/find", {"name": "rate_for", "uses": True}, "200"),
        ("post", "/v1/find", {"name": "rate_for", "uses": None, "limit": None, "buffers": None}, "200"),
        ("get", "/v1/status", None, "200"),
        ("get", "/health", None, "200"),
    ],
)
def test_the_openapi_description_is_true(http, method, path, body, status):
    description = http.send("GET", "/openapi.json").json()

    def validate(data, part):
        jsonschema.validate(data, part["content"]["application/json"]["schema"] | description)

    operation, response = description["paths"][path][method], http.send(method, path, json=body)
    assert str(response.status_code) == status
    validate(response.json(), operation["responses"][status])
    if body:
        validate(body, operation["requestBody"])


def test_the_description_has_no_tuple_schema_for_tools_to_misread(http):
    assert "prefixItems" not in http.send("GET", "/openapi.json").text


def test_a_chosen_token_is_used_and_not_printed_and_the_root_is_the_current_folder(portal, environment, shop):
    with child(["serve", "--port", "0"], environment | {"CODECTX_TOKEN": "chosen-word"}, cwd=shop) as process:
        address = process.stdout.readline().decode().split()[-1]
        status = Http(portal, address, "chosen-word").send("GET", "/v1/status").json()
        process.terminate()
        assert b"chosen-word" not in process.stdout.read()
    assert urlsplit(address).hostname == "127.0.0.1"
    assert [root["path"] for root in status["roots"]] == [str(shop)]


def test_a_port_in_use_is_one_clear_error(http, environment):
    port = str(urlsplit(http.address).port)
    ran = subprocess.run([*CODECTX, "serve", "--port", port], env=environment, capture_output=True, text=True)
    assert (ran.returncode, ran.stderr.count("\n")) == (2, 1)
    assert port in ran.stderr


def test_concurrent_clients_get_their_own_answers(http):
    calls = {budget: http.start("assemble", {"query": QUERY, "budget": budget}) for budget in range(300, 1500, 100)}
    for budget, call in calls.items():
        assert json.dumps(call.result(120)) == json.dumps(http.assemble(query=QUERY, budget=budget, cut_limit=201))
