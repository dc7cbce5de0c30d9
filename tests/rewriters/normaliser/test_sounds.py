"""Which guesses from raw text count as respellings."""

from collections import Counter

import pytest

from dialectgap.rewriters.normaliser.sounds import respellings_among


def is_respelling(word, guess, uses):
    return bool(respellings_among({word: guess}, Counter({word: uses})))


@pytest.mark.parametrize(
    ("word", "guess"),
    [("weda", "wetter"), ("schpui", "spiele"), ("oans", "eins"), ("fa'", "far"), ("mulk", "milk")],
)
def test_usual_changes_need_no_support(word, guess):
    assert is_respelling(word, guess, 1)


def test_an_unusual_change_must_recur_in_the_word_or_in_others():
    guesses = {"hung": "hund", "wang": "wand", "sang": "sand", "halp": "halt"}
    assert respellings_among(guesses, Counter(guesses.keys())) == {"hung", "wang", "sang"}
    assert [is_respelling("hung", "hund", uses) for uses in (2, 3)] == [False, True]


@pytest.mark.parametrize(
    ("word", "guess"),
    [("aff", "on"), ("avlys", "vis"), ("lieda", "wieder"), ("unährlich", "ehrlich")],
)
def test_another_word_is_no_respelling_however_often_it_is_used(word, guess):
    assert not is_respelling(word, guess, 100)
