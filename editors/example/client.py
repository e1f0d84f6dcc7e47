"""The smallest editor plugin for `codectx lsp`, with nothing but the standard library.

    python client.py ROOT FILE QUERY < unsaved-text

It tells the server that FILE now holds its standard input, and prints the prompt and the best item that was cut.
"""

import json
import subprocess
import sys
from pathlib import Path
from typing import Any

BUDGET = 600


class Client:
    def __init__(self, root: Path) -> None:
        command = [sys.executable, "-m", "codectx", "lsp"]
        self._server = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        self._last_id = 0
        self.request("initialize", {"processId": None, "rootUri": root.as_uri(), "capabilities": {}})
        self.notify("initialized", {})

    def notify(self, method: str, params: object) -> None:
        self._send({"method": method, "params": params})

    def request(self, method: str, params: object) -> Any:
        self._last_id += 1
        self._send({"id": self._last_id, "method": method, "params": params})
        # Notifications can arrive before the reply.
        while "method" in (message := self._receive()):
            pass
        if "error" in message:
            # The code and the details are in message["error"]["data"]["error"].
            raise SystemExit(message["error"]["message"])
        return message["result"]

    def close(self) -> None:
        self.request("shutdown", None)
        self.notify("exit", None)
        self._server.communicate()

    def _send(self, message: dict[str, object]) -> None:
        assert self._server.stdin is not None
        body = json.dumps({"jsonrpc": "2.0", **message}).encode()
        self._server.stdin.write(b"Content-Length: %d\r\n\r\n%b" % (len(body), body))
        self._server.stdin.flush()

    def _receive(self) -> Any:
        assert self._server.stdout is not None
        headers = {}
        while line := self._server.stdout.readline().strip():
            name, _, value = line.partition(b":")
            headers[name] = value
        return json.loads(self._server.stdout.read(int(headers[b"Content-Length"])))


def main(root: str, file: str, query: str) -> None:
    folder = Path(root).resolve()
    client = Client(folder)
    text = sys.stdin.buffer.read().decode()
    document = {"uri": (folder / file).as_uri(), "languageId": "", "version": 1, "text": text}
    client.notify("textDocument/didOpen", {"textDocument": document})

    result = client.request("codectx/assemble", {"query": query, "focus": [f"{file}:1"], "budget": BUDGET})
    output = [result["prompt"]]
    for cut in result["cut"][:1]:
        whole = client.request("codectx/expand", {"id": cut["id"]})
        output += [f"Not sent ({cut['reason']}): {cut['id']}", whole["text"]]
    sys.stdout.buffer.write("\n".join(output).encode() + b"\n")
    client.close()


if __name__ == "__main__":
    main(*sys.argv[1:])
