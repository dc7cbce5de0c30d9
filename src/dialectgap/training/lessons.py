"""The rows of a distillation: texts, each with the standard text whose answer it is to get."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import cycle, islice

from dialectgap.errors import InputError
from dialectgap.storage.hashing import digest
from dialectgap.tasks.example import Texts

_STANDARD_SHARE = 1 / 3


@dataclass(frozen=True, slots=True)
class Lesson:
    """The student reads `texts`, and is to answer as the teacher does on `standard`."""

    texts: Texts
    standard: Texts
    weight: float
    """Its part in the loss. The weights of all lessons average 1."""


def weighted_lessons(pairs: Sequence[tuple[Texts, Texts]]) -> list[Lesson]:
    """Return each distinct (standard, variant) pair, and each standard item paired with itself.

    The order does not depend on that of `pairs`. Raises InputError if there is nothing to learn.
    """
    if len({len(texts) for pair in pairs for texts in pair}) > 1:
        raise InputError("The items to distil from must all have the same number of texts.")
    standard = {texts for texts, _ in pairs}
    # A variant that reads like some standard item must keep that item's answer.
    variants = {(own, texts) for own, texts in pairs if texts not in standard}
    if not variants:
        raise InputError(
            "No dialect text differs from the standard texts, so there is nothing to distil. "
            "Check that the pairs have both sides."
        )
    # Without this, many dialects for each sentence would drown out the standard language.
    heavier = max(len(variants) / len(standard) * _STANDARD_SHARE / (1 - _STANDARD_SHARE), 1)
    mean = (len(variants) + heavier * len(standard)) / (len(variants) + len(standard))
    lessons = [Lesson(texts, own, 1 / mean) for own, texts in variants]
    lessons += [Lesson(texts, texts, heavier / mean) for texts in standard]
    return sorted(lessons, key=lambda lesson: digest([lesson.standard, lesson.texts]))


def repeated(lessons: Sequence[Lesson], epochs: float) -> list[Lesson]:
    """Return the lessons `epochs` times over. A part of an epoch is a fixed random sample."""
    return list(islice(cycle(lessons), max(round(epochs * len(lessons)), 1)))
