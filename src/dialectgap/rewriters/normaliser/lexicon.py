"""List the standard phrases that a dialect phrase may stand for, and rule out the unsafe ones."""

from collections import defaultdict
from functools import lru_cache
from math import log

from rapidfuzz.distance import Levenshtein
from rapidfuzz.distance.Indel import normalized_similarity as similarity

from dialectgap.edits.words import is_plain, is_unspaced
from dialectgap.rewriters.normaliser.corrections import Corrections
from dialectgap.rewriters.normaliser.detection import CACHED_WORDS, Detector
from dialectgap.rewriters.normaliser.model import LearnedModel, StandardModel
from dialectgap.rewriters.normaliser.spelling import Speller, own_word_share

# These weights are in occurrences: 1 is as much as seeing a replacement once.
_UNLINKED = 0.2  # For leaving a word, each time that it had no clear counterpart.
_STANDARD_WORD = 1.0  # For leaving a word that is also standard.
_SPELLING = 0.5  # For all that the spelling rules propose.
_DOUBT = 0.7  # Against a replacement that is spelled quite differently, which may be misaligned.
_ENOUGH = 3  # Above this weight, the spelling rules could not change the outcome.

_CHOICES = 4  # The context chooses among so many replacements,
_LEAST_ODDS = 0.03  # if they have these odds against the best.

SLIGHT = 0.8  # Words that are so alike differ by about one letter in five.
ALIKE = 0.5  # Words that are less alike are different words, and not two spellings of one.
_USUAL = 0.3  # The share of a standard word's weight that a different word needs.
COMMON = 1e-4  # A common word makes up at least this share of standard text.
_OFTEN = 4  # The weight that a common word's replacements need, between them.

_AGREED = 0.8  # The share of the weight that a risky replacement needs.
_SURE_NEGATION = 0.6  # A negation that was seen once has this weight if it is spelled alike.
SHORT = 5  # A word of up to so many letters may be a negation, however it is spelled.
_STEM = 3  # Replacements that begin with so many equal letters count as forms of one word.
_LIKE_NEGATION = 0.5  # A new word with so much of a negation's spelling may be a form of it.


class Lexicon:
    """Combines what was seen in a dialect, what was seen in close ones, and the spelling rules."""

    def __init__(
        self,
        model: LearnedModel,
        corrections: Corrections,
        standard: StandardModel,
        detector: Detector,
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
        weights: dict[str, float] = defaultdict(float)
        for new, weight in counted.items():
            if new == old or self._keeps_negations(old, new, counted):
                if self._is_attested(old, new, counted):
                    weights[new] += weight
                elif weight == max(counted.values()):  # So that no rarer one takes its place.
                    weights[old] += weight
        if " " in old or old in self._known:
            weights[old] += _STANDARD_WORD
        elif sum(weights.values()) > _ENOUGH or not self._may_guess(old):
            weights[old] += _SPELLING
        else:
            as_own = log(self._own_share[name]) + self._detector.dialects[name].letters.score(old)
            for new, share in self._speller.propose(
                old, self._model.dialects[name], as_own
            ).items():
                weights[new if self._may_write(new) else old] += _SPELLING * share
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

    def _keeps_negations(self, old: str, new: str, weights: dict[str, float]) -> bool:
        """Tell whether a replacement from the pairs can neither lose nor invent a negation."""
        model = self._model
        if not model.languages.negations:
            is_short = min(len(old), len(new)) <= SHORT
            others = {other: weight for other, weight in weights.items() if other != old}
            is_agreed = _with_forms(new, others) >= _AGREED * sum(others.values())
            return old not in self._known and (is_agreed or not is_short)
        if model.negates(new):
            negated = sum(weight for other, weight in weights.items() if model.negates(other))
            return negated >= max(_AGREED * sum(weights.values()), _SURE_NEGATION)
        return not model.may_lose_negation(old, new)

    def _is_attested(self, old: str, new: str, weights: dict[str, float]) -> bool:
        """Tell whether the pairs show enough to replace a word with no loss of meaning.

        A common standard word changes more than slightly only if the pairs often change it, and to
        a rare word only if they agree on which. A standard word becomes a different word only if
        that is usual for it.
        """
        if similarity(old, new) >= SLIGHT:
            return True
        share, total = self._detector.standard_share, sum(weights.values())
        lost, gained = set(old.split()) - set(new.split()), set(new.split()) - set(old.split())
        is_usual = similarity(old, new) >= ALIKE or _with_forms(new, weights) >= _USUAL * total
        if all(share(word) < COMMON for word in lost):
            return is_usual or old not in self._known
        is_agreed = weights[new] >= _AGREED * total
        is_often = total - weights.get(old, 0) >= _OFTEN
        return is_often and is_usual and (is_agreed or all(share(w) >= COMMON for w in gained))

    def _may_guess(self, word: str) -> bool:
        """Tell whether the spelling rules may be tried on a word that the pairs leave open."""
        if is_unspaced(word) or not is_plain(word) or self._detector.is_listed(word):
            return False
        if not self._model.languages.negations:
            return len(word) > SHORT
        return not any(
            len(word) <= SHORT or Levenshtein.normalized_similarity(word, form) >= _LIKE_NEGATION
            for form in self._model.negation_forms
            if form[0] == word[0]
        )

    def _may_write(self, guess: str) -> bool:
        """Tell whether a guess is no negation and, where the standard has a list, real words."""
        is_real = all(w in self._known or self._detector.standard_share(w) for w in guess.split())
        return not self._model.negates(guess) and (is_real or not self._model.languages.standard)


def _with_forms(word: str, weights: dict[str, float]) -> float:
    """Return the weight of a replacement, together with that of its other forms."""
    return sum(weight for other, weight in weights.items() if other[:_STEM] == word[:_STEM])
