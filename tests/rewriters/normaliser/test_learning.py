"""What a normaliser learns from, and what it refuses."""

import random
import string

import pytest

from dialectgap.errors import InputError
from dialectgap.rewriters.normaliser import alignment
from dialectgap.rewriters.normaliser.learning import learn
from dialectgap.rewriters.normaliser.pairs import MAX_PAIRS, Pair


def random_words(count, seed=0):
    chance = random.Random(seed)
    return ["".join(chance.choices(string.ascii_lowercase, k=7)) for _ in range(count)]


def test_the_order_of_the_pairs_and_repeats_make_no_difference(pairs, normaliser):
    assert learn(pairs[::-1] + pairs[:9]).identity == normaliser.identity
    assert learn(pairs[:-20]).identity != normaliser.identity


def test_words_that_occur_once_teach_nothing_about_others(sentences):
    standard, made_up = random_words(200), random_words(200, seed=1)
    normaliser = learn(
        (
            Pair(f"{text} We {a} it", f"{text} We {b} it")
            for text, a, b in zip(sentences, standard, made_up, strict=False)
        ),
        standard_text=standard,
    )
    seen, meant = (" ".join(f"we {w} it" for w in side[:8]) for side in (made_up, standard))
    for word in made_up[-20:]:
        assert normaliser(f"{seen} we {word} it") == f"{meant} we {word} it"


def test_a_planted_rule_is_undone_in_words_that_were_never_seen():
    chance = random.Random(0)
    syllables = [c + v for c in "bdklmnst" for v in "aeiou"]
    texts = [
        " ".join(["kala", *("".join(chance.choices(syllables, k=3)) for _ in range(6))])
        for _ in range(130)
    ]
    normaliser = learn(Pair(text, text.replace("k", "ch")) for text in texts[:100])
    assert [normaliser(text.replace("k", "ch")) for text in texts[100:]] == texts[100:]


def test_standard_text_supplies_words(pairs, normaliser):
    informed = learn(pairs, standard_text=["The children are zorking in the garden."])
    variant = "De bairns are zorkin de wee table."
    assert informed(variant) == "The children are zorking the little table."
    assert normaliser(variant) == "The children are zorkin the little table."  # It invents no word.


def test_pairs_with_equal_sides_are_accepted(pairs, sentences):
    normaliser = learn([*pairs, *(Pair(text, text, "Town") for text in sentences)])
    assert normaliser("De bairns are walkin.") == "The children are walking."
    assert normaliser(sentences[0]) == sentences[0]


def test_many_pairs_are_aligned_in_blocks(pairs, monkeypatch):
    monkeypatch.setattr(alignment, "_BLOCK", 2_000)
    assert learn(pairs)("De bairns wanto walk.") == "The children want to walk."


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda pairs: [], "found 0 distinct pairs"),
        (lambda pairs: pairs[:5] * 9, "found 5 distinct pairs .* at least 20"),
        (lambda pairs: [Pair(p.standard, p.standard) for p in pairs], "whose two texts differ"),
        (lambda pairs: [pairs[0], Pair("Yes", " "), *pairs], "Pair 2 has an empty variant"),
        (lambda pairs: pairs[:1] * (MAX_PAIRS + 1), "at most 200,000"),
        (
            lambda pairs: [Pair(p.standard, p.variant, str(n)) for n, p in enumerate(pairs)],
            "180 dialects",
        ),
    ],
)
def test_unusable_pairs_are_refused_with_the_cause(pairs, spoil, message):
    with pytest.raises(InputError, match=message):
        learn(spoil(pairs))


def test_a_dialect_in_another_script_is_learned(sentences):
    cyrillic = str.maketrans(string.ascii_lowercase, "абцдефгхийклмнопярстужвьыз")
    normaliser = learn(Pair(text, text.lower().translate(cyrillic)) for text in sentences)
    assert normaliser("near the little table".translate(cyrillic)) == "near the little table"
