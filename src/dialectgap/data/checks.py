"""The checks that look for mistakes in a benchmark's rows. `data check` lists what they find."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import Literal

from rapidfuzz import process
from rapidfuzz.distance import DamerauLevenshtein

from dialectgap.data.garbling import garbled
from dialectgap.data.paired import PairedRows
from dialectgap.data.rows import SPREADSHEET_ERRORS, FileRow
from dialectgap.errors import counted, quoted
from dialectgap.tasks.example import Texts

_TYPO_IS_RARER_BY = 4
_COMMONEST_NAMES = 500
_ENOUGH_TO_MISS_A_LABEL = 11

Suspects = Iterator[tuple[FileRow, str]]
"""Each row that a check suspects, with the reason. Rows that have one cause share its message."""


@dataclass(frozen=True)
class Finding:
    """One problem. An error stops the command, and a warning does not."""

    level: Literal["error", "warning"]
    check: str
    message: str


def find_warnings(rows: PairedRows) -> Iterator[Finding]:
    """Yield what each check finds, with each cause once."""
    for name, check in CHECKS.items():
        for message in dict.fromkeys(message for _, message in check(rows)):
            yield Finding("warning", name, message)


def _once_per_rewrite(rows: PairedRows, suspects: Iterable[tuple[FileRow, str]]) -> Suspects:
    """Give the rows of one rewrite, which differ in their other text, the first one's message."""
    first: dict[tuple[str | None, ...], str] = {}
    for row, message in suspects:
        author = row.dialect, row.columns.get("informant"), row.columns.get("change_type")
        yield row, first.setdefault((row.source, *author, row.text(rows.source_fields)), message)


def _garbled(rows: PairedRows) -> Suspects:
    messages: dict[str, str | None] = {}
    for row in rows.used:
        for text in filter(None, row.texts):
            if text not in messages:
                remedy = "looks garbled. Check --encoding, or an earlier export."
                messages[text] = (trace := garbled(text)) and f"{row.place}: {trace} {remedy}"
            if message := messages[text]:
                yield row, message


def _spreadsheet_errors(rows: PairedRows) -> Suspects:
    for row in rows.used:
        for text in SPREADSHEET_ERRORS.intersection(row.texts):
            fault = f"the text is the spreadsheet error {text}. It is evaluated as a sentence."
            yield row, f"{row.place}: {fault}"


def _misaligned(rows: PairedRows) -> Suspects:
    return _once_per_rewrite(rows, ((row, row.misfit) for row in rows.variants if row.misfit))


def _typos(kind: str, named: list[tuple[FileRow, str]]) -> Suspects:
    rows = defaultdict(list)
    for row, name in named:
        rows[name].append(row)
    counts = Counter(name for _, name in named)
    commonest = counts.most_common(_COMMONEST_NAMES)
    for name, count in counts.items():
        # Numbers and codes that are one edit apart are seldom typos of each other.
        if len(name) < 4 or name[-1].isdecimal():
            continue
        # Nor are words with another first letter, such as "fear" and "hear".
        usual = [o for o, n in commonest if n >= _TYPO_IS_RARER_BY * count and name[0] in o[:2]]
        edits = 1 if len(name) < 9 else 2
        scorer = DamerauLevenshtein.distance
        if near := process.extractOne(name, usual, scorer=scorer, score_cutoff=edits):
            message = (
                f"{rows[name][0].place}: the {kind} {quoted(name)} has {counted(count, 'row')}. "
                f"Did you mean {quoted(near[0])}, which has {counts[near[0]]:,}?"
            )
            yield from ((row, message) for row in rows[name])


def _label_typos(rows: PairedRows) -> Suspects:
    inferred = rows.task.has_classes and not rows.layout.labels
    return _typos("label", [(row, row.label) for row in rows.standard if inferred])


def _dialect_typos(rows: PairedRows) -> Suspects:
    return _typos("dialect", [(row, row.dialect) for row in rows.variants or rows.standard])


def _single_label(rows: PairedRows) -> Suspects:
    if rows.layout.labelled and len({row.label for row in rows.standard}) == 1:
        first = rows.standard[0]
        yield first, f"Every row has the label {quoted(first.label)}. Is that the label column?"


def _missing_label(rows: PairedRows) -> Suspects:
    """Suspect a set with two of NLI's three labels, since 0 and 1 may mean something else."""
    task, labels = rows.task, {row.label for row in rows.standard}
    assumed = None if rows.layout.labels or rows.layout.label_names else task.convention
    numbered = [row for row in rows.standard if row.numbered]
    if assumed and labels == set(task.labels[:2]) and len(numbered) >= _ENOUGH_TO_MISS_A_LABEL:
        message = (
            f"{numbered[0].file} has no label 2, but is read as {assumed.name}. If its labels mean "
            "something else, set labels in a benchmark file."
        )
        yield from ((row, message) for row in numbered)


def _conflicting_labels(rows: PairedRows) -> Suspects:
    first: dict[Texts, FileRow] = {}
    for row in rows.used:
        if row.conflicts_with(earlier := first.setdefault(row.texts, row)):
            labels = f"{quoted(row.label)}, but {quoted(earlier.label)}"
            yield row, f"{row.place}: {labels} in {earlier.place}."


def _duplicates(rows: PairedRows) -> Suspects:
    for side in (rows.standard, rows.variants):
        first: dict[tuple[str, ...], FileRow] = {}
        for row in side:
            if (earlier := first.setdefault((*row.texts, row.label), row)) is not row:
                yield row, f"{row.place}: the same as {earlier.place}. Both rows are used."


def _unchanged(rows: PairedRows) -> Suspects:
    copies = (row for row in rows.variants if row.texts == row.original.texts)
    fault = "equals the standard. It is still used."
    return _once_per_rewrite(
        rows, ((r, f"{r.place}: {quoted(r.texts[0])} {fault}") for r in copies)
    )


def _unpaired(rows: PairedRows) -> Suspects:
    paired = {row.original for row in rows.variants}
    for row in rows.standard:
        if paired and row not in paired:
            yield row, f"{row.place}: no variant rewrites it, so it is left out of the gap."


def _reworded_sources(rows: PairedRows) -> Suspects:
    """Yield the first row in which a source id has a second wording."""
    wordings: dict[str, dict[str, FileRow]] = defaultdict(dict)
    for row in rows.standard:
        wordings[row.source].setdefault(row.text(rows.source_fields), row)
    for source, (first, *others) in ((name, [*w.values()]) for name, w in wordings.items()):
        for row in others[:1]:
            fault = f"source {quoted(source)} is worded differently in {first.place}."
            yield row, f"{row.place}: {fault} They count as one source."


def repeated_sources(rows: PairedRows) -> Suspects:
    """Yield the rows whose sentence has occurred under another source id."""
    first: dict[str, FileRow] = {}
    messages: dict[str, str] = {}
    for row in rows.standard:
        text = row.text(rows.source_fields)
        if (earlier := first.setdefault(text, row).source) != row.source:
            fault = f"sources {quoted(earlier)} and {quoted(row.source)} are the same sentence."
            yield row, messages.setdefault(text, f"{row.place}: {fault} They count as two.")


def _sources(rows: PairedRows) -> Suspects:
    yield from _reworded_sources(rows)
    yield from repeated_sources(rows)


CHECKS: dict[str, Callable[[PairedRows], Suspects]] = {
    "garbled": _garbled,
    "spreadsheet-error": _spreadsheet_errors,
    "misaligned": _misaligned,
    "label-typo": _label_typos,
    "dialect-typo": _dialect_typos,
    "single-label": _single_label,
    "missing-label": _missing_label,
    "conflicting-labels": _conflicting_labels,
    "duplicate": _duplicates,
    "unchanged": _unchanged,
    "unpaired": _unpaired,
    "source": _sources,
}
