"""The textbook tests on counts of right and wrong answers. They take pairs to be independent."""

from scipy import special


def tests_of_counts(pairs: int, right: int, broken: int, repaired: int) -> dict[str, float | None]:
    """Return each test's p, or None if it cannot be made. `right` counts the standard side."""
    differ, right_after = broken + repaired, right - broken + repaired
    return {
        "mcnemar": min(1.0, 2 * float(special.bdtr(min(broken, repaired), differ, 0.5))),
        "two_samples": _chi_square(right, pairs - right, right_after, pairs - right_after),
        "association": _chi_square(right - broken, broken, repaired, pairs - right - repaired),
    }


def _chi_square(a: int, b: int, c: int, d: int) -> float | None:
    """Return the p of a two-by-two table, with Yates's correction."""
    total, margins = a + b + c + d, (a + b) * (c + d) * (a + c) * (b + d)
    excess = max(0, abs(a * d - b * c) - total / 2)
    return float(special.chdtrc(1, total * excess**2 / margins)) if margins else None
