"""Read a number as people write it, in any script, with its sign, groups and fraction."""

from fractions import Fraction
from math import prod
from typing import Literal
from unicodedata import normalize

import regex

from dialectgap.tasks.replies.words import normalise

DecimalMark = Literal[".", ","]

_SCALES = {"hundred": 100, "thousand": 10**3, "million": 10**6, "billion": 10**9}
_SCALES |= {"trillion": 10**12, "十": 10}
_SCALES |= {"百": 100, "千": 10**3, "万": 10**4, "萬": 10**4, "億": 10**8, "亿": 10**8}
_LONGEST = 200
_NUMBER = regex.compile(
    rf"""(?<![A-Za-z\d^])
    (?: (?<![\p{{Latin}}\d)]) (?P<sign>-|minus[ ]|negative[ ]) \\?\p{{Sc}}? )?
    (?: (?: (?P<whole>\d+)[ ] )? (?P<over>\d+) [ ]?[/⁄][ ]? (?P<under>\d+) (?![.,]?\d)
      | (?P<digits> (?: \d+ | (?<![\w.])\.\d+ ) (?: [.,]\d+ | [ ']\d{{3}}(?!\d) )* )
        (?: e(?P<exponent>[-+]?\d{{1,2}}) (?!\d) )?
    )
    (?: [ ]?(?P<scale>{"|".join(_SCALES)}) ){{0,3}}
    (?P<power> \^ | \p{{No}} | (?<=[a-z])th )?""",
    regex.VERBOSE | regex.IGNORECASE,
)
_LATEX_FRACTION = regex.compile(r"\\[dt]?frac *\{ *(-?)(\d+) *\} *\{ *(\d+) *\}")
_IRRATIONAL = regex.compile(r"\\sqrt|\\pi\b|\\pm\b|[√±]|\d ?π")
_VULGAR_FRACTION = regex.compile("[¼-¾⅐-⅞]")


def numbers_in(text: str, decimal: DecimalMark = ".") -> list[Fraction | None]:
    """Return each number in a text, with None for one that has no clear value, such as `1.2.3`.

    A lone comma or full stop is the decimal mark, unless exactly three digits follow it and it is
    not `decimal`: then it groups thousands. Currencies, units and percent signs are ignored.
    """
    if _IRRATIONAL.search(text):
        return [None]
    # A space keeps a whole number apart from its fraction, as in 1½.
    text = regex.sub(rf"(?<=\d)(?={_VULGAR_FRACTION.pattern}|\\[dt]?frac)", " ", text)
    text = _VULGAR_FRACTION.sub(lambda found: normalize("NFKC", found[0]), text)
    text = _LATEX_FRACTION.sub(r"\1\2/\3", normalise(text))
    return [_value(found, decimal) for found in _NUMBER.finditer(regex.sub(" +", " ", text))]


def written(number: Fraction, decimal: DecimalMark = ".") -> str:
    """Return the one form in which equal numbers are stored: `1200`, `0.5` or `1/3`."""
    if number.denominator == 1 or 10**20 % number.denominator:
        return str(number)
    whole, rest = divmod(abs(number) * 10**20, 10**20)
    return f"{'-' * (number < 0)}{whole}{decimal}{int(rest):020d}".rstrip("0")


def _value(found: regex.Match[str], decimal: DecimalMark) -> Fraction | None:
    if len(found[0]) > _LONGEST or found["power"]:
        return None
    if found["digits"]:
        digits = _plain(found["digits"], decimal)
        value = digits and Fraction(f"{digits}e{found['exponent'] or 0}")
    elif under := int(found["under"]):
        value = int(found["whole"] or 0) + Fraction(int(found["over"]), under)
    else:
        return None
    if not isinstance(value, Fraction):
        return None
    scale = prod(_SCALES[each.lower()] for each in found.captures("scale"))
    return value * scale * (-1 if found["sign"] else 1)


def _plain(digits: str, decimal: DecimalMark) -> str | None:
    """Return the digits with no grouping and a decimal point, or None if the marks do not fit."""
    for mark in (decimal, "," if decimal == "." else "."):
        group = "," if mark == "." else "."
        # Groups of two are those of South Asia.
        grouped = rf"[1-9]\d{{0,2}}(?:[{group} ']\d{{2,3}})*[{group} ']\d{{3}}"
        if regex.fullmatch(rf"(?:{grouped}|\d*)(?:[{mark}]\d+)?", digits):
            return regex.sub(f"[{group} ']", "", digits).replace(mark, ".")
    return None
