"""Several runs on the items that they all have: the seeds of one system, or of two."""

from collections import Counter
from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean, stdev

import pandas as pd

from dialectgap.errors import InputError
from dialectgap.runs.run import Run
from dialectgap.stats.intervals import Estimate, mean_difference
from dialectgap.tasks.benchmark import Benchmark
from dialectgap.tasks.example import Example

Answered = tuple[Run, Benchmark]


@dataclass(frozen=True)
class Spread:
    """A figure for each run, their mean, and their sample standard deviation if several."""

    mean: float
    sd: float | None
    values: tuple[float, ...]


@dataclass(frozen=True, kw_only=True)
class Seeds:
    """One system over its runs. Accuracies and the gap weight sources equally, as in `Gap`."""

    standard: Spread
    variant: Spread | None
    gap: Spread | None
    paired: Estimate | None
    """The mean gap with its interval over sources. The runs' spread is no part of that."""


@dataclass(frozen=True)
class Outcomes:
    """Whether each run (a column) is right on each item (a row, by source and dialect)."""

    standard: pd.DataFrame
    variant: pd.DataFrame | None

    def by_source(self) -> dict[str, pd.DataFrame]:
        """Return each source's `standard` accuracy and, for pairs, its `variant` and `gap`."""
        standard = self.standard.groupby("source").mean()
        if self.variant is None:
            return {"standard": standard}
        variant = self.variant.groupby("source").mean()
        return {"standard": standard, "variant": variant, "gap": standard - variant}


def spread(values: Iterable[float]) -> Spread:
    """Return the mean and the spread of one figure over at least one run."""
    figures = tuple(map(float, values))
    return Spread(fmean(figures), stdev(figures) if len(figures) > 1 else None, figures)


def over_seeds(runs: Sequence[Run], benchmark: str) -> Seeds:
    """Return the summary of runs that all have this benchmark.

    Raises InputError if they have no item of it in common.
    """
    outcomes = shared_outcomes([(run, run.benchmarks[benchmark]) for run in runs])
    if outcomes is None:
        folders = ", ".join(str(run.folder) for run in runs)
        raise InputError(f"{folders} have no item of {benchmark} in common.")
    return summarise(outcomes.by_source())


def summarise(by_source: Mapping[str, pd.DataFrame]) -> Seeds:
    """Return the summary of one system's columns of `Outcomes.by_source`."""
    spreads = {name: spread(100 * frame.mean()) for name, frame in by_source.items()}
    return Seeds(
        standard=spreads["standard"],
        variant=spreads.get("variant"),
        gap=spreads.get("gap"),
        # Runs answer the same sentences, so more runs are not more sources.
        paired=mean_difference(by_source["gap"].mean(axis=1)) if "gap" in by_source else None,
    )


def shared_outcomes(runs: Sequence[Answered]) -> Outcomes | None:
    """Return the pairs that all runs have, else their common standard items, else None.

    An item is known by its gold label and its texts before any translation. Its source and
    dialect are named as in the first run.
    """
    benchmarks = [benchmark for _, benchmark in runs]
    # A dialect may be named by its file, so two runs can call the same one by different names.
    named = bool(set.intersection(*({v.dialect for v in b.variants} for b in benchmarks)))
    pairs = _common(
        [(b.standard[v.standard].texts, v.texts, v.label, named and v.dialect) for v in b.variants]
        for b in benchmarks
    )
    if pairs[0]:
        variants = [
            [b.variants[n] for n in kept] for b, kept in zip(benchmarks, pairs, strict=True)
        ]
        standard = [
            [b.standard[v.standard] for v in kept]
            for b, kept in zip(benchmarks, variants, strict=True)
        ]
        names = [(variant.source, variant.dialect) for variant in variants[0]]
        return Outcomes(_correct(runs, standard, names), _correct(runs, variants, names))
    items = _common([(e.texts, e.label) for e in b.standard] for b in benchmarks)
    standard = [[b.standard[n] for n in kept] for b, kept in zip(benchmarks, items, strict=True)]
    names = [(example.source, "") for example in standard[0]]
    return Outcomes(_correct(runs, standard, names), None) if names else None


def _common(keys_by_run: Iterable[Sequence[Hashable]]) -> list[list[int]]:
    """Return each run's positions of the keys that all have. Repeats are matched in turn."""
    places = []
    for keys in keys_by_run:
        seen: Counter[Hashable] = Counter()
        place = {}
        for position, key in enumerate(keys):
            seen[key] += 1
            place[key, seen[key]] = position
        places.append(place)
    common = [key for key in places[0] if all(key in place for place in places)]
    return [[place[key] for key in common] for place in places]


def _correct(
    runs: Sequence[Answered], examples: Sequence[Sequence[Example]], names: list[tuple[str, str]]
) -> pd.DataFrame:
    columns = {
        n: [run.prediction(example).label == example.label for example in examples[n]]
        for n, (run, _) in enumerate(runs)
    }
    return pd.DataFrame(columns, pd.MultiIndex.from_tuples(names, names=["source", "dialect"]))
