"""One run on one benchmark: its scores, its signature, and its items as a table."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property
from importlib.metadata import version
from typing import TYPE_CHECKING

from dialectgap.analysis.gap import Gap, gaps_of, measure_gap
from dialectgap.analysis.scores import SIDES, Scores, metric_name
from dialectgap.edits.alignment import Edit, align
from dialectgap.runs.records import Prediction
from dialectgap.runs.run import Run
from dialectgap.tasks.benchmark import Benchmark
from dialectgap.tasks.example import Example

if TYPE_CHECKING:
    import pandas as pd

ALL = "All"
PUBLIC_NAMES = {f"{side}_score": f"{side}_correct" for side in SIDES}
PUBLIC_NAMES |= {f"column_{name}": name for name in PUBLIC_NAMES}
"""The columns that users know by another name."""

_NOT_INHERITED = "informant", "change_type"


@dataclass(frozen=True, kw_only=True)
class Signed:
    """The fields that say whose figures these are, and how they were made."""

    benchmark: str
    system: str
    signature: str


@dataclass(frozen=True, eq=False)
class ScoredRun:
    """A run's answers to a benchmark, and what several analyses derive from them, computed once."""

    run: Run
    benchmark: Benchmark
    baseline: "ScoredRun | None" = None
    """Without gold answers: the run whose standard answers take their place, if not this one."""

    @cached_property
    def references(self) -> Benchmark:
        """The benchmark, with what each answer is scored against as its gold."""
        if not self.benchmark.by_agreement:
            return self.benchmark
        answers = (self.baseline or self).predictions[0]
        return self.benchmark.with_golds([each.label or "" for each in answers])

    @cached_property
    def predictions(self) -> list[list[Prediction]]:
        """The prediction for each standard example, and for each variant."""
        sides = self.benchmark.standard, self.benchmark.variants
        return [list(map(self.run.prediction, side)) for side in sides]

    @cached_property
    def standard_scores(self) -> Scores:
        """The scores of the standard examples, whether they were rewritten or not."""
        answers = [each.label for each in self.predictions[0]]
        metric, references = self.benchmark.metric, self.references.standard
        return Scores.of(metric, self.benchmark.standard, answers, None, references)

    @cached_property
    def scores(self) -> Scores:
        """The scores of the pairs or, for a benchmark without variants, of its examples."""
        if not (variants := self.benchmark.variants):
            return self.standard_scores
        answers = [each.label for each in self.predictions[1]]
        dialects = [variant.dialect for variant in variants]
        metric, references = self.benchmark.metric, self.references.variants
        own = Scores.of(metric, variants, answers, dialects, references)
        own = replace(own, simulated=bool(self.benchmark.simulation))
        return own.paired_with(self.standard_scores, [variant.standard for variant in variants])

    @property
    def metric(self) -> str:
        """What the figures are called."""
        return metric_name([self.scores])

    @cached_property
    def gap(self) -> Gap:
        """The gap over all pairs. There must be at least one."""
        return measure_gap(self.scores)

    @cached_property
    def dialect_gaps(self) -> dict[str, Gap]:
        """The gap of each dialect."""
        return gaps_of(self.scores.by_dialect())

    @cached_property
    def by_dialect(self) -> list[tuple[str, Scores, Gap]]:
        """The name, the scores and the gap of all pairs, and then of each dialect."""
        groups, gaps = self.scores.by_dialect(), self.dialect_gaps
        each = [(group_name(name), scores, gaps[name]) for name, scores in groups.items()]
        return [(ALL, self.scores, self.gap), *each]

    @cached_property
    def settings(self) -> dict[str, object]:
        """All that affects the system's answers: its identity, and how they were computed."""
        predictions = [each for side in self.predictions for each in side]
        used = {
            "served_model": {each.served_model for each in predictions},
            "left_out": {each.left_out for each in predictions},
            "dtype": {each.get("dtype") for each in self.recorded_settings},
        }
        joined = {key: "+".join(sorted(filter(None, values))) for key, values in used.items()}
        return {**self.run.manifest.system.identity, **{k: v for k, v in joined.items() if v}}

    @property
    def recorded_settings(self) -> list[Mapping[str, str]]:
        """The settings of each call that computed some of these answers."""
        return [self.run.manifest.sittings[at].settings for at in self._attempts]

    @cached_property
    def _attempts(self) -> list[int]:
        return sorted({each.sitting for side in self.predictions for each in side})

    @cached_property
    def signed(self) -> Signed:
        """The two names, and `key:value` fields for the data, the system and the version."""
        benchmark, manifest = self.benchmark, self.run.manifest
        fields: dict[str, object] = {"data": benchmark.fingerprint(), **benchmark.scoring_rules}
        if benchmark.sampling:
            fields["limit"], fields["sample_seed"] = benchmark.sampling
        versions = {version("dialectgap"), *(manifest.sittings[n].version for n in self._attempts)}
        fields |= self.settings | {"version": "+".join(sorted(versions))}
        signature = " | ".join(f"{key}:{_short(value)}" for key, value in fields.items())
        return Signed(benchmark=benchmark.name, system=manifest.system.name, signature=signature)

    @cached_property
    def edits(self) -> list[tuple[tuple[Edit, ...], ...]]:
        """For each pair, the edits of each of its texts."""
        aligned, standard = cache(align), self.benchmark.standard
        variants = self.benchmark.variants
        return [tuple(map(aligned, standard[v.standard].texts, v.texts)) for v in variants]

    @cached_property
    def items(self) -> "pd.DataFrame":
        """A row for each item of `scores`.

        It has `source`, `dialect` and `label`. Then, with `standard_` or `variant_` in front, come
        the task's texts, `prediction` ("" if unanswered), `score` (0 to 1) and `p_gold` (NaN if
        unknown). Last come the benchmark's own columns, such as `informant` ("" if a row has none).
        """
        standard, variants = self.benchmark.standard, self.benchmark.variants
        if not variants:
            return self._frame([standard], [example.columns for example in standard])
        originals = [standard[variant.standard] for variant in variants]
        # Whoever labelled the standard item did not write its variant.
        cells = [
            {name: cell for name, cell in s.columns.items() if name not in _NOT_INHERITED}
            | {**v.columns, "dialect": v.dialect}
            for s, v in zip(originals, variants, strict=True)
        ]
        return self._frame([originals, variants], cells)

    @property
    def replies(self) -> dict[str, list[str]]:
        """For each side of the pairs, what the system wrote, if it wrote any reply."""
        standard, variants = self.predictions
        originals = [standard[variant.standard] for variant in self.benchmark.variants]
        is_text = self.benchmark.task.writes_text
        found = {
            f"{side}_reply": [each.reply or (is_text and each.label) or "" for each in answers]
            for side, answers in zip(SIDES, (originals, variants), strict=True)
        }
        return found if any(map(any, found.values())) else {}

    @cached_property
    def grouping_columns(self) -> dict[str, str]:
        """The columns of `items` that a breakdown can use, by the name that users know."""
        names = self.items.columns.difference(self._answer_columns)
        return {PUBLIC_NAMES.get(name, name): name for name in names}

    @property
    def _answer_columns(self) -> list[str]:
        names = *self.benchmark.task.fields, "prediction", "score", "p_gold"
        names += () if self.benchmark.task.variants_keep_gold else ("label",)
        return [f"{side}_{name}" for side in SIDES for name in names]

    def _frame(
        self, sides: Sequence[Sequence[Example]], cells: Sequence[Mapping[str, str]]
    ) -> "pd.DataFrame":
        import pandas as pd

        columns: dict[str, Sequence[object]] = {
            "source": [example.source for example in sides[-1]],
            "dialect": [row.get("dialect", "") for row in cells],
            "label": [example.label for example in sides[-1]],
        }
        for side, examples in zip(SIDES, sides, strict=False):
            answers = [(example.label, self.run.prediction(example)) for example in examples]
            for n, field in enumerate(self.benchmark.task.fields):
                columns[f"{side}_{field}"] = [example.texts[n] for example in examples]
            if not self.benchmark.task.variants_keep_gold:
                columns[f"{side}_label"] = [example.label for example in examples]
            columns[f"{side}_prediction"] = [answer.label or "" for _, answer in answers]
            columns[f"{side}_score"] = self.scores.of_items(side)[0].tolist()
            columns[f"{side}_p_gold"] = [
                (answer.probabilities or {}).get(gold, float("nan")) for gold, answer in answers
            ]
        taken = {*columns, *self._answer_columns, *PUBLIC_NAMES.values()}
        for name in sorted({name for row in cells for name in row} - {"dialect"}):
            columns[f"column_{name}" if name in taken else name] = [r.get(name, "") for r in cells]
        return pd.DataFrame(columns)


def scored_in(runs: Iterable[Run]) -> dict[str, ScoredRun]:
    """Return each benchmark of one folder's runs, by its name."""
    return {name: ScoredRun(run, each) for run in runs for name, each in run.benchmarks.items()}


def group_name(value: object) -> str:
    """Return a column's value as the name of a group: never empty, and never the total's name."""
    return f"“{value}”" if value == ALL else str(value) or "(none)"


def _short(value: object) -> str:
    """Return a value with each hash in it cut to eight digits."""
    return re.sub(r"\b([0-9a-f]{8})[0-9a-f]{32,}\b", r"\1", str(value))
