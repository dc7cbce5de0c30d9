"""The checks that look for mistakes in a benchmark's rows, and when each one raises a doubt."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from math import inf
from typing import Literal

from dialectgap.data import suspects
from dialectgap.data.paired import PairedRows


@dataclass(frozen=True)
class Finding:
    """One problem. An error stops the command, and a warning does not."""

    level: Literal["error", "warning"]
    check: str
    message: str


@dataclass(frozen=True)
class Check:
    """A search for suspect rows. The shares are of the standard rows, or of one dialect's."""

    find: Callable[[PairedRows], suspects.Suspects]
    fault: str = ""
    """What is wrong with the rows, after "Some rows". Without it, they never raise a doubt."""
    doubt_from: float = 0
    voids_gap_from: float = inf
    """The share from which the fault can pass for a gap, so that no conclusion is drawn."""
    counts: Callable[[PairedRows], suspects.Suspects] | None = None
    """The rows that count towards a doubt, if not all that are found do."""
    of_logs: bool = False
    """Whether it also applies to items that another tool has asked and scored."""


def find_warnings(rows: PairedRows) -> Iterator[Finding]:
    """Yield what each check finds, with each cause once."""
    for name, check in CHECKS.items():
        for message in dict.fromkeys(message for _, message in check.find(rows)):
            yield Finding("warning", name, message)


CHECKS = {
    "skipped": Check(
        suspects.skipped, "were skipped, so the rest may be paired wrongly", 0.2, of_logs=True
    ),
    "garbled": Check(suspects.garbled_texts, "look garbled", voids_gap_from=0.02, of_logs=True),
    "spreadsheet-error": Check(
        suspects.spreadsheet_errors,
        "were damaged by a spreadsheet",
        voids_gap_from=0.02,
        of_logs=True,
    ),
    "misaligned": Check(
        suspects.misaligned,
        "seem paired with the wrong sentence",
        voids_gap_from=0,
        counts=suspects.misaligned_beyond_chance,
        of_logs=True,
    ),
    "structured": Check(suspects.structured_texts, "have a list or an object in place of a text"),
    "unused-column": Check(suspects.unused_columns, "have a text that the model is not shown"),
    "languages": Check(suspects.pooled_languages, "pool several languages in one figure"),
    "label-typo": Check(suspects.label_typos, "may have a mistyped label"),
    "dialect-typo": Check(suspects.dialect_typos, "may have a mistyped dialect", of_logs=True),
    "single-label": Check(
        suspects.single_label, "have only one possible answer", counts=suspects.single_class
    ),
    "no-gold": Check(suspects.without_gold, "are dropped for having no gold label", 0.2),
    "conflicting-labels": Check(
        suspects.conflicting_labels, "repeat a text with another label", 0.05
    ),
    "duplicate": Check(suspects.duplicates),
    "unchanged": Check(
        suspects.unchanged,
        "equal the standard, which shrinks the gap",
        0.25,
        counts=suspects.partly_unchanged,
    ),
    "unpaired": Check(suspects.unpaired),
    "source": Check(
        suspects.inconsistent_sources,
        "repeat a source, so the interval is too narrow",
        0.1,
        counts=suspects.repeated_sources,
        of_logs=True,
    ),
}
