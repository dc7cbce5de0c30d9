"""The pairs that a normaliser learns from, and the checks that they must pass."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import islice

from rapidfuzz.distance.Indel import normalized_similarity as similarity
from rapidfuzz.process import extractOne

from dialectgap.errors import InputError, counted, quoted
from dialectgap.rewriters.normaliser.tokens import tokenise
from dialectgap.storage.hashing import digest

MIN_PAIRS, MAX_PAIRS, MAX_DIALECTS = 20, 200_000, 100
MAX_CHARACTERS = 40_000_000
"""On each side of the pairs, and in further standard text."""

_CHECKED_PAIRS, _CHECKED_CHARACTERS = 500, 300  # A sample is enough to see a wholesale fault.
_MUCH_CLOSER = 0.25  # In similarity, from 0 to 1.
_SUSPECTS, _SUSPECT_SHARE = 15, 1 / 6  # Unrelated pairs have about 1/4, and sound ones under 1/20.


@dataclass(frozen=True)
class Pair:
    """A standard text, and the same in a dialect. The dialect's name may be empty."""

    standard: str
    variant: str
    dialect: str = ""


def usable_pairs(pairs: Iterable[Pair]) -> dict[str, list[Pair]]:
    """Return each dialect's distinct pairs, in an order that does not depend on the one given.

    Raises InputError if they cannot be learned from.
    """
    given = list(islice(pairs, MAX_PAIRS + 1))
    longer_sides = sum(max(len(pair.standard), len(pair.variant)) for pair in given)
    if len(given) > MAX_PAIRS or longer_sides > MAX_CHARACTERS:
        raise InputError(
            f"Too many pairs: a normaliser learns from at most {MAX_PAIRS:,}, with "
            f"{MAX_CHARACTERS:,} characters on each side. Use a sample of them."
        )
    for number, pair in enumerate(given, 1):
        if not (pair.standard.strip() and pair.variant.strip()):
            side = "variant" if pair.standard.strip() else "standard"
            raise InputError(f"Pair {number} has an empty {side} text. Fill it in or remove it.")
    distinct = sorted(set(given), key=lambda pair: digest([pair.standard, pair.variant]))
    differing = [pair for pair in distinct if pair.standard != pair.variant]
    if len(differing) < MIN_PAIRS:
        raise InputError(
            f"Too few pairs to learn from: found {counted(len(differing), 'distinct pair')} whose "
            f"two texts differ, and at least {MIN_PAIRS} are needed. A few hundred work well."
        )
    by_dialect = defaultdict(list)
    for pair in distinct:
        by_dialect[pair.dialect].append(pair)
    if len(by_dialect) > MAX_DIALECTS:
        raise InputError(
            f"The pairs name {len(by_dialect):,} dialects, and the limit is {MAX_DIALECTS}. "
            "Give close dialects one name."
        )
    _refuse_misaligned(differing[:_CHECKED_PAIRS])
    return dict(sorted(by_dialect.items()))


def _refuse_misaligned(pairs: list[Pair]) -> None:
    """Raise InputError if many variants do not belong to their standard texts."""
    standards = [pair.standard[:_CHECKED_CHARACTERS].lower() for pair in pairs]
    variants = [pair.variant[:_CHECKED_CHARACTERS].lower() for pair in pairs]
    suspects = [pair for at, pair in enumerate(pairs) if _is_suspect(variants[at], at, standards)]
    if len(suspects) >= max(_SUSPECTS, _SUSPECT_SHARE * len(pairs)):
        raise InputError(
            f"The pairs are misaligned: of {len(pairs)} variants that were checked, "
            f"{len(suspects)} match another standard text better than their own. For example, "
            f"{quoted(suspects[0].variant)} is paired with {quoted(suspects[0].standard)}. "
            "Check that both sides have the same sentences, in the same order."
        )


def _is_suspect(variant: str, at: int, standards: list[str]) -> bool:
    """Tell whether some text is much closer, or an arbitrary one closer in spelling and length."""
    own, arbitrary = standards[at], standards[at - 1]
    alike = similarity(variant, own)
    if extractOne(variant, standards, scorer=similarity)[1] > alike + _MUCH_CLOSER:
        return True
    length, own_length, other_length = (len(tokenise(text)) for text in (variant, own, arbitrary))
    closer_length = abs(length - other_length) < abs(length - own_length)
    return closer_length and similarity(variant, arbitrary) > alike
