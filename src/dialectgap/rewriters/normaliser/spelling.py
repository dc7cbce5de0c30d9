"""Learn how a dialect respells letters, and propose standard words for a word not seen before.

Rules are those of Brill and Moore (2000): a few letters become a few others. `^` and `$` mark the
ends of a word.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping
from heapq import nlargest
from math import exp, inf, log

from rapidfuzz.distance import Levenshtein

from dialectgap.rewriters.normaliser.language import StandardModel
from dialectgap.rewriters.normaliser.model import Dialect, Rules

_LONGEST_RULE = 4
_ALIKE = 0.4
_DISCOUNT = 0.7
_RAREST = 0.002
_PER = 12
_BEAM = 12
_WIDTH = 10.0
_FREQUENCY = 0.5
_KEEP = 0.0
_SURE = 0.7
_SURE_WORDS = 4
_GUESS = -1.0
_CHANNEL = 1.0


def count_rules(variant: str, standard: str) -> Counter[tuple[str, str]]:
    """Count the (dialect letters, standard letters) in two spellings of a word, if they are so."""
    old, new = f"^{variant}$", f"^{standard}$"
    if Levenshtein.normalized_similarity(variant, standard) < _ALIKE:
        return Counter()
    cuts = [(0, 0)]
    for _, i, i_end, j, j_end in Levenshtein.opcodes(old, new).as_list():
        steps = range(1, max(i_end - i, j_end - j) + 1)
        cuts += [(min(i + step, i_end), min(j + step, j_end)) for step in steps]
    return Counter(
        (old[i:i_end], new[j:j_end])
        for at, (i, j) in enumerate(cuts)
        for i_end, j_end in cuts[at + 1 : at + 1 + _LONGEST_RULE]
        if i < i_end and j < j_end
    )


def estimate_rules(counts: Mapping[tuple[str, str], float]) -> tuple[Rules, dict[str, str]]:
    """Return a dialect's `rules` and `sure_rules` from the counts over its distinct words."""
    by_old: dict[str, float] = defaultdict(float)
    by_new: dict[str, float] = defaultdict(float)
    for (old, new), count in counts.items():
        by_old[old] += count
        by_new[new] += count
    rules: Rules = defaultdict(dict)
    sure = {}
    for (old, new), count in sorted(counts.items(), key=lambda item: (-item[1], item[0])):
        probability = (count - _DISCOUNT) / (by_new[new] + 1)
        if old == new and len(old) == 1:
            rules[old][new] = round(log((count + 1) / (by_new[new] + 1)), 2)
        elif old != new and probability > _RAREST and len(rules[old]) < _PER:
            rules[old][new] = round(log(probability), 2)
            if count >= _SURE_WORDS and count > _SURE * (by_old[old] + 1):
                sure[old] = new
    return dict(rules), sure


class Speller:
    """Undoes a dialect's spelling rules, looking for words of the standard language."""

    def __init__(self, standard: StandardModel, names: frozenset[str]) -> None:
        self._standard = standard
        words = standard.words.keys() - names
        self._prefixes = {f"^{word}$"[:end] for word in words for end in range(1, len(word) + 3)}
        self._log_total = log(sum(count**_FREQUENCY for count in standard.words.values()) + 1)

    def propose(self, word: str, dialect: Dialect) -> dict[str, float]:
        """Return the probability of each standard phrase that a word may be, itself included."""
        marked = f"^{word}$"
        found = _search(marked, dialect.rules, self._begins_known_words)
        guess = "".join(_apply(marked, dialect.sure_rules))
        if guess != marked and guess not in found:
            guessed = _search(marked, dialect.rules, guess.startswith)
            found |= {new: score + _GUESS for new, score in guessed.items()}
        found = {new: score for new, score in found.items() if not _is_cut(word, new[1:-1])}
        found[marked] = sum(dialect.rules.get(c, {}).get(c, 0) for c in marked)
        scores = {
            new[1:-1]: _CHANNEL * score + sum(map(self._score, new[1:-1].split()))
            for new, score in found.items()
        }
        best = max(scores.values())
        total = sum(exp(score - best) for score in scores.values())
        return {new: exp(score - best) / total for new, score in scores.items()}

    def _score(self, word: str) -> float:
        """Return the log probability that a new dialect word stands for this standard word."""
        if count := self._standard.words.get(word):
            return _FREQUENCY * log(count) - self._log_total
        return self._standard.letters.score(word) + _KEEP

    def _begins_known_words(self, letters: str) -> bool:
        if " " not in letters:
            return letters in self._prefixes
        first, _, second = letters.partition(" ")
        return f"{first}$" in self._prefixes and f"^{second}" in self._prefixes


def _search(word: str, rules: Rules, allowed: Callable[[str], bool]) -> dict[str, float]:
    """Return the allowed spellings that the rules turn into this word, by beam search."""
    reached: list[dict[str, float]] = [{} for _ in range(len(word) + 1)]
    reached[0][""] = 0.0
    for start in range(len(word)):
        beam = nlargest(_BEAM, reached[start].items(), key=lambda item: item[1])
        for end in range(start + 1, min(start + _LONGEST_RULE, len(word)) + 1):
            ahead, old = reached[end], word[start:end]
            for new, cost in rules.get(old, {old: 0.0} if len(old) == 1 else {}).items():
                for letters, score in beam:
                    if score + cost < -_WIDTH - 0.3 * end:
                        break
                    if allowed(longer := letters + new) and score + cost > ahead.get(longer, -inf):
                        ahead[longer] = score + cost
    return {new: score for new, score in reached[-1].items() if new[0] + new[-1] == "^$"}


def _apply(word: str, rules: dict[str, str]) -> Iterator[str]:
    """Yield the pieces of a word with the rules applied from left to right, longest first."""
    start = 0
    while start < len(word):
        pieces = (word[start : start + size] for size in range(_LONGEST_RULE, 0, -1))
        old = next((piece for piece in pieces if piece in rules), word[start])
        yield rules.get(old, old)
        start += len(old)


def _is_cut(word: str, standard: str) -> bool:
    """Tell whether a respelling cuts off letters that may mean something, such as a negation."""
    return len(word) - len(standard) >= 2 and (word.startswith(standard) or word.endswith(standard))
