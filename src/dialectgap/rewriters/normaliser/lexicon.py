"""List the standard phrases that a dialect phrase may stand for, and rule out the unsafe ones."""

from collections import defaultdict
from functools import lru_cache
from math import log

from rapidfuzz.distance import Levenshtein
from rapidfuzz.distance.Indel import normalized_similarity as similarity

from dialectgap.edits.words import is_plain, is_unspaced
from dialectgap.rewriters.normaliser.corrections import Corrections
from dialectgap.rewriters.normaliser.detection import CACHED_WORDS, Detector
from dialectgap.rewriters.normaliser.model import Model, StandardModel
from dialectgap.rewriters.normaliser.spelling import Speller, own_word_share

# These weights are in occurrences: 1 is as much as seeing a replacement once.
_UNLINKED = 0.2  # For leaving a word, each time that it had no clear counterpart.
_STANDARD_WORD = 1.0  # For leaving a word that is also standard.
_SPELLING = 0.5  # For all that the spelling rules propose.
_DOUBT = 0.7  # Against a replacement that is spelled quite differently, which may be misaligned.
_ENOUGH = 3  # Above this weight, the spelling rules could not change the outcome.

_CHOICES = 4  # The context chooses among so many replacements,
_LEAST_ODDS = 0.03  # if they have these odds against the best.

_AGREED = 0.8  # The share of the weight that a replacement needs if it may be a negation.
_SURE_NEGATION = 0.6  # A negation that was seen once has this weight if it is spelled alike.
_SHORT = 5  # Where negations are not listed, any word of up to so many letters may be one.
_STEM = 3  # Replacements that begin with so many equal letters count as forms of one word.
_LIKE_NEGATION = 0.5  # A new word with so much of a negation's spelling may be a form of it.


class Lexicon:
    """Combines what was seen in a dialect, what was seen in close ones, and the spelling rules."""

    def __init__(
        self, model: Model, corrections: Corrections, standard: StandardModel, detector: Detector
    ) -> None:
        self._model, self._corrections, self._detector = model, corrections, detector
        self._known = standard.words
        self._own_share = {name: own_word_share(one) for name, one in model.dialects.items()}
        changed = {
            new
            for dialect in model.dialects.values()
            for old, counts in dialect.phrases.items()
            for new in counts
            if new != old
        }
        self.nouns = model.capitals.keys() & changed
        """Capitalised words that dialects respell, such as German nouns. The others are names."""
        self._speller = Speller(standard, names=model.capitals.keys() - changed)
        self.choices = lru_cache(CACHED_WORDS)(self._choices)

    def _choices(self, old: str, name: str) -> dict[str, float]:
        """Return each choice's log odds: against a word's best, or against leaving a phrase."""
        counted = self._counted(old, name)
        safe = {new: weight for new, weight in counted.items() if self._is_safe(old, new, counted)}
        weights = defaultdict(float, safe)
        if " " in old or old in self._known:
            weights[old] += _STANDARD_WORD
        elif sum(weights.values()) > _ENOUGH or not self._may_guess(old):
            weights[old] += _SPELLING
        else:
            as_own = log(self._own_share[name]) + self._detector.dialects[name].letters.score(old)
            for new, share in self._speller.propose(
                old, self._model.dialects[name], as_own
            ).items():
                weights[old if self._model.negates(new) else new] += _SPELLING * share
        allowed = {new: w for new, w in weights.items() if self._corrections.allows(old, new, name)}
        ranked = sorted(allowed, key=lambda new: -allowed[new])[:_CHOICES]
        likely = [new for new in ranked if allowed[new] > _LEAST_ODDS * allowed[ranked[0]]]
        if " " in old:
            return {new: log(allowed[new] / weights[old]) for new in likely if new != old}
        likely += [old] if allowed.get(old) else []  # It stays a choice, since it may be a name.
        return {new: log(allowed[new] / allowed[likely[0]]) for new in likely}

    def _counted(self, old: str, name: str) -> dict[str, float]:
        weights: dict[str, float] = defaultdict(float)
        unlinked = 1 if " " in old else _UNLINKED
        for other, share in self._model.dialects[name].sharing.items():
            for new, count in self._model.dialects[other].phrases.get(old, {}).items():
                if new:
                    weights[new] += share * (count - _DOUBT * (1 - similarity(old, new)))
                else:
                    weights[old] += share * count * unlinked
        return weights

    def _is_safe(self, old: str, new: str, weights: dict[str, float]) -> bool:
        """Tell whether a replacement from the pairs can neither lose nor invent a negation."""
        model = self._model
        if new == old:
            return True
        if not model.languages.negations:
            is_short = min(len(old), len(new)) <= _SHORT
            others = {other: weight for other, weight in weights.items() if other != old}
            alike = sum(weight for other, weight in others.items() if other[:_STEM] == new[:_STEM])
            is_agreed = alike >= _AGREED * sum(others.values())
            return old not in self._known and (is_agreed or not is_short)
        if model.negates(new):
            negated = sum(weight for other, weight in weights.items() if model.negates(other))
            return negated >= max(_AGREED * sum(weights.values()), _SURE_NEGATION)
        return not model.may_lose_negation(old, new)

    def _may_guess(self, word: str) -> bool:
        """Tell whether the spelling rules may be tried on a word that the pairs leave open."""
        if is_unspaced(word) or not is_plain(word) or self._detector.is_listed(word):
            return False
        if not self._model.languages.negations:
            return len(word) > _SHORT
        alike = (form for form in self._model.negation_forms if form[0] == word[0])
        return all(Levenshtein.normalized_similarity(word, form) < _LIKE_NEGATION for form in alike)
