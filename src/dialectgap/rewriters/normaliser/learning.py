"""Learn a normaliser from pairs of standard and dialect sentences."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from itertools import chain, pairwise

from dialectgap.rewriters.normaliser.model import FORMAT, Counts, Dialect, Model
from dialectgap.rewriters.normaliser.normaliser import Normaliser
from dialectgap.rewriters.normaliser.pairs import Pair, usable_pairs
from dialectgap.rewriters.normaliser.spelling import count_rules, estimate_rules
from dialectgap.rewriters.normaliser.tokens import sentences, tokenise

Phrases = Counter[tuple[str, str]]
_SHARE = 1.0
_RULE_SHARE = 1.0


def learn(pairs: Iterable[Pair], *, standard_text: Iterable[str] = ()) -> Normaliser:
    from dialectgap.rewriters.normaliser.alignment import count_phrases  # Only this needs numpy.

    by_dialect = usable_pairs(pairs)
    phrases = {
        name: count_phrases([(tokenise(p.standard), tokenise(p.variant)) for p in own])
        for name, own in by_dialect.items()
    }
    paired = dict.fromkeys(pair.standard for own in by_dialect.values() for pair in own)
    bigrams, capitalised = _read_standard(dict.fromkeys(chain(paired, standard_text)))
    words = Counter(token.folded for text in paired for token in tokenise(text) if token.is_word)
    changed = {new for counts in phrases.values() for old, new in counts if old != new}
    return Normaliser(
        Model(
            FORMAT,
            _dialects(phrases),
            _nested(bigrams),
            dict(words),
            sorted(capitalised & changed),
            sorted(capitalised - changed),
        ),
        {},
    )


def _dialects(phrases: dict[str, Phrases]) -> dict[str, Dialect]:
    letters: dict[str, Phrases] = {name: Counter() for name in phrases}
    for name, counts in phrases.items():
        for old, new in counts:
            letters[name].update(count_rules(old, new))
    changes = {
        name: {key for key in counts if key[1] not in ("", key[0])}
        for name, counts in phrases.items()
    }
    dialects = {}
    for name, counts in phrases.items():
        sharing = {
            other: 1.0
            if other == name
            else round(
                min(
                    1, _SHARE * (len(changes[name] & changes[other]) + 1) / (len(changes[name]) + 1)
                ),
                3,
            )
            for other in phrases
        }
        shared: dict[tuple[str, str], float] = defaultdict(float)
        for other, share in sharing.items():
            for rule, count in letters[other].items():
                shared[rule] += share * count * (1 if other == name else _RULE_SHARE)
        dialects[name] = Dialect(_nested(counts), *estimate_rules(shared), sharing)
    return dialects


def _read_standard(texts: Iterable[str]) -> tuple[Phrases, set[str]]:
    """Return the bigrams of standard text, and the words that mostly have a capital."""
    bigrams: Phrases = Counter()
    capitals: Counter[str] = Counter()
    for sentence in chain.from_iterable(map(sentences, texts)):
        bigrams.update(pairwise(["", *(t.folded if t.is_word else "" for t in sentence), ""]))
        for token in [token for token in sentence if token.is_word][1:]:
            capitals[token.folded] += 1 if token.text[0].isupper() else -1
    del bigrams["", ""]
    return bigrams, {word for word, lead in capitals.items() if lead > 0}


def _nested(counts: Mapping[tuple[str, str], int]) -> Counts:
    nested: Counts = {}
    for (first, second), count in sorted(counts.items()):
        nested.setdefault(first, {})[second] = count
    return nested
