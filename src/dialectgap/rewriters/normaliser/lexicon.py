"""List the standard phrases that a dialect phrase may stand for, with their log probabilities."""

from collections import defaultdict
from functools import lru_cache
from math import log

from rapidfuzz.distance.Indel import normalized_similarity as similarity

from dialectgap.rewriters.normaliser.language import StandardModel
from dialectgap.rewriters.normaliser.model import Model
from dialectgap.rewriters.normaliser.spelling import Speller
from dialectgap.rewriters.normaliser.tokens import is_unspaced

_UNLINKED = 0.3
_PRIOR = 0.5
_DOUBT = 0.5
_STAY = 0.0
_ENOUGH = 3


class Lexicon:
    """Combines what was seen in a dialect, what was seen in close ones, and the spelling rules."""

    def __init__(self, model: Model, standard: StandardModel) -> None:
        self._dialects, self._known = model.dialects, standard.words
        self._speller = Speller(standard, frozenset(model.names))
        self.choices = lru_cache(maxsize=50_000)(self._choices)

    def _choices(self, old: str, name: str) -> dict[str, float]:
        dialect = self._dialects[name]
        weights: dict[str, float] = defaultdict(float)
        for other, share in dialect.sharing.items():
            for new, count in self._dialects[other].phrases.get(old, {}).items():
                if new:
                    weights[new] += share * (count - _DOUBT * (1 - similarity(old, new)))
                else:
                    weights[old] += share * count * _UNLINKED
        if not weights and " " in old:
            return {}
        if " " in old or is_unspaced(old) or sum(weights.values()) > _ENOUGH:
            weights[old] += _PRIOR
        else:
            for new, probability in self._speller.propose(old, dialect).items():
                weights[new] += _PRIOR * probability
        if old in self._known:
            weights[old] += _STAY
        total, best = sum(weights.values()), max(weights.values())
        likely = sorted(weights, key=lambda new: -weights[new])[:4]
        choices = {new: log(weights[new] / total) for new in likely if weights[new] > best / 30}
        return choices if " " in old else {old: log(weights[old] / total + 1e-4)} | choices
