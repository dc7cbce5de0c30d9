"""Which of several systems does best on dialect text, and whether its lead is clear."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import comb

from dialectgap.analysis.compare import Difference, compare_runs
from dialectgap.analysis.headline import Headline, Verdict
from dialectgap.analysis.scored import Scored
from dialectgap.stats.intervals import holm, is_clear


@dataclass(frozen=True)
class Margin:
    """How far the best system is ahead of another one."""

    other: Headline
    accuracy: Difference
    """In dialect or, without variants, on the standard items."""
    standard: Difference
    is_clear: bool


@dataclass(frozen=True)
class Contest:
    """The system with the highest accuracy, and its margin over each other, the closest first."""

    best: Headline
    margins: tuple[Margin, ...]

    @property
    def is_decided(self) -> bool:
        """Whether the best system is clearly ahead of all others."""
        return all(margin.is_clear for margin in self.margins)


def contest_of(headlines: Sequence[Headline]) -> Contest | None:
    """Compare results on the same data.

    Return None for a single one, if the data of any is in doubt, or if none measured anything.
    """
    in_doubt = any(doubt.voids_gap for each in headlines for doubt in each.measured.doubts)
    void = all(each.verdict is Verdict.NOTHING_MEASURED for each in headlines)
    if len(headlines) < 2 or in_doubt or void:
        return None
    best, *others = sorted(headlines, key=lambda each: -_accuracy(each.scored))
    figures = [next(compare_runs([{"": o.scored}], [{"": best.scored}])).figures for o in others]
    leads = [each.variant or each.standard for each in figures]
    # The best system was picked from the data, so every pair of systems counts as a test.
    unmade = [None] * (comb(len(headlines), 2) - len(others))
    corrected = holm([*(lead.p for lead in leads), *unmade])
    margins = zip(others, leads, figures, corrected, strict=False)
    return Contest(best, tuple(Margin(o, a, f.standard, is_clear(p)) for o, a, f, p in margins))


def _accuracy(scored: Scored) -> float:
    """Weight sources equally, as the margins do, or the best system could be behind."""
    if scored.benchmark.variants:
        return scored.gap.variant_accuracy
    return 100 * float(scored.standard.groupby("source")["standard_score"].mean().mean())
