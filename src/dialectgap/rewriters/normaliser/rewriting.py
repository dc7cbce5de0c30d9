"""Rewrite a text: choose the likeliest standard words in context, and keep everything else."""

import re
from collections.abc import Iterator, Sequence
from itertools import chain, pairwise
from typing import NamedTuple

from rapidfuzz.distance.Indel import normalized_similarity as similarity

from dialectgap.edits.words import Token, as_written, fold, is_unspaced, phrase, sentences
from dialectgap.rewriters.normaliser.corrections import Corrections
from dialectgap.rewriters.normaliser.detection import Detector, Reading
from dialectgap.rewriters.normaliser.lexicon import ALIKE, SLIGHT, Lexicon
from dialectgap.rewriters.normaliser.model import (
    LearnedModel,
    StandardModel,
    best_order,
    context_word,
)

_CONTEXT = 0.7  # The weight of the neighbouring words, against 1 for the word itself.
_NAME = 3.0  # The log odds that an unseen first word with a capital is a name, and must stay.
_NEAR = 0.85  # An unseen word with a capital may be a noun that is spelled so much like it.
_TINY = 2  # A word of so few letters need not look like its standard form.
_WORD_WITH_APOSTROPHES = re.compile(r"['’]?\w[\w'’]*")


class _Option(NamedTuple):
    """A way to rewrite some tokens. Without a `standard` phrase, they stay as they are."""

    tokens: Sequence[Token]
    standard: str | None = None
    score: float = 0.0
    corrected: bool = False


class _Path(NamedTuple):
    score: float
    last: _Option | None = None
    before: "_Path | None" = None


class Decoder:
    """Everything that is built from a model to rewrite text. It changes nothing but its caches."""

    def __init__(self, model: LearnedModel, corrections: Corrections) -> None:
        self._model, self._corrections = model, corrections
        order = best_order(model.paired_words)
        self._standard = StandardModel(model.bigrams, order + 1)  # It also judges endings.
        self._detector = Detector(model, self._standard, order)
        self._lexicon = Lexicon(model, corrections, self._standard, self._detector)
        self._seen = {old for dialect in model.dialects.values() for old in dialect.phrases}
        self._longest: dict[str, int] = {}
        for old in self._seen.union(corrections.added):
            first, *rest = old.split(" ")
            if rest:
                self._longest[first] = max(self._longest.get(first, 1), 1 + len(rest))

    def edits(self, text: str) -> Iterator[tuple[int, int, str]]:
        """Yield the start, the end and the replacement of each change, in reading order."""
        if self._model.format == 1:
            text = _WORD_WITH_APOSTROPHES.sub(self._as_in_format_1, text)
        split = list(sentences(text))
        lower_case = text == text.lower()
        for sentence, reading in zip(split, self._detector.detect(split), strict=True):
            shouted = _in_capitals(sentence)
            options = self._options(text, sentence, reading, shouted)
            for tokens, new, _, corrected in self._best(options):
                if new is not None:
                    if not corrected:
                        new = as_written(new if lower_case else self._model.cased(new))
                    yield tokens[0].start, tokens[-1].end, _in_case_of(tokens[0], new, shouted)

    def _as_in_format_1(self, word: re.Match[str]) -> str:
        """Turn edge apostrophes into quotation marks, since format 1 learned words without them."""
        is_corrected = fold(word[0]) in self._corrections.added
        return word[0] if is_corrected else re.sub("^['’]|['’]$", '"', word[0])

    def _options(
        self, text: str, sentence: list[Token], reading: Reading, shouted: bool
    ) -> list[list[_Option]]:
        """Return the options that begin at each token. Nothing else overlaps a correction."""
        options: list[list[_Option]] = [[] for _ in sentence]
        dialect = reading.dialect
        settled: set[Token] = set()
        for start, token in enumerate(sentence):
            for tokens in self._spans(text, sentence, start):
                if token not in settled and (found := self._corrected(tokens, dialect)):
                    options[start].append(found)
                    settled.update(tokens)
        first = next((token for token in sentence if token.is_word), None)
        names = set() if shouted else self._names(sentence, first)
        fixed = settled.union(reading.quoted)
        for start, token in enumerate(sentence):
            if dialect is not None and token.is_word:
                for tokens in self._spans(text, sentence, start):
                    if fixed.isdisjoint(tokens) and names.isdisjoint(tokens[1:]):
                        options[start] += (
                            option
                            for option in self._learned(tokens, dialect, first, shouted)
                            if (reading.is_sure or self._spares_standard(option))
                            and (token not in names or self._spares_name(option))
                        )
            if token not in settled and all(len(option.tokens) > 1 for option in options[start]):
                options[start].append(_Option([token]))
        return options

    def _names(self, sentence: list[Token], first: Token | None) -> set[Token]:
        """Return the words that may be part of a name or a title, because of their neighbours.

        Those are a capitalised word beside a name, and a known word between two: "Cut a Rug".
        """
        capitals = {token for token in sentence if token.is_word and token.has_capital}
        names = {token for token in capitals - {first} if not self._is_noun(token)}
        found: set[Token] = set()
        for both in map(set, pairwise(sentence)):
            if both <= capitals and both & names:
                found |= both
        for left, middle, right in zip(sentence, sentence[1:], sentence[2:], strict=False):
            if left in names and right in names and self._detector.is_listed(middle.folded):
                found.add(middle)
        return found

    def _spares_standard(self, option: _Option) -> bool:
        """Tell whether a change is safe in a sentence that may be standard.

        It must respell a word that is clearly dialect. Another word may be the writer's choice,
        so one that the standard's list has too may change only slightly.
        """
        if option.standard is None:
            return True
        old = phrase(option.tokens)
        least = SLIGHT if self._detector.standard_share(old) else ALIKE
        respells = len(old) <= _TINY or similarity(old, option.standard) >= least
        return respells and all(map(self._detector.is_surely_dialect, old.split()))

    def _spares_name(self, option: _Option) -> bool:
        """Tell whether a word that stands beside a name is clearly a dialect word.

        It must have been seen. The more lists have it, the less it may change.
        """
        old = phrase(option.tokens)
        if option.standard is None or old not in self._seen:
            return option.standard is None
        if not self._model.languages.standard or self._detector.standard_share(old):
            return similarity(old, option.standard) >= SLIGHT
        return not self._detector.is_listed(old) or similarity(old, option.standard) >= ALIKE

    def _is_noun(self, token: Token) -> bool:
        """Tell whether the pairs show a capitalised word to be an ordinary one, and no name."""
        seen = (one.phrases.get(token.folded, ()) for one in self._model.dialects.values())
        return not self._lexicon.nouns.isdisjoint([token.folded, *chain.from_iterable(seen)])

    def _spans(self, text: str, sentence: list[Token], start: int) -> Iterator[list[Token]]:
        """Yield the runs of tokens from here that may be phrases, longest first."""
        longest = min(self._longest.get(sentence[start].folded, 1), len(sentence) - start)
        for end in range(start + longest, start, -1):
            if _plainly_spaced(tokens := sentence[start:end], text):
                yield tokens

    def _corrected(self, tokens: list[Token], dialect: str | None) -> _Option | None:
        old = phrase(tokens)
        new = self._corrections.replacement(old, dialect, old in self._standard.words)
        if new is None:
            return None
        return _Option(tokens, None if new == old else new, corrected=True)

    def _learned(
        self, tokens: list[Token], dialect: str, first: Token | None, shouted: bool
    ) -> Iterator[_Option]:
        """Yield the lexicon's choices for some tokens, except those that may spoil a name."""
        old = phrase(tokens)
        if len(tokens) > 1 and old not in self._seen:
            return
        capitals = [] if shouted else [token for token in tokens if token.has_capital]
        inside = any(token is not first for token in capitals)
        may_be_name = bool(capitals) and old not in self._seen
        for new, score in self._lexicon.choices(old, dialect).items():
            if new == old:
                yield _Option(tokens, None, score)
            elif inside and (
                (may_be_name and similarity(old, new) < _NEAR) or new not in self._lexicon.nouns
            ):
                continue
            elif not may_be_name:
                yield _Option(tokens, new, score)
            elif new in self._standard.words:
                yield _Option(tokens, new, score - _NAME)

    def _best(self, options: list[list[_Option]]) -> list[_Option]:
        """Return the options that cover a sentence with the highest score, by Viterbi search."""
        # For each position, the best path to it that ends in each word.
        paths: list[dict[str, _Path]] = [{"": _Path(0.0)}, *({} for _ in options)]
        for start, beginning_here in enumerate(options):
            for option in beginning_here:
                words = (option.standard or "").split() or list(map(context_word, option.tokens))
                score, last = self._best_before(words[0], paths[start])
                score += option.score
                ahead = paths[start + len(option.tokens)]
                if words[-1] not in ahead or score > ahead[words[-1]].score:
                    ahead[words[-1]] = _Path(score, option, paths[start][last])
        path = paths[-1][self._best_before("", paths[-1])[1]]
        chosen = []
        while path.last and path.before:
            chosen.append(path.last)
            path = path.before
        return chosen[::-1]

    def _best_before(self, word: str, paths: dict[str, _Path]) -> tuple[float, str]:
        """Return the score and the last word of the path that this word continues best."""
        affinity = self._standard.affinity
        return max(
            (path.score + _CONTEXT * affinity(last, word), last) for last, path in paths.items()
        )


def _plainly_spaced(tokens: Sequence[Token], text: str) -> bool:
    """Tell whether a run of tokens can be replaced as a whole without losing unusual spacing."""
    return all(
        left.end == right.start
        or (text[left.end : right.start] == " " and not is_unspaced(left.text))
        for left, right in pairwise(tokens)
    )


def _in_capitals(sentence: list[Token]) -> bool:
    words = [token.text for token in sentence if token.is_word]
    return all(map(str.isupper, words)) and len("".join(words)) > 1


def _in_case_of(old: Token, new: str, shouted: bool) -> str:
    if shouted or (len(old.text) > 1 and old.text.isupper()):
        return new.upper()
    return new[0].title() + new[1:] if old.text[0].isupper() else new
