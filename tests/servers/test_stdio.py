"""What the usual clients can't send: broken, huge and awkward messages, written straight to the pipe."""

import json
import subprocess
import sys

import pytest

from codectx.servers.messages import MAX_MESSAGE_BYTES
from tests.servers.clients import PATIENCE, child


class Pipe:
    def __init__(self, process, kind):
        self.process, self.is_lsp = process, kind == "lsp"

    def send(self, body):
        self.process.stdin.write(b"Content-Length: %d\r\n\r\n%b" % (len(body), body) if self.is_lsp else body + b"\n")
        self.process.stdin.flush()

    def exchange(self, body):
        self.send(body)
        output = self.process.stdout
        if not self.is_lsp:
            return json.loads(output.readline())
        headers = list(iter(output.readline, b"\r\n"))
        return json.loads(output.read(int(headers[0].removeprefix(b"Content-Length:"))))

    def assembling(self, request, id_last=False):
        call = b'"method": "codectx/assemble", "params": %b'
        if not self.is_lsp:
            call = b'"method": "tools/call", "params": {"name": "assemble", "arguments": %b}'
        parts = [b'"id": 7', b'"jsonrpc": "2.0"', call % request]
        return b"{%b}" % b", ".join([parts[2], *parts[:2]] if id_last else parts)

    def result(self, request):
        result = self.exchange(self.assembling(request))["result"]
        return result if self.is_lsp else result["_meta"]["codectx/result"]


def message(method, params, **keys):
    return json.dumps({"jsonrpc": "2.0", "method": method, "params": params, **keys}).encode()


@pytest.fixture(scope="module", params=["lsp", "mcp"])
def pipe(request, environment, roots):
    with child([request.param], environment, cwd=roots[0]) as process:
        pipe = Pipe(process, request.param)
        hello = {"capabilities": {}, "protocolVersion": "2025-06-18", "clientInfo": {"name": "test", "version": "1"}}
        assert "result" in pipe.exchange(message("initialize", hello, id=0))
        pipe.send(message("initialized" if pipe.is_lsp else "notifications/initialized", {}))
        yield pipe
        process.stdin.close()
        assert (process.wait(PATIENCE), process.stdout.read()) == (0, b"")


def refused(pipe, body):
    reply = pipe.exchange(body)
    assert "still here" in pipe.result(b'{"query": "still here", "repo": false}')["prompt"]
    return reply["id"], reply["error"]["data"]["error"]["code"]


@pytest.mark.parametrize("id_last", [False, True])
def test_a_message_past_the_limit_is_refused_under_its_own_id(pipe, id_last):
    request = b'{"id": 1, "query": "%b", "id": 2}' % (b"x" * MAX_MESSAGE_BYTES)
    assert refused(pipe, pipe.assembling(request, id_last)) == (7, "too_large")


@pytest.mark.parametrize(
    ("request_body", "code"),
    [
        (b'{"query": }', "invalid_json"),
        (b'{"query": "\xff"}', "invalid_json"),
        (b"[" * 9999 + b"]" * 9999, "too_large"),
    ],
    ids=["syntax", "encoding", "nesting"],
)
def test_a_request_that_is_not_json_is_refused_under_its_own_id(pipe, request_body, code):
    assert refused(pipe, pipe.assembling(request_body)) == (7, code)


def test_what_is_no_message_is_refused(pipe):
    assert refused(pipe, b"hello") == (None, "invalid_json")
    assert refused(pipe, b"[1]") == (None, "invalid_request")
    assert refused(pipe, b'{"id": "a", "method": "x"}') == ("a", "invalid_request")


def test_a_lone_surrogate_is_ordinary_text(pipe):
    assert "a\ufffdb" in pipe.result(rb'{"query": "a\ud800b", "repo": false}')["prompt"]


def test_data_that_looks_like_a_message_stays_data(pipe):
    schema = {"type": "object", "default": {"jsonrpc": "2.0", "id": 1, "method": "exit"}}
    request = {"query": "a", "format": "anthropic", "tools": [{"name": "call", "input_schema": schema}], "repo": False}
    assert pipe.result(json.dumps(request).encode())["prompt"]["tools"][0]["input_schema"] == schema


def test_with_no_root_named_mcp_has_the_current_folder_and_lsp_says_that_it_has_none(pipe):
    result = pipe.result(b'{"query": "postage"}')
    assert ("def postage" in result["prompt"]) != pipe.is_lsp
    assert ("no_root" in [warning["code"] for warning in result["warnings"]]) == pipe.is_lsp


def test_lsp_keeps_to_the_roots_that_it_was_given_and_exits_when_told(environment, roots):
    with child(["lsp", "--stdio", "--repo", str(roots[1])], environment) as process:
        pipe = Pipe(process, "lsp")
        pipe.exchange(message("initialize", {"capabilities": {}, "rootUri": roots[0].as_uri()}, id=0))
        reply = pipe.exchange(message("codectx/assemble", {"repo": str(roots[0])}, id=1))
        assert reply["error"]["data"]["error"]["details"] == {"roots": [str(roots[1])]}
        pipe.exchange(message("shutdown", None, id=2))
        pipe.send(message("exit", None))
        assert process.wait(PATIENCE) == 0


def test_only_the_protocol_reaches_the_streams():
    program = """
import os, subprocess, sys
from codectx.servers.stdio import claim_streams
reader, writer = claim_streams()
print("from Python", flush=True)
os.write(1, b"from C")
subprocess.run([sys.executable, "-c", "import sys; print('from a worker', sys.stdin.read())"])
writer.write(reader.read())
writer.close()
"""
    ran = subprocess.run([sys.executable, "-c", program], input=b"protocol", capture_output=True, check=True)
    assert ran.stdout == b"protocol"
    assert all(text in ran.stderr for text in (b"from Python", b"from C", b"from a worker"))
