import hashlib
import json
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import numpy as np
import pytest

from indexers.semantic import EmbedderSettings, SemanticIndex, hub
from indexers.semantic.loader import Loader

FUNCTIONS = [
    "def send_email(recipient, subject, body):\n    smtp.sendmail(SENDER, recipient, body)",
    "def resize_image(picture, width, height):\n    return picture.thumbnail((width, height))",
    "def hash_password(secret, salt):\n    return bcrypt.hashpw(secret, salt)",
    "def parse_date(text):\n    return datetime.strptime(text, '%Y-%m-%d')",
]


class Texts:
    """A corpus that records which rows were read. None is a dead row."""

    def __init__(self, texts):
        self.texts = list(texts)
        digests = (b"\0" * 8 if t is None else hashlib.sha256(t.encode(errors="replace")).digest()[:8] for t in texts)
        self.keys = np.frombuffer(b"".join(digests), np.uint64)
        self.read = []

    def passage(self, row):
        self.read.append(row)
        return self.texts[row]


@pytest.fixture
def corpus():
    """Makes a corpus of the given texts, or of four distinct functions followed by `filler` dull ones."""
    return lambda texts=FUNCTIONS, filler=0: Texts([*texts, *(f"x{n} = {n}" for n in range(filler))])


@pytest.fixture
def notices():
    return []


@pytest.fixture
def open_index(tmp_path, notices):
    opened = []

    def open_one(name="vectors.db", **settings):
        opened.append(SemanticIndex(EmbedderSettings(**settings), tmp_path / name, notices.append))
        return opened[-1]

    yield open_one
    for index in opened:
        index.close()


@pytest.fixture
def ask():
    """The mode, and the texts found with their cosines: an answer that does not depend on row numbers."""

    def ask(index, corpus, query="deliver a message to somebody's inbox", shortlist=(), limit=3):
        matches = index.similarities(corpus, query, np.array(shortlist, np.intp), limit)
        return matches.mode, [(corpus.texts[r], float(c)) for r, c in zip(matches.rows, matches.cosines, strict=True)]

    return ask


@pytest.fixture(scope="session")
def engine():
    return Loader(EmbedderSettings(), lambda loaded: loaded).get(patient=True)


@pytest.fixture(scope="session", autouse=True)
def model_files(engine):
    """The default model's folder, downloaded before any test needs it."""
    return hub.cached_snapshot(EmbedderSettings().model)


@pytest.fixture
def eventually():
    def wait(condition):
        deadline = time.monotonic() + 60
        while not condition():
            assert time.monotonic() < deadline
            time.sleep(0.05)

    return wait


class Handler(BaseHTTPRequestHandler):
    def answer(self):
        length = int(self.headers.get("Content-Length", 0))
        self.body = json.loads(self.rfile.read(length)) if length else None
        reply = self.server.respond(self)
        if reply is None:
            return
        status, headers, content = reply
        content = content if isinstance(content, bytes) else json.dumps(content).encode()
        self.send_response(status)
        for name, value in {"Content-Length": len(content), **headers}.items():
            self.send_header(name, str(value))
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(content)

    do_GET = do_HEAD = do_POST = answer  # noqa: N815

    def log_message(self, *_):
        pass


@pytest.fixture
def serve():
    """Starts a server on this machine. `respond(request)` gives a status, headers and content, or None to hang up."""
    servers = []

    def start(respond):
        server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        server.respond, server.handle_error = respond, lambda *_: None
        servers.append(server)
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        return f"http://127.0.0.1:{server.server_port}"

    yield start
    for server in servers:
        server.shutdown()
        server.server_close()
