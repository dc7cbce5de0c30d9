"""Find the variant rows of one file that are paired with the wrong standard rows."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import groupby

import numpy as np

from dialectgap.data.rows import FileRow
from dialectgap.data.similarity import Rewrites, beyond_chance
from dialectgap.errors import counted

_OFFSETS = 0, 1, -1, 2, -2, 3, -3, 4, -4, 5, -5, 6, -6
_SAME_LABEL, _STAYING, _SWITCHING = 0.2, 0.02, 1.0
"""Gains and a cost, in units of text similarity, for the search that finds shifted rows."""
_MOST_SHIFTS, _EXPLAINED = 5, 0.8


def mark_misaligned(
    standard: Sequence[FileRow], variants: Sequence[FileRow], fields: Sequence[int]
) -> None:
    """Set the `misfit` of paired rows whose rewritten `fields` belong to another sentence.

    Rows that are shifted share one message, and are errors if their labels conflict.
    """
    texts = {row: row.text(fields) for row in (*standard, *variants)}
    originals = list(dict.fromkeys(texts[row] for row in standard))
    places = {text: position for position, text in enumerate(originals)}

    def rewrites(rows: Sequence[FileRow]) -> Rewrites:
        partners = [places[texts[row.original]] for row in rows]
        return Rewrites(originals, [texts[row] for row in rows], partners)

    dialects = defaultdict(list)
    for row in variants:
        dialects[row.dialect].append(row)
    misfits = {
        rows[position]: misfit
        for rows in dialects.values()
        for position, misfit in rewrites(rows).misfits().items()
    }
    suspects = {row for row in variants if row in misfits or row.conflicts_with(row.original)}
    if len(suspects) > 1:
        moved = _continued(standard, [row.original for row in variants])
        originals_at = np.array([places[texts[row]] for row in moved])
        offsets = _offsets(variants, moved, rewrites(variants), originals_at)
        _mark_shifts(variants, offsets, suspects)
    for rows in dialects.values():
        unexplained = {row: misfits[row] for row in rows if row in misfits and not row.misaligned}
        too_many = beyond_chance(unexplained.values(), len(rows))
        for row, misfit in unexplained.items():
            row.misfit, row.misaligned = f"{row.place}: {misfit.message}", too_many


def _offsets(
    variants: Sequence[FileRow], partners: list[FileRow], rewrites: Rewrites, texts: np.ndarray
) -> list[int]:
    """Return how far each variant's true partner is from its own, among the continued partners.

    `texts` has the position of each of those partners' texts in `rewrites`.
    """
    gains = []
    for offset in _OFFSETS:
        moved = slice(max(_OFFSETS) + offset, max(_OFFSETS) + offset + len(variants))
        agree = [not a.conflicts_with(b) for a, b in zip(variants, partners[moved], strict=True)]
        gain = rewrites.similarity(texts[moved]) + _SAME_LABEL * np.array(agree)
        gains.append(gain + _STAYING * (offset == 0))
    return [_OFFSETS[n] for n in _best_path(np.array(gains).T)]


def _continued(standard: Sequence[FileRow], partners: list[FileRow]) -> list[FileRow]:
    """Return the partners, with the standard rows before the first and after the last."""
    first, last, reach = standard.index(partners[0]), standard.index(partners[-1]), max(_OFFSETS)
    before = [standard[max(first - n, 0)] for n in range(reach, 0, -1)]
    after = [standard[min(last + n, len(standard) - 1)] for n in range(1, reach + 1)]
    return [*before, *partners, *after]


def _best_path(gains: np.ndarray) -> list[int]:
    """Return a column for each row, with the highest total gain less the cost of each switch."""
    totals, stayed, leaders = gains[0].copy(), [], []
    totals[1:] -= _SWITCHING
    for row in gains[1:]:
        leaders.append(int(totals.argmax()))
        switched = totals[leaders[-1]] - _SWITCHING
        stayed.append(totals >= switched)
        totals = np.maximum(totals, switched) + row
    path = [int(totals.argmax())]
    for kept, leader in zip(reversed(stayed), reversed(leaders), strict=True):
        path.append(path[-1] if kept[path[-1]] else leader)
    return path[::-1]


def _mark_shifts(variants: Sequence[FileRow], offsets: list[int], suspects: set[FileRow]) -> None:
    grouped = groupby(zip(offsets, variants, strict=True), key=lambda each: each[0])
    shifts = [(offset, [row for _, row in rows]) for offset, rows in grouped if offset]
    shifts = [(offset, rows) for offset, rows in shifts if len(suspects.intersection(rows)) > 1]
    explained = suspects.intersection(row for _, rows in shifts for row in rows)
    conflicts = [row for row in suspects if row.conflicts_with(row.original)]
    # Shuffled rows fit some offset here and there by chance.
    if len(shifts) > _MOST_SHIFTS or len(explained) < _EXPLAINED * len(conflicts or suspects):
        return
    for offset, rows in shifts:
        where, cause = ("below", "missing") if offset > 0 else ("above", "extra")
        message = (
            f"{rows[0].place}: from here to row {rows[-1].number}, the rows are shifted by "
            f"{abs(offset)}. Each rewrites the sentence {counted(abs(offset), 'row')} {where} the "
            f"one that it is paired with. Look for {cause} rows here, and correct the ids or order."
        )
        is_error = any(row.conflicts_with(row.original) for row in rows)
        for row in rows:
            row.misfit, row.misaligned = message, True
            row.problem = row.problem or (message if is_error else "")
