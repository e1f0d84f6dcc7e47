"""Whatever happens to a repository, an index that was kept answers as a fresh one does."""

import os
import shutil
import tempfile
from pathlib import Path
from unittest import mock

from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, precondition, rule, run_state_machine_as_test

from codectx import Assembler, CodectxError
from tests.indexers.checkouts import commit, git, write
from tests.inputs.shop import QUERY, SHOP

PROFILES = ("balanced", "bugfix", "feature", "refactor")
NAMES = ("total", "rate_for", "Cart", "discount")

paths = st.sampled_from([*SHOP, "shop/sale.py", "lib/tax.py", "lib/deep/cart.py", "notes.md", "web/cart.js"])
definitions = st.builds(
    str.format,
    st.sampled_from(
        [
            "def {0}(country):\n    return {1}(country) + {2}\n",
            "class {0}({1}):\n    def total(self):\n        return self.tax * {2}\n",
            "from shop.tax import {0}, {1}\nTAX = {2}\n",
            "function {0}() {{ return {1}({2}); }}\n",
            "# {0}\n\nThe tax of {1} is wrong by {2}.\n",
            "def {0}({1},\n",
        ]
    ),
    st.sampled_from(NAMES),
    st.sampled_from(NAMES),
    st.integers(0, 9),
)
texts = st.lists(definitions, max_size=4).map("\n\n".join) | st.sampled_from([*SHOP.values(), "\0\1\2\3" * 9])
queries = st.sampled_from([QUERY, "", "discount", 'File "/srv/shop/tax.py", line 2, in rate_for'])


def answers(assembler, request):
    try:
        return [assembler.assemble(task=task, **request).to_dict() for task in PROFILES]
    except CodectxError as fault:
        return fault.to_dict()


class Editing(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.folder = Path(tempfile.mkdtemp(dir=os.environ["CODECTX_HOME"]))
        self.root = commit(self.folder / "repo", SHOP)
        self.buffers = {}
        self.kept = [Assembler(self.root, watch=watch) for watch in (False, True)]
        for assembler in self.kept:
            assembler.assemble(QUERY)

    def files(self):
        return sorted(path for path in self.root.glob("[!.]*/**/*.*") if path.is_file())

    @rule(path=paths, text=texts)
    def edit(self, path, text):
        write(self.root, {path: text})

    @precondition(files)
    @rule(choice=st.integers(0, 9))
    def edit_keeping_size_and_time(self, choice):
        file = self.files()[choice % len(self.files())]
        before = file.stat()
        file.write_bytes(file.read_bytes().replace(b"tax", b"fee"))
        if os.name == "posix":
            os.utime(file, ns=(before.st_atime_ns, before.st_mtime_ns))

    @precondition(files)
    @rule(choice=st.integers(0, 9), path=paths)
    def rename(self, choice, path):
        (self.root / path).parent.mkdir(parents=True, exist_ok=True)
        self.files()[choice % len(self.files())].replace(self.root / path)

    @rule(names=st.permutations(["shop", "lib"]))
    def rename_folder(self, names):
        if (self.root / names[0]).exists():
            shutil.rmtree(self.root / names[1], ignore_errors=True)
            (self.root / names[0]).rename(self.root / names[1])

    @precondition(files)
    @rule(choice=st.integers(0, 9))
    def delete(self, choice):
        self.files()[choice % len(self.files())].unlink()

    @rule(name=st.sampled_from([".gitignore", ".codectxignore"]), text=st.sampled_from(["", "lib/", "tax.py", "!lib/"]))
    def ignore(self, name, text):
        write(self.root, {name: text})

    @rule(branch=st.sampled_from(["main", "topic"]), subject=st.sampled_from(["Mend the tax", "Add a discount"]))
    def commit_and_switch_branch(self, branch, subject):
        git(self.root, "add", "--all")
        git(self.root, "commit", "-q", "--allow-empty", "-m", subject)
        git(self.root, "checkout", "-q", *([] if git(self.root, "branch", "--list", branch) else ["-b"]), branch)

    @rule(buffers=st.dictionaries(paths, texts, max_size=2))
    def type_without_saving(self, buffers):
        self.buffers = buffers

    @rule(query=queries, budget=st.sampled_from([300, 4000]), focus=st.lists(paths, max_size=1))
    def assemble(self, query, budget, focus):
        request = {"query": query, "budget": budget, "focus": focus, "buffers": self.buffers}
        home = Path(tempfile.mkdtemp(dir=self.folder))
        shutil.copy(Path(os.environ["CODECTX_HOME"]) / "settings.toml", home)
        with mock.patch.dict(os.environ, CODECTX_HOME=str(home)), Assembler(self.root) as fresh:
            expected = answers(fresh, request)
        with Assembler(self.root) as reopened:
            for assembler in (*self.kept, reopened):
                assert answers(assembler, request) == expected

    def teardown(self):
        try:
            self.assemble(QUERY, 4000, [])
        finally:
            for assembler in self.kept:
                assembler.close()
            shutil.rmtree(self.folder, ignore_errors=True)


def test_a_kept_index_agrees_with_a_fresh_one():
    # Each example is a few dozen steps, several of which build an index.
    examples = max(settings().max_examples // 10, 1)
    run_state_machine_as_test(Editing, settings=settings(max_examples=examples, stateful_step_count=25))
