"""The one parser for numbers in replies, functions' answers, prediction files and gold cells.

A text is a number only if it is nothing else, apart from a sign of currency or percent. A word
beside it could be a unit (`4 kg`) or could change the value (`4 millones`), and no list of words
tells these apart in every language.
"""

from fractions import Fraction
from typing import Literal
from unicodedata import digit, normalize

import regex

DecimalMark = Literal[".", ","]

_LONGEST = 200
_UNIT = r"(?:[A-Z]{0,2}\\?\$|\p{Sc}|\\?%)"
_TERM = r"[1-9][\d.,']*"
"""A numerator or a denominator. With a leading zero, as in 02/01, it is a part of a date."""
_NUMBER = regex.compile(
    rf"""(?: (?P<sign>[-+])? (?:(?P<unit>{_UNIT})[ ]?)? | (?P<unit>{_UNIT})[ ]? (?P<sign>[-+]) )
    (?: (?: (?P<whole>\d+)[ ] )? (?P<over>0|{_TERM}) [ ]?[/⁄][ ]? (?P<under>{_TERM})
      | (?P<digits> (?:\d+|\.\d+) (?:[., ']\d+)* )
        (?: [eE](?P<exponent>[-+]?\d{{1,2}})
          | [ ]?[×x*·⋅][ ]?10\^(?P<exponent>[-+]?\d{{1,2}})
        )?
    )
    (?(unit) | (?:[ ]?{_UNIT})? )""",
    regex.VERBOSE,
)
_LATEX_ARGUMENT = r" ?(?|\{([^{}]*)\}|(\d))"
_LATEX = (
    (r"(?<=\d)(?:\{,\}|,\\!)(?=\d)", ","),
    (r"\\[, ]", " "),
    (r"\\times|\\cdot", "×"),
    (r"\^\{([^{}]*)\}", r"^\1"),
    (rf"\\[dt]?frac{_LATEX_ARGUMENT}{_LATEX_ARGUMENT}", r"\1/\2"),
)
_VULGAR_FRACTION = "[¼-¾⅐-⅞]"
_SUPERSCRIPT = "[⁺⁻]?[⁰¹²³⁴-⁹]+"
_THREE_DECIMALS = regex.compile(r"[1-9]\d{0,2}\.\d{3}")

_UNSEEN = regex.compile(
    r"[\p{Cf}\p{Variation_Selector}\u0640\u064b-\u0652\u05b0-\u05c2--\u05be]|(?<=i)\u0307", regex.V1
)
"""Invisible characters, optional Arabic and Hebrew vowels, and the dot that lower-casing İ adds."""
_USUAL = str.maketrans(
    dict.fromkeys("−‐‒–", "-") | dict.fromkeys("’‘ʼʻʹ´", "'") | {"٫": ".", "٬": ",", "٪": "%"}
)


def normal_form(text: str) -> str:
    """Return a text with its digits, dashes, apostrophes and full-width forms as in ASCII."""
    # Superscripts and fractions are left alone, since they would become digits: 7² is not 72.
    text = regex.sub(r"\P{No}+", _decomposed, text.translate(_USUAL))
    text = regex.sub(r"(?V1)[\d--0-9]", lambda found: str(digit(found[0], "?")), text)
    return _UNSEEN.sub("", text).translate(_USUAL)


def read_number(text: str, decimal: DecimalMark | None = ".") -> Fraction | None:
    """Return the value of a text that is one number in any script's digits, and otherwise None.

    A lone comma or full stop is the decimal mark, unless exactly three digits follow it and it is
    not `decimal`: then it groups thousands. If `decimal` is None, `1.200` is ambiguous and so no
    number.
    """
    found = _NUMBER.fullmatch(_in_plain_notation(text)) if len(text) <= _LONGEST else None
    if not found:
        return None
    sign = -1 if found["sign"] == "-" else 1
    if found["digits"]:
        value = _value(found["digits"], decimal)
        return value and sign * value * Fraction(10) ** int(found["exponent"] or 0)
    over, under = _value(found["over"], decimal), _value(found["under"], decimal)
    if over is None or under is None or (found["whole"] and over >= under):
        return None
    return sign * (int(found["whole"] or 0) + over / under)


def written(number: Fraction, decimal: DecimalMark = ".") -> str:
    """Return the one form in which equal numbers are stored: `1200`, `0.5` or `1/3`."""
    if number.denominator == 1 or 10**20 % number.denominator:
        return str(number)
    whole, rest = divmod(abs(number) * 10**20, 10**20)
    return f"{'-' * (number < 0)}{whole}{decimal}{int(rest):020d}".rstrip("0")


def _in_plain_notation(text: str) -> str:
    """Return a text with `½`, `10³` and LaTeX written out, and without a final full stop."""
    # A space keeps a whole number apart from its fraction, as in 1½.
    text = regex.sub(rf"(?<=\d)(?={_VULGAR_FRACTION}|\\[dt]?frac)", " ", text)
    text = regex.sub(_VULGAR_FRACTION, _decomposed, text)
    text = regex.sub(_SUPERSCRIPT, lambda power: f"^{_decomposed(power)}", text)
    for pattern, replacement in _LATEX:
        text = regex.sub(pattern, replacement, text)
    return regex.sub(r"[.。।]$", "", " ".join(normal_form(text).split()))


def _decomposed(found: regex.Match[str]) -> str:
    return normalize("NFKC", found[0])


def _value(digits: str, decimal: DecimalMark | None) -> Fraction | None:
    """Return the value of digits with marks between them, or None if the marks do not fit."""
    if decimal is None and _THREE_DECIMALS.fullmatch(digits):
        return None
    for mark, group in (",.", ".,") if decimal == "," else (".,", ",."):
        # Groups of two are those of South Asia.
        grouped = rf"[1-9]\d{{0,2}}(?:[{group} ']\d{{2,3}})*[{group} ']\d{{3}}"
        if regex.fullmatch(rf"(?:{grouped}|\d*)(?:[{mark}]\d+)?", digits):
            return Fraction(regex.sub(f"[{group} ']", "", digits).replace(mark, "."))
    return None
