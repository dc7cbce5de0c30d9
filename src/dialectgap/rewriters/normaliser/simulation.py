"""Run a normaliser's model backwards, to rewrite standard text as a dialect might have it.

A word that the pairs have takes one of its dialect forms, at random by their counts. Any other
word is respelled by the dialect's letter rules, as much as a word that the pairs have once.
"""

from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Set
from itertools import pairwise
from math import exp
from random import Random
from typing import TypeVar

from rapidfuzz.distance import Levenshtein

from dialectgap.edits.words import (
    Token,
    as_written,
    is_plain,
    is_unspaced,
    phrase,
    sentences,
    tokenise,
    words,
)
from dialectgap.rewriters.normaliser.lexicon import ALIKE, COMMON, SHORT
from dialectgap.rewriters.normaliser.model import LearnedModel, probabilities
from dialectgap.rewriters.normaliser.normaliser import Normaliser
from dialectgap.storage.files import digest

T = TypeVar("T")

_SHORTEST_RESPELLED = 3  # A shorter word that was never seen may be a symbol or a unit.
_PEERS = 15  # An unseen word takes after one of twice so many rare words of about its length.
_SHARPNESS = 3  # An exponent on each rule's probability, which favours the regular ones.
_LONGEST_RULE = 6  # Letters on the standard's side.

_FAMILIAR = 0.2  # A model knows at least this share of the words of a text in its language,
_CLEARLY_MORE = 0.05  # and no other language's commonest words make up so much more of it.

# German nouns have a capital, as names do. A word is taken for a noun if it follows one of these.
_BEFORE_NOUNS = {
    "de": {"der", "die", "das", "dem", "den", "des", "am", "im", "vom", "zum", "zur"}
    | {
        stem + ending
        for stem in ("ein", "kein", "mein", "dein", "sein", "unser", "all", "dies", "jed", "welch")
        for ending in ("", "e", "em", "en", "er", "es")
    }
}


class Simulator:
    """Rewrites standard text in one of a normaliser's dialects."""

    def __init__(self, normaliser: Normaliser, dialect: str) -> None:
        model = self._model = normaliser.model
        self._dialect, seen = dialect, _corrected_counts(normaliser, dialect)
        self._taken = {*model.bigrams, *model.negation_forms, *seen}
        self._forms: dict[str, dict[str, float]] = defaultdict(dict)
        """How often each standard phrase had each form in the dialect."""
        for form, counts in sorted(seen.items()):
            for standard, count in counts.items():
                if self._keeps_meaning(standard, form, counts):
                    self._forms[standard][form] = count
        self._longest = max((standard.count(" ") + 1 for standard in self._forms), default=1)
        self._articles = _BEFORE_NOUNS.get(model.languages.code, set())
        nouns = {word for article in self._articles for word in model.bigrams.get(article, ())}
        self._nouns = nouns & self._forms.keys()
        self._rare = sorted(
            (len(standard), digest(standard), _change(standard, *forms))
            for standard, forms in self._forms.items()
            if sum(forms.values()) == 1 and " " not in standard
            if standard in nouns or standard not in model.capitals
        )
        """The length of each word that was seen once, and the share of its letters that changed."""
        self._rules: dict[str, dict[str, float]] = defaultdict(dict)
        for letters, behind in model.dialects[dialect].rules.items():
            for standard, score in behind.items():
                if standard != letters and " " not in standard:
                    self._rules[standard][letters] = exp(_SHARPNESS * score)
        in_dialect = sum(counts.total() for form, counts in seen.items() if " " not in form)
        self._share = in_dialect / sum(sum(after.values()) for after in model.bigrams.values())
        """About how much of the standard text has a counterpart in this dialect."""

    def rewrite(self, text: str, seed: int = 0, keep: Set[str] = frozenset()) -> str:
        """Return a text in the dialect. `keep` has words that must stay, in folded case."""
        pieces, done, key = [], 0, digest([seed, self._dialect, text])
        for sentence in sentences(text):
            free = set(self._free_words(sentence, keep))
            for at, token in enumerate(sentence):
                if token in free and token.start >= done:
                    # Each word has its own draws, so that keeping one changes no other.
                    chance = Random(f"{key}{token.start}")
                    ahead = sentence[at : at + self._longest]
                    tokens, form = self._drawn(text, ahead, free, chance)
                    if form != phrase(tokens):
                        pieces += [text[done : token.start], _in_case_of(token, as_written(form))]
                        done = tokens[-1].end
        return "".join(pieces) + text[done:]

    def _keeps_meaning(self, standard: str, form: str, meanings: Counter[str]) -> bool:
        """Tell whether a form can neither be a number or a code, nor lose or add a negation."""
        model = self._model
        if form == standard:
            return True
        if not standard or not all(map(is_plain, f"{standard} {form}".split())):
            return False
        # A form that is unlike its standard word, and was seen once, may be misaligned.
        is_sure = meanings[standard] > 1 or _change(standard, form) <= 1 - ALIKE
        if not is_sure and form in model.bigrams:  # It would be read as that other standard word.
            return False
        if not model.languages.negations:
            return is_sure or min(map(len, f"{standard} {form}".split())) > SHORT
        negated = sum(count for other, count in meanings.items() if model.negates(other))
        negates = model.negates(form) or 2 * negated > meanings.total() - meanings[""]
        return negates and is_sure if model.negates(standard) else not negates

    def _free_words(self, sentence: list[Token], keep: Set[str]) -> Iterator[Token]:
        """Yield the plain words that are not kept, and cannot be names."""
        first = next((token for token in sentence if token.is_word), None)
        shouted = "".join(token.text for token in sentence).isupper() and len(sentence) > 2
        for at, token in enumerate(sentence):
            if not token.is_plain or (keep and not keep.isdisjoint(words(token.text.casefold()))):
                continue
            is_ordinary = token.folded in self._forms and token.folded not in self._model.capitals
            if (
                not token.has_capital
                or (
                    is_ordinary
                    and (shouted or (token is first and token.text[1:] == token.text[1:].lower()))
                )
                or (token.text.istitle() and self._is_noun(sentence, at))
            ):
                yield token

    def _is_noun(self, sentence: list[Token], at: int) -> bool:
        """Tell whether a word with a capital follows an article, here or in the pairs."""
        in_name = any(token.has_capital for token in sentence[at + 1 : at + 2])
        after_article = at > 0 and sentence[at - 1].folded in self._articles
        return sentence[at].folded in self._nouns or (after_article and not in_name)

    def _drawn(
        self, text: str, ahead: list[Token], free: Set[Token], chance: Random
    ) -> tuple[list[Token], str]:
        """Return the first token, or a phrase that begins with it, and its form in the dialect."""
        for tokens in (ahead[:end] for end in range(len(ahead), 1, -1)):
            forms = self._forms.get(standard := phrase(tokens))
            gaps = {text[left.end : right.start] for left, right in pairwise(tokens)}
            if forms and set(tokens) <= free and gaps <= {"", " "}:
                bigrams = self._model.bigrams
                occurred = min(bigrams.get(a, {}).get(b, 0) for a, b in pairwise(standard.split()))
                if chance.random() * (self._share * occurred + 1) < sum(forms.values()):
                    return tokens, _one_of(forms, chance)
        word = ahead[0].folded
        forms = self._forms.get(word)
        return ahead[:1], _one_of(forms, chance) if forms else self._respelled(word, chance)

    def _respelled(self, word: str, chance: Random) -> str:
        """Return an unseen word with as many of its letters changed as a rare word had."""
        may_negate = self._model.negates(word) or (
            not self._model.languages.negations and len(word) <= SHORT
        )
        if may_negate or len(word) < _SHORTEST_RESPELLED or is_unspaced(word) or not self._rare:
            return word
        start, end = (bisect_left(self._rare, (len(word) + n,)) for n in (0, 1))
        peers = self._rare[max(start - _PEERS, 0) : end + _PEERS]
        edits = round(chance.choice(peers)[2] * len(word))
        marked, best = f"^{word}$", word
        options = {
            (i, j, letters): weight
            for i in range(len(marked))
            for j in range(i + 1, min(i + _LONGEST_RULE, len(marked)) + 1)
            for letters, weight in self._rules.get(marked[i:j], {}).items()
        }
        pieces = list(marked)
        while options and Levenshtein.distance(word, best) < edits:
            i, j, letters = _one_of(options, chance)
            del options[i, j, letters]
            tried = [*pieces[:i], letters, *[""] * (j - i - 1), *pieces[j:]]
            new = "".join(tried).strip("^$")
            # It must not become another word, nor lose or gain a prefix, which may negate.
            is_other = new in self._taken or new.endswith(word) or word.endswith(new)
            if is_plain(new) and not is_other:
                best, pieces = new, tried
                options = {o: weight for o, weight in options.items() if o[1] <= i or o[0] >= j}
        return best


def other_language(model: LearnedModel, texts: Iterable[str], *, is_stated: bool) -> str | None:
    """Return why some texts do not seem to be in a model's standard language, if they do not.

    If they are stated to be in it, it is enough that the model knows some of their words.
    """
    tokens = (token for text in texts for token in tokenise(text) if token.is_plain)
    counts = Counter(token.folded for token in tokens)

    def share(known: Set[str]) -> float:
        found = sum(n for word, n in counts.items() if word in known or word.casefold() in known)
        return found / max(counts.total(), 1)

    lists = {model.languages.code: model.languages.standard, **model.languages.foreign}
    common = {
        code: {word for word, p in probabilities(listed).items() if p > COMMON}
        for code, listed in lists.items()
    }
    own = common.pop(model.languages.code) or model.bigrams.keys()
    shares = {code: share(listed) for code, listed in common.items()}
    if not is_stated and max(shares.values(), default=0) > share(own) + _CLEARLY_MORE:
        return f'its words fit the language "{max(shares, key=shares.__getitem__)}" better'
    if (known := share(own | model.bigrams.keys())) < _FAMILIAR:
        return f"only {known:.0%} of its words are known"
    return None


def _corrected_counts(normaliser: Normaliser, dialect: str) -> dict[str, Counter[str]]:
    """Return what each phrase of a dialect stood for, with the changes to the word list."""
    corrections = normaliser.corrections
    seen = {form: Counter(c) for form, c in normaliser.model.dialects[dialect].phrases.items()}
    for form, counts in seen.items():
        for deleted in [n for n in counts if n and not corrections.allows(form, n, dialect)]:
            del counts[deleted]
    for form, added in corrections.added.items():
        if typed := added.get(dialect) or added.get(None):
            # A person vouches for it, so it counts as seen more than once.
            count = max(seen.get(form, Counter()).total(), 2)
            seen[form] = Counter({phrase(tokenise(typed)): count})
    return seen


def _change(standard: str, form: str) -> float:
    return Levenshtein.normalized_distance(standard, form)


def _one_of(weights: Mapping[T, float], chance: Random) -> T:
    return chance.choices(list(weights), list(weights.values()))[0]


def _in_case_of(old: Token, new: str) -> str:
    if len(old.text) > 1 and old.text.isupper():
        return new.upper()
    return new[0].title() + new[1:] if old.has_capital else new
