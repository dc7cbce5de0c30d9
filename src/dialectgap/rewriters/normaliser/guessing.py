"""Learn a normaliser without pairs, by guessing which standard word each dialect word stands for.

`vocabulary` chooses the messages that look like dialect, `matching` guesses their words, and this
module keeps the safe guesses. They are then used as the aligned words of pairs would be.
"""

from collections import Counter
from collections.abc import Iterable, Mapping, Set
from typing import NamedTuple

import numpy as np
from rapidfuzz.distance.Indel import normalized_similarity as similarity

from dialectgap.edits.words import is_unspaced
from dialectgap.errors import InputError, counted, quoted
from dialectgap.rewriters.normaliser.alignment import Phrases
from dialectgap.rewriters.normaliser.learning import (
    StandardText,
    from_phrases,
    listed_share,
    rarest_listed,
    read_standard,
)
from dialectgap.rewriters.normaliser.lexicon import ALIKE, COMMON, SLIGHT
from dialectgap.rewriters.normaliser.matching import MOST_WORDS, Words, match
from dialectgap.rewriters.normaliser.normaliser import Normaliser
from dialectgap.rewriters.normaliser.pairs import MAX_DIALECTS, usable_text
from dialectgap.rewriters.normaliser.vocabulary import MORE_IN_DIALECT, Vocabulary

MIN_TEXTS = 50
"""Of standard sentences, and of messages that look like dialect."""
_SAME_LANGUAGE = 0.4  # A dialect has at least this share of its words in its standard's list.
# In trials, up to 4 unlike words shared a guess if the topics matched, and 29 or more if not.
_MOST_FOR_ONE = 15

_SURE = 0.5  # The probability that a guess needs.
# A word is left alone if its probability of being a negation is over 0.03% times its frequency, or
# over 2%. The bar is lower for a rare word, since every standard word is improbable for it.
_MAY_NEGATE, _MOST_NEGATING = 0.0003, 0.02
_SPELLED = 0.1  # The probability that a respelling needs without its contexts.
_LONG = 7  # A word of fewer letters is near some listed word by chance.
# A list has dialect words too, but they are so much rarer in it than their standard forms.
_RARER_IN_LIST = 100
# A word that is no respelling needs 4 uses. It can then stand only for a function word, which makes
# up 0.1% of any text, or for a word that has under a fifth of its expected uses in the messages.
_USES_IF_UNLIKE, _FUNCTION_WORD, _LACKING = 4, 1e-3, 0.2
# If over 15% of the messages' unknown words may be rare standard ones, a word needs 3 uses.
_CLOSE, _USES_IF_CLOSE = 0.15, 3


class Guessed(NamedTuple):
    """A normaliser, and what it found in the messages."""

    normaliser: Normaliser
    in_dialect: int
    """How many messages look like dialect."""
    unplaced: Counter[str]
    """How often those have each word that is not standard, and for which there is no guess."""


def learn_unpaired(messages: Mapping[str, Iterable[str]], standard_text: Iterable[str]) -> Guessed:
    """Return a normaliser for each dialect's messages, some of which may be standard or foreign.

    Their order makes no difference. Raises InputError for too little or too much text, and for
    texts from which the guesses would do harm.
    """
    texts = usable_text(standard_text)
    distinct = {name: usable_text(own, "dialect text") for name, own in sorted(messages.items())}
    if len(texts) < MIN_TEXTS or len(distinct) > MAX_DIALECTS:
        raise InputError(
            f"Found {counted(len(texts), 'distinct standard sentence')} and "
            f"{counted(len(distinct), 'dialect')}. Learning without pairs takes at least "
            f"{MIN_TEXTS} sentences, and at most {MAX_DIALECTS} dialects."
        )
    standard, in_dialect = Vocabulary(texts), 0
    phrases: dict[str, Phrases] = {}
    unplaced: Counter[str] = Counter()
    for name, own in distinct.items():
        if _are_swapped(standard.text, read_standard(own)):
            raise InputError(
                "The standard text has far more unknown words than the dialect messages. Check "
                "whether --dialect-text and --standard-text are swapped."
            )
        if not standard.text.code:
            raise InputError(
                "The standard text is in no language that has a published word list here, so its "
                "rarer words would be taken for dialect and rewritten. Learn the fix from pairs."
            )
        chosen = standard.dialect_among(sorted(own))
        if len(chosen) < MIN_TEXTS:
            raise InputError(
                f"Of {counted(len(own), 'distinct message')}{name and f' in {name}'}, "
                f"{len(chosen):,} look like dialect, and at least {MIN_TEXTS} must. Add messages. "
                "A dialect that is close to the standard may take thousands."
            )
        in_dialect += len(chosen)
        words = Words(chosen)
        guesses, kept = _guess(words, standard)
        phrases[name] = Counter(
            {(w, guesses.get(w, w if w in kept else "")): n for w, n in words.counts.items()}
        )
        unknown = (w for w in words.counts.keys() - guesses if standard.may_be_dialect(w, words))
        unplaced.update({word: words.counts[word] for word in sorted(unknown)})
    return Guessed(from_phrases(phrases, standard.text), in_dialect, unplaced)


def _are_swapped(standard: StandardText, messages: StandardText) -> bool:
    """Tell whether the standard text is in the messages' language, with far more unlisted words."""
    code = standard.code or messages.code
    in_standard, in_messages = (listed_share(each.words, code) for each in (standard, messages))
    return _SAME_LANGUAGE < in_standard < in_messages - MORE_IN_DIALECT


def _guess(words: Words, standard: Vocabulary) -> tuple[dict[str, str], set[str]]:
    """Return the safe guesses, and the words that must stay as they are."""
    common = [w for w, _ in words.counts.most_common(MOST_WORDS) if not is_unspaced(w)]
    if not common:
        raise InputError("Learning without pairs needs a script that has spaces between words.")
    rows, negations = standard.candidates(common), standard.text.negations
    readings, chances, spelled = match(rows, words, standard.lines, standard.text, standard.share)
    negating = chances @ np.array([reading in negations for reading in readings])
    may_negate = negating > np.minimum(_MAY_NEGATE * words.frequencies(common), _MOST_NEGATING)
    sure = {int(row): readings[at] for row, at in zip(*(chances > _SURE).nonzero(), strict=True)}
    likely, kept = {}, set()
    for at, word in enumerate(common):
        if may_negate[at] or sure.get(at) == word or not standard.may_be_dialect(word, words):
            kept.add(word)
        elif at in sure:
            likely[word] = sure[at]
    _refuse_collapse({word: new for word, new in likely.items() if word not in words.capitalised})
    respelled = {common[row] for row in ((chances > _SURE) * spelled > _SPELLED).nonzero()[0]}
    safe = _safe(likely, respelled, words, standard)
    return safe, kept | (likely.keys() - safe)


def _safe(
    guesses: Mapping[str, str], respelled: Set[str], words: Words, standard: Vocabulary
) -> dict[str, str]:
    """Return the guesses for which there is more evidence than their contexts.

    Contexts alone cannot tell one number, day, command or name from another.
    """
    listed = rarest_listed({*guesses, *guesses.values()}, standard.text.code)
    least_uses = _USES_IF_CLOSE if standard.rare_among(words) > _CLOSE else 0
    found = words.counts.copy()
    for word in respelled & guesses.keys():
        found[guesses[word]] += words.counts[word]

    def may_be_standard(word: str, guess: str) -> bool:
        if standard.in_list(word) >= COMMON and similarity(word, guess) < SLIGHT:
            return True
        lacks_last_letter = len(word) > 2 and word == guess[:-1]
        return listed[guess] < _RARER_IN_LIST * listed[word] and not lacks_last_letter

    def respells(word: str, guess: str) -> bool:
        return word in respelled and not (len(word) >= _LONG and standard.has_nearer(word, guess))

    def replaces(word: str, guess: str) -> bool:
        is_often = words.uses[word] >= _USES_IF_UNLIKE
        if listed[guess] >= _FUNCTION_WORD:
            return is_often or similarity(word, guess) >= ALIKE
        return is_often and found[guess] <= _LACKING * standard.share(guess) * words.total

    def is_safe(word: str, guess: str) -> bool:
        if words.uses[word] < least_uses or may_be_standard(word, guess):
            return False
        if word in words.capitalised:  # It may be a name.
            return guess in standard.text.capitals and respells(word, guess)
        return replaces(word, guess) or respells(word, guess)

    return {word: guess for word, guess in guesses.items() if is_safe(word, guess)}


def _refuse_collapse(guesses: Mapping[str, str]) -> None:
    """Raise InputError if many different words have one guess, as when the topics differ."""
    unlike = (b for a, b in guesses.items() if similarity(a, b) < ALIKE)
    for guess, words in Counter(unlike).most_common(1):
        if words > _MOST_FOR_ONE:
            raise InputError(
                f"{words} different words of the messages would all become {quoted(guess)}, so the "
                "guesses cannot be trusted. Give standard text on the same topics as the messages."
            )
