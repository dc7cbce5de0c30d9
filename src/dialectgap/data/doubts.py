"""Decide which findings of the checks are enough to spoil a result."""

from collections import Counter, defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache

from dialectgap.data.checks import CHECKS, Suspects, repeated_sources
from dialectgap.data.paired import PairedRows
from dialectgap.data.rows import FileRow
from dialectgap.errors import InputError, counted, quoted, suggestion
from dialectgap.tasks.benchmark import Doubt

_MOST_SLIPS = 2


@dataclass(frozen=True)
class Limit:
    """How many suspect rows, of the standard side or of one dialect, raise a doubt."""

    find: Callable[[PairedRows], Suspects]
    fault: str
    """What is wrong with them, after "Some rows"."""
    share: float = 0
    voids_gap: bool = False


def _misaligned(rows: PairedRows) -> Suspects:
    return ((row, row.misfit) for row in rows.variants if row.misaligned)


def _slips(check: str) -> Callable[[PairedRows], Suspects]:
    """Return a check for typos that passes names of several rows, since those are often meant."""

    def find(rows: PairedRows) -> Suspects:
        suspects = list(CHECKS[check](rows))
        rewrites = Counter(message for _, message in {(r.source, m) for r, m in suspects})
        return ((row, message) for row, message in suspects if rewrites[message] <= _MOST_SLIPS)

    return find


def _skipped(rows: PairedRows) -> Suspects:
    for row in (*rows.skipped.standard, *rows.skipped.variants):
        if row.problem and rows.layout.skip_bad_rows:
            yield row, row.problem


def _without_gold(rows: PairedRows) -> Suspects:
    remedy = 'If its label, such as "-", is a class, list the labels in a benchmark file.'
    for row in (*rows.without_gold.standard, *rows.without_gold.variants):
        if not row.has_gold:
            yield row, f"{row.place}. {remedy}"


_LIMITS = {
    "garbled": Limit(CHECKS["garbled"], "look garbled", 0.02, voids_gap=True),
    "spreadsheet-error": Limit(
        CHECKS["spreadsheet-error"], "are failed formulas", 0.02, voids_gap=True
    ),
    "misaligned": Limit(_misaligned, "seem paired with the wrong sentence", voids_gap=True),
    "label-typo": Limit(_slips("label-typo"), "may have a mistyped label"),
    "dialect-typo": Limit(_slips("dialect-typo"), "may have a mistyped dialect"),
    "missing-label": Limit(CHECKS["missing-label"], "may have misread labels"),
    "conflicting-labels": Limit(
        CHECKS["conflicting-labels"], "repeat another's text with another label", 0.05
    ),
    "source": Limit(repeated_sources, "repeat a source, so the interval is too narrow", 0.1),
    "skipped": Limit(_skipped, "were skipped, so many that the rest may be paired wrongly", 0.2),
    "no-gold": Limit(_without_gold, "are dropped for having no gold label", 0.2),
}


def find_doubts(rows: PairedRows) -> tuple[tuple[Doubt, ...], list[str]]:
    """Return the doubts, and notes on those that the user accepts and on a few suspect texts.

    Raises InputError if the layout accepts a check that does not exist.
    """
    for name in set(rows.layout.accept) - set(_LIMITS):
        hint = suggestion(name, _LIMITS)
        raise InputError(f'There is no doubt "{name}" to accept.{hint} Use {", ".join(_LIMITS)}.')
    left_out = (row for sides in (rows.skipped, rows.without_gold) for s in sides for row in s)
    standard = {*rows.standard, *rows.skipped.standard, *rows.without_gold.standard}

    def group(row: FileRow) -> str:
        return "standard rows" if row in standard else f"rows of {quoted(row.dialect)}"

    sizes = Counter(map(group, (*rows.used, *left_out)))
    suspects = cache(lambda find: list(find(rows)))  # A doubt and its note may share a check.
    doubts, notes = [], []
    for name, limit in _LIMITS.items():
        found: dict[str, dict[FileRow, str]] = defaultdict(dict)
        for row, message in suspects(limit.find):
            found[group(row)].setdefault(row, message)
        over = [where for where in found if len(found[where]) >= limit.share * sizes[where]]
        if over:
            counts = [f"{len(found[where]):,} of {sizes[where]:,} {where}" for where in over]
            summary = f"Some rows {limit.fault}: {', '.join(counts[:5] + ['…'] * bool(over[5:]))}."
            [(example, _)] = Counter(found[over[0]].values()).most_common(1)
            listed = "" if name == "no-gold" else "`dialectgap data check` lists them. "
            remedy = f"{listed}If they are right, pass --accept {name}."
            if name in rows.layout.accept:
                notes.append(f"{summary} This was accepted.")
            else:
                doubts.append(Doubt(name, f"{summary} See {example} {remedy}", limit.voids_gap))
        elif rows.layout.reviewed:
            continue
        elif (limit.voids_gap or name.endswith("typo")) and (few := dict(suspects(CHECKS[name]))):
            listed = f'`dialectgap data check` lists {counted(len(few), "row")} under "{name}".'
            notes.append(f"{listed} Sound sets have such rows too, so they are used.")
    return tuple(doubts), notes
