"""Find the variant rows of one file that are paired with the wrong standard rows.

Texts are compared by the cosine of their letter trigrams, weighted by rarity. They are first
written in ASCII, so that a rewrite may be in another script. docs/data.md has the method's limits.
"""

import re
from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import groupby

import numpy as np
from anyascii import anyascii
from numpy.typing import NDArray
from scipy import sparse

from dialectgap.data.rows import FileRow
from dialectgap.errors import counted, quoted

_OFFSETS = 0, 1, -1, 2, -2, 3, -3, 4, -4, 5, -5, 6, -6
_SAME_LABEL, _STAYING, _SWITCHING = 0.2, 0.02, 1.0
"""Gains and a cost, in units of text similarity, for the search that finds shifted rows."""
_MOST_SHIFTS, _EXPLAINED = 5, 0.8

_BLOCK, _NEIGHBOURS = 1000, 250  # Only nearby sentences are tried, so that time stays linear.
_CLEARLY_NEARER, _NEAR = 0.15, 0.3
_MANY_FAR, _ENOUGH_FAR = 0.15, 20
_RELATED_LENGTHS, _VARIED_LENGTHS = 0.4, 0.1
_FALSE_ALARMS = 0.05, 0.005
"""The highest rates of misfits, and of confirmed ones, in the sound sets that were tried."""
_TOKEN = re.compile("[a-z]+|[0-9]+")
_LETTERS = b" 0123456789abcdefghijklmnopqrstuvwxyz"
_BASE, _TRIGRAMS = len(_LETTERS), len(_LETTERS) ** 3
_in_ascii = cache(anyascii)


@dataclass(frozen=True)
class Misfit:
    """A rewrite that may not belong to the sentence with which it is paired."""

    message: str
    fits_another: bool
    confirmed: bool
    """Whether the rewrite of that other sentence is a misfit too, as when rows change places."""


def beyond_chance(misfits: Collection[Misfit], rewrites: int) -> bool:
    """Tell whether there are more misfits than a sound set with this many rewrites would have."""
    counts = len(misfits), sum(misfit.confirmed for misfit in misfits)
    expected = (rate * rewrites for rate in _FALSE_ALARMS)
    return any(n > mean + 3 * mean**0.5 + 1 for n, mean in zip(counts, expected, strict=True))


class Rewrites:
    """One dialect's rewrites, each with the position of its partner among the standard texts.

    `known` is the `_trigrams` of the standard texts, which all dialects share.
    """

    def __init__(
        self,
        standard: Sequence[str],
        rewrites: Sequence[str],
        partners: Sequence[int],
        known: sparse.csr_array | None = None,
    ) -> None:
        self._standard, self._rewrites, self.partners = standard, rewrites, np.asarray(partners)
        sides = _trigrams(standard) if known is None else known, _trigrams(rewrites)
        texts_with = sum(np.bincount(side.indices, minlength=_TRIGRAMS) for side in sides)
        rarity = np.log((len(standard) + len(rewrites) + 1) / np.maximum(texts_with, 1))
        self._old, self._new = (_unit_rows(side, rarity) for side in sides)

    def similarity(self, partners: NDArray[np.intp]) -> NDArray[np.float64]:
        """Return how near each rewrite is, from 0 to 1, to the standard text at these positions."""
        return np.asarray(self._new.multiply(self._old[partners]).sum(axis=1), dtype=float)

    def misfits(self) -> dict[int, Misfit]:
        """Return, by position, the rewrites that fit another sentence, or do not fit their own."""
        own = self.similarity(self.partners)
        # A rewrite that is nearer than this can be neither far nor twice as near to another.
        best, rival, typical = self._rivals(np.flatnonzero(own < 0.5))
        # A rewrite may resemble a sentence that is like its own. That counts only if the other
        # sentence is also nearer to this rewrite than to one that it is paired with.
        held = np.full(len(self._standard), np.inf)
        np.minimum.at(held, self.partners, own)
        held[np.isinf(held)] = 0
        misplaced = (best - np.maximum(own, held[rival]) > _CLEARLY_NEARER) & (own < best / 2)
        far = (own <= typical) & (own < _CLEARLY_NEARER)
        if self._may_share_no_words(far):
            misplaced &= (best > _NEAR) | (far.sum() < _ENOUGH_FAR)
            far[:] = False
        found, vacant = {}, set(self.partners[misplaced | far].tolist())
        for at in np.flatnonzero(misplaced | far).tolist():
            source = self._standard[self.partners[at]]
            message = f"{quoted(self._rewrites[at])} is far from its source, {quoted(source)}"
            near = f", and near {quoted(self._standard[rival[at]])}" if misplaced[at] else ""
            found[at] = Misfit(f"{message}{near}.", bool(near), bool(near) and rival[at] in vacant)
        return found

    def _rivals(
        self, chosen: NDArray[np.intp]
    ) -> tuple[NDArray[np.float64], NDArray[np.intp], NDArray[np.float64]]:
        """Return the chosen rewrites' highest similarity, its sentence, and their mean one."""
        best, typical = np.zeros((2, len(self.partners)))
        rival = np.zeros_like(self.partners)
        if not chosen.size:
            return best, rival, typical
        order = chosen[np.argsort(self.partners[chosen], kind="stable")]
        starts = np.flatnonzero(np.diff(self.partners[order] // _BLOCK)) + 1
        for rows in np.split(order, np.union1d(starts, np.arange(_BLOCK, len(order), _BLOCK))):
            first = max(self.partners[rows[0]] // _BLOCK * _BLOCK - _NEIGHBOURS, 0)
            nearby = self._old[first : first + _BLOCK + 2 * _NEIGHBOURS]
            table = (self._new[rows] @ nearby.T).toarray()
            best[rows], typical[rows] = table.max(axis=1), table.mean(axis=1)
            rival[rows] = first + table.argmax(axis=1)
        return best, rival, typical

    def _may_share_no_words(self, far: NDArray[np.bool_]) -> bool:
        """Tell whether the far rewrites may be right, as a translation into another language is.

        Long sentences have long rewrites in any language, unless they are paired wrongly.
        """
        chosen = np.flatnonzero(far).tolist()
        if len(chosen) < 2 or (len(chosen) < _ENOUGH_FAR and far.mean() < _MANY_FAR):
            return False
        pairs = ((self._standard[self.partners[n]], self._rewrites[n]) for n in chosen)
        lengths = np.log([[len(text) + 1 for text in pair] for pair in pairs])
        alike = lengths.std(axis=0).min() <= _VARIED_LENGTHS
        return bool(alike or np.corrcoef(lengths.T)[0, 1] >= _RELATED_LENGTHS)


def _trigrams(texts: Sequence[str]) -> sparse.csr_array:
    """Return a row for each text, which marks the trigrams that it has."""
    distinct = {text: position for position, text in enumerate(dict.fromkeys(texts))}
    plain = [f" {' '.join(_TOKEN.findall(_folded(text)))} " for text in distinct]
    numbered = "".join(plain).encode().translate(bytes.maketrans(_LETTERS, bytes(range(_BASE))))
    letters = np.frombuffer(numbered, dtype=np.uint8).astype(np.int32)
    rows = np.repeat(np.arange(len(plain), dtype=np.int32), [len(text) for text in plain])
    inside = rows[:-2] == rows[2:]
    trigrams = ((letters[:-2] * _BASE + letters[1:-1]) * _BASE + letters[2:])[inside]
    marks = np.ones(len(trigrams), dtype=bool)
    found = sparse.csr_array((marks, (rows[:-2][inside], trigrams)), (len(plain), _TRIGRAMS))
    return found[[distinct[text] for text in texts]]


def _unit_rows(trigrams: sparse.csr_array, weights: NDArray[np.float64]) -> sparse.csr_array:
    cells = weights.astype(np.float32)[trigrams.indices], trigrams.indices, trigrams.indptr
    vectors = sparse.csr_array(cells, trigrams.shape)
    lengths = np.sqrt(vectors.multiply(vectors).sum(axis=1))
    vectors.data[:] = vectors.data / np.repeat(lengths, np.diff(vectors.indptr))
    return vectors


def _folded(text: str) -> str:
    return (text if text.isascii() else "".join(map(_in_ascii, text))).lower()


def mark_misaligned(
    standard: Sequence[FileRow], variants: Sequence[FileRow], fields: Sequence[int]
) -> None:
    """Set the `misfit` of paired rows whose rewritten `fields` belong to another sentence.

    Rows that are shifted share one message, and are errors if their labels conflict.
    """
    texts = {row: row.text(fields) for row in (*standard, *variants)}
    originals = list(dict.fromkeys(texts[row] for row in standard))
    places = {text: position for position, text in enumerate(originals)}
    known = _trigrams(originals)

    def rewrites(rows: Sequence[FileRow]) -> Rewrites:
        partners = [places[texts[row.original]] for row in rows]
        return Rewrites(originals, [texts[row] for row in rows], partners, known)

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
