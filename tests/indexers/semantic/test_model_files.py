"""The default model's files: absent, damaged, and behind a hub that comes and goes."""

import hashlib
import shutil
import subprocess
import sys
import threading

import pytest

from indexers.semantic import EmbedderError, loader

ONE_COMMAND = """
import pathlib, sys, types, numpy
from indexers.semantic import *
from indexers.semantic import loader
loader._FETCH_PATIENCE_SECONDS = float(sys.argv[2])
index = SemanticIndex(EmbedderSettings(), pathlib.Path(sys.argv[1]), lambda notice: print(notice.code))
corpus = types.SimpleNamespace(keys=numpy.ones(1, "u8"), passage=str)
print([index.similarities(corpus, "query", numpy.arange(1), 1).mode for _ in range(2)])
print("huggingface_hub.file_download" in sys.modules)
"""


class Hub:
    def __init__(self, files):
        self.files, self.state, self.requests = files, "up", 0
        self.released = threading.Event()

    def __call__(self, request):
        self.requests += 1
        if self.state == "down":
            return None
        if self.state == "stalling" and request.command == "GET":
            self.released.wait(60)
        path = self.files / request.path.partition("/resolve/")[2].partition("/")[2]
        if not path.is_file():
            return 404, {"X-Error-Code": "EntryNotFound"}, b""
        content = path.read_bytes()
        return 200, {"X-Repo-Commit": "a" * 40, "ETag": f'"{hashlib.sha256(content).hexdigest()}"'}, content


@pytest.fixture
def hub(serve, model_files, tmp_path, monkeypatch):
    hub = Hub(model_files)
    hub.cache = tmp_path / "hub"
    monkeypatch.setenv("HF_ENDPOINT", serve(hub))
    monkeypatch.setenv("HF_HUB_CACHE", str(hub.cache))
    monkeypatch.setenv("HF_HUB_DISABLE_IMPLICIT_TOKEN", "1")
    monkeypatch.delenv("HF_HUB_OFFLINE", raising=False)
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(hub.cache))
    monkeypatch.setattr(loader, "_FETCH_PATIENCE_SECONDS", 60)
    yield hub
    hub.released.set()


def command(tmp_path, patience=60):
    arguments = [sys.executable, "-c", ONE_COMMAND, str(tmp_path / "v.db"), str(patience)]
    done = subprocess.run(arguments, capture_output=True, text=True, timeout=50)
    assert (done.returncode, done.stderr) == (0, "")
    return done.stdout.splitlines()


def test_the_first_command_downloads_quietly_and_the_next_needs_no_network(hub, tmp_path):
    assert command(tmp_path) == ["['full', 'full']", "False"]
    hub.requests = 0
    assert (command(tmp_path), hub.requests) == (["['full', 'full']", "False"], 0)


def test_a_stalled_download_holds_up_neither_the_answer_nor_the_exit(hub, tmp_path, eventually):
    hub.state = "stalling"
    assert command(tmp_path, patience=1) == ["semantic_off", "['off', 'off']", "False"]
    hub.released.set()
    eventually(lambda: list(hub.cache.rglob("*.onnx")))


def test_an_outage_warns_once_and_ends_by_itself(hub, open_index, corpus, ask, notices, eventually):
    hub.state, index = "down", open_index()
    index.preload()
    assert [ask(index, corpus()), index.status(corpus()).mode] == [("off", []), "off"]
    with pytest.raises(EmbedderError, match="could not be downloaded"):
        index.embed(corpus())
    hub.state = "up"
    eventually(lambda: index.status(corpus()).mode == "full")
    assert ask(index, corpus())[0] == "full"
    assert [notice.code for notice in notices] == ["semantic_off"]


@pytest.mark.parametrize(
    ("name", "spoil"),
    [
        ("*.onnx", lambda path, data: path.write_bytes(data[:9_000_000] + bytes(100) + data[9_000_100:])),
        ("*.onnx", lambda path, data: path.unlink()),
        ("tokenizer.json", lambda path, data: path.write_bytes(data[:1000])),
    ],
)
def test_damaged_files_are_never_used_and_are_replaced(hub, open_index, corpus, ask, name, spoil):
    expected = ask(open_index(), corpus())
    blob = next(hub.cache.glob(f"*/snapshots/**/{name}")).resolve()
    spoil(blob, blob.read_bytes())
    hub.state = "down"
    assert ask(open_index(), corpus()) == ("off", [])
    hub.state = "up"
    assert ask(open_index(), corpus()) == expected


def test_a_model_with_no_onnx_form(hub, open_index, corpus, tmp_path):
    shutil.copy(hub.files / "tokenizer.json", tmp_path)
    hub.files = tmp_path
    with pytest.raises(EmbedderError, match="has no onnx/model_quantized"):
        open_index().embed(corpus())


def test_a_folder_needs_no_hub(hub, open_index, corpus, ask, tmp_path):
    folder = tmp_path / "my model"
    with pytest.raises(EmbedderError, match=r"must hold tokenizer\.json"):
        open_index(model=str(folder)).embed(corpus())
    shutil.copytree(hub.files, folder)
    assert ask(open_index(model=str(folder)), corpus())[0] == "full"
    (folder / "onnx" / "model_quantized.onnx").write_text("version https://git-lfs")
    with pytest.raises(EmbedderError, match="could not be loaded"):
        open_index(model=str(folder)).embed(corpus())
    assert hub.requests == 0
