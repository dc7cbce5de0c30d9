import pytest
from hypothesis import given
from hypothesis import strategies as st

from dialectgap.edits.words import sentences, tokenise


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ('(«Hoi», "du"!) 😀sali😀', ["hoi", "du", "sali"]),
        ("gibt´s gibt‘s gibt’s gibt`s", ["gibt's"] * 4),
        ("'quoted' 'tis goin'", ["quoted", "'tis", "goin'"]),
        ("il·lusió e-post 3ala 42", ["il·lusió", "e-post", "3ala"]),
        ("z.B. a/b x.TXT f(x) ~/bin --flag", []),
        ('<a title="two words">link</a>', ["link"]),
        ("a <3 b -> c<d e f>g", ["a", "b", "e"]),
        ("one ```py\ntwo three\n``` four ```five", ["one", "four"]),
        ("你好，OK嗎? https://例え.jp/字 #話題", ["你", "好", "ok", "嗎"]),
    ],
)
def test_only_what_stands_free_is_a_word(text, words):
    assert [token.folded for token in tokenise(text) if token.is_word] == words


@given(st.lists(st.sampled_from([*"ab語 \n.,'’\"<>`{}()😀\u0301，", "```", "<b>"])).map("".join))
def test_the_tokens_hold_the_whole_text_in_order(text):
    tokens = tokenise(text)
    assert all(text[token.start : token.end] == token.text for token in tokens)
    assert "".join("".join(token.text for token in tokens).split()) == "".join(text.split())


def test_an_abbreviation_ends_no_sentence():
    found = sentences("Ask Dr. Lee at 6 a.m. today. Why? Because\nof this")
    assert [sentence[0].text for sentence in found] == ["Ask", "Why", "Because", "of"]
