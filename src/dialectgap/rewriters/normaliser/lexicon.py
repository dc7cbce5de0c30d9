"""List the standard phrases that a dialect phrase may stand for, with their log probabilities."""

from collections import defaultdict
from collections.abc import Mapping
from functools import lru_cache
from math import log

from rapidfuzz.distance.Indel import normalized_similarity as similarity

from dialectgap.rewriters.normaliser.corrections import Corrections
from dialectgap.rewriters.normaliser.detection import CACHED_WORDS
from dialectgap.rewriters.normaliser.language import StandardModel, WordModel
from dialectgap.rewriters.normaliser.model import Model
from dialectgap.rewriters.normaliser.spelling import Speller, own_word_share
from dialectgap.rewriters.normaliser.tokens import is_unspaced

# These weights are in occurrences: 1 is as much as seeing a replacement once.
_UNLINKED = 0.2  # For leaving a word, each time that it had no clear counterpart.
_STANDARD_WORD = 1.0  # For leaving a word that is also standard.
_SPELLING = 0.5  # For all that the spelling rules propose.
_DOUBT = 0.7  # Against a replacement that is spelled quite differently, which may be misaligned.
_ENOUGH = 3  # Above this weight, the spelling rules could not change the outcome.

_CHOICES = 4  # The context chooses among so many replacements,
_LEAST_ODDS = 0.03  # if they have these odds against the best.


class Lexicon:
    """Combines what was seen in a dialect, what was seen in close ones, and the spelling rules."""

    def __init__(
        self,
        model: Model,
        corrections: Corrections,
        standard: StandardModel,
        words: Mapping[str, WordModel],
    ) -> None:
        self._dialects, self._corrections = model.dialects, corrections
        self._known, self._words = standard.words, words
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
        weights = self._counted(old, name)
        if " " in old or old in self._known:
            weights[old] += _STANDARD_WORD
        elif is_unspaced(old) or sum(weights.values()) > _ENOUGH:
            weights[old] += _SPELLING
        else:
            as_own_word = log(self._own_share[name]) + self._words[name].letters.score(old)
            guesses = self._speller.propose(old, self._dialects[name], as_own_word)
            for new, probability in guesses.items():
                weights[new] += _SPELLING * probability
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
        for other, share in self._dialects[name].sharing.items():
            for new, count in self._dialects[other].phrases.get(old, {}).items():
                if new:
                    weights[new] += share * (count - _DOUBT * (1 - similarity(old, new)))
                else:
                    weights[old] += share * count * unlinked
        return weights
