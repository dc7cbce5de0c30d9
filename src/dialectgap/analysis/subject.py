"""An analysis, and what it is applied to: one run on one benchmark."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, fields, replace
from functools import cache, cached_property
from typing import NamedTuple

import pandas as pd

from dialectgap.analysis.explanations import Explanation, explanation_of
from dialectgap.analysis.gap import Gap
from dialectgap.analysis.numbers import points
from dialectgap.analysis.pairs import pair_frame
from dialectgap.analysis.result import Result
from dialectgap.analysis.table import Column, Row, Table
from dialectgap.edits.alignment import Edit, align
from dialectgap.runs.run import Run
from dialectgap.stats.intervals import Estimate
from dialectgap.tasks.benchmark import Benchmark
from dialectgap.tasks.example import Example, Variant

ALL = "All"

DIALECT = Column("dialect", "Dialect", "text")
PAIRS = Column("pairs", "Pairs", "count")
ACCURACIES = Column("standard_accuracy", "Standard"), Column("variant_accuracy", "Variant")
INTERVAL = Column("", "95% interval", "interval")
GAP = Column("points", "Gap"), INTERVAL
P_HOLM = Column("p_holm", "Holm p", "p")


class Unfillable(Exception):
    """The run lacks what an analysis needs. The text says what, and stands in for the table."""


@dataclass(frozen=True, eq=False)
class Subject:
    """A run's result on a benchmark, with what several analyses share, computed once."""

    run: Run
    benchmark: Benchmark
    result: Result

    @cached_property
    def pairs(self) -> pd.DataFrame:
        """The `pair_frame`. Raises Unfillable for a benchmark without variants."""
        if not self.benchmark.variants:
            raise Unfillable("This needs pairs, and the benchmark has no variants.")
        return pair_frame(self.run, self.benchmark)

    @cached_property
    def items(self) -> pd.DataFrame:
        """The pairs or, without variants, the standard side of such a frame for each example."""
        if self.benchmark.variants:
            return self.pairs
        twins = tuple(_twin(example, at) for at, example in enumerate(self.benchmark.standard))
        frame = pair_frame(self.run, replace(self.benchmark, variants=twins))
        return frame.drop(columns=[f"variant_{name}" for name in self.answer_columns])

    @property
    def answer_columns(self) -> tuple[str, ...]:
        """The columns of `items` that each side has, without the side's prefix."""
        return (*self.benchmark.task.fields, "prediction", "correct", "p_gold")

    @property
    def sides(self) -> tuple[str, ...]:
        """The sides that `items` has."""
        return ("standard", "variant") if self.benchmark.variants else ("standard",)

    @cached_property
    def edits(self) -> list[tuple[tuple[Edit, ...], ...]]:
        """For each pair, the edits of each of its texts."""
        aligned = cache(align)
        texts = (
            map(aligned, self.pairs[f"standard_{f}"], self.pairs[f"variant_{f}"])
            for f in self.benchmark.task.fields
        )
        return list(zip(*texts, strict=True))

    @cached_property
    def explanation(self) -> Explanation | None:
        """What `explain` found, if it has run."""
        return explanation_of(self.run, self.benchmark)

    def by_dialect(self) -> list[tuple[str, pd.DataFrame, Gap]]:
        """Return the name, pairs and gap of all pairs and then of each dialect."""
        pairs, overall = self.pairs, self.result.gap
        assert overall is not None
        gaps = self.result.dialects
        each = [(row_name(name), rows, gaps[str(name)]) for name, rows in pairs.groupby("dialect")]
        return [(ALL, pairs, overall), *each]


class Filling(NamedTuple):
    """The parts of a `Table` that depend on the run."""

    finding: str
    rows: Sequence[Row]
    columns: Sequence[Column]
    preview: int = Table.preview


@dataclass(frozen=True)
class Analysis:
    """A question that can be put to any run."""

    name: str
    title: str
    note: str
    fill: Callable[[Subject], Filling]

    def table(self, subject: Subject) -> Table:
        """Return the answer, or a table without rows that says why there is none."""
        empty = Table(name=self.name, title=self.title, note=self.note)
        try:
            finding, rows, columns, preview = self.fill(subject)
        except Unfillable as why:
            return replace(empty, finding=str(why))
        # A count stays whole even where some rows lack it.
        counts = {key for row in rows for key, value in row.items() if isinstance(value, int)}
        frame = pd.DataFrame(rows).astype(dict.fromkeys(counts, "Int64"))
        return replace(empty, finding=finding, frame=frame, columns=columns, preview=preview)


def row_name(value: object) -> str:
    """Return a name for a column's value that is not empty and cannot pass for the total's."""
    return f"“{value}”" if value == ALL else str(value) or "(none)"


def differences(pairs: pd.DataFrame, measure: str = "correct") -> "pd.Series[float]":
    """Return each source's mean of standard minus variant."""
    drop = pairs[f"standard_{measure}"].astype(float) - pairs[f"variant_{measure}"]
    return drop.groupby(pairs["source"]).mean()


def in_words(estimate: Estimate | Gap) -> str:
    """Return `4.1 points (1.6 to 6.7)`."""
    if estimate.low is None or estimate.high is None:
        return f"{points(estimate.points)} points (too few sources differ for an interval)"
    return f"{points(estimate.points)} points ({points(estimate.low)} to {points(estimate.high)})"


def is_clear(p: float | None) -> bool:
    """Tell whether a test was made and came out below 5%."""
    return p is not None and p < 0.05


def _twin(example: Example, position: int) -> Variant:
    values = {field.name: getattr(example, field.name) for field in fields(example)}
    return Variant(**values, dialect=example.columns.get("dialect", ""), standard=position)
