"""Scores: a metric's statistics by run, item and side. Every result is a contrast on these."""

from collections import Counter
from collections.abc import Collection, Container, Hashable, Iterable, Mapping, Sequence
from dataclasses import InitVar, dataclass, replace
from functools import cached_property
from statistics import fmean, stdev
from typing import Any, Literal, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from dialectgap.stats.contrasts import Figure
from dialectgap.stats.intervals import Floats
from dialectgap.tasks.example import Example
from dialectgap.tasks.metric import GIVEN_SCORE, MEAN_SCORE, Metric

Side = Literal["standard", "variant"]
SIDES: tuple[Side, Side] = "standard", "variant"
_NAMES = [(name, object) for name in ("source", "dialect", "informant")]
_ITEM = np.dtype([("position", np.intp), *_NAMES, ("key", np.int64)])


@dataclass(frozen=True)
class Totals:
    """Counts over the rows of one side, as the paper reports them."""

    n: int
    correct: float | None
    """The sum of the rows' scores, or None for a corpus metric."""
    unanswered: int
    figure: InitVar[float]

    def __post_init__(self, figure: float) -> None:
        vars(self)["_figure"] = figure  # Not a field, since the fields are the keys in JSON.

    @property
    def accuracy(self) -> float:
        """The metric's figure over the rows, in percent."""
        # Without the rounding error of two steps, so that 153 of 240 is 63.75 and prints as 63.8.
        return round(100 * float(vars(self)["_figure"]), 12)


@dataclass(frozen=True)
class Spread:
    """A figure for each run, their mean, and their sample standard deviation if several."""

    mean: float
    sd: float | None
    values: tuple[float, ...]

    @classmethod
    def of(cls, values: Iterable[float]) -> Self:
        """Return the spread of one figure over at least one run."""
        figures = tuple(map(float, values))
        return cls(fmean(figures), stdev(figures) if len(figures) > 1 else None, figures)


@dataclass(frozen=True, eq=False)
class Scores:
    """One or several runs on the same items. An item is a pair, or else has only a standard side.

    Several runs are the seeds of one system: figures are their mean.
    """

    metric: Metric
    items: NDArray[Any]
    """A record for each item: its `position` in the benchmark, `source`, `dialect`, `informant`
    and `key`. The key is a hash of its content, and lasts for this process."""
    statistics: Floats
    """Indexed by run, item, side and statistic."""
    answers: NDArray[np.object_]
    """Indexed by run, item and side. An unanswered item has None."""
    simulated: bool = False
    """Whether the variants are simulated, so that a gap is a forecast."""

    @classmethod
    def of(
        cls,
        metric: Metric,
        examples: Sequence[Example],
        answers: Sequence[str | None],
        dialects: Sequence[str] | None = None,
        references: Sequence[Example] | None = None,
    ) -> Self:
        """Return the scores of one run's answers to the examples of one side.

        `references` are what the answers are scored against, if that is not the examples' own gold.
        """
        named = enumerate(zip(examples, dialects or [""] * len(examples), strict=True))
        rows = [(n, e.source, d, e.columns.get("informant", ""), _key(e, d)) for n, (e, d) in named]
        items = np.array(rows, _ITEM)
        statistics = np.array([*map(metric.statistics, references or examples, answers)], float)
        return cls(
            metric, items, statistics[None, :, None], np.array(answers, object)[None, :, None]
        )

    def paired_with(self, standard: "Scores", positions: Sequence[int]) -> Self:
        """Return these variants as pairs, each with the standard item at its position."""
        theirs = standard.at(positions)
        keys = zip(theirs.items["key"].tolist(), self.items["key"].tolist(), strict=True)
        return replace(
            self,
            items=_with(self.items, key=list(map(hash, keys))),
            statistics=np.concatenate([theirs.statistics, self.statistics], axis=2),
            answers=np.concatenate([theirs.answers, self.answers], axis=2),
        )

    def __len__(self) -> int:
        return len(self.items)

    @property
    def runs(self) -> int:
        """The number of runs."""
        return len(self.statistics)

    @property
    def sides(self) -> tuple[Side, ...]:
        """The sides that the items have. The last is the one by which systems are ranked."""
        return SIDES[: self.statistics.shape[2]]

    @property
    def paired(self) -> bool:
        """Whether the items are pairs."""
        return self.sides == SIDES

    def at(self, rows: ArrayLike) -> Self:
        """Return some items, by their places among these or by a Boolean for each."""
        chosen: NDArray[Any] = np.arange(len(self))[np.asarray(rows)]
        return replace(
            self,
            items=self.items[chosen],
            statistics=self.statistics[:, chosen],
            answers=self.answers[:, chosen],
        )

    def where(self, field: str, values: Container[object]) -> Self:
        """Return the items that have one of some values in a field of `items`."""
        return self.at(np.array([value in values for value in self.items[field].tolist()], bool))

    def by(self, groups: Collection[str]) -> dict[str, Self]:
        """Return the items of each group, in sorted order. `groups` names each item's."""
        codes, names = _numbered(groups)
        return {name: self.at(codes == code) for code, name in enumerate(names)}

    def by_dialect(self) -> dict[str, Self]:
        """Return the items of each dialect."""
        return self.by(self.items["dialect"])

    def of_items(self, side: Side) -> Floats:
        """Return each run's score, from 0 to 1, for each item by itself."""
        return self.metric.aggregate(self.statistics[:, :, SIDES.index(side)])

    @property
    def unanswered(self) -> NDArray[np.bool_]:
        """Whether each of `answers` is missing."""
        return np.asarray(np.equal(self.answers, np.array(None)))

    @cached_property
    def is_binary(self) -> bool:
        """Whether every item's score is 0 or 1."""
        return bool(np.isin(self.metric.aggregate(self.statistics), (0, 1)).all())

    @cached_property
    def source_sizes(self) -> NDArray[np.intp]:
        """The number of items of each source, in the order of a figure's."""
        return np.bincount(self._sources[0])

    def totals(self, side: Side) -> list[Totals]:
        """Return each run's counts, in which every item has the same weight."""
        at = SIDES.index(side)
        figures = self.metric.aggregate(self.statistics[:, :, at].sum(axis=1))
        unanswered = self.unanswered[:, :, at].sum(axis=1)
        return [
            Totals(len(self), self.right(scores), int(missing), figure)
            for scores, missing, figure in zip(
                self.of_items(side), unanswered, figures, strict=True
            )
        ]

    def right(self, scores: Floats) -> float | None:
        """Return the sum of some items' scores as a mean over runs, unless sums mean nothing."""
        return whole_if_possible(scores.sum(axis=-1).mean()) if self.metric.is_mean else None

    def figure(self, side: Side) -> Figure:
        """Return one side's figure. A mean score gives each source the same weight."""
        codes, names = self._sources
        statistics = self.statistics[:, :, SIDES.index(side)].swapaxes(0, 1)
        sums = np.zeros((len(names), *statistics.shape[1:]))
        np.add.at(sums, codes, statistics)
        own = self.metric.aggregate(sums)
        if self.metric.is_mean or len(names) == 1:
            return Figure(names, own, own, partial=not self.is_binary)
        # The jackknife: a source's value is how much the figure moves when it is left out.
        whole = sums.sum(axis=0)
        without = self.metric.aggregate(whole - sums)
        moves = (len(names) - 1) * (without.mean(axis=0) - without)
        return Figure(names, self.metric.aggregate(whole) + moves, own)

    def gap(self) -> Figure:
        """Return the standard figure minus the variant one."""
        return self.figure("standard") - self.figure("variant")

    @cached_property
    def _sources(self) -> tuple[NDArray[np.intp], NDArray[Any]]:
        codes, names = _numbered(self.items["source"])
        return codes, np.array(names, str)


def _numbered(values: Collection[str]) -> tuple[NDArray[np.intp], list[str]]:
    """Return each value's position among the distinct ones, and those in sorted order."""
    positions = {name: position for position, name in enumerate(sorted(set(values)))}
    return np.array([positions[value] for value in values], np.intp), list(positions)


def _with(items: NDArray[Any], **fields: ArrayLike) -> NDArray[Any]:
    changed = items.copy()
    for name, values in fields.items():
        changed[name] = values
    return changed


def whole_if_possible(scores: float) -> float:
    """Return a sum of scores as an int if it is whole, as it always is with scores of 0 and 1."""
    return round(scores) if abs(scores - round(scores)) < 1e-9 else float(scores)


def as_seeds(aligned: Sequence[Scores]) -> Scores:
    """Return runs that `align` has given as the seeds of one system."""
    return replace(
        aligned[0],
        statistics=np.concatenate([each.statistics for each in aligned]),
        answers=np.concatenate([each.answers for each in aligned]),
    )


def align(runs: Sequence[Scores]) -> list[Scores]:
    """Return each run on the items that all have, in one order. There may be none.

    Items are matched by their gold answers, and by their texts before any rewriting. Dialects are
    named as in the first run. Sources are those of the run that has the fewest, since that gives
    the most cautious intervals.
    """
    keys = [each.items["key"].tolist() for each in runs]
    named = (
        zip(own, each.items["dialect"].tolist(), strict=True)
        for own, each in zip(keys, runs, strict=True)
    )
    same_dialect = _common(dict(enumerate(each)) for each in named)
    # Two runs can call one dialect by different names, so the rest are matched by content alone.
    done = zip(keys, map(set, same_dialect), strict=True)
    rest = _common({n: key for n, key in enumerate(own) if n not in taken} for own, taken in done)
    places = (np.array(a + b, dtype=int) for a, b in zip(same_dialect, rest, strict=True))
    shared = list(map(Scores.at, runs, places))
    sources = min((each.items["source"] for each in shared), key=lambda names: len(set(names)))
    names = {"source": sources, "dialect": shared[0].items["dialect"]}
    return [replace(each, items=_with(each.items, **names)) for each in shared]


def _key(example: Example, dialect: str) -> int:
    # How many empty options end an item depends on the other items of its benchmark.
    texts = tuple(filter(None, example.texts))
    # A benchmark's labels are in lower case, and an imported log's are as they were written.
    golds = frozenset(map(str.casefold, (example.label, *example.alternatives)))
    # All dialects share their ids, so an item without texts is known by its dialect too.
    return hash((texts or (example.id, dialect), golds))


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


def metric_name(scores: Sequence[Scores]) -> str:
    """Return what some runs' figures are called. Imported scores of 0 or 1 give an accuracy."""
    metric = scores[0].metric
    is_imported = metric.name == MEAN_SCORE and metric is not GIVEN_SCORE
    return "accuracy" if is_imported and all(each.is_binary for each in scores) else metric.name
