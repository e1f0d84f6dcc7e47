"""What is printed fits, whatever the repository holds."""

import json

import pytest

from codectx.cli import run
from codectx.counting import counter_for


@pytest.fixture
def assemble(repo, capfd):
    def result(*arguments):
        assert run(["assemble", *map(str, arguments), "--repo", str(repo), "--json"]) == 0
        return json.loads(capfd.readouterr().out)

    return result


@pytest.mark.parametrize("prompt_format", ["markdown", "xml"])
def test_many_small_functions_fit_every_budget(assemble, repo, prompt_format):
    functions = (f'def price_{n}(item):\n    return item.price < {n} or "<|endoftext|>"\n\n' for n in range(200))
    (repo / "prices.py").write_text("".join(functions))
    for budget in (*range(256, 4096, 431), 4096):
        result = assemble("item price", "--budget", budget, "--format", prompt_format)
        assert "<|endoftext|>" in result["prompt"]
        assert counter_for().count(result["prompt"]) == result["tokens"]["used"] <= budget


def test_a_huge_selection_is_shortened_and_the_question_is_whole(assemble, repo):
    source = "def report(rows):\n" + "".join(f"    rows.append(measure({n}, 'column {n}'))\n" for n in range(1700))
    (repo / "report.py").write_text(source)
    assert counter_for().count(source) > 20_000
    question = " ".join(["Why is this report so slow to build when it has many rows?"] * 4)
    result = assemble(question, "--focus", "report.py:1-1701", "--budget", 2000)
    assert question in result["prompt"]
    assert counter_for().count(result["prompt"]) <= 2000
    assert "report.py" in {item["path"] for item in result["included"]} & {cut["path"] for cut in result["cut"]}
