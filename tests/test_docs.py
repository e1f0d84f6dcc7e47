import re
import shutil

import pytest

from tests.conftest import PROJECT

PAGES = [PROJECT / "README.md", *sorted((PROJECT / "docs").glob("*.md"))]


def prose_of(page):
    return re.sub(r"(?ms)^```.*?^```", "", page.read_text(encoding="utf-8"))


def anchors_of(page):
    headings = re.findall(r"(?m)^#+ (.+)", prose_of(page))
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.fixture
def shop(tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(PROJECT / "fixtures" / "shop", tmp_path / "shop"))


def test_the_python_examples_run(shop, capsys):
    page = (PROJECT / "docs" / "python.md").read_text(encoding="utf-8")
    exec("\n".join(re.findall(r"(?ms)^```python\n(.*?)^```", page)), {})
    printed = capsys.readouterr().out
    assert "def total" in printed and "does_not_fit" in printed


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_link_leads_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose_of(page)):
        target = page.parent / path if path else page
        assert target.exists(), path
        assert not anchor or anchor in anchors_of(target), f"{path}#{anchor}"
