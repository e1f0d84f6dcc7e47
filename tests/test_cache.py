import os
import time
from pathlib import Path

from codectx.cache import MEGABYTE, cached_indexes, enforce_limit, folder_for
from codectx.home import cache_folder
from codectx.memory import Memory
from codectx.settings import CacheSettings, Settings


def cached(root, days_ago):
    """An index of 1 MB, last used some time ago."""
    folder = folder_for(root)
    folder.mkdir(parents=True)
    (folder / "root.txt").write_text(str(root))
    (folder / "index.sqlite3").write_bytes(bytes(MEGABYTE - len(str(root))))
    for file in folder.iterdir():
        os.utime(file, (time.time() - days_ago * 86400,) * 2)
    return root


def limited_to(megabytes):
    return Settings(cache=CacheSettings(megabytes))


def roots():
    return [Path(index.root).name for index in cached_indexes()]


def test_the_least_recently_used_go_first_but_never_the_one_in_use(tmp_path):
    in_use = cached(tmp_path / "in_use", 9)
    for name, days_ago in {"old": 5, "older": 7, "recent": 1}.items():
        cached(tmp_path / name, days_ago)
    assert enforce_limit(in_use, limited_to(4)) == []
    assert [index.root for index in enforce_limit(in_use, limited_to(3))] == [str(tmp_path / "older")]
    assert roots() == ["recent", "old", "in_use"]
    enforce_limit(folder_for(in_use), limited_to(0))
    assert roots() == ["in_use"]


def test_an_index_that_another_process_has_just_used_stays(tmp_path):
    cached(tmp_path / "busy", 0)
    assert enforce_limit(tmp_path, limited_to(0)) == []


def test_lessons_and_other_peoples_files_stay(tmp_path):
    lesson = Memory(tmp_path).add("Keep me")
    cached(tmp_path, 3)
    (cache_folder() / "notes").mkdir()
    assert len(enforce_limit(tmp_path / "other", limited_to(0))) == 1
    assert [path.name for path in cache_folder().iterdir()] == ["notes"]
    assert Memory(tmp_path).list() == [lesson]
