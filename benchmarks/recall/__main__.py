"""Fits the ranker, and scores the product's prompts on repositories that each fit never saw."""

import argparse
import os
from pathlib import Path

import msgspec

from benchmarks.recall import commits, meaning
from benchmarks.recall.fitting import fit
from benchmarks.recall.report import Report
from benchmarks.recall.stages import Bench, Models, held_out_models, source_fingerprint
from benchmarks.recall.tasks import Checkouts, Task, read_tasks
from benchmarks.recall.trials import FULL_MODEL, Score
from codectx.ranking.model import WEIGHTS_PATH

_QUICK_TASKS_PER_REPOSITORY = 2
_COMMITS_PER_REPOSITORY = 30
# The profiles' ratios were chosen on the latest commits, which are therefore not scored.
_COMMITS_TUNED_ON = 12
_COMMIT_REPOSITORIES = (
    *("django/django", "pytest-dev/pytest", "sphinx-doc/sphinx"),
    *("pallets/flask", "mwaskom/seaborn", "pylint-dev/pylint"),
)
# Small enough to embed at every commit.
_EMBEDDED_REPOSITORIES = ("pallets/flask", "psf/requests", "preactjs/preact")


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.recall", description=__doc__)
    parser.add_argument("tasks", nargs="+", type=Path, help="SWE-bench tasks as JSON Lines; each file is a suite")
    parser.add_argument("--clones", required=True, type=Path, help="a folder with a clone at each OWNER/NAME")
    parser.add_argument("--work", required=True, type=Path, help="for checkouts, indexes and saved results")
    parser.add_argument("--jobs", type=int, default=os.cpu_count())
    parser.add_argument("--quick", action="store_true", help="two tasks of each repository")
    parser.add_argument("--signals", action="store_true", help="also fit and score without each group of signals")
    parser.add_argument("--profiles", action="store_true", help="also score feature and refactor commits")
    parser.add_argument("--meaning", action="store_true", help="also score each semantic mode")
    parser.add_argument("--plot", type=Path, help="write recall against budget here")
    parser.add_argument(
        "--write-weights", action="store_true", help="fit on every task, and replace the shipped weights"
    )
    options = parser.parse_args()

    checkouts = Checkouts(options.clones.resolve(), options.work.resolve())
    suites = {path.stem: _subset(read_tasks(path)) if options.quick else read_tasks(path) for path in options.tasks}
    run = "-".join([source_fingerprint(), *suites, *["quick"] * options.quick, *["signals"] * options.signals])
    bench = Bench(checkouts, options.jobs, checkouts.work / run)
    tasks = [task for suite in suites.values() for task in suite]
    examples = bench.examples(tasks)
    if options.write_weights:
        WEIGHTS_PATH.write_bytes(msgspec.json.format(msgspec.json.encode(fit(examples))) + b"\n")
    repos = [task.repo for task in tasks]
    models = bench.once("models", lambda: held_out_models(examples, repos, with_ablations=options.signals))

    scores = [score for name, suite in suites.items() for score in bench.scores(name, suite, models)]
    scores += _commit_scores(bench, tasks, models) if options.profiles else []
    scores += bench.once("meaning", lambda: _meaning_scores(checkouts, tasks, models)) if options.meaning else []
    report, names = Report(scores), list(suites)
    print(report.bugfix_table(names))
    for wanted, table in (
        (options.signals, report.signal_table(names)),
        (options.profiles, report.profile_table(names[0])),
        (options.meaning, report.meaning_table()),
    ):
        if wanted:
            print(f"\n{table}")
    if options.plot:
        report.plot(names, options.plot)


def _subset(tasks: list[Task]) -> list[Task]:
    repos = dict.fromkeys(task.repo for task in tasks)
    return [
        task for repo in repos for task in [each for each in tasks if each.repo == repo][:_QUICK_TASKS_PER_REPOSITORY]
    ]


def _commit_scores(bench: Bench, tasks: list[Task], models: Models) -> list[Score]:
    groups = bench.checkouts.in_history_order(task for task in tasks if task.repo in _COMMIT_REPOSITORIES)
    scores = []
    for kind in ("feature", "refactor"):
        mined = [
            task
            for *_, last in groups
            for task in commits.mine(
                bench.checkouts.clones / last.repo, last.repo, last.base_commit, kind, _COMMITS_PER_REPOSITORY
            )[_COMMITS_TUNED_ON:]
        ]
        scores += bench.scores(kind, mined, models, kind)
    return scores


def _meaning_scores(checkouts: Checkouts, tasks: list[Task], models: Models) -> list[Score]:
    weights = {repo: own[FULL_MODEL] for repo, own in models.items()}
    small = checkouts.in_history_order(task for task in tasks if task.repo in _EMBEDDED_REPOSITORIES)
    reports = meaning.score_reports(checkouts, [task for group in small for task in group], weights)
    return [*meaning.score_questions(checkouts, weights), *reports]


if __name__ == "__main__":
    main()
