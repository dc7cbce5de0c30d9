"""Score how well a standard word fits the places where a dialect word stands."""

from collections.abc import Iterable, Sequence

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array, diags_array

from dialectgap.edits.words import sentences
from dialectgap.rewriters.normaliser.model import NEW_NEIGHBOURS, context_word

Floats = NDArray[np.float64]
Integers = NDArray[np.int64]

# A word is seen in several views: its neighbours at each of these distances, and its position.
_DISTANCES = ((-1,), (1,), (-2,), (2,), (-5, -4, -3, 3, 4, 5))
_WEIGHTS = 1.3, 1.3, 0.9, 0.9, 1.0, 1.1
_PARTS = 5  # A position is one of so many parts of a message.
_MARKS = ("", "0")  # Punctuation and numbers, as `context_word` writes them.
_SHARED = _PARTS + len(_MARKS)  # These contexts are the same on both sides, and come first.
_ENOUGH = 100  # Further occurrences add little, since the two texts also differ in other ways.
# Log odds above 10 count 30%. Otherwise, of two words that both fit, the commoner would always win.
_FITS, _BEYOND = 10.0, 0.3
_LEAST = 0.02  # A less probable reading of a neighbour is ignored.
_BLOCK = 200  # Words that are scored at a time.


class Contexts:
    """Compares the contexts of the messages' words with those of the standard's words."""

    def __init__(
        self,
        messages: Iterable[str],
        words: Sequence[str],
        standard_text: Iterable[str],
        standard_words: Sequence[str],
    ) -> None:
        *neighbours, positions = _views(messages, words)
        # A repeated neighbour is mostly one set phrase, and counts for less.
        seen = [*(view.sqrt() for view in neighbours), positions]
        self._seen = [w * _as_evidence(view) for w, view in zip(_WEIGHTS, seen, strict=True)]
        self._affinities = list(map(_affinities_of, _views(standard_text, standard_words)))
        self._standard_words = len(standard_words)

    def read_as(self, candidates: Integers, chances: Floats) -> csr_array:
        """Return how each neighbour is read. A candidate is the number of a standard word."""
        likely, shared = chances > _LEAST, np.arange(_SHARED)
        rows = np.r_[shared, np.nonzero(likely)[0] + _SHARED]
        columns = np.r_[shared, candidates[likely] + _SHARED]
        shape = len(candidates) + _SHARED, self._standard_words + _SHARED
        cells = np.r_[np.ones(_SHARED), chances[likely]], (rows, columns)
        return csr_array(cells, shape)

    def scores(self, candidates: Integers, neighbours: csr_array) -> Floats:
        """Return the log odds that the contexts add to the candidates of the first words."""
        scores = np.zeros(candidates.shape)
        for view, (if_seen, if_not, is_known) in zip(self._seen, self._affinities, strict=True):
            seen = view[: len(candidates)]
            scores += (seen @ (neighbours @ is_known))[:, None] * if_not[candidates]
            as_read = (neighbours @ if_seen).log1p()
            for at in range(0, len(candidates), _BLOCK):
                block = slice(at, at + _BLOCK)
                fits = (seen[block] @ as_read).toarray()
                scores[block] += np.take_along_axis(fits, candidates[block], axis=1)
        return np.minimum(scores, _FITS + _BEYOND * (scores - _FITS))


def _views(texts: Iterable[str], words: Sequence[str]) -> list[csr_array]:
    """Return for each view how often each of the words had each context."""
    numbers = {word: at for at, word in enumerate([*_MARKS, *words], _PARTS)}
    gap = [-1] * max(_DISTANCES[-1])  # No word, so that texts are not each other's neighbours.
    found, parts = list(gap), list(gap)
    for text in texts:
        own = [word for one in sentences(text) for word in ("", *map(context_word, one))] + [""]
        found += [numbers.get(word, -1) for word in own] + gap
        parts += [_PARTS * at // len(own) for at in range(len(own))] + gap
    tokens = np.array(found)
    at = np.flatnonzero(tokens >= _SHARED)

    def counted(contexts: Integers) -> csr_array:
        rows = np.broadcast_to(tokens[at] - _SHARED, contexts.shape)[contexts >= 0]
        cells = np.ones(len(rows)), (rows, contexts[contexts >= 0])
        return csr_array(cells, (len(words), len(words) + _SHARED))

    neighbours = (tokens[np.add.outer(distances, at)] for distances in _DISTANCES)
    return list(map(counted, (*neighbours, np.array(parts)[at])))


def _as_evidence(counts: csr_array) -> csr_array:
    """Scale each word's counts so that their sum grows as its root, and levels off at `_ENOUGH`."""
    total = counts.sum(axis=1)
    return csr_array(diags_array(1 / np.sqrt((total + 1) * (1 + total / _ENOUGH))) @ counts)


def _affinities_of(counts: csr_array) -> tuple[csr_array, Floats, Floats]:
    """Return `StandardModel.affinity` for all words and contexts, and which contexts ever occur.

    It is split so that it stays sparse: log P(context | word) / P(context) is
    log(1 + if_seen[context, word]) + if_not[word].
    """
    reserved = NEW_NEIGHBOURS * np.maximum(np.diff(counts.indptr), 1)
    of_context = counts.sum(axis=0)
    lifts = diags_array(counts.sum() / np.maximum(of_context, 1)) @ counts.T
    if_seen = csr_array(lifts @ diags_array(1 / reserved))
    return if_seen, -np.log1p(counts.sum(axis=1) / reserved), np.sign(of_context)
