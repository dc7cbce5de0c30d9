"""How numbers and lists are written for people, the same in every kind of output."""

import unicodedata
from collections.abc import Mapping, Sequence
from typing import Any

import regex

RIGHT_TO_LEFT = regex.compile(
    r"[…_]?[\p{bc=R}\p{bc=AL}](?:[\p{M}\s_'’-]*[\p{bc=R}\p{bc=AL}])*\p{M}*[…_]?"
)
"""A phrase in a script such as Arabic or Hebrew, with the signs of a respelling's pattern."""


def points(value: float) -> str:
    """Return a difference or an accuracy with one decimal, or two if one would hide its sign."""
    return f"{value:z.2f}" if 0 < abs(value) < 0.05 else f"{value:z.1f}"


def decimals(*sides: tuple[float, float]) -> int:
    """Return the decimals for pairs of figures that stand beside their differences.

    That is one or, if any would then not add up, two. No figure is ever rounded the wrong way.
    """
    missed = (round(a, 1) - round(b, 1) - round(a - b, 1) for a, b in sides)
    return 2 if any(abs(each) > 0.05 for each in missed) else 1


def both(first: float, second: float, unit: str = "") -> tuple[str, str]:
    """Return two figures that stand beside their difference."""
    places = decimals((first, second))
    return f"{first:.{places}f}{unit}", f"{second:.{places}f}{unit}"


def interval(low: float | None, high: float | None) -> str:
    """Return `[1.6, 6.7]`, or `cannot tell`."""
    return "cannot tell" if low is None or high is None else f"[{points(low)}, {points(high)}]"


def p_value(p: float | None) -> str:
    """Return `.042` or `<.001`, or nothing where there was no test."""
    if p is None:
        return ""
    return "<.001" if p < 0.001 else "1" if p >= 0.9995 else f"{p:.3f}".removeprefix("0")


def count(value: float) -> str:
    """Return `1,200`, or `1,200.5` for a sum of fractional scores."""
    return f"{value:,.1f}" if value % 1 else f"{value:,.0f}"


def in_words(estimate: Mapping[str, Any]) -> str:
    """Return `4.1 points (1.6 to 6.7)` from the keys `points`, `low` and `high`."""
    size, low, high = points(estimate["points"]), estimate["low"], estimate["high"]
    if low is None or high is None:
        return f"{size} points (too few sources for an interval)"
    return f"{size} points ({points(low)} to {points(high)})"


def size_of(difference: float, low: float, high: float, direction: str) -> str:
    """Return `4.1 points lower (1.6 to 6.7)`, without signs, for an interval that excludes zero."""
    near, far = sorted((abs(low), abs(high)))
    return f"{points(abs(difference))} points {direction} ({points(near)} to {points(far)})"


def listed(names: Sequence[str]) -> str:
    """Return `a, b and c`, or the first five and a count where there are more than six."""
    if len(names) > 6:
        return f"{', '.join(names[:5])} and {len(names) - 5} more"
    return " and ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))


def one_line(text: str) -> str:
    """Return a text without line breaks or other control characters."""
    return "".join(" " if unicodedata.category(c) in ("Cc", "Zl", "Zp") else c for c in text)


def capitalised(text: str) -> str:
    """Return a text with a capital first letter, unless its first word has one, as `chrF` does."""
    return text[:1].upper() + text[1:] if text.partition(" ")[0].islower() else text


def with_minus(number: str) -> str:
    """Return a written number with a true minus sign in place of its hyphen."""
    return number.replace("-", "−")


def total_of(metric: str) -> str:
    """Return the heading for the sum of some items' scores."""
    return "Right" if metric == "accuracy" else "Sum of scores"
