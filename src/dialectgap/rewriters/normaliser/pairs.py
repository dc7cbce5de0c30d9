"""The pairs that a normaliser learns from, and the checks that they must pass."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import astuple, dataclass
from itertools import islice

from dialectgap.errors import InputError, counted

MIN_PAIRS, MAX_PAIRS, MAX_CHARACTERS = 20, 100_000, 15_000_000
_SHIFTED_RUN = 12


@dataclass(frozen=True)
class Pair:
    """A standard text, and the same in a dialect. The dialect's name may be empty."""

    standard: str
    variant: str
    dialect: str = ""


def usable_pairs(pairs: Iterable[Pair]) -> dict[str, list[Pair]]:
    """Return each dialect's distinct pairs. Raises InputError if they cannot be learned from."""
    given = list(islice(pairs, MAX_PAIRS + 1))
    longer_sides = sum(max(len(pair.standard), len(pair.variant)) for pair in given)
    if len(given) > MAX_PAIRS or longer_sides > MAX_CHARACTERS:
        raise InputError(
            f"A normaliser learns from at most {MAX_PAIRS:,} pairs, with {MAX_CHARACTERS:,} "
            "characters on each side. Use a sample of the pairs."
        )
    for number, pair in enumerate(given, 1):
        if not (pair.standard.strip() and pair.variant.strip()):
            side = "variant" if pair.standard.strip() else "standard"
            raise InputError(f"Pair {number} has an empty {side} text. Fill it in or remove it.")
    distinct = dict.fromkeys(given)
    if (differing := sum(pair.standard != pair.variant for pair in distinct)) < MIN_PAIRS:
        raise InputError(
            f"Too few pairs to learn from: found {counted(differing, 'distinct pair')} whose two "
            f"texts differ, and at least {MIN_PAIRS} are needed. A few hundred work well."
        )
    by_dialect = defaultdict(list)
    for pair in sorted(distinct, key=astuple):
        by_dialect[pair.dialect].append(pair)
    return dict(sorted(by_dialect.items()))
