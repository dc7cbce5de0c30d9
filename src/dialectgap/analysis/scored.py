"""One run on one benchmark, as the tables of scores that every analysis starts from."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, cached_property

import pandas as pd

from dialectgap.analysis.gap import Gap, gaps_by, has_partial_scores, measure_gap
from dialectgap.edits.alignment import Edit, align
from dialectgap.runs.records import Prediction
from dialectgap.runs.run import Run
from dialectgap.tasks.benchmark import Benchmark
from dialectgap.tasks.example import Example
from dialectgap.tasks.imported import MEAN_SCORE

Metric = str

ALL = "All"
SIDES = "standard", "variant"
PUBLIC_NAMES = {f"{side}_score": f"{side}_correct" for side in SIDES}
PUBLIC_NAMES |= {f"column_{name}": name for name in PUBLIC_NAMES}
"""The columns that users know by another name."""

_NOT_INHERITED = "informant", "change_type"


@dataclass(frozen=True, eq=False)
class Scored:
    """A run's scores on a benchmark, and what several analyses derive from them, computed once.

    A frame has `source`, `dialect` and `label`. Then, with `standard_` or `variant_` in front, come
    the task's texts, `prediction` ("" if unanswered), `score` (0 to 1) and `p_gold` (NaN if
    unknown). Last come the benchmark's own columns, such as `informant` ("" where a row has none).
    """

    run: Run
    benchmark: Benchmark

    @cached_property
    def standard(self) -> pd.DataFrame:
        """A row for each standard example."""
        examples = self.benchmark.standard
        return self._frame([examples], [example.columns for example in examples])

    @cached_property
    def pairs(self) -> pd.DataFrame:
        """A row for each variant and its standard example, in the benchmark's order."""
        variants = self.benchmark.variants
        standard = [self.benchmark.standard[variant.standard] for variant in variants]
        # Whoever labelled the standard item did not write its variant.
        cells = [
            {name: cell for name, cell in s.columns.items() if name not in _NOT_INHERITED}
            | {**v.columns, "dialect": v.dialect}
            for s, v in zip(standard, variants, strict=True)
        ]
        return self._frame([standard, variants], cells)

    @cached_property
    def predictions(self) -> list[list[Prediction]]:
        """The prediction for each standard example, and for each variant."""
        sides = self.benchmark.standard, self.benchmark.variants
        return [list(map(self.run.prediction, side)) for side in sides]

    @property
    def items(self) -> pd.DataFrame:
        """The pairs or, for a benchmark without variants, the standard examples."""
        return self.pairs if self.benchmark.variants else self.standard

    @property
    def sides(self) -> tuple[str, ...]:
        """The sides that `items` has."""
        return SIDES if self.benchmark.variants else SIDES[:1]

    @cached_property
    def is_binary(self) -> bool:
        """Whether every score in `items` is 0 or 1."""
        return not has_partial_scores(*(self.items[f"{side}_score"] for side in self.sides))

    @property
    def metric(self) -> Metric:
        """What the mean of the scores is called."""
        name = self.benchmark.task.metric.name
        return "accuracy" if name == MEAN_SCORE and self.is_binary else name

    @property
    def matching(self) -> dict[str, str]:
        return self.benchmark.task.scoring_rules

    @cached_property
    def grouping_columns(self) -> dict[str, str]:
        """The columns of `items` that a breakdown can use, by the name that users know."""
        names = self.items.columns.difference(self._answer_columns)
        return {PUBLIC_NAMES.get(name, name): name for name in names}

    @cached_property
    def gap(self) -> Gap:
        """The gap over all pairs. There must be at least one."""
        return measure_gap(self.pairs)

    @cached_property
    def dialect_gaps(self) -> dict[str, Gap]:
        """The gap of each dialect."""
        return gaps_by(self.pairs, "dialect")

    @cached_property
    def by_dialect(self) -> list[tuple[str, pd.DataFrame, Gap]]:
        """The name, the pairs and the gap of all pairs, and then of each dialect."""
        groups, gaps = self.pairs.groupby("dialect"), self.dialect_gaps
        each = [(group_name(name), rows, gaps[str(name)]) for name, rows in groups]
        return [(ALL, self.pairs, self.gap), *each]

    @cached_property
    def edits(self) -> list[tuple[tuple[Edit, ...], ...]]:
        """For each pair, the edits of each of its texts."""
        aligned, standard = cache(align), self.benchmark.standard
        variants = self.benchmark.variants
        return [tuple(map(aligned, standard[v.standard].texts, v.texts)) for v in variants]

    @property
    def _answer_columns(self) -> list[str]:
        names = *self.benchmark.task.fields, "prediction", "score", "p_gold"
        return [f"{side}_{name}" for side in SIDES for name in names]

    def _frame(
        self, sides: Sequence[Sequence[Example]], cells: Sequence[Mapping[str, str]]
    ) -> pd.DataFrame:
        columns: dict[str, Sequence[object]] = {
            "source": [example.source for example in sides[-1]],
            "dialect": [row.get("dialect", "") for row in cells],
            "label": [example.label for example in sides[-1]],
        }
        for side, examples in zip(SIDES, sides, strict=False):
            answers = [(example.label, self.run.prediction(example)) for example in examples]
            for n, field in enumerate(self.benchmark.task.fields):
                columns[f"{side}_{field}"] = [example.texts[n] for example in examples]
            columns[f"{side}_prediction"] = [answer.label or "" for _, answer in answers]
            columns[f"{side}_score"] = [float(self.run.score(example)) for example in examples]
            columns[f"{side}_p_gold"] = [
                (answer.probabilities or {}).get(gold, float("nan")) for gold, answer in answers
            ]
        taken = {*columns, *self._answer_columns, *PUBLIC_NAMES.values()}
        for name in sorted({name for row in cells for name in row} - {"dialect"}):
            columns[f"column_{name}" if name in taken else name] = [r.get(name, "") for r in cells]
        return pd.DataFrame(columns)


def scored_in(runs: Iterable[Run]) -> dict[str, Scored]:
    """Return each benchmark of one folder's runs, by its name."""
    return {name: Scored(run, each) for run in runs for name, each in run.benchmarks.items()}


def group_name(value: object) -> str:
    """Return a column's value as the name of a group: never empty, and never the total's name."""
    return f"“{value}”" if value == ALL else str(value) or "(none)"
