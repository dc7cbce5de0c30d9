"""Say where each row comes from: its source sentence, its dialect and its informant."""

from collections import Counter
from collections.abc import Iterable, Sequence
from math import inf
from statistics import fmean

from dialectgap.data.columns import PASSAGES
from dialectgap.data.rows import FileRow
from dialectgap.storage.hashing import digest
from dialectgap.storage.text import number_key
from dialectgap.tasks.example import field_name
from dialectgap.tasks.task import Task

_STRAY_CHANGES = 0.2
_PASSAGE_BYTES = 60
"""The mean length from which an item's longest text is a passage. Bytes suit any script."""


def rewritten_fields(variants: Sequence[FileRow], fields: int) -> list[int]:
    """Return the positions of the texts that paired rows rewrite, or else of the first.

    A text that differs in only a few rows, by a slip, is not one of them.
    """
    changes = [sum(v.texts[n] != v.original.texts[n] for v in variants) for n in range(fields)]
    return [n for n in range(fields) if changes[n] > _STRAY_CHANGES * max(changes)] or [0]


def source_fields(
    standard: Sequence[FileRow], rewritten: Sequence[int], task: Task, columns: Sequence[str]
) -> list[int]:
    """Return the positions of the texts that define a source. `columns` name the texts.

    That is the first rewritten text, or else a passage that more of the items share.
    """
    first, questions = min(rewritten[0], len(columns) - 1), range(len(columns))
    # Unrelated items may all ask "Which is true?", so a question counts together with its options.
    sentence = (
        [first, *range(len(columns), len(task.fields))] if first == questions[-1] else [first]
    )
    passages = [n for n in questions if {field_name(columns[n]), task.fields[n]} & {*PASSAGES}]
    lengths = [fmean(len(row.texts[n].encode()) for row in standard) for n in questions]
    if len(columns) > 1 and max(lengths) >= _PASSAGE_BYTES:
        passages.append(lengths.index(max(lengths)))

    def sources(fields: list[int]) -> float:
        distinct = len({row.text(fields) for row in standard})
        return distinct if distinct > 1 else inf  # A text that every item has is an instruction.

    return min([sentence, *([n] for n in passages)], key=sources)


def assign_sources(
    standard: Sequence[FileRow], variants: Sequence[FileRow], fields: Sequence[int]
) -> None:
    """Give each row a source id: its standard row's, a variant's, or a hash of its `fields`."""
    for variant in variants:
        row = variant.original
        row.source = row.source or variant.source
        if variant.source and number_key(variant.source) != number_key(row.source):
            variant.fail(
                f'the source id is "{variant.source}", but its standard partner ({row.place}) '
                f'belongs to "{row.source}". Correct one of them.'
            )
    known = dict(sorted((row.text(fields), row.source) for row in standard if row.source))
    for row in standard:
        row.source = row.source or known.get(row.text(fields)) or digest(row.text(fields))[:12]
    for variant in variants:
        variant.source = variant.original.source


def unify_spellings(rows: Sequence[FileRow]) -> None:
    """Make `western` and `Western` one dialect, and `G1` and `g1` one informant."""
    dialects = _commonest_spellings(row.dialect for row in rows)
    informants = _commonest_spellings(row.columns.get("informant", "") for row in rows)
    for row in rows:
        row.dialect = dialects[row.dialect.casefold()]
        if "informant" in row.columns:
            row.columns["informant"] = informants[row.columns["informant"].casefold()]


def _commonest_spellings(names: Iterable[str]) -> dict[str, str]:
    counts = Counter(names)
    return {name.casefold(): name for name in sorted(counts, key=lambda n: (counts[n], n))}
