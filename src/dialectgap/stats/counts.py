"""The textbook tests on counts of right and wrong answers. They take pairs to be independent."""

from scipy import stats


def tests_of_counts(pairs: int, right: int, broken: int, repaired: int) -> dict[str, float | None]:
    """Return each test's p, or None if it cannot be made. `right` counts the standard side."""
    differ, right_after = broken + repaired, right - broken + repaired
    return {
        "mcnemar": float(stats.binomtest(broken, differ).pvalue) if differ else 1.0,
        "two_samples": _chi_square(right, pairs - right, right_after, pairs - right_after),
        "association": _chi_square(right - broken, broken, repaired, pairs - right - repaired),
    }


def _chi_square(a: int, b: int, c: int, d: int) -> float | None:
    has_margins = a + b and c + d and a + c and b + d
    return float(stats.chi2_contingency([[a, b], [c, d]]).pvalue) if has_margins else None
