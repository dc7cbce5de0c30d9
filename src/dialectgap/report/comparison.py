"""`compare`: load two systems' runs, and put their comparison into words and a table."""

import logging
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass
from typing import Any

import pandas as pd

from dialectgap.analysis.caveats import voids_gap
from dialectgap.analysis.compare import (
    ComparedRun,
    ComparisonVerdict,
    SystemDifferences,
    compare_runs,
)
from dialectgap.analysis.gap import Row
from dialectgap.analysis.scored import ScoredRun, scored_in
from dialectgap.analysis.scores import Spread
from dialectgap.errors import InputError, counted
from dialectgap.report.by_benchmark import JSON_FORMAT, ByBenchmark
from dialectgap.report.document import Paragraph, Section, paragraphs
from dialectgap.report.headline import NO_CONCLUSION, warning
from dialectgap.report.phrases import capitalised, decimals, listed, points, size_of
from dialectgap.report.table import INTERVAL, Column, Table, table_of
from dialectgap.report.words import Words, words_for
from dialectgap.runs.run import load_runs
from dialectgap.stats.intervals import Sign
from dialectgap.storage.files import StrPath, as_paths

log = logging.getLogger(__name__)


@dataclass(frozen=True, kw_only=True)
class Comparison(SystemDifferences):
    """Its fields are the keys of `compare --json`, which docs/reference.md describes."""

    conclusion: str
    notes: tuple[str, ...]


class Comparisons(ByBenchmark[Comparison]):
    """A `Comparison` for each benchmark in common. Iterate, or index by name or position."""

    def to_dict(self) -> dict[str, Any]:
        """Return what `--json` prints."""
        return {"format": JSON_FORMAT, "comparisons": [asdict(each) for each in self]}

    def to_frame(self) -> pd.DataFrame:
        """Return a row for each measure, whose `dialect` is "all", and for each dialect's gap."""
        return pd.DataFrame([row for comparison in self for row in _rows(comparison)])


def compare(a: StrPath | Sequence[StrPath], b: StrPath | Sequence[StrPath]) -> Comparisons:
    """Return how B differs from A. Each is a run, or a list of runs that are one system's seeds.

    Raises InputError if a run is absent or damaged, or if they share no item or were scored by
    different rules, and IncompleteError if one is unfinished.
    """
    side_a, side_b = _load(a), _load(b)
    runs, verdicts = side_a + side_b, compare_runs(side_a, side_b)
    found = {each.figures.benchmark: _comparison(each) for each in verdicts}
    stored = [next(iter(each.values())).run for each in runs]
    if not found:
        held = (f"{s.root} has {listed(list(each))}" for s, each in zip(stored, runs, strict=True))
        raise InputError(
            f"The runs share no item ({'; '.join(held)}). Evaluate them on the same benchmark."
        )
    unfinished = {name for run in stored for name in run.unfinished}
    if unfinished or any(len(each) > len(found) for each in runs):
        others = sorted(unfinished.union(*runs) - set(found))
        log.warning(f"Not compared, since a run has no result for them: {listed(others)}.")
    return Comparisons(found)


def _load(side: StrPath | Sequence[StrPath]) -> list[Mapping[str, ScoredRun]]:
    if not (folders := as_paths(side)):
        raise InputError("Name at least one run on each side.")
    for n, folder in enumerate(folders):
        if folder.resolve() in (earlier.resolve() for earlier in folders[:n]):
            raise InputError(f"{folder} is named twice on one side. Name each seed's run once.")
    loaded = [load_runs(folder, partly=True) for folder in folders]
    identities = [runs[0].manifest.system.identity for runs in loaded]
    kinds = [
        (
            {*each} - {"model", "revision", "weights"},
            *map(each.get, ("prompt", "translate", "normaliser")),
        )
        for each in identities
    ]
    if any(kind != kinds[0] for kind in kinds):
        names = listed([*map(str, folders)])
        log.warning(f"{names} differ in more than a seed, but count as seeds.")
    return [scored_in(runs) for runs in loaded]


def _comparison(verdict: ComparisonVerdict) -> Comparison:
    conclusion, notes = " ".join(_conclusion(verdict)), tuple(_notes(verdict))
    return Comparison(**vars(verdict.figures), conclusion=conclusion, notes=notes)


def _conclusion(verdict: ComparisonVerdict) -> Iterator[str]:
    if voiding := [doubt for doubt in verdict.doubts if doubt.voids_gap]:
        yield f"{NO_CONCLUSION} {voiding[0].message}"
        return
    metric = verdict.figures.metric
    if verdict.figures.simulated:
        yield "These are forecasts from simulated dialect, so neither system is shown to be better."
        return
    if not words_for(metric).has_verdicts:
        if any(voids_gap(constant) for _, constant in verdict.constant_answers):
            yield "The systems are not compared, since a constant answer never changes."
        else:
            yield _sentence(verdict, "gap", "percentage of changed answers", "higher", "lower")
            yield "Without labels, this does not show which system answers better."
        return
    if (gap := verdict.figures.gap) is None:
        yield _sentence(verdict, "standard", metric, "higher", "lower")
        return
    yield _sentence(verdict, "variant", f"{metric} in dialect", "higher", "lower")
    if any(voids_gap(constant) for _, constant in verdict.constant_answers):
        yield "The gaps are not compared, since a constant answer has none."
        return
    # Below zero, a lower gap is not a smaller one.
    words = ("larger", "smaller") if min(gap.a.mean, gap.b.mean) >= 0 else ("higher", "lower")
    yield _sentence(verdict, "gap", "gap", *words)
    if verdict.gap_closed_by_worse_standard:
        yield f"The fall in the gap comes mostly from lower {metric} on standard text."


def _sentence(verdict: ComparisonVerdict, measure: str, what: str, above: str, below: str) -> str:
    found, sign = verdict.figures.measures()[measure], verdict.signs[measure]
    if found.low is None or found.high is None:
        return f"Too few sources differ to compare B's {what} with A's."
    if sign is Sign.UNCLEAR:
        reach = f"from {points(abs(found.low))} points {below} to {points(found.high)} {above}"
        return f"No difference in {what} is shown: B's may be {reach}."
    size = size_of(found.points, found.low, found.high, above if sign is Sign.POSITIVE else below)
    doubt = ", but seeds alone could do that" if measure in verdict.within_seeds else ""
    return f"B's {what} is {size}{doubt}."


def _notes(verdict: ComparisonVerdict) -> Iterator[str]:
    if verdict.no_shared_variants:
        yield f"The runs share no variant, so only standard {verdict.figures.metric} is compared."
    if larger := [f"{folder} has {n:,}" for folder, n in verdict.larger_runs]:
        shared = counted(verdict.figures.items, "pair" if verdict.figures.gap else "item")
        yield f"The runs cover different items. Compared: {shared} in common; {listed(larger)}."
    for each in (each for each in (*verdict.figures.a, *verdict.figures.b) if each.learned):
        items = counted(each.learned, "item")
        yield f"Not compared: {items} that the system of {each.run} has learned from."
    yield from (f"{folder}: {warning(constant)}" for folder, constant in verdict.constant_answers)
    yield from (doubt.message for doubt in verdict.doubts if not doubt.voids_gap)
    yield from verdict.benchmark_notes


def _rows(comparison: Comparison) -> Iterator[Row]:
    overall = [("all", name, each) for name, each in comparison.measures().items()]
    dialects = [(dialect, "gap", each) for dialect, each in comparison.dialects.items()]
    for dialect, measure, each in overall + dialects:
        names = {"benchmark": comparison.benchmark, "dialect": dialect, "measure": measure}
        sides = {"a": each.a.mean, "b": each.b.mean, "a_sd": each.a.sd, "b_sd": each.b.sd}
        yield {**names, **asdict(each), **sides}


def comparison_view(comparison: Comparison) -> Section:
    """Return the two sides, the table, the conclusion, the notes and the signatures."""
    items = counted(comparison.items, "pair" if comparison.gap else "item")
    sides = {"A": comparison.a, "B": comparison.b}
    signatures = (f"{name}: {each.signature}" for name, runs in sides.items() for each in runs)
    return Section(
        *(Paragraph(_side(runs), label=name) for name, runs in sides.items()),
        _table(comparison),
        *paragraphs(_legend(comparison), "note"),
        Paragraph(comparison.conclusion, "conclusion"),
        *paragraphs(comparison.notes),
        *paragraphs(dict.fromkeys(signatures), "signature"),
        title=comparison.benchmark,
        tag=f"{items}, {counted(comparison.sources, 'source')}",
    )


def _side(runs: Sequence[ComparedRun]) -> str:
    systems = ", ".join(dict.fromkeys(each.system for each in runs))
    return f"{systems} ({runs[0].run if len(runs) == 1 else counted(len(runs), 'run')})"


def _seeded(comparison: Comparison) -> bool:
    return min(len(comparison.a), len(comparison.b)) > 1


def _table(comparison: Comparison) -> Table:
    words = _words(comparison)
    names = {"standard": words.standard, "variant": words.variant, "gap": words.heading}
    overall = [(names[key], each, each.p) for key, each in comparison.measures().items()]
    overall = overall if words.standard else overall[-1:]
    dialects = [(f"  {name}", each, each.p_holm) for name, each in comparison.dialects.items()]
    shown = overall + (dialects if len(dialects) > 1 else [])
    places = decimals(*((each.b.mean, each.a.mean) for _, each, _ in shown))
    rows = [
        vars(each) | {"name": name, "a": _mean(each.a, places), "b": _mean(each.b, places), "p": p}
        for name, each, p in shown
    ]
    columns = [Column("name", "", "text"), Column("a", "A", "written"), Column("b", "B", "written")]
    columns += [Column("points", "B - A")]
    if not comparison.simulated:
        columns += [INTERVAL, Column("p", "p", "p")]
        columns += [Column("p_seeds", "Seeds p", "p")] * _seeded(comparison)
    return table_of(rows, columns, bold=range(len(overall)))


def _words(comparison: Comparison) -> Words:
    return words_for(comparison.metric, simulated=comparison.simulated)


def _mean(spread: Spread, places: int) -> str:
    return f"{spread.mean:z.{places}f}" + ("" if spread.sd is None else f" ±{spread.sd:.1f}")


def _legend(comparison: Comparison) -> Iterator[str]:
    words = _words(comparison)
    what = capitalised(words.measure) if words.standard else "Answers that change in dialect (%)"
    yield f"{what} on the same items, each source counted once."
    if len(comparison.dialects) > 1:
        tested = "" if comparison.simulated else ", and its p is Holm-corrected"
        yield f"A dialect's row is its {words.gap}{tested}."
    if len(comparison.a) + len(comparison.b) > 2:
        yield "±: standard deviation over runs. Any interval and p are over sources."
    if comparison.simulated:
        return
    if _seeded(comparison):
        yield "Seeds p: Welch's test over the runs."
    else:
        yield "With one run on a side, a difference may be that of two seeds."
