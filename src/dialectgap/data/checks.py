"""The checks that look for mistakes in a benchmark's rows, and when each one raises a doubt."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache
from math import inf
from typing import Literal

from dialectgap.data import suspects
from dialectgap.data.paired import PairedRows
from dialectgap.data.rows import FileRow
from dialectgap.errors import InputError, counted, quoted, suggestion
from dialectgap.tasks.benchmark import Doubt


@dataclass(frozen=True)
class Problem:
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


def find_warnings(rows: PairedRows) -> Iterator[Problem]:
    """Yield what each check finds, with each cause once."""
    for name, check in CHECKS.items():
        for message in dict.fromkeys(message for _, message in check.find(rows)):
            yield Problem("warning", name, message)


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
    "span-counts": Check(suspects.lost_spans, "have other spans than their standard rows"),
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

_DOUBTS = {name: check for name, check in CHECKS.items() if check.fault}


def find_doubts(rows: PairedRows) -> tuple[tuple[Doubt, ...], list[str]]:
    """Return the doubts, and notes on those that the user accepts and on a few suspect pairs.

    Raises InputError if the layout accepts a check that does not exist.
    """
    for name in set(rows.layout.accept) - set(_DOUBTS):
        hint = suggestion(name, _DOUBTS)
        raise InputError(f'There is no doubt "{name}" to accept.{hint} Use {", ".join(_DOUBTS)}.')
    left_out = (row for sides in (rows.skipped, rows.without_gold) for s in sides for row in s)
    standard = {*rows.standard, *rows.skipped.standard, *rows.without_gold.standard}

    named = cache(lambda dialect: f"rows of {quoted(dialect)}")

    def group(row: FileRow) -> str:
        return "standard rows" if row in standard else named(row.dialect)

    sizes = Counter(map(group, (*rows.used, *left_out)))
    doubts, notes = [], []
    for name, check in _DOUBTS.items():
        found: dict[str, dict[FileRow, str]] = defaultdict(dict)
        if rows.task.can_be_asked or check.of_logs:
            for row, message in (check.counts or check.find)(rows):
                found[group(row)].setdefault(row, message)
        shares = {where: len(found[where]) / sizes[where] for where in found}
        if not (over := [where for where in found if shares[where] >= check.doubt_from]):
            continue
        counts = [f"{len(found[where]):,} of {sizes[where]:,} {where}" for where in over]
        summary = f"Some rows {check.fault}: {', '.join(counts[:5] + ['…'] * bool(over[5:]))}."
        [(example, _)] = Counter(found[over[0]].values()).most_common(1)
        remedy = f"`dialectgap data check` lists them. If they are right, pass --accept {name}."
        if name in rows.layout.accept:
            notes.append(f"{summary} This was accepted.")
        else:
            voids_gap = max(shares.values()) >= check.voids_gap_from
            doubts.append(Doubt(name, f"{summary} See {example} {remedy}", voids_gap))
    unlike = [row for row in rows.variants if row.misfit]
    is_known = rows.layout.reviewed or rows.layout.simulation
    if unlike and not is_known and not any(row.misaligned for row in unlike):
        notes.append(
            f'`dialectgap data check` lists {counted(len(unlike), "row")} under "misaligned". They '
            "were kept, because a few like them are normal in a correctly aligned set."
        )
    return tuple(doubts), notes
