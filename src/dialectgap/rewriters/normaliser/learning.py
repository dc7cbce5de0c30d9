"""Learn a normaliser from pairs of standard and dialect sentences."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from itertools import chain, pairwise

from dialectgap.errors import InputError
from dialectgap.rewriters.normaliser.corrections import Corrections
from dialectgap.rewriters.normaliser.model import FORMAT, Counts, Dialect, Model
from dialectgap.rewriters.normaliser.normaliser import Normaliser
from dialectgap.rewriters.normaliser.pairs import MAX_CHARACTERS, Pair, usable_pairs
from dialectgap.rewriters.normaliser.phrases import Phrases, count_phrases
from dialectgap.rewriters.normaliser.spelling import count_rules, estimate_rules
from dialectgap.rewriters.normaliser.tokens import context_word, sentences, tokenise


def learn(pairs: Iterable[Pair], *, standard_text: Iterable[str] = ()) -> Normaliser:
    """Return a normaliser for all the dialects of the pairs. Their order makes no difference.

    `standard_text` is further sentences in the standard language, which add to its vocabulary.
    Raises InputError for pairs that are empty, too few or too many.
    """
    by_dialect = usable_pairs(pairs)
    paired = {pair.standard for own in by_dialect.values() for pair in own}
    bigrams, capitals = _read_standard(paired | _distinct(standard_text))
    words = Counter(token.folded for text in paired for token in tokenise(text) if token.is_word)
    dialects = _dialects({name: count_phrases(own) for name, own in by_dialect.items()})
    model = Model(FORMAT, dialects, bigrams, dict(sorted(words.items())), capitals)
    return Normaliser(model, Corrections())


def _distinct(standard_text: Iterable[str]) -> set[str]:
    texts, characters = set(), 0
    for text in [standard_text] if isinstance(standard_text, str) else standard_text:
        texts.add(text)
        if (characters := characters + len(text)) > MAX_CHARACTERS:
            raise InputError(
                f"The standard text has over {MAX_CHARACTERS:,} characters. Use a sample of it."
            )
    return texts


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


def _read_standard(texts: Iterable[str]) -> tuple[Counts, dict[str, str]]:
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
