"""The Python API."""

from pathlib import Path
from typing import Any, Literal, Self

from codectx import pipeline
from codectx.counting import CountFunction
from codectx.request import parse_request
from codectx.result import Result
from codectx.workspace import Workspace


class Assembler:
    """Assembles prompts from one repository, or from none. Keep it: later calls find its index in memory.

    Every call sees the files as they are now. With `watch=True` it learns of changes from the operating system,
    which is quicker on a large repository.
    """

    def __init__(self, repo: str | Path | Literal[False] | None = ".", *, watch: bool = False) -> None:
        self._workspace = Workspace(None if repo is False else repo, watch=watch)

    def assemble(
        self,
        query: str | None = None,
        task: str | None = None,
        budget: int | None = None,
        *,
        tokenizer: str | CountFunction | None = None,
        relevance: pipeline.Relevance | None = None,
        **request: Any,
    ) -> Result:
        """Any other key of the JSON request is a keyword here. Raises `CodectxError`.

        `tokenizer` may be a function from text to a count. `relevance` sees the candidates, and returns a new value
        for each, or a mapping from id to value for some.
        """
        count, name = (tokenizer, None) if callable(tokenizer) else (None, tokenizer)
        parsed = parse_request({"query": query, "task": task, "budget": budget, "tokenizer": name, **request})
        return pipeline.assemble(parsed, self._workspace, pipeline.Hooks(relevance=relevance, count=count))

    def expand(self, item_id: str, **request: Any) -> str:
        """The whole current text of an id. A message or a tool result needs the `history` that held it."""
        return pipeline.expand(item_id, parse_request(request), self._workspace).text

    def close(self) -> None:
        self._workspace.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()
