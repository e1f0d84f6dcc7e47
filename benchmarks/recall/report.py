"""The scores as Markdown tables and a plot."""

from collections.abc import Iterable, Sequence
from pathlib import Path

from benchmarks.recall.meaning import MODES
from benchmarks.recall.scoring import mean_with_interval
from benchmarks.recall.trials import BUDGETS, HEADLINE_BUDGET, Score

_PRODUCT = f"codectx {HEADLINE_BUDGET}"
_SYSTEMS = {"codectx": "codectx", "BM25 functions": "BM25 over functions", "BM25 files": "BM25 over files"}


class Report:
    def __init__(self, scores: Iterable[Score]) -> None:
        self._values: dict[tuple[str, str, str], dict[str, float]] = {}
        for score in scores:
            for measure, value in score.measures.items():
                if value is not None:
                    self._values.setdefault((score.suite, score.variant, measure), {})[score.task] = value

    def bugfix_table(self, suites: Sequence[str]) -> str:
        rows = [
            (f"Edit recall at {budget // 1000}k, {title}", f"{system} {budget}", "edit")
            for system, title in _SYSTEMS.items()
            for budget in (4_000, 8_000, 32_000)
        ]
        rows += [
            ("Dependency recall at 8k, codectx", _PRODUCT, "dependency"),
            ("Dependency recall at 8k, BM25 over functions", f"BM25 functions {HEADLINE_BUDGET}", "dependency"),
            ("Edit recall at 8k, first line only", "first line", "edit"),
            ("Edit recall at 8k, no git history", "no history", "edit"),
            ("File@5", _PRODUCT, "File@5"),
            ("Function@10", _PRODUCT, "Function@10"),
        ]
        cells = [
            [title, *(self._cell(suite, variant, measure) for suite in suites)] for title, variant, measure in rows
        ]
        return _table(["Measure", *suites], cells)

    def signal_table(self, suites: Sequence[str]) -> str:
        variants = dict.fromkeys(variant for _, variant, _ in self._values if variant.startswith("without "))
        cells = [
            [each.capitalize(), *(self._change(suite, each, _PRODUCT, "edit") for suite in suites)] for each in variants
        ]
        return _table(["Change in edit recall at 8k", *suites], cells)

    def profile_table(self, bugfix_suite: str) -> str:
        rows = [(bugfix_suite, _PRODUCT, "bugfix", measure) for measure in ("edit", "dependency")]
        rows += [("feature", "feature", "feature", measure) for measure in ("edit", "dependency")]
        rows += [("refactor", "refactor", "refactor", measure) for measure in ("edit", "call site")]
        cells = [
            [
                *(f"`{profile}`", f"{measure.capitalize()} recall"),
                *(self._cell(suite, each, measure) for each in (variant, "balanced")),
                self._change(suite, variant, "balanced", measure),
            ]
            for suite, variant, profile, measure in rows
        ]
        return _table(["Profile", "At 8k", "Its own", "`balanced`", "Difference"], cells)

    def meaning_table(self) -> str:
        rows = [("questions", "top 1"), ("questions", "top 10")]
        rows += [("small repositories", "report"), ("small repositories", "first line")]
        cells = [
            [f"{suite.capitalize()}, {measure}", *(self._cell(suite, mode, measure) for mode in MODES)]
            for suite, measure in rows
        ]
        return _table(["Measure", *(f"`{mode}`" for mode in MODES)], cells)

    def plot(self, suites: Sequence[str], path: Path) -> None:
        from matplotlib.figure import Figure

        figure = Figure(figsize=(4.5 * len(suites), 3.4), layout="constrained")
        for axes, suite in zip(figure.subplots(1, len(suites), squeeze=False)[0], suites, strict=True):
            for system, title in _SYSTEMS.items():
                points = [mean_with_interval(self._of(suite, f"{system} {budget}", "edit")) for budget in BUDGETS]
                means, lows, highs = zip(*points, strict=True)
                axes.plot(BUDGETS, means, marker="o", label=title)
                axes.fill_between(BUDGETS, lows, highs, alpha=0.15)
            axes.set(xscale="log", ylim=(0, 100), title=suite, xlabel="Budget, tokens", ylabel="Edit recall, %")
            axes.set_xticks(BUDGETS, [f"{budget // 1000}k" for budget in BUDGETS])
            axes.minorticks_off()
            axes.grid(alpha=0.3)
        figure.legend(*figure.axes[0].get_legend_handles_labels(), loc="outside lower center", ncols=len(_SYSTEMS))
        figure.savefig(path, dpi=90)

    def _of(self, suite: str, variant: str, measure: str) -> list[float]:
        return list(self._values.get((suite, variant, measure), {}).values())

    def _cell(self, suite: str, variant: str, measure: str) -> str:
        values = self._of(suite, variant, measure)
        return "{:.1f} ({:.0f}–{:.0f}), n={}".format(*mean_with_interval(values), len(values)) if values else "–"

    def _change(self, suite: str, variant: str, base: str, measure: str) -> str:
        """Paired by task, which is much tighter than the two intervals apart."""
        ours, theirs = (self._values.get((suite, each, measure), {}) for each in (variant, base))
        changes = [ours[task] - theirs[task] for task in ours if task in theirs]
        return "{:+.1f} ({:+.1f} to {:+.1f})".format(*mean_with_interval(changes)) if changes else "–"


def _table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    return "\n".join(f"| {' | '.join(row)} |" for row in (header, ["---"] * len(header), *rows))
