"""Several runs on the items that they all have: the seeds of one system, or of two."""

from collections import Counter
from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from statistics import fmean, stdev

import pandas as pd

from dialectgap.analysis.gap import Gap, Row, differences, has_partial_scores, measure_gap, total
from dialectgap.analysis.scored import SIDES, Scored
from dialectgap.tasks.example import Example


@dataclass(frozen=True)
class Spread:
    """A figure for each run, their mean, and their sample standard deviation if several."""

    mean: float
    sd: float | None
    values: tuple[float, ...]


@dataclass(frozen=True)
class SharedScores:
    """The score of each run (a column) on each item (a row, indexed by source and dialect)."""

    standard: pd.DataFrame
    variant: pd.DataFrame | None

    @property
    def partial(self) -> bool:
        """Whether any score lies between 0 and 1."""
        return has_partial_scores(self.standard, () if self.variant is None else self.variant)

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


def gap_over_seeds(seeds: Sequence[pd.DataFrame]) -> Gap:
    """Return one system's mean gap, from each seed's rows of the same pairs. Counts are means."""
    # Seeds answer the same sentences, so more seeds are not more sources.
    gap = measure_gap(pd.concat(seeds, ignore_index=True) if len(seeds) > 1 else seeds[0])
    counts = "pairs", "standard_correct", "variant_correct", "broken", "repaired", "changed"
    means: Row = {name: total(getattr(gap, name) / len(seeds)) for name in counts}
    return replace(gap, **means)


def gap_spread(seeds: Sequence[pd.DataFrame]) -> Spread:
    """Return the gap of each seed, from its rows of the same pairs."""
    return spread(100 * differences(pairs).mean() for pairs in seeds)


def shared_scores(runs: Sequence[Scored]) -> SharedScores | None:
    """Return the scores on the pairs that all runs have, else on their standard items, else None.

    Items are matched by their gold answers and their texts before any translation. Sources and
    dialects are named as in the first run.
    """
    benchmarks = [scored.benchmark for scored in runs]
    keys = [
        [(item_key(b.standard[v.standard]), item_key(v)) for v in b.variants] for b in benchmarks
    ]
    named = zip(keys, benchmarks, strict=True)
    pairs = _common({n: (ks[n], v.dialect) for n, v in enumerate(b.variants)} for ks, b in named)
    # Two runs can call one dialect by different names, so the rest are matched by their texts.
    # Ids would not do, since all dialects share them.
    if benchmarks[0].task.fields:
        matched = zip(keys, map(set, pairs), strict=True)
        rest = ({n: key for n, key in enumerate(ks) if n not in done} for ks, done in matched)
        pairs = [first + second for first, second in zip(pairs, _common(rest), strict=True)]
    if pairs[0]:
        rows = [scored.pairs.iloc[kept] for scored, kept in zip(runs, pairs, strict=True)]
        return SharedScores(*(_scores(rows, side) for side in SIDES))
    items = _common({n: item_key(e) for n, e in enumerate(b.standard)} for b in benchmarks)
    rows = [scored.standard.iloc[kept] for scored, kept in zip(runs, items, strict=True)]
    return SharedScores(_scores(rows, "standard"), None) if items[0] else None


def item_key(example: Example) -> Hashable:
    """Return what an item has in every run: its texts, or else its id, and its gold answers."""
    # How many empty options end an item depends on the other items of its benchmark.
    texts = tuple(filter(None, example.texts))
    # A benchmark's labels are in lower case, and an imported log's are as they were written.
    golds = map(str.casefold, (example.label, *example.alternatives))
    return texts or example.id, frozenset(golds)


def _common(keys_by_run: Iterable[Mapping[int, Hashable]]) -> list[list[int]]:
    """Return each run's positions of the keys that all have. Repeats are matched in turn."""
    places = []
    for keys in keys_by_run:
        seen: Counter[Hashable] = Counter()
        place = {}
        for position, key in keys.items():
            seen[key] += 1
            place[key, seen[key]] = position
        places.append(place)
    common = [key for key in places[0] if all(key in place for place in places)]
    return [[place[key] for key in common] for place in places]


def _scores(rows: Sequence[pd.DataFrame], side: str) -> pd.DataFrame:
    columns = {n: each[f"{side}_score"].to_numpy() for n, each in enumerate(rows)}
    return pd.DataFrame(columns, pd.MultiIndex.from_frame(rows[0][["source", "dialect"]]))
