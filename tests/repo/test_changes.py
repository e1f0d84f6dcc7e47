import threading
import time
from contextlib import closing

from codectx.repo import repository
from indexers.embedder_settings import EmbedderSettings
from indexers.tree.listing import WorkingTree
from tests.indexers.checkouts import git, write


def test_an_edit_between_gits_answer_and_the_scan_is_a_change(tmp_path, monkeypatch):
    root = write(tmp_path / "repo", {"a.py": "x = 1\n"})
    for arguments in (["init", "-q"], ["add", "."], ["commit", "-qm", "Open"]):
        git(root, *arguments)
    ask_git, scan, answered = repository.uncommitted_changes, WorkingTree.scan, threading.Event()

    def ask(*arguments):
        changes = ask_git(*arguments)
        answered.set()
        return changes

    def scan_after_an_edit(tree, *arguments):
        assert answered.wait(60)
        write(root, {"a.py": "x = 2\n"})
        # Long enough for the file's stamp to be trusted.
        time.sleep(0.1)
        return scan(tree, *arguments)

    monkeypatch.setattr(repository, "uncommitted_changes", ask)
    monkeypatch.setattr(WorkingTree, "scan", scan_after_an_edit)
    with closing(repository.Repository(root, EmbedderSettings(engine="off"))) as opened:
        assert opened.view().changes == {"a.py": ((1, 1),)}
