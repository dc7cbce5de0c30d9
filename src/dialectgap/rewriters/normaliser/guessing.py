"""Learn a normaliser without pairs, by guessing which standard word each dialect word stands for.

`vocabulary` chooses the messages that look like dialect, `matching` guesses their words, and this
module keeps the safe guesses. They are then used as the aligned words of pairs would be.
"""

from collections import Counter
from collections.abc import Iterable, Mapping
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
from dialectgap.rewriters.normaliser.lexicon import ALIKE, COMMON
from dialectgap.rewriters.normaliser.matching import Match, match
from dialectgap.rewriters.normaliser.normaliser import Normaliser
from dialectgap.rewriters.normaliser.pairs import MAX_DIALECTS, usable_text
from dialectgap.rewriters.normaliser.vocabulary import (
    MORE_IN_DIALECT,
    MOST_WORDS,
    Vocabulary,
    Words,
)

MIN_TEXTS = 50
"""Of standard sentences, and of messages that look like dialect."""
_SAME_LANGUAGE = 0.4  # A dialect has at least this share of its words in its standard's list.
# In trials, up to 4 unlike words shared a guess if the topics matched, and 29 or more if not.
_MOST_FOR_ONE = 15

# A word is left alone if its probability of being a negation is over 0.02% times its frequency, or
# over 2%. The bar is lower for a rare word, since every standard word is improbable for it.
_MAY_NEGATE, _MOST_NEGATING = 0.0002, 0.02
# A list has dialect words too, but they are so much rarer in it than their standard forms.
_RARER_IN_LIST = 100
_USES_IF_UNLIKE = 10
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
    bars = np.minimum(_MAY_NEGATE * words.frequencies(common), _MOST_NEGATING)
    likely, kept = {}, set()
    for word, found, bar in zip(common, match(common, words, standard), bars, strict=True):
        if found.negating > bar or found.guess == word or not standard.may_be_dialect(word, words):
            kept.add(word)
        elif found.guess:
            likely[word] = found
    _refuse_collapse({w: found.guess for w, found in likely.items() if w not in words.capitalised})
    safe = _safe(likely, words, standard)
    return safe, kept | (likely.keys() - safe)


def _safe(likely: Mapping[str, Match], words: Words, standard: Vocabulary) -> dict[str, str]:
    """Return the guesses that no other word would explain about as well.

    A likely guess may only be another day, number or product that stands in the same places.
    """
    code = standard.text.code
    listed = rarest_listed({*likely, *(found.guess for found in likely.values())}, code)
    least_uses = _USES_IF_CLOSE if standard.rare_among(words) > _CLOSE else 0

    def may_be_standard(word: str, guess: str) -> bool:
        # German drops a final e in speech, as in "stell" for "stelle", and means the same. A
        # common word, such as "lang", has a meaning of its own.
        is_clipped = code == "de" and guess == f"{word}e" and len(word) > 2
        is_rare = listed[word] < COMMON
        return listed[guess] < _RARER_IN_LIST * listed[word] and not (is_clipped and is_rare)

    def is_safe(word: str, found: Match) -> bool:
        if words.uses[word] < least_uses or may_be_standard(word, found.guess):
            return False
        if word in words.capitalised:
            if code != "de" or word in words.names or found.guess not in standard.text.capitals:
                return False  # It is a name. Only German gives other nouns a capital too.
        elif found.by_context and words.uses[word] >= _USES_IF_UNLIKE:
            return True
        return found.by_spelling and not standard.has_nearer(word, found.guess)

    return {word: found.guess for word, found in likely.items() if is_safe(word, found)}


def _refuse_collapse(guesses: Mapping[str, str]) -> None:
    """Raise InputError if many different words have one guess, as when the topics differ."""
    unlike = (b for a, b in guesses.items() if similarity(a, b) < ALIKE)
    for guess, words in Counter(unlike).most_common(1):
        if words > _MOST_FOR_ONE:
            raise InputError(
                f"{words} different words of the messages would all become {quoted(guess)}, so the "
                "guesses cannot be trusted. Give standard text on the same topics as the messages."
            )
