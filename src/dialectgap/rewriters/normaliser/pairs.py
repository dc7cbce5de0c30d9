"""The pairs that a normaliser learns from, and the checks that they must pass."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import islice

from dialectgap.errors import InputError, counted
from dialectgap.storage.files import digest

MIN_PAIRS, MAX_PAIRS, MAX_DIALECTS = 20, 200_000, 100
MAX_CHARACTERS = 40_000_000
"""On each side of the pairs, and in further standard text."""


@dataclass(frozen=True)
class Pair:
    """A standard text, and the same in a dialect. The dialect's name may be empty."""

    standard: str
    variant: str
    dialect: str = ""


def usable_text(given: Iterable[str], kind: str = "standard text") -> set[str]:
    """Return the distinct sentences of unpaired text. Raises InputError for too many."""
    texts, characters = set(), 0
    for text in [given] if isinstance(given, str) else given:
        texts.add(text)
        if (characters := characters + len(text)) > MAX_CHARACTERS:
            raise InputError(
                f"The {kind} has over {MAX_CHARACTERS:,} characters. Use a sample of it."
            )
    return texts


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
    return dict(sorted(by_dialect.items()))
