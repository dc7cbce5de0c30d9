from random import Random

from hypothesis import given
from hypothesis import strategies as st
from rapidfuzz.distance import Levenshtein

from dialectgap.training.batches import Noise

SENTENCE = "Etxera joan naiz gaur goizean"


def test_the_rate_is_the_share_of_words_that_change():
    text = " ".join([SENTENCE] * 2000)
    noisy = Noise(0.15, [text]).apply(text, Random(0))
    changed = sum(a != b for a, b in zip(text.split(), noisy.split(), strict=True))
    assert 1400 < changed < 1600  # 10,000 words; the standard deviation is 36.


def test_letters_are_inserted_deleted_and_replaced():
    noisy = Noise(1, [SENTENCE]).apply("gaur " * 100, Random(0))
    assert {len(word) for word in noisy.split()} == {3, 4, 5}


def test_new_letters_come_from_the_data():
    noisy = Noise(1, ["Привет, мир 42"]).apply("мир " * 100, Random(0))
    assert set("мир ") < set(noisy) <= set("приветм ")


@given(st.text("abñéZ 19,.¿\t", max_size=40), st.integers())
def test_each_word_with_a_letter_gets_one_edit_and_all_else_stays(text, seed):
    noisy = Noise(1, [text]).apply(text, Random(seed))
    assert [c for c in noisy if not c.isalpha()] == [c for c in text if not c.isalpha()]
    for word, result in zip(text.split(), noisy.split(), strict=True):
        assert Levenshtein.distance(word, result) == any(map(str.isalpha, word))
