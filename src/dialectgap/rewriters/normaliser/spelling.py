"""Learn how a dialect respells letters, and propose standard words for a word not seen before.

In a rule, a few letters become a few others, as in Brill and Moore's model of spelling errors.
`^` and `$` mark the ends of a word. A space on the standard side splits the word in two.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Mapping
from math import exp, inf, log
from operator import itemgetter

from rapidfuzz.distance import Levenshtein

from dialectgap.rewriters.normaliser.model import Dialect, Rules, StandardModel

_LONGEST_RULE = 4  # Letters on the dialect's side.
_ALIKE = 0.4  # Words less alike than this are different words, and teach no spelling.
_DISCOUNT = 0.7  # Taken off each rule's count, since one word may be a coincidence.
_RAREST = 0.002  # Less probable rules are dropped.
_RULES_PER_LETTERS = 12
_REGULAR_WORDS, _REGULAR_SHARE = 3, 0.25  # A regular rule holds in so many words with its letters.

_SHORTEST_GUESS = 3  # Almost any shorter word is one rule away from another.
_BEAM = 12  # Spellings that the search keeps at each letter.
_LOWEST_SCORE, _PER_LETTER = -10.0, -0.3  # The search drops a less probable spelling.
_FREQUENCY = 0.5  # An exponent. Frequent words have mostly been seen in their dialect forms.
# Log odds against a standard word that was never seen, for what else a new dialect word may be:
_KNOWN_WORD = -3.0  # a known standard word,
_OWN_WORD = -2.0  # or a word of the dialect's own, times the share of its words that are so.
_WHOLE_WORDS = re.compile(r"\^([^ '^$]+(?:[ '][^ '^$]+)*)\$")


def count_rules(variant: str, standard: str) -> Counter[tuple[str, str]]:
    """Count the (dialect letters, standard letters) in two spellings of a word, if they are so."""
    has_prefix = variant != standard and variant.endswith(standard)  # It may mean something.
    if has_prefix or Levenshtein.normalized_similarity(variant, standard) < _ALIKE:
        return Counter()
    old, new = f"^{variant}$", f"^{standard}$"
    cuts = [(0, 0)]
    for _, i, i_end, j, j_end in Levenshtein.opcodes(old, new).as_list():
        if i == i_end:  # Added letters, such as a whole word, stay together.
            cuts.append((i, j_end))
        cuts += [(i + step, min(j + step, j_end)) for step in range(1, i_end - i + 1)]
    return Counter(
        (old[i:i_end], new[j:j_end])
        for at, (i, j) in enumerate(cuts)
        for i_end, j_end in cuts[at + 1 : at + 1 + _LONGEST_RULE]
        if i < i_end and j < j_end
    )


def estimate_rules(counts: Mapping[tuple[str, str], float]) -> tuple[Rules, Rules]:
    """Return a dialect's `rules` and `regular_rules` from the counts over its distinct words."""
    by_old: dict[str, float] = defaultdict(lambda: 1.0)
    by_new: dict[str, float] = defaultdict(lambda: 1.0)
    for (old, new), count in counts.items():
        by_old[old] += count
        by_new[new] += count
    rules: Rules = {}
    regular: Rules = {}
    for (old, new), count in sorted(counts.items(), key=lambda item: (-item[1], item[0])):
        if old == new:
            if len(old) == 1:
                score = round(log((count + 1) / by_new[new]), 2)
                rules.setdefault(old, {})[new] = regular.setdefault(old, {})[new] = score
            continue
        probability = (count - _DISCOUNT) / by_new[new]
        if probability > _RAREST and len(rules.get(old, ())) < _RULES_PER_LETTERS:
            rules.setdefault(old, {})[new] = round(log(probability), 2)
            if count >= max(_REGULAR_WORDS, _REGULAR_SHARE * by_old[old]):
                regular.setdefault(old, {})[new] = rules[old][new]
    return dict(sorted(rules.items())), dict(sorted(regular.items()))


def own_word_share(dialect: Dialect) -> float:
    """Return the share of a dialect's words that respell no standard word."""
    own = sum(
        all(Levenshtein.normalized_similarity(old, new) < _ALIKE for new in counts)
        for old, counts in dialect.phrases.items()
    )
    return (own + 1) / (len(dialect.phrases) + 1)


def drops_letters(variant: str, standard: str) -> bool:
    """Tell whether a respelling loses the first letter, or two in a row: perhaps a negation."""
    old, new = variant.replace(" ", ""), standard.replace(" ", "")
    distance = Levenshtein.distance(old, new)
    if len(old) <= len(new):
        return False
    loses_first = old[1:2] == new[:1] and Levenshtein.distance(old[1:], new) < distance
    return loses_first or any(
        Levenshtein.distance(old[:at] + old[at + 2 :], new) == distance - 2
        for at in range(len(old) - 1)
    )


class Speller:
    """Undoes a dialect's spelling rules, looking for words of the standard language."""

    def __init__(self, standard: StandardModel, names: set[str]) -> None:
        self._standard, self._names = standard, names
        words = standard.words.keys() - names
        self._prefixes: dict[str, str] = {"": "^"}
        """Each beginning of a known word, and what may follow it: a letter, its end or a space."""
        for word in words:
            marked = f"^{word}$ "
            for end in range(1, len(marked)):
                following = self._prefixes.get(marked[:end], "")
                if marked[end] not in following:
                    self._prefixes[marked[:end]] = following + marked[end].replace("$", "$ ")
        self._log_total = log(sum(count**_FREQUENCY for count in standard.words.values()) + 1)

    def propose(self, word: str, dialect: Dialect, as_own_word: float) -> dict[str, float]:
        """Return the probability of each standard phrase that a word may be, itself included.

        `as_own_word` is the log probability that the dialect has a word of its own spelled so.
        """
        if len(word) < _SHORTEST_GUESS:
            return {word: 1.0}
        found = _search(word, dialect.regular_rules)
        # Inside a word, a regular rule is evidence enough for dropping letters: `sch` may be `s`.
        vouched = {new for new in found if (new[0], new[-1]) == (word[0], word[-1])}
        found |= _search(word, dialect.rules, self._prefixes)
        found[word] = sum(dialect.rules.get(c, {}).get(c, 0) for c in f"^{word}$")
        scores = {
            new: score + sum(map(self._score, new.split()))
            for new, score in found.items()
            if new == word
            or (new not in self._names and (new in vouched or not drops_letters(word, new)))
        }
        own_word = as_own_word + _OWN_WORD
        best = max(own_word, *scores.values())
        weights = {new: exp(score - best) for new, score in scores.items()}
        weights[word] += exp(own_word - best)
        total = sum(weights.values())
        return {new: weight / total for new, weight in weights.items()}

    def _score(self, word: str) -> float:
        """Return the log probability that a new dialect word stands for this standard word."""
        if count := self._standard.words.get(word):
            return _KNOWN_WORD + _FREQUENCY * log(count) - self._log_total
        return self._standard.letters.score(word)


def _search(word: str, rules: Rules, prefixes: dict[str, str] | None = None) -> dict[str, float]:
    """Return the spellings that the rules turn into this word, with their log probabilities.

    It is a beam search from left to right. With `prefixes`, it finds only one or two known words.
    """
    marked = f"^{word}$"
    reached: list[dict[str, float]] = [{"": 0.0}, *({} for _ in marked)]
    for start in range(len(marked)):
        beam = [
            (letters, score, prefixes and prefixes.get(letters))
            for letters, score in _best(reached[start])
        ]
        for end in range(start + 1, min(start + _LONGEST_RULE, len(marked)) + 1):
            ahead, old, lowest = reached[end], marked[start:end], _LOWEST_SCORE + _PER_LETTER * end
            for new, cost in rules.get(old, {old: 0.0} if len(old) == 1 else {}).items():
                first = new[:1]
                for letters, score, following in beam:
                    if following and first not in following:  # A quick test, which most fail.
                        continue
                    if (total := score + cost) < lowest:
                        break
                    longer = letters + new
                    if (
                        prefixes is None
                        or longer in prefixes
                        or (" " in longer and _begins_two_words(longer, prefixes))
                    ) and total > ahead.get(longer, -inf):
                        ahead[longer] = total
    best = _best(reached[-1])
    return {found[1]: score for new, score in best if (found := _WHOLE_WORDS.fullmatch(new))}


def _best(scores: dict[str, float]) -> list[tuple[str, float]]:
    return sorted(scores.items(), key=itemgetter(1), reverse=True)[:_BEAM]


def _begins_two_words(letters: str, prefixes: dict[str, str]) -> bool:
    first, _, second = letters.partition(" ")
    return f"{first}$" in prefixes and f"^{second}" in prefixes
