"""The gap on subsets, and the tests that the paper ran on one of them: its table 6."""

from collections.abc import Sequence

import numpy as np
from scipy import stats

from dialectgap.analysis.gap import Gap, measure_gap
from dialectgap.analysis.numbers import points
from dialectgap.analysis.subject import ACCURACIES, GAP, Analysis, Filling, Subject, is_clear
from dialectgap.analysis.table import Column, Row, gap_row
from dialectgap.storage.hashing import digest
from dialectgap.tasks.benchmark import Benchmark

_SEED = 0
_SEEDED = "One variant a source"


def one_variant_per_source(benchmark: Benchmark, seed: int = _SEED) -> list[int]:
    """Return the positions of one variant for each standard example, whatever the rows' order.

    The examples of a source take the same rewrite wherever it covers them all.
    """
    ranked = sorted(
        (digest([seed, v.source, v.dialect, v.columns.get("informant"), v.texts[0]]), v.texts, at)
        for at, v in enumerate(benchmark.variants)
    )
    return sorted({benchmark.variants[at].standard: at for _, _, at in ranked}.values())


def _subsets(subject: Subject) -> tuple[dict[str, Sequence[int]], str]:
    """Return the named subsets, and the name of one that has no standard example twice."""
    benchmark = subject.benchmark
    subsets: dict[str, Sequence[int]] = {n: s for n, s in benchmark.ablations.items() if s}
    for name, subset in reversed(subsets.items()):
        if len({benchmark.variants[at].standard for at in subset}) == len(subset):
            return subsets, name
    return subsets | {_SEEDED: one_variant_per_source(benchmark)}, _SEEDED


def _ablations(subject: Subject) -> Filling:
    pairs, standard = subject.pairs, subject.result.standard
    subsets, parallel = _subsets(subject)
    gaps = {"All variants": measure_gap(pairs)}
    gaps |= {name: measure_gap(pairs.iloc[list(subset)]) for name, subset in subsets.items()}
    rows = [_raw("Standard set", standard.n, standard.correct)]
    rows += [_raw(name, g.pairs, g.variant_correct) | gap_row(g) for name, g in gaps.items()]
    sizes = [gap.points for gap in gaps.values()]
    finding = f"The gap runs from {points(min(sizes))} to {points(max(sizes))} points."
    if gaps[parallel].pairs == len(pairs):
        finding = "Each standard example has one variant already, so nothing is left out."
    columns = (
        Column("subset", "Subset", "text"),
        Column("n", "Rows", "count"),
        Column("correct", "Right", "count"),
        Column("accuracy", "Raw"),
        *ACCURACIES,
        *GAP,
    )
    return Filling(finding, rows, columns)


def _raw(name: str, n: int, correct: int) -> Row:
    return {"subset": name, "n": n, "correct": correct, "accuracy": 100 * correct / n}


def _tests(subject: Subject) -> Filling:
    pairs = subject.pairs
    subsets, name = _subsets(subject)
    gap = measure_gap(pairs.iloc[list(subsets[name])])
    both = gap.standard_correct - gap.broken
    together = [[both, gap.broken], [gap.repaired, gap.pairs - gap.standard_correct - gap.repaired]]
    apart = [[right, gap.pairs - right] for right in (gap.standard_correct, gap.variant_correct)]
    tests = [
        ("Paired t over sources", "Is there a gap? Each source counts once.", gap.p),
        ("Exact McNemar", "Is there a gap, if pairs are independent?", _mcnemar(gap)),
        ("Chi-square, two samples", "Do the totals differ, pairing aside?", _chi_square(apart)),
        (
            "Chi-square, association",
            "Are the same items right on both sides?",
            _chi_square(together),
        ),
    ]
    counts = {"subset": name, "pairs": gap.pairs, "broken": gap.broken, "repaired": gap.repaired}
    rows = [{"test": test, "question": asks, "p": p, **counts} for test, asks, p in tests]
    verdict = "finds a difference" if is_clear(gap.p) else "does not show a gap"
    finding = (
        f"On “{name}”, {gap.broken:,} of {gap.pairs:,} pairs are broken by the dialect and "
        f"{gap.repaired:,} repaired. On this subset the paired test {verdict}; the headline, "
        "which uses every pair, is the result to report."
    )
    shown = Column("test", "Test", "text"), Column("question", "What it asks", "text")
    return Filling(finding, rows, (*shown, Column("p", "p", "p")))


def _mcnemar(gap: Gap) -> float:
    differ = gap.broken + gap.repaired
    return float(stats.binomtest(gap.broken, differ).pvalue) if differ else 1.0


def _chi_square(counts: list[list[int]]) -> float | None:
    table = np.array(counts)
    if not (table.sum(0).all() and table.sum(1).all()):
        return None
    return float(stats.chi2_contingency(table).pvalue)


ABLATIONS = Analysis(
    "ablations",
    "Without repeated sentences",
    "Raw is accuracy over rows, as papers report it. The other figures pair those rows with their "
    "standard originals, and count each source once.",
    _ablations,
)
TESTS = Analysis(
    "tests",
    "Four tests of the same pairs",
    "The chi-square tests (with Yates's correction) are for replication. The one of association "
    "is not a test of the gap: it is significant for any consistent system, even with a gap of "
    "zero.",
    _tests,
)
