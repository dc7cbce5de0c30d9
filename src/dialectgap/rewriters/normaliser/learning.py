"""Learn a normaliser from pairs of standard and dialect sentences."""

import tomllib
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Set
from functools import cache
from importlib.resources import files
from itertools import chain, pairwise
from math import log
from typing import NamedTuple

from dialectgap.edits.words import is_plain, sentences, tokenise
from dialectgap.rewriters.normaliser.alignment import Phrases, count_phrases
from dialectgap.rewriters.normaliser.corrections import Corrections
from dialectgap.rewriters.normaliser.model import (
    FORMAT,
    Counts,
    Dialect,
    Frequencies,
    Languages,
    LearnedModel,
    context_word,
    probabilities,
)
from dialectgap.rewriters.normaliser.normaliser import Normaliser
from dialectgap.rewriters.normaliser.pairs import Pair, usable_pairs, usable_text
from dialectgap.rewriters.normaliser.spelling import count_rules, estimate_rules

CREDIT = (
    "normaliser.json holds word frequencies from wordfreq by Robyn Speer, under CC BY-SA 4.0. Its "
    "sources include Wikipedia, OpenSubtitles, Google Books Ngrams, ParaCrawl and the freely "
    "available SUBTLEX lists by Marc Brysbaert and others."
)

# Frequencies are bands, as in `Frequencies`: 40 is one word in 10,000, and 60 one in a million.
_COMMON, _KNOWN, _RARE = 40, 50, 60
_COVERED = 0.8  # A list is the standard's if it has this share of the standard's running words.


class StandardText(NamedTuple):
    """What text in the standard shows, under the names of `LearnedModel` and `Languages`."""

    bigrams: Counts
    capitals: dict[str, str]
    words: Counter[str]
    code: str
    negations: tuple[str, ...]


def learn(pairs: Iterable[Pair], *, standard_text: Iterable[str] = ()) -> Normaliser:
    """Return a normaliser for all the dialects of the pairs. Their order makes no difference.

    `standard_text` is further sentences in the standard language, which add to its vocabulary.
    Raises InputError, before any costly work, for pairs that are empty, too few or too many.
    """
    further, by_dialect = usable_text(standard_text), usable_pairs(pairs)
    standard = read_standard({p.standard for own in by_dialect.values() for p in own}, further)
    phrases = {name: count_phrases(own, standard.negations) for name, own in by_dialect.items()}
    return from_phrases(phrases, standard)


def read_standard(texts: Set[str], further: Set[str] = frozenset()) -> StandardText:
    """Return what some texts show of the standard. Further ones add only words and context."""
    words = Counter(token.folded for text in texts for token in tokenise(text) if token.is_plain)
    code = _language_of(words)
    negations = tuple(token.folded for token in tokenise(_negations().get(code, "")))
    return StandardText(*_bigrams_and_capitals(texts | further), words, code, negations)


def from_phrases(phrases: dict[str, Phrases], text: StandardText) -> Normaliser:
    """Return the normaliser for what each dialect's phrases stood for."""
    (bigrams, capitals, words, code, negations), dialects = text, _dialects(phrases)
    seen = set(words).union(*(dialect.phrases for dialect in dialects.values()))
    written = " ".join(new for one in dialects.values() for c in one.phrases.values() for new in c)
    needed = set(written.split())  # Other words with digits or marks may be private codes.
    capitals = {word: cased for word, cased in capitals.items() if word in needed or is_plain(word)}
    standard = _word_list(code, _RARE) if code else {}
    languages = Languages(code, negations, standard, _foreign(code, seen), CREDIT)
    model = LearnedModel(
        FORMAT, dialects, bigrams, dict(sorted(words.items())), capitals, languages
    )
    return Normaliser(model, Corrections())


def listed_words(code: str) -> dict[str, float]:
    """Return the share of a language's text that each word makes up, if there is a list of it."""
    return probabilities(_word_list(code, _RARE)) if code else {}


def rarest_listed(words: Iterable[str], code: str) -> dict[str, float]:
    """Return some words' shares by a language's longest list, which may go down to 1 in 10⁸."""
    import wordfreq
    from wordfreq.preprocess import preprocess_text

    forms = {word: preprocess_text(word, code) for word in words}  # type: ignore[arg-type]
    wanted, bands = set(forms.values()), wordfreq.read_cBpack(wordfreq.available_languages()[code])
    shares = {w: 10 ** (-at / 100) for at, band in enumerate(bands) for w in band if w in wanted}
    return {word: shares.get(form, 0) for word, form in forms.items()}


def listed_share(words: Counter[str], code: str) -> float:
    """Return the share of some counted words that a language's list has."""
    listed = listed_words(code)
    return sum(n for word, n in words.items() if word.casefold() in listed) / max(words.total(), 1)


def foreign_words(standard: str) -> list[set[str]]:
    """Return the better-known words of each other language that there is a list of."""
    codes = _negations().keys() - {standard}
    return [set(probabilities(_word_list(code, _KNOWN))) for code in codes]


@cache
def _negations() -> dict[str, str]:
    return tomllib.loads(files(__package__).joinpath("negations.toml").read_text("utf-8"))


@cache
def _word_list(code: str, rarest: int) -> Frequencies:
    """Return a language's words, down to some frequency."""
    import wordfreq

    # Its own look-up functions would keep every whole list in memory.
    bands = wordfreq.read_cBpack(wordfreq.available_languages("small")[code])
    found: dict[int, list[str]] = defaultdict(list)
    for hundredths, words in enumerate(bands[: 10 * rarest]):
        found[round(hundredths / 10)] += words
    return {band: " ".join(words) for band, words in found.items() if words}


def _language_of(words: Counter[str]) -> str:
    """Return the code of the language that these words are in, or "" if there is no list of it."""

    def fit(code: str) -> float:
        shares, least = probabilities(_word_list(code, _KNOWN)), 10 ** (-_RARE / 10)
        return sum(n * log(shares.get(word.casefold(), least)) for word, n in words.items())

    best = max(_negations(), key=fit)
    return best if listed_share(words, best) > _COVERED else ""


def _foreign(standard: str, seen: set[str]) -> dict[str, Frequencies]:
    """Return the common words of other languages in the script, and those that the pairs share."""
    letters, seen = set("".join(seen)) - {" "}, {word.casefold() for word in seen}
    foreign = {}
    for code in sorted(_negations().keys() - {standard}):
        kept = {
            band: [word for word in words.split() if band < _COMMON or word in seen]
            for band, words in _word_list(code, _KNOWN).items()
        }
        text = "".join(chain.from_iterable(kept.values()))
        if 2 * sum(letter in letters for letter in text) > len(text):
            foreign[code] = {band: " ".join(words) for band, words in kept.items() if words}
    return foreign


def _dialects(phrases: dict[str, Phrases]) -> dict[str, Dialect]:
    """Give each dialect its rules. It borrows from another as far as their replacements agree."""
    letters: dict[str, Counter[tuple[str, str]]] = {name: Counter() for name in phrases}
    for name, counts in phrases.items():
        for old, new in sorted(counts):
            letters[name].update(count_rules(old, new))
    changes = {
        name: {(old, new) for old, new in counts if new not in ("", old)}
        for name, counts in phrases.items()
    }
    dialects = {}
    for name, own in changes.items():
        sharing = {
            other: round((len(own & theirs) + 1) / (len(own) + 1), 3)
            for other, theirs in changes.items()
        }
        rules: dict[tuple[str, str], float] = defaultdict(float)
        for other, share in sharing.items():
            for rule, count in letters[other].items():
                rules[rule] += share * count
        dialects[name] = Dialect(_nested(phrases[name]), *estimate_rules(rules), sharing)
    return dialects


def _bigrams_and_capitals(texts: Iterable[str]) -> tuple[Counts, dict[str, str]]:
    """Return the bigrams of standard text, and the words that mostly have a capital."""
    bigrams: Counter[tuple[str, str]] = Counter()
    spellings: Counter[tuple[str, str]] = Counter()
    for sentence in chain.from_iterable(map(sentences, texts)):
        bigrams.update(pairwise(["", *map(context_word, sentence), ""]))
        inside = [token for token in sentence if token.is_word][1:]
        spellings.update((t.folded, t.text if t.has_capital else "") for t in inside)
    del bigrams["", ""]
    usual = {
        word: max(counts, key=counts.__getitem__) for word, counts in _nested(spellings).items()
    }
    return _nested(bigrams), {word: written for word, written in usual.items() if written}


def _nested(counts: Mapping[tuple[str, str], int]) -> Counts:
    nested: Counts = {}
    for (first, second), count in sorted(counts.items()):
        nested.setdefault(first, {})[second] = count
    return nested
